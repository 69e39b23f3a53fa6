// The loops of `particles.rs`.

KERNEL all_pairs(Range range, OUT(float) pull, IN(float) x, IN(float) y, IN(float) z, IN(float) mass, int n) {
  EACH(i) {
    float ax = 0, ay = 0, az = 0;
    for (int j = 0; j < n; ++j) {
      const float dx = x[j] - x[i], dy = y[j] - y[i], dz = z[j] - z[i];
      const float squared = dx * dx + dy * dy + dz * dz + 0.01f;
      const float strength = mass[j] / (squared * std::sqrt(squared));
      ax += strength * dx;
      ay += strength * dy;
      az += strength * dz;
    }
    pull[3 * i] = ax;
    pull[3 * i + 1] = ay;
    pull[3 * i + 2] = az;
  }
}
CASE(all_pairs) {
  Array<float> pull(3 * n), x = noise<float>(n, 1, -1, 1), y = noise<float>(n, 2, -1, 1);
  Array<float> z = noise<float>(n, 3, -1, 1), mass = noise<float>(n, 4, 1, 2);
  return writing(pull, [=] { launch(all_pairs, {{0, n}}, pull, x, y, z, mass, n); });
}

KERNEL place_neighbour(Range range, OUT(int) near, int count, int n) {
  EACH(at) near[at] = (near[at] + at / count) % n;
}

KERNEL lennard_jones(Range range, OUT(double) force, IN(int) near, IN(double) at, int count, double cutoff) {
  EACH(i) {
    double sum[3] = {};
    for (int k = 0; k < count; ++k) {
      const int j = near[i * count + k];
      double d[3];
      for (int axis = 0; axis < 3; ++axis) d[axis] = at[3 * i + axis] - at[3 * j + axis];
      const double squared = d[0] * d[0] + d[1] * d[1] + d[2] * d[2];
      if (squared < cutoff * cutoff) {
        const double inverse = 1 / (squared + 0.5), sixth = inverse * inverse * inverse;
        const double strength = 48 * sixth * (sixth - 0.5) * inverse;
        for (int axis = 0; axis < 3; ++axis) sum[axis] += strength * d[axis];
      }
    }
    for (int axis = 0; axis < 3; ++axis) force[3 * i + axis] = sum[axis];
  }
}
CASE(lennard_jones) {
  Array<int> near = noise<int>(n * 40, 1, 1, 500);
  launch(place_neighbour, {{0, n * 40}}, near, 40, n);
  Array<double> force(3 * n), at = noise<double>(3 * n, 2, 0, 3);
  return writing(force, [=] { launch(lennard_jones, {{0, n}}, force, near, at, 40, 2.5); });
}

KERNEL nearest_centre(Range range, OUT(int) nearest, IN(float) points, IN(float) centres, int count, int features) {
  EACH(i) {
    int best = 0;
    float least = 3.4e38f;
    for (int centre = 0; centre < count; ++centre) {
      float distance = 0;
      for (int k = 0; k < features; ++k) {
        const float offset = points[i * features + k] - centres[centre * features + k];
        distance += offset * offset;
      }
      if (distance < least) best = centre, least = distance;
    }
    nearest[i] = best;
  }
}
CASE(nearest_centre) {
  Array<int> nearest(n);
  Array<float> points = noise<float>(n * 12, 1, 0, 1), centres = noise<float>(20 * 12, 2, 0, 1);
  return writing(nearest, [=] { launch(nearest_centre, {{0, n}}, nearest, points, centres, 20, 12); });
}

KERNEL histogram(Range range, OUT(uint32_t) bins, IN(float) x, int count) {
  EACH_ADDING(i, bins, count) ADD(bins[int(x[i] * count)], 1u);
}
CASE(histogram) {
  Array<uint32_t> bins(256);
  Array<float> x = noise<float>(n, 1, 0, 1);
  return writing(bins, [=] { clear(bins), launch(histogram, {{0, n}}, bins, x, 256); });
}

KERNEL deposit(Range range, OUT(float) density, IN(int) cell, IN(float) charge, int count) {
  EACH_ADDING(i, density, count) ADD(density[cell[i]], charge[i]);
}
CASE(deposit) {
  Array<int> cell = noise<int>(n, 1, 0, 65536);
  Array<float> density(65536), charge = noise<float>(n, 2, 0, 1);
  return writing(density, [=] { clear(density), launch(deposit, {{0, n}}, density, cell, charge, 65536); });
}

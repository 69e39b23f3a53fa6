// The loops of `held_back.rs`.

#ifdef __CUDACC__
#include "reduce.cuh"
#else
#include "reduce.hpp"
#endif

namespace held_back {

constexpr int kGroups = 32, kMoments = 25, kDirections = 64;

KERNEL ltimes(Range range, OUT(double) phi, IN(double) ell, IN(double) psi, int groups, int moments, int directions) {
  EACH_3D(z, g, m) {
    double sum = 0;
    for (int d = 0; d < directions; ++d) sum += ell[m * directions + d] * psi[(z * groups + g) * directions + d];
    phi[(z * groups + g) * moments + m] = sum;
  }
}
CASE(ltimes) {
  Array<double> ell = noise<double>(kMoments * kDirections, 1, -1, 1);
  Array<double> psi = noise<double>(n * kGroups * kDirections, 2, 0, 1), phi(n * kGroups * kMoments);
  return writing(phi, [=] {
    launch(ltimes, {{0, n}, {0, kGroups}, {0, kMoments}}, phi, ell, psi, kGroups, kMoments, kDirections);
  });
}

struct Vector {
  double x, y, z;
};
BOTH Vector operator+(Vector a, Vector b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
BOTH Vector operator-(Vector a, Vector b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }

BOTH double triple_product(Vector a, Vector b, Vector c) {
  return a.x * (b.y * c.z - b.z * c.y) + a.y * (b.z * c.x - b.x * c.z) + a.z * (b.x * c.y - b.y * c.x);
}

KERNEL zone_volume(Range range, OUT(double) volume, IN(double) x, IN(double) y, IN(double) z, int n) {
  EACH_3D(i, j, k) {
    const auto corner = [&](int c) {
      const int at = ((i + c / 4) * (n + 1) + j + c / 2 % 2) * (n + 1) + k + c % 2;
      return Vector{x[at], y[at], z[at]};
    };
    const auto edge = [&](int to, int from) { return corner(to) - corner(from); };
    const double first = triple_product(edge(7, 1) + edge(6, 0), edge(7, 2), edge(3, 0));
    const double second = triple_product(edge(6, 0), edge(7, 2) + edge(5, 0), edge(7, 4));
    const double third = triple_product(edge(7, 1), edge(5, 0), edge(7, 4) + edge(3, 0));
    volume[(i * n + j) * n + k] = (first + second + third) / 12;
  }
}
CASE(zone_volume) {
  const auto nodes = [=](int seed) { return noise<double>((n + 1) * (n + 1) * (n + 1), seed, 0, 1); };
  Array<double> x = nodes(1), y = nodes(2), z = nodes(3), volume(n * n * n);
  return writing(volume, [=] { launch(zone_volume, {{0, n}, {0, n}, {0, n}}, volume, x, y, z, n); });
}

struct Weights {
  double of[7];
};

KERNEL predictor(Range range, OUT(double) out, IN(double) px, int n, Weights dm, double c0) {
  EACH(i) {
    out[i] = dm.of[6] * px[12 * n + i] + dm.of[5] * px[11 * n + i] + dm.of[4] * px[10 * n + i] +
             dm.of[3] * px[9 * n + i] + dm.of[2] * px[8 * n + i] + dm.of[1] * px[7 * n + i] +
             dm.of[0] * px[6 * n + i] + c0 * (px[4 * n + i] + px[5 * n + i]) + px[2 * n + i];
  }
}
CASE(predictor) {
  Array<double> px = noise<double>(13 * n, 1, -1, 1), out(n);
  const Weights dm{{0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7}};
  return writing(out, [=] { launch(predictor, {{0, n}}, out, px, n, dm, 1.5); });
}

KERNEL fdtd_ey(Range range, OUT(float) next, IN(float) ey, IN(float) hz, int m, float source) {
  EACH_2D(i, j) next[i * m + j] = i == 0 ? source : ey[i * m + j] - 0.5f * (hz[i * m + j] - hz[(i - 1) * m + j]);
}

KERNEL fdtd_ex(Range range, OUT(float) next, IN(float) ex, IN(float) hz, int m) {
  EACH_2D(i, j) next[i * m + j] = ex[i * m + j] - 0.5f * (hz[i * m + j] - hz[i * m + j - 1]);
}

KERNEL fdtd_hz(Range range, OUT(float) next, IN(float) hz, IN(float) ex, IN(float) ey, int m) {
  EACH_2D(i, j) {
    const int at = i * m + j;
    next[at] = hz[at] - 0.7f * (ex[at + 1] - ex[at] + ey[at + m] - ey[at]);
  }
}
CASE(fdtd_2d) {
  const int m = n + n / 5;
  const auto field = [=](int seed) { return noise<float>(n * m, seed, -1, 1); };
  Array<float> ex = field(1), ey = field(2), hz = field(3), next_ex(n * m), next_ey(n * m), next(n * m);
  return writing(next, [=] {
    launch(fdtd_ey, {{0, n}, {0, m}}, next_ey, ey, hz, m, 0.25f);
    launch(fdtd_ex, {{0, n}, {1, m}}, next_ex, ex, hz, m);
    launch(fdtd_hz, {{0, n - 1}, {0, m - 1}}, next, hz, next_ex, next_ey, m);
  });
}

constexpr int kLine = 250;

KERNEL adi_sweep(Range range, OUT(double) u, OUT(double) p, OUT(double) q, IN(double) v, int m, double r) {
  EACH(i) {
    const double side = -r / 2, centre = 1 + r;
    const int first = i * m, last = first + m - 1;
    p[first] = 0;
    q[first] = 1;
    for (int j = first + 1; j < last; ++j) {
      const double right = -side * v[j - m] + (1 + 2 * side) * v[j] - side * v[j + m];
      const double pivot = side * p[j - 1] + centre;
      p[j] = -side / pivot;
      q[j] = (right - side * q[j - 1]) / pivot;
    }
    u[first] = 1;
    u[last] = 1;
    for (int j = last - 1; j > first; --j) u[j] = p[j] * u[j + 1] + q[j];
  }
}
CASE(adi_sweep) {
  Array<double> v = noise<double>(n * kLine, 1, 0, 1), u(n * kLine), p(n * kLine), q(n * kLine);
  return writing(u, [=] { launch(adi_sweep, {{1, n - 1}}, u, p, q, v, kLine, 0.75); });
}

constexpr float kGamma = 1.4f;
constexpr int kFaces = 4;

struct Gas {
  float state[5], velocity[3], pressure, wave_speed;
};

BOTH Gas gas_in(IN(float) cells, int n, int cell) {
  Gas gas;
  for (int v = 0; v < 5; ++v) gas.state[v] = cells[v * n + cell];
  for (int axis = 0; axis < 3; ++axis) gas.velocity[axis] = gas.state[1 + axis] / gas.state[0];
  const float* u = gas.velocity;
  const float square = u[0] * u[0] + u[1] * u[1] + u[2] * u[2];
  gas.pressure = (kGamma - 1) * (gas.state[4] - 0.5f * gas.state[0] * square);
  gas.wave_speed = sqrtf(square) + sqrtf(kGamma * gas.pressure / gas.state[0]);
  return gas;
}

BOTH void flux_through(const Gas& gas, const float* normal, float* flux) {
  const float speed = gas.velocity[0] * normal[0] + gas.velocity[1] * normal[1] + gas.velocity[2] * normal[2];
  flux[0] = gas.state[0] * speed;
  for (int axis = 0; axis < 3; ++axis) flux[1 + axis] = gas.state[1 + axis] * speed + gas.pressure * normal[axis];
  flux[4] = (gas.state[4] + gas.pressure) * speed;
}

KERNEL connect_face(Range range, OUT(int) others, int n) {
  EACH_2D(face, i) {
    const int other = others[face * n + i], cell = i + other - 1000;
    others[face * n + i] = other % 32 == 0 || cell < 0 || cell >= n ? -1 : cell;
  }
}

KERNEL raise_gas(Range range, OUT(float) cells, int n) {
  EACH(i) cells[i] += 1.5f, cells[4 * n + i] += 4;
}

KERNEL euler_flux(Range range, OUT(float) out, IN(float) cells, IN(int) neighbours, IN(float) normals, int n) {
  EACH(i) {
    const Gas own = gas_in(cells, n, i);
    float flux[5] = {};
    UNROLL for (int face = 0; face < kFaces; ++face) {
      float normal[3];
      for (int axis = 0; axis < 3; ++axis) normal[axis] = normals[(axis * kFaces + face) * n + i];
      const int neighbour = neighbours[face * n + i];
      if (neighbour >= 0) {
        const Gas other = gas_in(cells, n, neighbour);
        const float area = sqrtf(normal[0] * normal[0] + normal[1] * normal[1] + normal[2] * normal[2]);
        const float viscosity = -0.1f * area * (own.wave_speed + other.wave_speed);
        float inner[5], outer[5];
        flux_through(own, normal, inner);
        flux_through(other, normal, outer);
        for (int v = 0; v < 5; ++v)
          flux[v] += viscosity * (own.state[v] - other.state[v]) + 0.5f * (inner[v] + outer[v]);
      } else {
        for (int axis = 0; axis < 3; ++axis) flux[1 + axis] += normal[axis] * own.pressure;
      }
    }
    for (int v = 0; v < 5; ++v) out[i * 5 + v] = flux[v];
  }
}
CASE(euler_flux) {
  Array<float> cells = noise<float>(5 * n, 1, -0.5, 0.5), normals = noise<float>(3 * kFaces * n, 3, -1, 1), flux(5 * n);
  Array<int> neighbours = noise<int>(kFaces * n, 2, 0, 2000);
  launch(raise_gas, {{0, n}}, cells, n);
  launch(connect_face, {{0, kFaces}, {0, n}}, neighbours, n);
  return writing(flux, [=] { launch(euler_flux, {{0, n}}, flux, cells, neighbours, normals, n); });
}

constexpr int kPerBox = 30;

KERNEL lava_md(Range range, OUT(double) out, IN(double) at, IN(double) charge, int side, double a2) {
  EACH(i) {
    const int home = i / kPerBox, bx = home / (side * side), by = home / side % side, bz = home % side;
    double potential = 0, fx = 0, fy = 0, fz = 0;
    for (int x = max(bx - 1, 0); x < min(bx + 2, side); ++x)
      for (int y = max(by - 1, 0); y < min(by + 2, side); ++y)
        for (int z = max(bz - 1, 0); z < min(bz + 2, side); ++z) {
          const int first = ((x * side + y) * side + z) * kPerBox;
          for (int j = first; j < first + kPerBox; ++j) {
            const double dx = at[3 * i] - at[3 * j];
            const double dy = at[3 * i + 1] - at[3 * j + 1];
            const double dz = at[3 * i + 2] - at[3 * j + 2];
            const double term = charge[j] * exp(-a2 * (dx * dx + dy * dy + dz * dz));
            potential += term;
            fx += 2 * term * dx;
            fy += 2 * term * dy;
            fz += 2 * term * dz;
          }
        }
    out[4 * i] = potential;
    out[4 * i + 1] = fx;
    out[4 * i + 2] = fy;
    out[4 * i + 3] = fz;
  }
}
CASE(lava_md) {
  const int count = n * n * n * kPerBox;
  Array<double> at = noise<double>(3 * count, 1, 0, 1), charge = noise<double>(count, 2, 0, 1), out(4 * count);
  return writing(out, [=] { launch(lava_md, {{0, count}}, out, at, charge, n, 0.5); });
}

constexpr int kResidues = 37, kLetters = 24;

KERNEL alignment(Range range, OUT(int) scores, IN(uint8_t) sequences, IN(uint8_t) query, int length,
                 IN(int) similarity, int letters, int penalty) {
  EACH(i) {
    int row[kResidues + 1];
    for (int j = 0; j <= kResidues; ++j) row[j] = -j * penalty;
    for (int k = 0; k < length; ++k) {
      int diagonal = row[0];
      row[0] -= penalty;
      for (int j = 1; j <= kResidues; ++j) {
        const int matched = diagonal + similarity[query[k] * letters + sequences[i * kResidues + j - 1]];
        diagonal = row[j];
        row[j] = max(max(matched, row[j] - penalty), row[j - 1] - penalty);
      }
    }
    scores[i] = row[kResidues];
  }
}
CASE(alignment) {
  Array<uint8_t> sequences = noise<uint8_t>(n * kResidues, 1, 0, kLetters), query = noise<uint8_t>(45, 2, 0, kLetters);
  Array<int> similarity = noise<int>(kLetters * kLetters, 3, -5, 9), scores(n);
  return writing(scores, [=] { launch(alignment, {{0, n}}, scores, sequences, query, 45, similarity, kLetters, 10); });
}

constexpr int kHeight = 480, kWidth = 640, kDisc = 69;

KERNEL draw_disc(Range range, OUT(int) disc) {
  EACH(once) {
    int count = 0;
    for (int y = -4; y <= 4; ++y)
      for (int x = -4; x <= 4; ++x)
        if (y * y + x * x < 25) disc[count++] = y, disc[count++] = x;
  }
}

KERNEL likelihood(Range range, OUT(double) weights, IN(double) ys, IN(double) xs, IN(uint8_t) frame, int height,
                  int width, IN(int) disc, int count) {
  EACH(i) {
    const int y = int(round(ys[i])), x = int(round(xs[i]));
    int sum = 0;
    for (int k = 0; k < count; ++k) {
      const int row = min(max(y + disc[2 * k], 0), height - 1);
      const int column = min(max(x + disc[2 * k + 1], 0), width - 1);
      const int pixel = frame[row * width + column];
      sum += (pixel - 100) * (pixel - 100) - (pixel - 228) * (pixel - 228);
    }
    weights[i] = exp(sum / 5000.0 / count);
  }
}
CASE(likelihood) {
  Array<double> ys = noise<double>(n, 1, 0, kHeight), xs = noise<double>(n, 2, 0, kWidth), weights(n);
  Array<uint8_t> frame = noise<uint8_t>(kHeight * kWidth, 3, 80, 240);
  Array<int> disc(2 * kDisc);
  launch(draw_disc, {{0, 1}}, disc);
  return writing(weights, [=] { launch(likelihood, {{0, n}}, weights, ys, xs, frame, kHeight, kWidth, disc, kDisc); });
}

constexpr int kDimensions = 34;

struct ClusterGain {
  const float *points, *weight, *cost;
  int n, dimensions, candidate;

  BOTH double operator()(int i) const {
    float distance = 0;
    for (int d = 0; d < dimensions; ++d) {
      const float offset = points[d * n + i] - points[d * n + candidate];
      distance += offset * offset;
    }
    const float saving = cost[i] - distance * weight[i];
    return saving > 0 ? saving : 0;
  }
};
CASE(cluster_gain) {
  Array<float> points = noise<float>(kDimensions * n, 1, 0, 1);
  Array<float> weight = noise<float>(n, 2, 0.5, 1.5), cost = noise<float>(n, 3, 2, 8);
  return keeping(sum_of<double>(n, ClusterGain{points, weight, cost, n, int(points.n / n), n / 3}), points, weight, cost);
}

}  // namespace held_back

// The loops of `stencils.rs`.

KERNEL convolution(Range range, OUT(float) out, IN(float) image, IN(float) weights, int n) {
  EACH_2D(i, j) {
    float sum = 0;
    for (int di = 0; di < 5; ++di)
      for (int dj = 0; dj < 5; ++dj) sum += weights[di * 5 + dj] * image[(i + di - 2) * n + j + dj - 2];
    out[i * n + j] = sum;
  }
}
CASE(convolution) {
  Array<float> out(n * n), image = noise<float>(n * n, 1, 0, 1), weights = noise<float>(25, 2, -1, 1);
  return writing(out, [=] { launch(convolution, {{2, n - 2}, {2, n - 2}}, out, image, weights, n); });
}

KERNEL jacobi_2d(Range range, OUT(double) b, IN(double) a, int n) {
  EACH_2D(i, j) {
    const int at = i * n + j;
    b[at] = 0.2 * (a[at] + a[at - 1] + a[at + 1] + a[at - n] + a[at + n]);
  }
}
CASE(jacobi_2d) {
  Array<double> b(n * n), a = noise<double>(n * n, 1, 0, 1);
  return writing(b, [=] { launch(jacobi_2d, {{1, n - 1}, {1, n - 1}}, b, a, n); });
}

KERNEL heat_3d(Range range, OUT(double) b, IN(double) a, int n) {
  EACH_3D(i, j, k) {
    const int at = (i * n + j) * n + k;
    const double centre = a[at];
    b[at] = 0.125 * (a[at + n * n] - 2 * centre + a[at - n * n]) + 0.125 * (a[at + n] - 2 * centre + a[at - n]) +
            0.125 * (a[at + 1] - 2 * centre + a[at - 1]) + centre;
  }
}
CASE(heat_3d) {
  Array<double> b(n * n * n), a = noise<double>(n * n * n, 1, 0, 1);
  return writing(b, [=] { launch(heat_3d, {{1, n - 1}, {1, n - 1}, {1, n - 1}}, b, a, n); });
}

KERNEL periodic(Range range, OUT(float) out, IN(float) u, int n) {
  EACH(cell) {
    const int i = cell / n, j = cell % n;
    const int up = (i + n - 1) % n, down = (i + 1) % n, left = (j + n - 1) % n, right = (j + 1) % n;
    out[cell] = u[up * n + j] + u[down * n + j] + u[i * n + left] + u[i * n + right] - 4 * u[cell];
  }
}
CASE(periodic) {
  Array<float> out(n * n), u = noise<float>(n * n, 1, 0, 1);
  return writing(out, [=] { launch(periodic, {{0, n * n}}, out, u, n); });
}

KERNEL hotspot(Range range, OUT(float) next, IN(float) heat, IN(float) power, int n, float step, float rx, float ry,
               float rz) {
  EACH_2D(i, j) {
    const float centre = heat[i * n + j];
    const float vertical = heat[max(i - 1, 0) * n + j] + heat[min(i + 1, n - 1) * n + j];
    const float horizontal = heat[i * n + max(j - 1, 0)] + heat[i * n + min(j + 1, n - 1)];
    const float flow = (vertical - 2 * centre) / ry + (horizontal - 2 * centre) / rx;
    next[i * n + j] = centre + step * (power[i * n + j] + flow + (80 - centre) / rz);
  }
}
CASE(hotspot) {
  Array<float> next(n * n), heat = noise<float>(n * n, 1, 60, 100), power = noise<float>(n * n, 2, 0, 1);
  return writing(next, [=] { launch(hotspot, {{0, n}, {0, n}}, next, heat, power, n, 0.3f, 3.0f, 5.0f, 70.0f); });
}

KERNEL speckle(Range range, OUT(float) coefficient, IN(float) image, int n, float q0) {
  EACH_2D(i, j) {
    const int at = i * n + j;
    const float centre = image[at];
    const float north = image[at - n] - centre, south = image[at + n] - centre;
    const float west = image[at - 1] - centre, east = image[at + 1] - centre;
    const float gradient = (north * north + south * south + west * west + east * east) / (centre * centre);
    const float laplacian = (north + south + west + east) / centre;
    const float scale = 1 + 0.25f * laplacian;
    const float q = (0.5f * gradient - laplacian * laplacian / 16) / (scale * scale);
    coefficient[at] = min(max(1 / (1 + (q - q0) / (q0 * (1 + q0))), 0.0f), 1.0f);
  }
}
CASE(speckle) {
  Array<float> coefficient(n * n), image = noise<float>(n * n, 1, 1, 3);
  return writing(coefficient, [=] { launch(speckle, {{1, n - 1}, {1, n - 1}}, coefficient, image, n, 0.05f); });
}

KERNEL sobel(Range range, OUT(uint8_t) edges, IN(uint8_t) image, int n) {
  EACH_2D(i, j) {
    const uint8_t* at = image + i * n + j;
    const int across = at[-n + 1] + 2 * at[1] + at[n + 1] - (at[-n - 1] + 2 * at[-1] + at[n - 1]);
    const int down = at[n - 1] + 2 * at[n] + at[n + 1] - (at[-n - 1] + 2 * at[-n] + at[-n + 1]);
    edges[i * n + j] = min(std::abs(across) + std::abs(down), 255);
  }
}
CASE(sobel) {
  Array<uint8_t> edges(n * n), image = noise<uint8_t>(n * n, 1, 0, 100);
  return writing(edges, [=] { launch(sobel, {{1, n - 1}, {1, n - 1}}, edges, image, n); });
}

KERNEL red_black(Range range, OUT(double) u, IN(double) f, int n) {
#ifdef __CUDACC__
  EACH_2D(i, half) if (const int j = 2 - i % 2 + 2 * half; j < n - 1)
#else
  EACH(i) for (int j = 2 - i % 2; j < n - 1; j += 2)
#endif
  {
    const int at = i * n + j;
    u[at] = 0.25 * (u[at - n] + u[at + n] + u[at - 1] + u[at + 1] + f[at]);
  }
}
CASE(red_black) {
  Array<double> u = noise<double>(n * n, 1, 0, 1), f = noise<double>(n * n, 2, 0, 1);
  return writing(u, [=] { launch(red_black, {{1, n - 1}, {0, (n - 1) / 2}}, u, f, n); });
}

KERNEL lattice_boltzmann(Range range, OUT(float) next, IN(float) old, int n, float omega) {
  EACH_2D(i, j) {
    constexpr int cx[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1}, cy[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
    constexpr float axis = 1.0f / 9, diagonal = 1.0f / 36;
    constexpr float weights[9] = {4.0f / 9, axis, axis, axis, axis, diagonal, diagonal, diagonal, diagonal};
    float f[9], density = 0, ux = 0, uy = 0;
    for (int q = 0; q < 9; ++q) {
      f[q] = old[((i - cx[q]) * n + j - cy[q]) * 9 + q];
      density += f[q];
      ux += cx[q] * f[q];
      uy += cy[q] * f[q];
    }
    ux /= density;
    uy /= density;
    for (int q = 0; q < 9; ++q) {
      const float cu = 3 * (cx[q] * ux + cy[q] * uy);
      const float settled = weights[q] * density * (1 + cu + 0.5f * cu * cu - 1.5f * (ux * ux + uy * uy));
      next[(i * n + j) * 9 + q] = f[q] + omega * (settled - f[q]);
    }
  }
}
CASE(lattice_boltzmann) {
  Array<float> next(n * n * 9), old = noise<float>(n * n * 9, 1, 0.5, 1);
  return writing(next, [=] { launch(lattice_boltzmann, {{1, n - 1}, {1, n - 1}}, next, old, n, 1.2f); });
}

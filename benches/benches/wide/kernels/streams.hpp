// The loops of `streams.rs`.

KERNEL triad(Range range, OUT(double) a, IN(double) b, IN(double) c, double scale) {
  EACH(i) a[i] = b[i] + scale * c[i];
}
CASE(triad) {
  Array<double> a(n), b = noise<double>(n, 1, 0, 1), c = noise<double>(n, 2, 0, 1);
  return writing(a, [=] { launch(triad, {{0, n}}, a, b, c, 3.0); });
}

KERNEL equation_of_state(Range range, OUT(double) x, IN(double) y, IN(double) z, IN(double) u, double q, double r,
                         double t) {
  EACH(i) {
    const double far = u[i + 6] + q * (u[i + 5] + q * u[i + 4]);
    const double near = u[i + 3] + r * (u[i + 2] + r * u[i + 1]);
    x[i] = u[i] + r * (z[i] + r * y[i]) + t * (near + t * far);
  }
}
CASE(equation_of_state) {
  Array<double> x(n), y = noise<double>(n, 1, 0, 1), z = noise<double>(n, 2, 0, 1), u = noise<double>(n + 6, 3, 0, 1);
  return writing(x, [=] { launch(equation_of_state, {{0, n}}, x, y, z, u, 0.3, 0.5, 0.7); });
}

KERNEL quadratic_roots(Range range, OUT(float) x1, OUT(float) x2, IN(float) a, IN(float) b, IN(float) c) {
  EACH(i) {
    const float discriminant = b[i] * b[i] - 4 * a[i] * c[i];
    if (discriminant >= 0) {
      const float root = std::sqrt(discriminant);
      x1[i] = (-b[i] + root) / (2 * a[i]);
      x2[i] = (-b[i] - root) / (2 * a[i]);
    } else {
      x1[i] = 0;
      x2[i] = 0;
    }
  }
}
CASE(quadratic_roots) {
  Array<float> x1(n), x2(n), a = noise<float>(n, 1, 1, 2), b = noise<float>(n, 2, -4, 4), c = noise<float>(n, 3, -1, 2);
  return {[=] { launch(quadratic_roots, {{0, n}}, x1, x2, a, b, c); }, [=] { return checksum(x1) + checksum(x2); }};
}

KERNEL fir_filter(Range range, OUT(float) out, IN(float) signal, IN(float) taps, int count) {
  EACH(i) {
    float sum = 0;
    for (int k = 0; k < count; ++k) sum += taps[k] * signal[i + k];
    out[i] = sum;
  }
}
CASE(fir_filter) {
  Array<float> out(n), signal = noise<float>(n + 23, 1, -1, 1), taps = noise<float>(24, 2, -1, 1);
  return writing(out, [=] { launch(fir_filter, {{0, n}}, out, signal, taps, 24); });
}

KERNEL staircase(Range range, OUT(uint32_t) steps) { EACH(i) steps[i] += 8 * i; }

KERNEL search_table(Range range, OUT(uint32_t) found, IN(uint32_t) keys, IN(uint32_t) table, int count) {
  EACH(i) {
    int low = 0, high = count;
    while (low < high) {
      const int middle = (low + high) / 2;
      if (table[middle] < keys[i]) low = middle + 1;
      else high = middle;
    }
    found[i] = low;
  }
}
CASE(binary_search) {
  Array<uint32_t> found(n), table = noise<uint32_t>(100000, 1, 0, 8), keys = noise<uint32_t>(n, 2, 0, 800000);
  launch(staircase, {{0, 100000}}, table);
  return writing(found, [=] { launch(search_table, {{0, n}}, found, keys, table, 100000); });
}

// The loops of `functions.rs`.

#include "random.hpp"

template <class T> BOTH T normal_below(T d) {
  const T k = 1 / (1 + T(0.2316419) * std::abs(d));
  const T sum =
      k * (T(0.31938153) + k * (T(-0.356563782) + k * (T(1.781477937) + k * (T(-1.821255978) + k * T(1.330274429)))));
  const T tail = T(0.3989422804) * std::exp(T(-0.5) * d * d) * sum;
  return d > 0 ? 1 - tail : tail;
}

template <class T>
KERNEL black_scholes(Range range, OUT(T) call, IN(T) spot, IN(T) strike, IN(T) years, T rate, T volatility) {
  EACH(i) {
    const T spread = volatility * std::sqrt(years[i]);
    const T drift = rate + T(0.5) * volatility * volatility;
    const T d1 = (std::log(spot[i] / strike[i]) + drift * years[i]) / spread;
    const T discount = std::exp(-rate * years[i]);
    call[i] = spot[i] * normal_below(d1) - strike[i] * discount * normal_below(d1 - spread);
  }
}
template <class T> Case options(int n) {
  Array<T> call(n), spot = noise<T>(n, 1, 5, 30), strike = noise<T>(n, 2, 1, 100), years = noise<T>(n, 3, 0.25, 10);
  return writing(call, [=] { launch(black_scholes<T>, {{0, n}}, call, spot, strike, years, T(0.02), T(0.3)); });
}
CASE(black_scholes_f32) { return options<float>(n); }
CASE(black_scholes_f64) { return options<double>(n); }

KERNEL fourier_series(Range range, OUT(float) y, IN(float) x, IN(float) a, IN(float) b, int terms) {
  EACH(i) {
    float sum = 0;
    for (int k = 0; k < terms; ++k) {
      const float angle = k * x[i];
      sum += a[k] * std::cos(angle) + b[k] * std::sin(angle);
    }
    y[i] = sum;
  }
}
CASE(fourier_series) {
  Array<float> y(n), x = noise<float>(n, 1, -3, 3), a = noise<float>(60, 2, -1, 1), b = noise<float>(60, 3, -1, 1);
  return writing(y, [=] { launch(fourier_series, {{0, n}}, y, x, a, b, 60); });
}

KERNEL planckian(Range range, OUT(double) w, IN(double) x, IN(double) u, IN(double) v) {
  EACH(i) w[i] = x[i] / (std::exp(u[i] / v[i]) - 1);
}
CASE(planckian) {
  Array<double> w(n), x = noise<double>(n, 1, 0, 1), u = noise<double>(n, 2, 1, 5), v = noise<double>(n, 3, 1, 2);
  return writing(w, [=] { launch(planckian, {{0, n}}, w, x, u, v); });
}

KERNEL great_circle(Range range, OUT(double) km, IN(double) latitude, IN(double) longitude, double from_latitude,
                    double from_longitude) {
  EACH(i) {
    const double north = std::sin(0.5 * (latitude[i] - from_latitude));
    const double east = std::sin(0.5 * (longitude[i] - from_longitude));
    const double chord = north * north + std::cos(latitude[i]) * std::cos(from_latitude) * east * east;
    km[i] = 12742 * std::asin(std::sqrt(chord));
  }
}
CASE(great_circle) {
  Array<double> km(n), latitude = noise<double>(n, 1, -1, 1.5), longitude = noise<double>(n, 2, -2, 2);
  return writing(km, [=] { launch(great_circle, {{0, n}}, km, latitude, longitude, 0.9, 0.1); });
}

KERNEL mandelbrot(Range range, OUT(uint32_t) counts, int n, float pixel, int limit) {
  EACH_2D(i, j) {
    const float cx = j * pixel - 2, cy = i * pixel - 1.25f;
    float x = 0, y = 0;
    int turns = 0;
    for (; turns < limit && x * x + y * y <= 4; ++turns) {
      const float next = x * x - y * y + cx;
      y = 2 * x * y + cy;
      x = next;
    }
    counts[i * n + j] = turns;
  }
}
CASE(mandelbrot) {
  Array<uint32_t> counts(n * n);
  return writing(counts, [=] { launch(mandelbrot, {{0, n}, {0, n}}, counts, n, 2.5f / n, 200); });
}

KERNEL hashing(Range range, OUT(uint32_t) hashes, IN(uint32_t) keys, int rounds) {
  EACH(i) {
    uint32_t h = keys[i];
    for (int round = 0; round < rounds; ++round) {
      h += round;
      h = (h ^ h >> 16) * 0x85ebca6b;
      h = (h ^ h >> 13) * 0xc2b2ae35;
      h ^= h >> 16;
    }
    hashes[i] = h;
  }
}
CASE(hashing) {
  Array<uint32_t> hashes(n), keys = noise<uint32_t>(n, 1, 0, 16777216);
  return writing(hashes, [=] { launch(hashing, {{0, n}}, hashes, keys, 20); });
}

KERNEL monte_carlo(Range range, OUT(float) depths, uint64_t seed, float thickness, float absorption) {
  EACH(i) {
    Rng rng(seed, i);
    float x = 0, direction = 1;
    for (;;) {
      x -= direction * std::log(1 - rng.uniform<float>());
      if (x < 0 || x > thickness || rng.uniform<float>() < absorption) break;
      direction = 2 * rng.uniform<float>() - 1;
    }
    depths[i] = x;
  }
}
CASE(monte_carlo) {
  Array<float> depths(n);
  return writing(depths, [=] { launch(monte_carlo, {{0, n}}, depths, 7, 5.0f, 0.1f); });
}

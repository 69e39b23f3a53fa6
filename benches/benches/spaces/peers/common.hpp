// What the C++ peers share: their inputs, and the conversation with the benchmark.
//
// "set <case> <f32|f64> <n>" prepares a case, runs it once and answers with a checksum.
// "time <seconds>" answers with the seconds per call, over a batch that lasts at least that long.
#pragma once

#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <iostream>
#include <string>
#include <vector>

using std::size_t;
using std::uint32_t;

constexpr int kBins = 256;
constexpr int kCgIterations = 20;

struct Case {
  std::function<void()> run;
  std::function<double()> checksum;
};

// Small whole numbers with mean zero, so that sums are exact in any order.
template <class T> std::vector<T> wave(size_t n, int period) {
  std::vector<T> values(n);
  for (size_t i = 0, phase = 0; i < n; ++i, phase = phase + 1 == size_t(period) ? 0 : phase + 1)
    values[i] = T(int(phase) - period / 2);
  return values;
}

template <class T> std::vector<T> samples(size_t n) {
  std::vector<T> values(n);
  for (size_t i = 0; i < n; ++i) values[i] = T((uint32_t(i) * 2654435761u) >> 16) / T(65536);
  return values;
}

template <class T> double weigh(const std::vector<T>& values) {
  double sum = 0;
  for (size_t i = 0; i < values.size(); ++i) sum += double(values[i]) * double(i % 4 + 1);
  return sum;
}

inline size_t side_of(size_t n) { return size_t(std::sqrt(double(n))); }

template <class T> struct Csr {
  std::vector<uint32_t> starts{0}, columns;
  std::vector<T> values;

  explicit Csr(size_t side) {
    auto add = [&](bool is_there, size_t column, T value) {
      if (is_there) columns.push_back(uint32_t(column)), values.push_back(value);
    };
    for (size_t row = 0; row < side * side; ++row) {
      add(row >= side, row - side, -1);
      add(row % side > 0, row - 1, -1);
      add(true, row, 4);
      add(row % side + 1 < side, row + 1, -1);
      add(row + side < side * side, row + side, -1);
      starts.push_back(uint32_t(columns.size()));
    }
  }
};

using Maker = Case (*)(const std::string&, size_t);

inline int serve(Maker make_f32, Maker make_f64, void (*finish)()) {
  Case current;
  for (std::string command; std::cin >> command; std::fflush(stdout)) {
    if (command == "set") {
      std::string name, type;
      size_t n;
      std::cin >> name >> type >> n;
      current = {};
      current = (type == "f32" ? make_f32 : make_f64)(name, n);
      current.run();
      finish();
      std::printf("%.17g\n", current.checksum());
      continue;
    }
    double span;
    std::cin >> span;
    current.run();
    finish();
    for (long calls = 1;; calls *= 2) {
      const auto start = std::chrono::steady_clock::now();
      for (long call = 0; call < calls; ++call) current.run();
      finish();
      const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
      if (elapsed.count() < span) continue;
      std::printf("%.17g\n", elapsed.count() / double(calls));
      break;
    }
  }
  return 0;
}

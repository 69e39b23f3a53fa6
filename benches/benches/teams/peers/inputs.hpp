// The inputs of examples/teams/inputs.rs, and the names of cases, such as "softmax:5001x3333".
#pragma once

#include <algorithm>

#include "common.hpp"

struct Request {
  std::string name;
  // A product is rows x inner x columns. A sparse matrix is rows x the length of its longest row.
  size_t extents[3] = {};

  explicit Request(const std::string& text) : name(text.substr(0, text.find(':'))) {
    std::sscanf(text.c_str() + name.size(), ":%zux%zux%zu", extents, extents + 1, extents + 2);
  }
};

inline uint32_t hash(size_t i) {
  const uint32_t mixed = (uint32_t(i) + 1) * 2654435761u;
  return (mixed ^ mixed >> 15) * 2654435761u;
}

inline std::vector<float> whole_numbers(size_t n, size_t seed) {
  std::vector<float> values(n);
  for (size_t i = 0; i < n; ++i) values[i] = float(hash(seed + i) >> 30);
  return values;
}

inline std::vector<float> scores(size_t n) {
  std::vector<float> values(n);
  for (size_t i = 0; i < n; ++i) values[i] = 100 + float(hash(i) >> 22) / 256;
  return values;
}

struct Uneven {
  std::vector<int> starts{0}, columns;
  std::vector<float> values;

  Uneven(size_t rows, size_t longest) {
    for (size_t row = 0; row < rows; ++row) {
      const size_t n = longest / (1 + (hash(row) >> 20)), gap = rows / std::max(n, size_t(1));
      for (size_t k = 0; k < n; ++k) columns.push_back(int(k * gap + row % gap));
      starts.push_back(int(columns.size()));
    }
    values = whole_numbers(columns.size(), 0);
  }
};

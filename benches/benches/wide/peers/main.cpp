// The start of the peer, for CUDA and for OpenMP. The chosen groups of kernels follow it.
//
// A kernel is written once. Its first parameter is its `Range`, and `EACH` stands for its loops:
//
//   KERNEL scale(Range range, OUT(float) y, IN(float) x, float a) {
//     EACH(i) y[i] = a * x[i];
//   }
//   CASE(scale) {
//     Array<float> x = noise<float>(n, 1, 0, 1), y(n);
//     return writing(y, [=] { launch(scale, {{0, n}}, y, x, 2.0f); });
//   }

#include <algorithm>
#include <map>
#include <memory>
#include <tuple>

#include "common.hpp"

using std::uint64_t;
using std::uint8_t;

struct Axis {
  int first = 0, end = 1;
};

// The last axis that a kernel uses runs fastest.
struct Range {
  int rank;
  Axis axes[3];

  Range(std::initializer_list<Axis> given) : rank(given.size()) { std::copy(given.begin(), given.end(), axes); }
};

#define IN(T) const T* __restrict__
#define OUT(T) T* __restrict__

#ifdef __CUDACC__
#include "cuda.cuh"
#else
#include "openmp.hpp"
#endif

#include "data.hpp"

std::map<std::string, Case (*)(int)> cases;

#define CASE(name)                                                       \
  Case prepare_##name(int n);                                            \
  const bool has_##name = cases.emplace(#name, prepare_##name).second; \
  Case prepare_##name(int n)

int main() {
  start();
  const Maker make = [](const std::string& name, size_t n) { return cases.at(name)(int(n)); };
  return serve(make, make, finish);
}

// The loops of `reductions.rs`.

#ifdef __CUDACC__
#include "reduce.cuh"
#else
#include "reduce.hpp"
#endif

CASE(dot) {
  Array<double> first = noise<double>(n, 1, 0, 1), second = noise<double>(n, 2, 0, 1);
  const double *x = first, *y = second;
  return keeping(sum_of<double>(n, LAMBDA(int i) { return x[i] * y[i]; }), first, second);
}

CASE(quadrature) {
  const double width = 1.0 / n;
  return sum_of<double>(n, LAMBDA(int i) {
    const double x = (i + 0.5) * width;
    return 4 * width / (1 + x * x);
  });
}

CASE(largest_change) {
  Array<float> first = noise<float>(n, 1, 0, 1), second = noise<float>(n, 2, 0, 1);
  const float *now = first, *old = second;
  return keeping(max_of<float>(n, LAMBDA(int i) { return std::abs(now[i] - old[i]); }), first, second);
}

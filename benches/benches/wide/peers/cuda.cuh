// Loops and memory for the CUDA peer.
#pragma once

#include "device.cuh"

#define KERNEL __global__ void
#define BOTH __host__ __device__ inline
#define LAMBDA [=] __host__ __device__
#define UNROLL _Pragma("unroll")

#define ALONG(axis, i, x) \
  if (const int i = range.axes[axis].first + blockIdx.x * blockDim.x + threadIdx.x; i < range.axes[axis].end)
#define EACH(i) ALONG(0, i, x)
#define EACH_2D(i, j) ALONG(0, i, y) ALONG(1, j, x)
#define EACH_3D(i, j, k) ALONG(0, i, z) ALONG(1, j, y) ALONG(2, k, x)

#define EACH_ADDING(i, bins, count) EACH(i)
#define ADD(place, value) atomicAdd(&place, value)

// A block has 256 threads, which are 32 by 8 in two and three dimensions.
template <class... Params, class... Arguments>
void launch(void (*kernel)(Range, Params...), Range range, const Arguments&... arguments) {
  const dim3 block = range.rank == 1 ? dim3(256) : dim3(32, 8);
  const auto blocks = [&](int from_last, unsigned threads) {
    const Axis axis = from_last < range.rank ? range.axes[range.rank - 1 - from_last] : Axis{};
    return (axis.end - axis.first + threads - 1) / threads;
  };
  const dim3 grid(blocks(0, block.x), blocks(1, block.y), blocks(2, block.z));
  kernel<<<grid, block, 0, stream>>>(range, arguments...);
  check(cudaGetLastError());
}

void start() { check(cudaStreamCreate(&stream)); }

template <class T> void clear(const Array<T>& array) {
  check(cudaMemsetAsync(array.data(), 0, array.n * sizeof(T), stream));
}

template <class T> void copy(const Array<T>& to, const Array<T>& from) {
  check(cudaMemcpyAsync(to.data(), from.data(), to.n * sizeof(T), cudaMemcpyDeviceToDevice, stream));
}

template <class Term> __global__ void add_terms(size_t n, Term term, double* total) {
  double sum = 0;
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) sum += term(i);
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_down_sync(~0u, sum, distance);
  if (threadIdx.x % 32 == 0) atomicAdd(total, sum);
}

// For checksums, which are not timed.
template <class Term> double total(size_t n, Term term) {
  const Array<double> sum(1);
  add_terms<<<256, 256, 0, stream>>>(n, term, sum.data());
  finish();
  return sum.to_vector()[0];
}

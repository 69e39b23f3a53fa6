// Runs the examples with CUDA, and makes random numbers with cuRAND.

#include <curand.h>

#include <cub/device/device_scan.cuh>

#include "device.cuh"

#define DEVICE __device__ __forceinline__
#define BOTH __host__ DEVICE
#define UNROLL _Pragma("unroll")

using Index = int;

constexpr int kThreads = 256, kWidth = 64, kHeight = kThreads / kWidth;

unsigned blocks(Index n, Index each) { return (n + each - 1) / each; }

template <auto F, class... A> __global__ void over_line(Index n, A... arguments) {
  const Index i = blockIdx.x * kThreads + threadIdx.x;
  if (i < n) F(i, arguments...);
}

template <auto F, class... A> void launch(Index n, A... arguments) {
  over_line<F><<<blocks(n, kThreads), kThreads, 0, stream>>>(n, arguments...);
}

template <auto F, class... A> __global__ void over_square(Index n, Index margin, A... arguments) {
  const Index i = blockIdx.y * kHeight + threadIdx.y + margin, j = blockIdx.x * kWidth + threadIdx.x + margin;
  if (i < n - margin && j < n - margin) F(i, j, n, arguments...);
}

template <auto F, class... A> void launch_square(Index n, Index margin, A... arguments) {
  const dim3 grid(blocks(n - 2 * margin, kWidth), blocks(n - 2 * margin, kHeight));
  over_square<F><<<grid, dim3(kWidth, kHeight), 0, stream>>>(n, margin, arguments...);
}

template <auto F, class... A> __global__ void over_colour(Index n, int colour, A... arguments) {
  const Index i = blockIdx.y * kHeight + threadIdx.y + 1;
  const Index j = 2 * (blockIdx.x * kWidth + threadIdx.x) + 1 + ((i + 1 + colour) & 1);
  if (i < n - 1 && j < n - 1) F(i, j, n, arguments...);
}

template <auto F, class... A> void launch_colour(Index n, int colour, A... arguments) {
  const dim3 grid(blocks(n / 2, kWidth), blocks(n - 2, kHeight));
  over_colour<F><<<grid, dim3(kWidth, kHeight), 0, stream>>>(n, colour, arguments...);
}

template <auto F, class... A> __global__ void over_cube(Index n, A... arguments) {
  const Index j = blockIdx.y * kHeight + threadIdx.y, k = blockIdx.x * kWidth + threadIdx.x;
  if (j < n && k < n) F(blockIdx.z, j, k, n, arguments...);
}

template <auto F, class... A> void launch_cube(Index n, A... arguments) {
  over_cube<F><<<dim3(blocks(n, kWidth), blocks(n, kHeight), n), dim3(kWidth, kHeight), 0, stream>>>(n, arguments...);
}

// Each block counts in shared memory, which holds up to `kThreads` tallies.
template <auto F, class... A> __global__ void tally(Index n, uint32_t* tallies, A... arguments) {
  __shared__ uint32_t counts[kThreads];
  counts[threadIdx.x] = 0;
  __syncthreads();
  for (Index i = blockIdx.x * kThreads + threadIdx.x; i < n; i += gridDim.x * kThreads)
    atomicAdd(&counts[F(i, arguments...)], 1);
  __syncthreads();
  if (counts[threadIdx.x]) atomicAdd(&tallies[threadIdx.x], counts[threadIdx.x]);
}

template <auto F, class... A> void launch_tally(Index n, Array<uint32_t> tallies, A... arguments) {
  tally<F><<<std::min(blocks(n, kThreads), 4096u), kThreads, 0, stream>>>(n, tallies.data(), arguments...);
}

DEVICE uint32_t load(uint32_t* at) { return *at; }
DEVICE uint32_t fetch_add(uint32_t* at, uint32_t value) { return atomicAdd(at, value); }
DEVICE bool compare_exchange(uint32_t* at, uint32_t current, uint32_t next) {
  return atomicCAS(at, current, next) == current;
}

void copy_bytes(uint8_t* to, const uint8_t* from, size_t n) {
  check(cudaMemcpyAsync(to, from, n, cudaMemcpyDeviceToDevice, stream));
}

void fill_bytes(const Array<uint32_t>& array, int byte) { check(cudaMemsetAsync(array, byte, 4 * array.n, stream)); }

std::function<void()> exclusive_sum(Array<uint32_t> values) {
  return with_scratch([=](void* scratch, size_t& bytes) {
    return cub::DeviceScan::ExclusiveSum(scratch, bytes, values.data(), int(values.n), stream);
  });
}

#include "applications.hpp"

void check(curandStatus_t status) { check(status == CURAND_STATUS_SUCCESS ? cudaSuccess : cudaErrorUnknown); }

template <class T> Case random_numbers(bool is_normal, size_t n) {
  curandGenerator_t made;
  check(curandCreateGenerator(&made, CURAND_RNG_PSEUDO_PHILOX4_32_10));
  check(curandSetStream(made, stream));
  const Array<T> out(n);
  return {[=, generator = std::shared_ptr<curandGenerator_st>(made, curandDestroyGenerator)] {
            curandGenerator_t it = generator.get();
            if constexpr (sizeof(T) == 4)
              check(is_normal ? curandGenerateNormal(it, out, n, 0, 1) : curandGenerateUniform(it, out, n));
            else
              check(is_normal ? curandGenerateNormalDouble(it, out, n, 0, 1) : curandGenerateUniformDouble(it, out, n));
          },
          mean_square_of(out)};
}

int main() {
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return serve(make<float>, make<double>, finish);
}

// What the CUDA peers share: their stream and their memory.
#pragma once

#include <cstdlib>
#include <memory>

#include "common.hpp"

cudaStream_t stream;

void check(cudaError_t code) {
  if (code == cudaSuccess) return;
  std::fprintf(stderr, "CUDA failed: %s\n", cudaGetErrorString(code));
  std::exit(1);
}

void finish() { check(cudaStreamSynchronize(stream)); }

template <class T> struct Array {
  std::shared_ptr<T> owner;
  size_t n;

  explicit Array(size_t n) : n(n) {
    T* memory;
    check(cudaMalloc(&memory, n * sizeof(T)));
    check(cudaMemsetAsync(memory, 0, n * sizeof(T), stream));
    owner.reset(memory, cudaFree);
  }
  explicit Array(const std::vector<T>& values) : Array(values.size()) {
    check(cudaMemcpyAsync(*this, values.data(), n * sizeof(T), cudaMemcpyDefault, stream));
    finish();
  }
  operator T*() const { return owner.get(); }
  T* data() const { return owner.get(); }
  std::vector<T> to_vector() const {
    std::vector<T> values(n);
    check(cudaMemcpy(values.data(), data(), n * sizeof(T), cudaMemcpyDefault));
    return values;
  }
  std::function<double()> checksum() const {
    return [*this] { return weigh(to_vector()); };
  }
};

template <class T> std::shared_ptr<T> pinned(size_t n) {
  T* memory;
  check(cudaMallocHost(&memory, n * sizeof(T)));
  return {memory, cudaFreeHost};
}

// Sizes a CUB call's scratch memory once, and gives the call.
template <class Call> std::function<void()> with_scratch(Call call) {
  size_t bytes = 0;
  check(call(nullptr, bytes));
  return [call, scratch = Array<char>(bytes + 1)] {
    size_t bytes = scratch.n;
    check(call(scratch.owner.get(), bytes));
  };
}

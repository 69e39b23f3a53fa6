// Cases that reduce `term(i)`, with CUB. Each call waits for the value, which lands in pinned memory.
#pragma once

#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <cub/device/device_reduce.cuh>

template <class T, class Term> struct Typed {
  Term term;

  BOTH T operator()(int i) const { return term(i); }
};

template <class T, class Term, class Reduce> Case reducing(Term term, Reduce reduce) {
  const auto terms = thrust::make_transform_iterator(thrust::counting_iterator<int>(0), Typed<T, Term>{term});
  const auto result = pinned<T>(1);
  const auto call = with_scratch([=](void* scratch, size_t& bytes) { return reduce(scratch, bytes, terms, result.get()); });
  return {[=] { call(), finish(); }, [=] { return double(*result); }};
}

template <class T, class Term> Case sum_of(int n, Term term) {
  return reducing<T>(term, [=](void* scratch, size_t& bytes, auto terms, T* result) {
    return cub::DeviceReduce::Sum(scratch, bytes, terms, result, n, stream);
  });
}

template <class T, class Term> Case max_of(int n, Term term) {
  return reducing<T>(term, [=](void* scratch, size_t& bytes, auto terms, T* result) {
    return cub::DeviceReduce::Max(scratch, bytes, terms, result, n, stream);
  });
}

// Cases that reduce `term(i)`, with OpenMP.
#pragma once

#include <limits>

template <class T, class Term> Case sum_of(int n, Term term) {
  const auto result = std::make_shared<T>();
  const auto run = [=] {
    T sum = 0;
#pragma omp parallel for reduction(+ : sum) firstprivate(term)
    for (int i = 0; i < n; ++i) sum += term(i);
    *result = sum;
  };
  return {run, [=] { return double(*result); }};
}

template <class T, class Term> Case max_of(int n, Term term) {
  const auto result = std::make_shared<T>();
  const auto run = [=] {
    T top = std::numeric_limits<T>::lowest();
#pragma omp parallel for reduction(max : top) firstprivate(term)
    for (int i = 0; i < n; ++i) top = max(top, term(i));
    *result = top;
  };
  return {run, [=] { return double(*result); }};
}

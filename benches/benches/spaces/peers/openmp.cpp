// The kernels as plain C++ with OpenMP.

#include <omp.h>

#include <memory>

#include "common.hpp"

#define RESTRICT __restrict__

template <class T> void triad(size_t n, T* RESTRICT a, const T* RESTRICT b, const T* RESTRICT c, T s) {
#pragma omp parallel for schedule(static)
  for (size_t i = 0; i < n; ++i) a[i] = b[i] + s * c[i];
}

template <class T> void scale(size_t n, T* RESTRICT a, const T* RESTRICT b, T s) {
#pragma omp parallel for schedule(static)
  for (size_t i = 0; i < n; ++i) a[i] = s * b[i];
}

template <class T> T dot(size_t n, const T* RESTRICT x, const T* RESTRICT y) {
  T sum = 0;
#pragma omp parallel for schedule(static) reduction(+ : sum)
  for (size_t i = 0; i < n; ++i) sum += x[i] * y[i];
  return sum;
}

// Two passes, as Kokkos does it. GCC's `scan` directive allocates a copy of the input in each call.
template <class T> void scan(size_t n, T* RESTRICT out, const T* RESTRICT x) {
  std::vector<T> totals(omp_get_max_threads());
#pragma omp parallel
  {
    T sum = 0;
#pragma omp for schedule(static) nowait
    for (size_t i = 0; i < n; ++i) sum += x[i];
    totals[omp_get_thread_num()] = sum;
#pragma omp barrier
    sum = 0;
    for (int thread = 0; thread < omp_get_thread_num(); ++thread) sum += totals[thread];
#pragma omp for schedule(static) nowait
    for (size_t i = 0; i < n; ++i) out[i] = sum += x[i];
  }
}

template <class T> void stencil(size_t side, T* RESTRICT out, const T* RESTRICT u) {
#pragma omp parallel for schedule(static)
  for (size_t i = 1; i < side - 1; ++i)
    for (size_t at = i * side + 1; at < (i + 1) * side - 1; ++at)
      out[at] = u[at - side] + u[at + side] + u[at - 1] + u[at + 1] - T(4) * u[at];
}

template <class T> void multiply(const Csr<T>& a, T* RESTRICT y, const T* RESTRICT x) {
  const uint32_t *starts = a.starts.data(), *columns = a.columns.data();
  const T* values = a.values.data();
  const size_t rows = a.starts.size() - 1;
#pragma omp parallel for schedule(static)
  for (size_t row = 0; row < rows; ++row) {
    T sum = 0;
    for (size_t entry = starts[row]; entry < starts[row + 1]; ++entry) sum += values[entry] * x[columns[entry]];
    y[row] = sum;
  }
}

template <class T> void histogram(size_t n, uint32_t* bins, const T* x) {
#pragma omp parallel for schedule(static) reduction(+ : bins[ : kBins])
  for (size_t i = 0; i < n; ++i) ++bins[int(x[i] * T(kBins))];
}

template <class T> T conjugate_gradients(const Csr<T>& a, const T* b, T* x, T* r, T* p, T* q) {
  const size_t n = a.starts.size() - 1;
#pragma omp parallel for schedule(static)
  for (size_t i = 0; i < n; ++i) x[i] = 0, r[i] = p[i] = b[i];
  T rho = dot(n, r, r);
  for (int iteration = 0; iteration < kCgIterations; ++iteration) {
    multiply(a, q, p);
    const T alpha = rho / dot(n, p, q);
    T new_rho = 0;
#pragma omp parallel for schedule(static) reduction(+ : new_rho)
    for (size_t i = 0; i < n; ++i) {
      x[i] += alpha * p[i];
      r[i] -= alpha * q[i];
      new_rho += r[i] * r[i];
    }
    const T beta = new_rho / rho;
#pragma omp parallel for schedule(static)
    for (size_t i = 0; i < n; ++i) p[i] = r[i] + beta * p[i];
    rho = new_rho;
  }
  return std::sqrt(rho);
}

template <class T> Case make(const std::string& name, size_t n) {
  auto share = [](auto value) { return std::make_shared<decltype(value)>(std::move(value)); };
  const size_t side = side_of(name == "sparse" ? n / 5 : n);
  if (name == "stencil" || name == "sparse" || name == "cg") n = side * side;
  auto zeros = [&] { return share(std::vector<T>(n)); };
  auto result = share(T(0));
  auto the_result = [=] { return double(*result); };
  if (name == "histogram") {
    auto x = share(samples<T>(n));
    auto bins = share(std::vector<uint32_t>(kBins));
    return {[=] { histogram(n, bins->data(), x->data()); }, [=] { return weigh(*bins); }};
  }
  auto x = share(wave<T>(n, 7)), out = zeros();
  auto the_output = [=] { return weigh(*out); };
  if (name == "scan") return {[=] { scan(n, out->data(), x->data()); }, the_output};
  if (name == "stencil") return {[=] { stencil(side, out->data(), x->data()); }, the_output};
  if (name == "sparse") {
    auto a = share(Csr<T>(side));
    return {[=] { multiply(*a, out->data(), x->data()); }, the_output};
  }
  if (name == "cg") {
    auto a = share(Csr<T>(side));
    auto r = zeros(), p = zeros(), q = zeros();
    return {[=] { *result = conjugate_gradients(*a, x->data(), out->data(), r->data(), p->data(), q->data()); },
            the_result};
  }
  auto y = share(wave<T>(n, 5));
  if (name == "triad") return {[=] { triad(n, out->data(), x->data(), y->data(), T(3)); }, the_output};
  if (name == "dot") return {[=] { *result = dot(n, x->data(), y->data()); }, the_result};
  return {[=] {
            T *a = x->data(), *b = y->data(), *c = out->data();
            scale(n, c, a, T(1));
            scale(n, b, c, T(-2));
            triad(n, c, a, b, T(1));
            triad(n, a, b, c, T(-3));
            *result = dot(n, a, b);
          },
          the_result};
}

int main() {
  return serve(make<float>, make<double>, [] {});
}

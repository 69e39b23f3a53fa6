// Runs the examples with OpenMP.

#include <omp.h>

#include <cstring>
#include <memory>
#include <numeric>

#include "common.hpp"

#define DEVICE inline __attribute__((always_inline))
#define BOTH DEVICE
#define UNROLL _Pragma("GCC unroll 19")
// The turns of the next loop are independent, so the compiler may vectorise it with no checks.
#define INDEPENDENT _Pragma("GCC ivdep")

using Index = long;

// Fewer indices than this are not worth waking the threads for.
constexpr Index kLeastShared = 2048;

template <class T> struct Array {
  std::shared_ptr<std::vector<T>> values;
  size_t n;

  explicit Array(size_t n) : Array(std::vector<T>(n)) {}
  explicit Array(std::vector<T> from) : values(std::make_shared<std::vector<T>>(std::move(from))), n(values->size()) {}
  T* data() const { return values->data(); }
  std::vector<T> to_vector() const { return *values; }
};

template <auto F, class... A> void launch(Index n, A... arguments) {
#pragma omp parallel firstprivate(n) if (n >= kLeastShared / 8)
  {
    // A copy for each thread, which a store through a byte pointer cannot be taken to change.
    [](Index first, Index end, A... arguments) {
      INDEPENDENT for (Index i = first; i < end; ++i) F(i, arguments...);
    }(n * omp_get_thread_num() / omp_get_num_threads(), n * (omp_get_thread_num() + 1) / omp_get_num_threads(), arguments...);
  }
}

template <auto F, int kStep, class... A> DEVICE void row(Index i, Index first, Index end, Index n, A... arguments) {
  INDEPENDENT for (Index j = first; j < end; j += kStep) F(i, j, n, arguments...);
}

template <auto F, class... A> void launch_square(Index n, Index margin, A... arguments) {
#pragma omp parallel for schedule(static) if (n * n >= kLeastShared)
  for (Index i = margin; i < n - margin; ++i) row<F, 1>(i, margin, n - margin, n, arguments...);
}

template <auto F, class... A> void launch_colour(Index n, int colour, A... arguments) {
#pragma omp parallel for schedule(static) if (n * n >= 2 * kLeastShared)
  for (Index i = 1; i < n - 1; ++i) row<F, 2>(i, 1 + (i + 1 + colour) % 2, n - 1, n, arguments...);
}

template <auto F, class... A> void launch_cube(Index n, A... arguments) {
#pragma omp parallel for schedule(static) collapse(2)
  for (Index i = 0; i < n; ++i)
    for (Index j = 0; j < n; ++j) {
      INDEPENDENT for (Index k = 0; k < n; ++k) F(i, j, k, n, arguments...);
    }
}

template <auto F, class... A> void launch_tally(Index n, Array<uint32_t> tallies, A... arguments) {
  uint32_t* counts = tallies.data();
  const size_t bins = tallies.n;
#pragma omp parallel for schedule(static) reduction(+ : counts[ : bins])
  for (Index i = 0; i < n; ++i) ++counts[F(i, arguments...)];
}

DEVICE uint32_t load(uint32_t* at) { return __atomic_load_n(at, __ATOMIC_RELAXED); }
DEVICE uint32_t fetch_add(uint32_t* at, uint32_t value) { return __atomic_fetch_add(at, value, __ATOMIC_RELAXED); }
DEVICE bool compare_exchange(uint32_t* at, uint32_t current, uint32_t next) {
  return __atomic_compare_exchange_n(at, &current, next, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}

// Gives each thread one stretch of `n` bytes.
template <class F> void in_shares(size_t n, F work) {
#pragma omp parallel if (n >= 1 << 16)
  {
    const size_t first = n * omp_get_thread_num() / omp_get_num_threads();
    work(first, n * (omp_get_thread_num() + 1) / omp_get_num_threads() - first);
  }
}

void copy_bytes(uint8_t* to, const uint8_t* from, size_t n) {
  in_shares(n, [=](size_t first, size_t len) { std::memcpy(to + first, from + first, len); });
}

void fill_bytes(const Array<uint32_t>& array, int byte) {
  in_shares(4 * array.n, [&](size_t first, size_t len) { std::memset((char*)array.data() + first, byte, len); });
}

template <class T> std::shared_ptr<T> pinned(size_t n) { return {new T[n], std::default_delete<T[]>()}; }

void finish() {}

// It is serial, which is fastest for as few numbers as there are cells.
std::function<void()> exclusive_sum(Array<uint32_t> values) {
  return [=] { std::exclusive_scan(values.data(), values.data() + values.n, values.data(), 0u); };
}

#include "applications.hpp"

template <class T> DEVICE void uniform_block(Index i, T* RESTRICT out, uint64_t seed) {
  Rng rng(seed, i);
  UNROLL for (size_t k = 0; k < 16 / sizeof(T); ++k) out[i * (16 / sizeof(T)) + k] = rng.uniform<T>();
}

template <class T> DEVICE void normal_block(Index i, T* RESTRICT out, uint64_t seed) {
  Rng rng(seed, i);
  UNROLL for (size_t k = 0; k < 16 / sizeof(T); k += 2)
    rng.normals(out[i * (16 / sizeof(T)) + k], out[i * (16 / sizeof(T)) + k + 1]);
}

template <class T> Case random_numbers(bool is_normal, size_t n) {
  const Array<T> out(n);
  return {[=] {
            if (is_normal) launch<normal_block<T>>(n * sizeof(T) / 16, out.data(), uint64_t(1));
            else launch<uniform_block<T>>(n * sizeof(T) / 16, out.data(), uint64_t(1));
          },
          mean_square_of(out)};
}

int main() {
  return serve(make<float>, make<double>, finish);
}

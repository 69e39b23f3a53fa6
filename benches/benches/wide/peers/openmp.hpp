// Loops and memory for the OpenMP peer.
#pragma once

#define KERNEL void
#define BOTH inline
#define LAMBDA [=]
#define UNROLL
#define PRAGMA(text) _Pragma(#text)

// A shared range would be read through a pointer, which a store of an integer might alias.
#define PARALLEL(clauses) PRAGMA(omp parallel for firstprivate(range) clauses)
#define ALONG(axis, i) for (int i = range.axes[axis].first; i < range.axes[axis].end; ++i)
#define EACH(i) PARALLEL() ALONG(0, i)
#define EACH_2D(i, j) EACH(i) ALONG(1, j)
#define EACH_3D(i, j, k) PARALLEL(collapse(2)) ALONG(0, i) ALONG(1, j) ALONG(2, k)

// For a kernel that updates `bins` with `ADD`. An array reduction is far faster than `omp atomic`.
#define EACH_ADDING(i, bins, count) PARALLEL(reduction(+ : bins[:count])) ALONG(0, i)
#define ADD(place, value) place += value

// The call is opaque, so that sizes are known only at run time, as they are to a CUDA kernel.
template <class... Params, class... Arguments>
void launch(void (*kernel)(Range, Params...), Range range, const Arguments&... arguments) {
  void (*volatile opaque)(Range, Params...) = kernel;
  opaque(range, arguments...);
}

using std::max;
using std::min;

void start() {}
void finish() {}

template <class T> struct Array {
  std::shared_ptr<T[]> owner;
  size_t n;

  explicit Array(size_t n) : owner(new T[n]), n(n) { clear(*this); }
  operator T*() const { return owner.get(); }
  T* data() const { return owner.get(); }
};

// In parallel, so that each page of a new array lies near the thread that will use it.
template <class T> void clear(const Array<T>& array) {
  T* values = array.data();
#pragma omp parallel for if (array.n > 100000)
  for (size_t i = 0; i < array.n; ++i) values[i] = 0;
}

template <class T> void copy(const Array<T>& to, const Array<T>& from) {
  T *written = to.data(), *read = from.data();
#pragma omp parallel for
  for (size_t i = 0; i < to.n; ++i) written[i] = read[i];
}

template <class Term> double total(size_t n, Term term) {
  double sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (size_t i = 0; i < n; ++i) sum += term(i);
  return sum;
}

// The plain OpenMP loops.
#include <memory>

#include "inputs.hpp"

void softmax(size_t rows, size_t n, float* __restrict out, const float* x) {
#pragma omp parallel for
  for (size_t i = 0; i < rows; ++i) {
    float peak = -INFINITY, total = 0;
    for (size_t k = 0; k < n; ++k) peak = std::max(peak, x[i * n + k]);
    for (size_t k = 0; k < n; ++k) total += out[i * n + k] = std::exp(x[i * n + k] - peak);
    const float scale = 1 / total;
    for (size_t k = 0; k < n; ++k) out[i * n + k] *= scale;
  }
}

void row_sums(size_t rows, size_t n, float* __restrict y, const float* a) {
#pragma omp parallel for
  for (size_t i = 0; i < rows; ++i) {
    float sum = 0;
    for (size_t k = 0; k < n; ++k) sum += a[i * n + k];
    y[i] = sum;
  }
}

void matrix_vector(size_t rows, size_t n, float* __restrict y, const float* a, const float* x) {
#pragma omp parallel for
  for (size_t i = 0; i < rows; ++i) {
    float sum = 0;
    for (size_t k = 0; k < n; ++k) sum += a[i * n + k] * x[k];
    y[i] = sum;
  }
}

void sparse(size_t rows, float* __restrict y, const Uneven& a, const float* x) {
#pragma omp parallel for schedule(dynamic, 256)
  for (size_t i = 0; i < rows; ++i) {
    float sum = 0;
    for (int k = a.starts[i]; k < a.starts[i + 1]; ++k) sum += a.values[k] * x[a.columns[k]];
    y[i] = sum;
  }
}

void transpose(size_t rows, size_t n, float* __restrict out, const float* a) {
#pragma omp parallel for
  for (size_t j = 0; j < n; ++j)
    for (size_t i = 0; i < rows; ++i) out[j * rows + i] = a[i * n + j];
}

void product_ijk(size_t rows, size_t inner, size_t n, float* __restrict c, const float* a, const float* b) {
#pragma omp parallel for
  for (size_t i = 0; i < rows; ++i)
    for (size_t j = 0; j < n; ++j) {
      float sum = 0;
      for (size_t k = 0; k < inner; ++k) sum += a[i * inner + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
}

void product_ikj(size_t rows, size_t inner, size_t n, float* __restrict c, const float* a, const float* b) {
#pragma omp parallel for
  for (size_t i = 0; i < rows; ++i) {
    std::fill_n(c + i * n, n, 0.0f);
    for (size_t k = 0; k < inner; ++k) {
      const float factor = a[i * inner + k];
      for (size_t j = 0; j < n; ++j) c[i * n + j] += factor * b[k * n + j];
    }
  }
}

template <class T> std::shared_ptr<T> share(T value) { return std::make_shared<T>(std::move(value)); }

Case make(const std::string& text, size_t) {
  const Request request(text);
  const std::string& name = request.name;
  const size_t rows = request.extents[0], n = request.extents[1], columns = request.extents[2];
  const auto out = share(std::vector<float>());
  const auto writing = [=](size_t size, std::function<void(float*)> run) -> Case {
    out->resize(size);
    return {[=] { run(out->data()); }, [=] { return weigh(*out); }};
  };
  if (name == "sparse") {
    const auto a = share(Uneven(rows, n));
    const auto x = share(whole_numbers(rows, 1));
    return writing(rows, [=](float* y) { sparse(rows, y, *a, x->data()); });
  }
  const auto a = share(name == "softmax" || name == "transpose" ? scores(rows * n) : whole_numbers(rows * n, 0));
  if (name == "softmax") return writing(rows * n, [=](float* y) { softmax(rows, n, y, a->data()); });
  if (name == "transpose") return writing(rows * n, [=](float* y) { transpose(rows, n, y, a->data()); });
  if (name == "row_sums") return writing(rows, [=](float* y) { row_sums(rows, n, y, a->data()); });
  if (name == "matrix_vector") {
    const auto x = share(whole_numbers(n, 1));
    return writing(rows, [=](float* y) { matrix_vector(rows, n, y, a->data(), x->data()); });
  }
  const auto b = share(whole_numbers(n * columns, 1));
  const auto product = name == "product_ijk" ? product_ijk : product_ikj;
  return writing(rows * columns, [=](float* c) { product(rows, n, columns, c, a->data(), b->data()); });
}

int main() {
  return serve(make, make, [] {});
}

// The kernels as plain CUDA, with CUB for reductions, scans and histograms.

#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <cub/cub.cuh>

#include "device.cuh"

constexpr int kThreads = 256;
constexpr int kTiny = 256;
constexpr int kIndependent = 64;

#define OVER(n) <<<unsigned(((n) + kThreads - 1) / kThreads), kThreads, 0, stream>>>
#define INDEX(i, n)                                      \
  const unsigned i = blockIdx.x * kThreads + threadIdx.x; \
  if (i >= (n)) return
#define RESTRICT __restrict__

template <class T>
__global__ void triad(unsigned n, T* RESTRICT a, const T* RESTRICT b, const T* RESTRICT c, T s) {
  INDEX(i, n);
  a[i] = b[i] + s * c[i];
}

template <class T> __global__ void scale(unsigned n, T* RESTRICT a, const T* RESTRICT b, T s) {
  INDEX(i, n);
  a[i] = s * b[i];
}

template <class T> __global__ void bump(unsigned n, T* a) {
  INDEX(i, n);
  a[i] += 1;
}

template <class T> __global__ void reverse(unsigned n, T* RESTRICT a, const T* RESTRICT b) {
  INDEX(i, n);
  a[i] = b[n - 1 - i] + 1;
}

template <class T> __global__ void stencil(unsigned side, T* RESTRICT out, const T* RESTRICT u) {
  const unsigned i = blockIdx.y + 1, j = blockIdx.x * kThreads + threadIdx.x + 1, at = i * side + j;
  if (j < side - 1) out[at] = u[at - side] + u[at + side] + u[at - 1] + u[at + 1] - T(4) * u[at];
}

template <class T>
__global__ void multiply(unsigned rows, T* RESTRICT y, const uint32_t* RESTRICT starts,
                         const uint32_t* RESTRICT columns, const T* RESTRICT values, const T* RESTRICT x) {
  INDEX(row, rows);
  T sum = 0;
  for (uint32_t entry = starts[row]; entry < starts[row + 1]; ++entry) sum += values[entry] * x[columns[entry]];
  y[row] = sum;
}

template <class T>
__global__ void step(unsigned n, T* RESTRICT x, T* RESTRICT r, const T* RESTRICT p, const T* RESTRICT q,
                     const T* RESTRICT rho, const T* RESTRICT pq) {
  INDEX(i, n);
  const T alpha = *rho / *pq;
  x[i] += alpha * p[i];
  r[i] -= alpha * q[i];
}

template <class T>
__global__ void turn(unsigned n, T* RESTRICT p, const T* RESTRICT r, const T* RESTRICT new_rho, const T* RESTRICT rho) {
  INDEX(i, n);
  p[i] = r[i] + *new_rho / *rho * p[i];
}

template <class T> struct Product {
  const T *x, *y;
  __device__ T operator()(int i) const { return x[i] * y[i]; }
};

template <class T> std::function<void()> dot(Array<T> out, Array<T> x, Array<T> y) {
  return with_scratch([=](void* scratch, size_t& bytes) {
    auto products = thrust::make_transform_iterator(thrust::counting_iterator<int>(0), Product<T>{x, y});
    return cub::DeviceReduce::Sum(scratch, bytes, products, out.owner.get(), int(x.n), stream);
  });
}

template <class T> std::function<void()> sparse(size_t side, Array<T> y, Array<T> x) {
  const Csr<T> a(side);
  return [=, starts = Array(a.starts), columns = Array(a.columns), values = Array(a.values)] {
    multiply<T> OVER(y.n)(y.n, y, starts, columns, values, x);
  };
}

template <class T> Case conjugate_gradients(size_t side, Array<T> b) {
  const size_t n = b.n;
  const Array<T> x(n), r(n), p(n), q(n), pq(1), rho[2] = {Array<T>(1), Array<T>(1)};
  const std::function<void()> product = sparse(side, q, p), p_dot_q = dot(pq, p, q),
                              r_dot_r[2] = {dot(rho[0], r, r), dot(rho[1], r, r)};
  const auto on_host = pinned<T>(1);
  return {[=] {
            check(cudaMemsetAsync(x, 0, n * sizeof(T), stream));
            scale<T> OVER(n)(n, r, b, 1);
            scale<T> OVER(n)(n, p, b, 1);
            r_dot_r[0]();
            for (int iteration = 0; iteration < kCgIterations; ++iteration) {
              const int before = iteration % 2, after = 1 - before;
              product();
              p_dot_q();
              step<T> OVER(n)(n, x, r, p, q, rho[before], pq);
              r_dot_r[after]();
              turn<T> OVER(n)(n, p, r, rho[after], rho[before]);
              check(cudaMemcpyAsync(on_host.get(), rho[after], sizeof(T), cudaMemcpyDefault, stream));
              finish();
            }
          },
          [=] { return std::sqrt(double(*on_host)); }};
}

// A chain of `nodes` tiny kernels, added one by one and instantiated.
template <class T> std::shared_ptr<CUgraphExec_st> chain(size_t nodes, T* a, T* b) {
  cudaGraph_t graph;
  check(cudaGraphCreate(&graph, 0));
  cudaGraphNode_t last = nullptr;
  for (size_t node = 0; node < nodes; ++node) {
    unsigned n = kTiny;
    void* arguments[] = {&n, &a, &b};
    const cudaKernelNodeParams launch{b ? (void*)reverse<T> : (void*)bump<T>, dim3(1), dim3(kThreads), 0, arguments};
    const cudaGraphNode_t before = last;
    check(cudaGraphAddKernelNode(&last, graph, &before, node > 0, &launch));
    if (b) std::swap(a, b);
  }
  cudaGraphExec_t ready;
  check(cudaGraphInstantiate(&ready, graph, 0));
  check(cudaGraphDestroy(graph));
  return {ready, cudaGraphExecDestroy};
}

// Here `n` counts launches, each over `kTiny` elements.
template <class T> Case launches(const std::string& name, size_t n) {
  const Array<T> a(kTiny), b(kTiny), many(kTiny * kIndependent);
  if (name == "launches_dependent")
    return {[=] { for (size_t i = 0; i < n; ++i) reverse<T> OVER(kTiny)(kTiny, i % 2 ? a : b, i % 2 ? b : a); },
            a.checksum()};
  if (name == "launches_independent")
    return {[=] { for (size_t i = 0; i < n; ++i) bump<T> OVER(kTiny)(kTiny, many + i % kIndependent * kTiny); },
            many.checksum()};
  if (name == "launches_fenced")
    return {[=] { for (size_t i = 0; i < n; ++i) bump<T> OVER(kTiny)(kTiny, a), finish(); }, a.checksum()};
  if (name == "launches_built") return {[=] { chain<T>(n, b, a); }, a.checksum()};
  const auto graph = name == "launches_graph_dependent" ? chain<T>(n, b, a) : chain<T>(n, a, nullptr);
  return {[=, kept = b] { check(cudaGraphLaunch(graph.get(), stream)); }, a.checksum()};
}

template <class T> Case copies(const std::string& name, size_t n) {
  const auto pageable = std::make_shared<std::vector<T>>(wave<T>(n, 7));
  const Array<T> device(*pageable);
  const bool is_up = name.find("up") != std::string::npos;
  std::shared_ptr<T> host(pageable, pageable->data());
  if (name.find("pinned") != std::string::npos) {
    host = pinned<T>(n);
    std::copy(pageable->begin(), pageable->end(), host.get());
  }
  return {[=] {
            T *to = is_up ? device : host.get(), *from = is_up ? host.get() : device;
            check(cudaMemcpyAsync(to, from, n * sizeof(T), cudaMemcpyDefault, stream));
            finish();
          },
          device.checksum()};
}

template <class T> Case make(const std::string& name, size_t n) {
  if (name.rfind("launches", 0) == 0) return launches<T>(name, n);
  if (name.rfind("copy", 0) == 0) return copies<T>(name, n);
  if (name == "histogram") {
    const Array<T> x(samples<T>(n));
    const Array<uint32_t> bins(kBins);
    return {with_scratch([=](void* scratch, size_t& bytes) {
              return cub::DeviceHistogram::HistogramEven(scratch, bytes, x.owner.get(), bins.owner.get(), kBins + 1,
                                                         T(0), T(1), int(n), stream);
            }),
            bins.checksum()};
  }
  const size_t side = side_of(name == "sparse" ? n / 5 : n);
  if (name == "stencil" || name == "sparse" || name == "cg") n = side * side;
  const Array<T> x(wave<T>(n, 7)), out(n), result(1);
  if (name == "cg") return conjugate_gradients(side, x);
  if (name == "sparse") return {sparse(side, out, x), out.checksum()};
  if (name == "stencil") {
    const dim3 grid(unsigned((side - 2 + kThreads - 1) / kThreads), unsigned(side - 2));
    return {[=] { stencil<T><<<grid, kThreads, 0, stream>>>(side, out, x); }, out.checksum()};
  }
  if (name == "scan")
    return {with_scratch([=](void* scratch, size_t& bytes) {
              return cub::DeviceScan::InclusiveSum(scratch, bytes, x.owner.get(), out.owner.get(), int(n), stream);
            }),
            out.checksum()};
  const Array<T> y(wave<T>(n, 5));
  if (name == "triad") return {[=] { triad<T> OVER(n)(n, out, x, y, 3); }, out.checksum()};
  const auto x_dot_y = dot(result, x, y);
  if (name == "dot") return {x_dot_y, result.checksum()};
  return {[=] {
            scale<T> OVER(n)(n, out, x, 1);
            scale<T> OVER(n)(n, y, out, -2);
            triad<T> OVER(n)(n, out, x, y, 1);
            triad<T> OVER(n)(n, x, y, out, -3);
            x_dot_y();
          },
          result.checksum()};
}

int main() {
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return serve(make<float>, make<double>, finish);
}

// cuBLAS, cuSPARSE, a copy, and the examples' tilings in CUDA.
#include <cublas_v2.h>
#include <cusparse.h>

#include <tuple>

#include "device.cuh"
#include "inputs.hpp"

cublasHandle_t blas;
cusparseHandle_t sparse_library;
const float kOne = 1, kZero = 0;

// Both libraries give zero for success.
void succeed(int status) {
  if (status == 0) return;
  std::fprintf(stderr, "cuBLAS or cuSPARSE failed with status %d\n", status);
  std::exit(1);
}

unsigned tiles(int extent, int side) { return unsigned((extent + side - 1) / side); }

// The spare column keeps the threads that read down a column in different banks.
__global__ void transpose(int rows, int n, float* __restrict__ out, const float* __restrict__ a) {
  __shared__ float block[32][33];
  const int across = (n + 31) / 32, top = blockIdx.x / across * 32, left = blockIdx.x % across * 32;
  const int x = threadIdx.x;
#pragma unroll
  for (int step = 0; step < 32; step += 8) {
    const int y = threadIdx.y + step;
    if (top + y < rows && left + x < n) block[y][x] = a[size_t(top + y) * n + left + x];
  }
  __syncthreads();
#pragma unroll
  for (int step = 0; step < 32; step += 8) {
    const int y = threadIdx.y + step;
    if (left + y < n && top + x < rows) out[size_t(left + y) * rows + top + x] = block[x][y];
  }
}

constexpr int kSide = 128, kDepth = 16, kThreads = 256, kSums = 8;

// Which of a tile's rows or columns a thread's sums are in: two runs of four, so that it reads
// shared memory 16 bytes at a time, next to its neighbours.
__device__ int place(int thread, int sum) { return sum / 4 * (kSide / 2) + thread * 4 + sum % 4; }

__global__ __launch_bounds__(kThreads, 2) void product(int rows, int inner, int n, float* __restrict__ c,
                                                       const float* __restrict__ a, const float* __restrict__ b) {
  // The block of `a` is transposed, and padded to spread its stores over the banks.
  __shared__ __align__(16) float a_block[kDepth][kSide + 4], b_block[kDepth][kSide];
  const int top = blockIdx.y * kSide, left = blockIdx.x * kSide;
  const int thread = threadIdx.x, down = thread / 16, across = thread % 16;
  float sums[kSums][kSums] = {};
  for (int first = 0; first < inner; first += kDepth) {
#pragma unroll
    for (int step = 0; step < kSide * kDepth / kThreads; ++step) {
      const int i = thread / kDepth + step * (kThreads / kDepth), k = thread % kDepth;
      a_block[k][i] = top + i < rows && first + k < inner ? a[(top + i) * inner + first + k] : 0;
    }
#pragma unroll
    for (int step = 0; step < kSide * kDepth / kThreads; ++step) {
      const int k = thread / kSide + step * (kThreads / kSide), j = thread % kSide;
      b_block[k][j] = first + k < inner && left + j < n ? b[(first + k) * n + left + j] : 0;
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < kDepth; ++k)
#pragma unroll
      for (int i = 0; i < kSums; ++i)
#pragma unroll
        for (int j = 0; j < kSums; ++j) sums[i][j] += a_block[k][place(down, i)] * b_block[k][place(across, j)];
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < kSums; ++i)
#pragma unroll
    for (int j = 0; j < kSums; ++j) {
      const int row = top + place(down, i), column = left + place(across, j);
      if (row < rows && column < n) c[row * n + column] = sums[i][j];
    }
}

Case sparse(int rows, int longest) {
  const Uneven matrix(rows, longest);
  const Array<int> starts(matrix.starts), columns(matrix.columns);
  const Array<float> values(matrix.values), x(whole_numbers(rows, 1)), y(rows);
  cusparseSpMatDescr_t a;
  cusparseDnVecDescr_t from, to;
  succeed(cusparseCreateCsr(&a, rows, rows, values.n, starts.data(), columns.data(), values.data(), CUSPARSE_INDEX_32I,
                            CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F));
  succeed(cusparseCreateDnVec(&from, rows, x.data(), CUDA_R_32F));
  succeed(cusparseCreateDnVec(&to, rows, y.data(), CUDA_R_32F));
  const auto call = [=](auto function, auto last) {
    succeed(function(sparse_library, CUSPARSE_OPERATION_NON_TRANSPOSE, &kOne, a, from, &kZero, to, CUDA_R_32F,
                     CUSPARSE_SPMV_ALG_DEFAULT, last));
  };
  size_t bytes = 0;
  call(cusparseSpMV_bufferSize, &bytes);
  const Array<char> scratch(bytes + 1);
#if CUSPARSE_VERSION >= 12300
  call(cusparseSpMV_preprocess, scratch.data());
#endif
  return {[=, kept = std::make_tuple(starts, columns, values, x)] { call(cusparseSpMV, scratch.data()); }, y.checksum()};
}

Case make(const std::string& text, size_t) {
  const Request request(text);
  const std::string& name = request.name;
  const int rows = int(request.extents[0]), n = int(request.extents[1]), columns = int(request.extents[2]);
  const size_t size = size_t(rows) * n;
  if (name == "sparse") return sparse(rows, n);
  if (name == "transpose" || name == "copy") {
    const Array<float> a(scores(size)), out(size);
    if (name == "copy")
      return {[=] { check(cudaMemcpyAsync(out, a, size * sizeof(float), cudaMemcpyDefault, stream)); }, out.checksum()};
    return {[=] { transpose<<<tiles(rows, 32) * tiles(n, 32), dim3(32, 8), 0, stream>>>(rows, n, out, a); },
            out.checksum()};
  }
  // cuBLAS is column-major, so it sees each matrix transposed.
  const Array<float> a(whole_numbers(size, 0));
  if (name == "matrix_vector") {
    const Array<float> x(whole_numbers(n, 1)), y(rows);
    return {[=] { succeed(cublasSgemv(blas, CUBLAS_OP_T, n, rows, &kOne, a, n, x, 1, &kZero, y, 1)); }, y.checksum()};
  }
  const Array<float> b(whole_numbers(size_t(n) * columns, 1)), c(size_t(rows) * columns);
  if (name == "product_tiled") {
    const dim3 grid(tiles(columns, kSide), tiles(rows, kSide));
    return {[=] { product<<<grid, kThreads, 0, stream>>>(rows, n, columns, c, a, b); }, c.checksum()};
  }
  return {[=] {
            succeed(cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, columns, rows, n, &kOne, b, columns, a, n, &kZero, c,
                                columns));
          },
          c.checksum()};
}

int main() {
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  succeed(cublasCreate(&blas));
  succeed(cublasSetStream(blas, stream));
  // In this mode, an `f32` product does not use the tensor cores' TF32.
  succeed(cublasSetMathMode(blas, CUBLAS_DEFAULT_MATH));
  succeed(cusparseCreate(&sparse_library));
  succeed(cusparseSetStream(sparse_library, stream));
  return serve(make, make, finish);
}

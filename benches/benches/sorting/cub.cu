// CUB's radix sort, in its fastest form: with double buffers, and its temporary storage allocated once.
//
// A case is named "<what>,<key>,<spread>". `what` is "keys" or "pairs", which copy the input and sort it, or
// "copy_keys" or "copy_pairs", which only copy. The inputs are those of `inputs.rs`.

#include <cstring>
#include <cub/device/device_radix_sort.cuh>
#include <sstream>

#include "device.cuh"

using std::uint64_t;

__device__ uint64_t mix(uint64_t i) {
  uint64_t z = (i + 1) * 0x9e3779b97f4a7c15;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
  z = (z ^ z >> 27) * 0x94d049bb133111eb;
  return z ^ z >> 31;
}

template <class K> __global__ void generate(K* keys, uint32_t* values, size_t n, int spread) {
  const uint64_t i = blockIdx.x * size_t(blockDim.x) + threadIdx.x;
  if (i >= n) return;
  const uint64_t bits[] = {mix(i), mix(i) & mix(i + n) & mix(i + 2 * n), i, 7};
  keys[i] = std::is_integral_v<K> ? K(bits[spread]) : K(bits[spread] >> 40) - K(1 << 23);
  values[i] = uint32_t(i);
}

template <class T> uint64_t digest(const T* view, size_t n) {
  std::vector<T> items(n);
  check(cudaMemcpy(items.data(), view, n * sizeof(T), cudaMemcpyDefault));
  uint64_t sum = 0;
  for (size_t i = 0; i < n; ++i) {
    if constexpr (std::is_integral_v<T>) sum += uint64_t(items[i]) * (2 * i + 1);
    else sum += uint64_t(std::int64_t(items[i])) * (2 * i + 1);
  }
  return sum;
}

template <class K> Case make(const std::string& what, int spread, size_t n) {
  const bool has_values = what == "pairs" || what == "copy_pairs", sorts = what == "keys" || what == "pairs";
  const Array<K> given_keys(n), keys(n), other_keys(n);
  const Array<uint32_t> given_values(n), values(n), other_values(n);
  generate<<<(n + 255) / 256, 256, 0, stream>>>(given_keys.data(), given_values.data(), n, spread);
  auto sorted_keys = std::make_shared<cub::DoubleBuffer<K>>();
  auto sorted_values = std::make_shared<cub::DoubleBuffer<uint32_t>>();
  const auto sort = with_scratch([=](void* scratch, size_t& bytes) {
    *sorted_keys = {keys.data(), other_keys.data()};
    *sorted_values = {values.data(), other_values.data()};
    const int bits = 8 * sizeof(K);
    using Sort = cub::DeviceRadixSort;
    return has_values ? Sort::SortPairs(scratch, bytes, *sorted_keys, *sorted_values, int(n), 0, bits, stream)
                      : Sort::SortKeys(scratch, bytes, *sorted_keys, int(n), 0, bits, stream);
  });
  const auto run = [=] {
    check(cudaMemcpyAsync(keys, given_keys, n * sizeof(K), cudaMemcpyDefault, stream));
    if (has_values) check(cudaMemcpyAsync(values, given_values, n * 4, cudaMemcpyDefault, stream));
    if (sorts) sort();
  };
  const auto checksum = [=] {
    if (!sorts) return 0.0;
    const uint64_t sum = digest(sorted_keys->Current(), n) + (has_values ? digest(sorted_values->Current(), n) : 0);
    return double((sum ^ sum >> 32) & 0xffffffff);
  };
  return {run, checksum};
}

Case parse(const std::string& name, size_t n) {
  std::istringstream words(name);
  std::string what, key, spread;
  std::getline(std::getline(std::getline(words, what, ','), key, ','), spread);
  return (key == "u32" ? make<uint32_t> : key == "u64" ? make<uint64_t> : make<float>)(what, std::stoi(spread), n);
}

int main() {
  check(cudaStreamCreate(&stream));
  return serve(parse, parse, finish);
}

// Philox4x32-10 with the same streams as Wakeline's `Rng`, so that both sides do the same work.
#pragma once

struct Rng {
  uint64_t seed, stream, next_block = 0;
  uint32_t words[4] = {}, words_left = 0;

  BOTH Rng(uint64_t seed, uint64_t stream) : seed(seed), stream(stream) {}

  BOTH void reserve(uint32_t count) {
    if (words_left >= count) return;
    uint32_t a = next_block, b = next_block >> 32, c = stream, d = stream >> 32, low = seed, high = seed >> 32;
    UNROLL for (int round = 0; round < 10; ++round, low += 0x9e3779b9, high += 0xbb67ae85) {
      const uint64_t first = uint64_t(a) * 0xd2511f53, second = uint64_t(c) * 0xcd9e8d57;
      a = second >> 32 ^ b ^ low, b = second, c = first >> 32 ^ d ^ high, d = first;
    }
    words[0] = a, words[1] = b, words[2] = c, words[3] = d, words_left = 4, ++next_block;
  }
  BOTH uint32_t next_u32() {
    reserve(1);
    const uint32_t first = words[0];
    words[0] = words[1], words[1] = words[2], words[2] = words[3], --words_left;
    return first;
  }
  BOTH uint64_t next_u64() {
    reserve(2);
    const uint64_t low = next_u32();
    return low | uint64_t(next_u32()) << 32;
  }
  template <class T> BOTH T uniform() {
    if constexpr (sizeof(T) == 4) return int32_t(next_u32() >> 8) * 0x1p-24f;
    else return int64_t(next_u64() >> 11) * 0x1p-53;
  }
  template <class T> BOTH void normals(T& x, T& y) {
    T u, v;
    if constexpr (sizeof(T) == 4) u = (next_u32() | 1) * 0x1p-32f, v = next_u32() * 0x1p-32f;
    else u = (next_u64() | 1) * 0x1p-64, v = next_u64() * 0x1p-64;
    const T radius = std::sqrt(-2 * std::log(u)), angle = T(2 * M_PI) * v;
    x = radius * std::cos(angle), y = radius * std::sin(angle);
  }
  BOTH uint32_t range(uint32_t low, uint32_t high) {
    for (const uint32_t count = high - low;;) {
      const uint64_t product = uint64_t(next_u32()) * count;
      if (uint32_t(product) >= count || uint32_t(product) >= -count % count) return low + (product >> 32);
    }
  }
};

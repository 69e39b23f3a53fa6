// The inputs and checksums of `data.rs`.
#pragma once

BOTH double uniform(uint32_t i, uint32_t seed) {
  uint32_t x = i + seed * 0x9e3779b9;
  x = (x ^ x >> 16) * 0x7feb352d;
  x = (x ^ x >> 15) * 0x846ca68b;
  return (x >> 8) / 16777216.0;
}

template <class T> KERNEL draw(Range range, OUT(T) values, uint32_t seed, double low, double width) {
  EACH(i) values[i] = T(low + width * uniform(i, seed));
}

template <class T> Array<T> noise(int n, uint32_t seed, double low, double high) {
  const Array<T> values(n);
  launch(draw<T>, {{0, n}}, values, seed, low, high - low);
  return values;
}

template <class T> struct Weighed {
  const T* values;

  BOTH double operator()(size_t i) const { return double(values[i]) * (uniform(i, 99) - 0.5); }
};

template <class T> double checksum(const Array<T>& array) { return total(array.n, Weighed<T>{array.data()}); }

// A case whose answer is in `output`.
template <class T> Case writing(const Array<T>& output, std::function<void()> run) {
  return {run, [=] { return checksum(output); }};
}

// Makes a case own arrays that it knows only by their addresses.
template <class... Arrays> Case keeping(Case inner, const Arrays&... arrays) {
  return {inner.run, [inner, owned = std::make_tuple(arrays...)] { return inner.checksum(); }};
}

// The examples in C++, written once for CUDA and OpenMP. The file that includes this supplies
// `Array`, the launchers and the atomics, and makes the cases that use its own libraries.
#pragma once

#include <algorithm>

#include "random.hpp"

#define RESTRICT __restrict__

template <class T> std::function<double()> checksum_of(Array<T> values) {
  return [=] { return weigh(values.to_vector()); };
}

template <class T> std::function<double()> mean_square_of(Array<T> values) {
  return [=] {
    double sum = 0;
    for (const double value : values.to_vector()) sum += value * value;
    return sum / values.n;
  };
}

namespace passes {

struct Body {
  float position[3], charge;
  uint32_t cell;
};

DEVICE void brighten(Index i, uint8_t* RESTRICT out, const uint8_t* RESTRICT in, uint8_t by) {
  out[i] = in[i] + (by < uint8_t(~in[i]) ? by : uint8_t(~in[i]));
}

DEVICE void push(Index i, Body* RESTRICT out, const Body* RESTRICT in, float field) {
  Body body = in[i];
  body.position[0] += field * body.charge;
  out[i] = body;
}

Case bytes(size_t n) {
  std::vector<uint8_t> values(n);
  for (size_t i = 0; i < n; ++i) values[i] = i % 251;
  const Array<uint8_t> in(values), out(n);
  return {[=] { launch<brighten>(n, out.data(), in.data(), uint8_t(40)); }, checksum_of(out)};
}

Case structs(size_t n) {
  std::vector<Body> values(n);
  for (size_t i = 0; i < n; ++i) values[i] = {{float(i % 7), 1, 2}, float(i % 5), uint32_t(i % 3)};
  const Array<Body> in(values), out(n);
  return {[=] { launch<push>(n, out.data(), in.data(), 2.0f); },
          [=] {
            std::vector<float> sums;
            for (const Body& it : out.to_vector())
              sums.push_back(it.position[0] + it.position[1] + it.position[2] + it.charge + it.cell);
            return weigh(sums);
          }};
}

// Its checksum is the number of bytes that arrived.
Case copy(size_t n) {
  const Array<uint8_t> in(std::vector<uint8_t>(n, 1)), out(n);
  return {[=] { copy_bytes(out.data(), in.data(), n); },
          [=] {
            const auto arrived = out.to_vector();
            return double(std::count(arrived.begin(), arrived.end(), 1));
          }};
}

}  // namespace passes

namespace lennard_jones {

constexpr double kDensity = 0.8442, kTemperature = 1.44, kCutoff = 2.5, kTimeStep = 0.005;

struct Vector {
  double x, y, z;
  BOTH Vector operator+(Vector it) const { return {x + it.x, y + it.y, z + it.z}; }
  BOTH Vector operator-(Vector it) const { return {x - it.x, y - it.y, z - it.z}; }
  BOTH Vector operator*(double it) const { return {x * it, y * it, z * it}; }
  BOTH double length_squared() const { return x * x + y * y + z * z; }
};

struct Particle {
  Vector position, velocity, force;
  double potential;
  uint32_t cell, slot;
};

struct Cube {
  double side;
  int cells;
  DEVICE double wrap(double x) const { return x - side * std::floor(x / side); }
  DEVICE int coordinate(double x) const {
    const int at = int(x * (cells / side));
    return at < cells - 1 ? at : cells - 1;
  }
  DEVICE int cell(int x, int y, int z) const { return (z * cells + y) * cells + x; }
  DEVICE int image(int at, double& shift) const {
    shift = at == -1 ? -side : at == cells ? side : 0;
    return at == -1 ? cells - 1 : at == cells ? 0 : at;
  }
};

DEVICE void drift(Index i, Particle* RESTRICT particles, uint32_t* RESTRICT counts, Cube cube, double dt) {
  Particle& it = particles[i];
  it.velocity = it.velocity + it.force * (dt / 2);
  const Vector moved = it.position + it.velocity * dt;
  it.position = {cube.wrap(moved.x), cube.wrap(moved.y), cube.wrap(moved.z)};
  it.cell = cube.cell(cube.coordinate(it.position.x), cube.coordinate(it.position.y), cube.coordinate(it.position.z));
  it.slot = fetch_add(&counts[it.cell], 1);
}

DEVICE void enlist(Index i, const Particle* RESTRICT particles, const uint32_t* RESTRICT starts,
                   uint32_t* RESTRICT members) {
  members[starts[particles[i].cell] + particles[i].slot] = i;
}

DEVICE void sort(Index cell, uint32_t* RESTRICT members, const uint32_t* RESTRICT starts) {
  const Index first = starts[cell], end = starts[cell + 1];
  for (Index unsorted = first + 1; unsorted < end; ++unsorted)
    for (Index at = unsorted; at > first && members[at - 1] > members[at]; --at) {
      const uint32_t kept = members[at];
      members[at] = members[at - 1], members[at - 1] = kept;
    }
}

DEVICE void gather(Index i, Particle* RESTRICT sorted, Vector* RESTRICT positions, const uint32_t* RESTRICT members,
                   const Particle* RESTRICT all) {
  const Particle particle = all[members[i]];
  sorted[i] = particle, positions[i] = particle.position;
}

DEVICE void interact(Index i, Particle* RESTRICT particles, const uint32_t* RESTRICT starts,
                     const Vector* RESTRICT positions, Cube cube, double dt) {
  constexpr double kAtCutoff = 1 / (kCutoff * kCutoff * kCutoff * kCutoff * kCutoff * kCutoff);
  const Vector position = particles[i].position;
  const int home_x = cube.coordinate(position.x), home_y = cube.coordinate(position.y),
            home_z = cube.coordinate(position.z);
  Vector force{}, shift;
  double potential = 0;
  for (int z = home_z - 1; z < home_z + 2; ++z)
    for (int y = home_y - 1; y < home_y + 2; ++y)
      for (int x = home_x - 1; x < home_x + 2; ++x) {
        const int cell = cube.cell(cube.image(x, shift.x), cube.image(y, shift.y), cube.image(z, shift.z));
        const Vector here = position - shift;
        for (Index other = starts[cell], end = starts[cell + 1]; other < end; ++other) {
          const Vector from_other = here - positions[other];
          const double square = from_other.length_squared();
          if (square >= kCutoff * kCutoff || square == 0) continue;
          const double inverse = 1 / square, sixth = inverse * inverse * inverse;
          force = force + from_other * (48 * sixth * (sixth - 0.5) * inverse);
          potential += sixth * (sixth - 1) + kAtCutoff * (1 - kAtCutoff);
        }
      }
  particles[i].force = force, particles[i].potential = 2 * potential;
  particles[i].velocity = particles[i].velocity + force * (dt / 2);
}

Case make(size_t units) {
  const size_t n = 4 * units * units * units;
  const double side = std::cbrt(n / kDensity);
  const Cube cube{side, int(side / kCutoff)};
  const size_t cells = size_t(cube.cells) * cube.cells * cube.cells;
  std::vector<Particle> crystal(n);
  for (size_t i = 0; i < n; ++i) {
    const Vector basis[] = {{0, 0, 0}, {0.5, 0.5, 0}, {0.5, 0, 0.5}, {0, 0.5, 0.5}};
    const Vector unit{double(i / 4 % units), double(i / 4 / units % units), double(i / 4 / units / units)};
    Vector velocity;
    double unused;
    Rng rng(1, i);
    rng.normals(velocity.x, velocity.y), rng.normals(velocity.z, unused);
    crystal[i] = {(unit + basis[i % 4] + Vector{0.25, 0.25, 0.25}) * (side / units), velocity * std::sqrt(kTemperature)};
  }
  const auto both = std::make_shared<std::pair<Array<Particle>, Array<Particle>>>(Array(crystal), Array<Particle>(n));
  const Array<Vector> positions(n);
  const Array<uint32_t> starts(cells + 1), members(n);
  const auto advance = [=, scan = exclusive_sum(starts)](double dt) {
    auto& [particles, spare] = *both;
    fill_bytes(starts, 0);
    launch<drift>(n, particles.data(), starts.data(), cube, dt);
    scan();
    launch<enlist>(n, particles.data(), starts.data(), members.data());
    launch<sort>(cells, members.data(), starts.data());
    launch<gather>(n, spare.data(), positions.data(), members.data(), particles.data());
    std::swap(particles, spare);
    launch<interact>(n, particles.data(), starts.data(), positions.data(), cube, dt);
  };
  advance(0);
  return {[=] { advance(kTimeStep); },
          [=] {
            double sum = 0;
            for (const Particle& it : both->first.to_vector()) sum += it.potential + it.velocity.length_squared() / 2;
            return sum / n;
          }};
}

}  // namespace lennard_jones

namespace lattice_boltzmann {

constexpr int kDirections = 19;

BOTH int velocity(int q, int axis) {
  constexpr int kVelocities[kDirections][3] = {
      {0, 0, 0},   {1, 0, 0},  {-1, 0, 0}, {0, 1, 0},   {0, -1, 0}, {0, 0, 1},   {0, 0, -1},
      {1, 1, 0},   {-1, -1, 0}, {1, -1, 0}, {-1, 1, 0},  {1, 0, 1},  {-1, 0, -1}, {1, 0, -1},
      {-1, 0, 1},  {0, 1, 1},  {0, -1, -1}, {0, 1, -1}, {0, -1, 1}};
  return kVelocities[q][axis];
}

BOTH float equilibrium(int q, float density, float x, float y, float z) {
  const float weight = q == 0 ? 1.0f / 3 : q <= 6 ? 1.0f / 18 : 1.0f / 36;
  const float along = velocity(q, 0) * x + velocity(q, 1) * y + velocity(q, 2) * z;
  return weight * density * (1 + along * (3 + 4.5f * along) - 1.5f * (x * x + y * y + z * z));
}

DEVICE Index upstream(Index at, int velocity, Index n) {
  return velocity == 1 ? (at == 0 ? n - 1 : at - 1) : velocity == -1 ? (at + 1 == n ? 0 : at + 1) : at;
}

// The example keeps the populations of a cell together. The other layout has an array for each direction.
template <bool kByDirection> BOTH Index place(Index cell, int q, Index n) {
  return kByDirection ? q * n * n * n + cell : cell * kDirections + q;
}

template <bool kByDirection>
DEVICE void stream_and_collide(Index i, Index j, Index k, Index n, float* RESTRICT next, const float* RESTRICT now,
                               const uint8_t* RESTRICT solid, float rate) {
  const Index here = (i * n + j) * n + k;
  if (solid[here]) return;
  float arrived[kDirections], density = 0, x = 0, y = 0, z = 0;
  UNROLL for (int q = 0; q < kDirections; ++q) {
    const Index from = (upstream(i, velocity(q, 0), n) * n + upstream(j, velocity(q, 1), n)) * n +
                       upstream(k, velocity(q, 2), n);
    const int opposite = q == 0 ? 0 : q % 2 ? q + 1 : q - 1;
    arrived[q] = now[solid[from] ? place<kByDirection>(here, opposite, n) : place<kByDirection>(from, q, n)];
    density += arrived[q];
    x += arrived[q] * velocity(q, 0), y += arrived[q] * velocity(q, 1), z += arrived[q] * velocity(q, 2);
  }
  const float inverse = 1 / density;
  x *= inverse, y *= inverse, z *= inverse;
  UNROLL for (int q = 0; q < kDirections; ++q)
    next[place<kByDirection>(here, q, n)] = arrived[q] + rate * (equilibrium(q, density, x, y, z) - arrived[q]);
}

template <bool kByDirection> Case make(Index n) {
  std::vector<float> first(size_t(n) * n * n * kDirections);
  std::vector<uint8_t> walls(n * n * n);
  for (Index cell = 0; cell < n * n * n; ++cell) {
    const Index j = cell / n % n, k = cell % n;
    walls[cell] = j == 0 || j == n - 1;
    const float wave = std::sin(float(M_PI) * (j - 0.5f) / (n - 2)) * std::cos(2 * float(M_PI) * k / n);
    for (int q = 0; q < kDirections; ++q)
      first[place<kByDirection>(cell, q, n)] = equilibrium(q, 1, walls[cell] ? 0 : 0.02f * wave, 0, 0);
  }
  const auto both = std::make_shared<std::pair<Array<float>, Array<float>>>(Array(first), Array(first));
  return {[=, solid = Array(walls)] {
            auto& [now, next] = *both;
            launch_cube<stream_and_collide<kByDirection>>(n, next.data(), now.data(), solid.data(), 1 / (3 * 0.15f + 0.5f));
            std::swap(now, next);
          },
          [=] {
            const auto now = both->first.to_vector();
            double sum = 0;
            for (Index cell = 0; cell < n * n * n; ++cell) {
              float density = 0, momentum = 0;
              for (int q = 0; q < kDirections; ++q) {
                const float population = now[place<kByDirection>(cell, q, n)];
                density += population, momentum += population * velocity(q, 0);
              }
              sum += std::pow(double(momentum / density), 2);
            }
            return sum;
          }};
}

}  // namespace lattice_boltzmann

namespace multigrid {

DEVICE double around(const double* u, Index at, Index n) { return u[at - n] + u[at + n] + u[at - 1] + u[at + 1]; }

DEVICE void smooth(Index i, Index j, Index n, double* RESTRICT u, const double* RESTRICT f) {
  u[i * n + j] = (f[i * n + j] + around(u, i * n + j, n)) / 4;
}

DEVICE void find_residual(Index i, Index j, Index n, double* RESTRICT residual, const double* RESTRICT u,
                          const double* RESTRICT f) {
  residual[i * n + j] = f[i * n + j] + around(u, i * n + j, n) - 4 * u[i * n + j];
}

DEVICE double weighted(const double* at) { return at[-1] + 2 * at[0] + at[1]; }

DEVICE void restrict_to(Index i, Index j, Index n, double* RESTRICT f, double* RESTRICT u, const double* RESTRICT fine) {
  const Index row = 2 * n - 1, at = 2 * i * row + 2 * j;
  f[i * n + j] = (weighted(fine + at - row) + 2 * weighted(fine + at) + weighted(fine + at + row)) / 4;
  u[i * n + j] = 0;
}

DEVICE void correct(Index i, Index j, Index n, double* RESTRICT u, const double* RESTRICT coarse) {
  const double *above = coarse + (i >> 1) * ((n + 1) >> 1), *below = coarse + ((i + 1) >> 1) * ((n + 1) >> 1);
  u[i * n + j] += ((above[j >> 1] + above[(j + 1) >> 1]) + (below[j >> 1] + below[(j + 1) >> 1])) / 4;
}

struct Level {
  Index n;
  Array<double> u, f, residual;
  void sweep() const {
    for (int colour = 0; colour < 4; ++colour) launch_colour<smooth>(n, colour % 2, u.data(), f.data());
  }
};

void v_cycle(const Level* fine) {
  fine->sweep();
  if (fine->n == 3) return;
  const Level* coarse = fine + 1;
  launch_square<find_residual>(fine->n, 1, fine->residual.data(), fine->u.data(), fine->f.data());
  launch_square<restrict_to>(coarse->n, 1, coarse->f.data(), coarse->u.data(), fine->residual.data());
  v_cycle(coarse);
  launch_square<correct>(fine->n, 1, fine->u.data(), coarse->u.data());
  fine->sweep();
}

Case make(size_t count) {
  std::vector<Level> levels;
  for (size_t depth = count; depth > 0; --depth) {
    const size_t n = (size_t(1) << depth) + 1;
    levels.push_back({Index(n), Array<double>(n * n), Array(std::vector<double>(n * n, depth == count)), Array<double>(n * n)});
  }
  return {[=] { v_cycle(levels.data()); }, checksum_of(levels[0].u)};
}

}  // namespace multigrid

namespace breadth_first {

constexpr uint32_t kUnreached = ~0u;

DEVICE void begin(Index, uint32_t* frontier, uint32_t* depths) { frontier[0] = 0, depths[0] = 0; }

DEVICE void report(Index, uint32_t* len, uint32_t* found) { *len = *found, *found = 0; }

DEVICE void expand(Index i, const uint32_t* RESTRICT frontier, const uint32_t* RESTRICT starts,
                   const uint32_t* RESTRICT targets, uint32_t* RESTRICT depths, uint32_t depth, uint32_t* RESTRICT next,
                   uint32_t* RESTRICT found) {
  for (Index edge = starts[frontier[i]], end = starts[frontier[i] + 1]; edge < end; ++edge) {
    const uint32_t target = targets[edge];
    if (load(&depths[target]) == kUnreached && compare_exchange(&depths[target], kUnreached, depth))
      next[fetch_add(found, 1)] = target;
  }
}

Case make(size_t n) {
  std::vector<uint32_t> firsts{0}, edges;
  for (size_t vertex = 0; vertex < n; ++vertex) {
    Rng rng(1, vertex);
    for (uint32_t left = rng.range(1, 16); left > 0; --left) edges.push_back(rng.range(0, n));
    firsts.push_back(edges.size());
  }
  const Array<uint32_t> starts(firsts), targets(edges), depths(n), even(n), odd(n), found(1);
  return {[=, shared = pinned<uint32_t>(1)] {
            uint32_t *frontier = even.data(), *next = odd.data();
            fill_bytes(depths, 0xff);
            launch<begin>(1, frontier, depths.data());
            for (uint32_t len = 1, depth = 1; len > 0; ++depth) {
              launch<expand>(len, frontier, starts.data(), targets.data(), depths.data(), depth, next, found.data());
              launch<report>(1, shared.get(), found.data());
              finish();
              len = *shared;
              std::swap(frontier, next);
            }
          },
          [=] {
            auto all = depths.to_vector();
            std::replace(all.begin(), all.end(), kUnreached, 0u);
            return weigh(all);
          }};
}

}  // namespace breadth_first

namespace image_filter {

struct Rgb {
  uint8_t red, green, blue;
};

DEVICE void to_grey(Index y, Index x, Index n, uint8_t* RESTRICT grey, const Rgb* RESTRICT image) {
  const Rgb& pixel = image[y * n + x];
  grey[y * n + x] = uint16_t(77 * pixel.red + 150 * pixel.green + 29 * pixel.blue + 128) >> 8;
}

DEVICE void blur(Index y, Index x, Index n, uint8_t* RESTRICT blurred, const uint8_t* RESTRICT grey) {
  constexpr uint16_t kWeights[] = {1, 4, 6, 4, 1};
  uint16_t sum = 128;
  UNROLL for (int down = 0; down < 5; ++down) {
    uint16_t row = 0;
    UNROLL for (int across = 0; across < 5; ++across) row += kWeights[across] * grey[(y + down - 2) * n + x + across - 2];
    sum += kWeights[down] * row;
  }
  blurred[y * n + x] = sum >> 8;
}

DEVICE int16_t weighted(const uint8_t* at, Index step) { return at[-step] + 2 * at[0] + at[step]; }

DEVICE int16_t magnitude(int16_t x) { return x < 0 ? -x : x; }

DEVICE void sobel(Index y, Index x, Index n, uint8_t* RESTRICT edges, const uint8_t* RESTRICT blurred) {
  const uint8_t* at = blurred + y * n + x;
  const int16_t gradient =
      magnitude(weighted(at + n, 1) - weighted(at - n, 1)) + magnitude(weighted(at + 1, n) - weighted(at - 1, n));
  edges[y * n + x] = gradient < 255 ? gradient : 255;
}

Case make(Index n) {
  std::vector<Rgb> pixels(size_t(n) * n);
  for (size_t at = 0; at < pixels.size(); ++at) {
    const long dy = long(at / n) - n / 2, dx = long(at % n) - n / 2;
    const Rgb it = dy * dy + dx * dx < long(n / 3) * (n / 3) ? Rgb{240, 160, 20} : Rgb{10, 30, 120};
    const uint32_t noise = Rng(1, at).range(0, 16);
    pixels[at] = {uint8_t(it.red + noise), uint8_t(it.green + noise), uint8_t(it.blue + noise)};
  }
  const Array<Rgb> image(pixels);
  const Array<uint8_t> grey(image.n), blurred(image.n), edges(image.n);
  return {[=] {
            launch_square<to_grey>(n, 0, grey.data(), image.data());
            launch_square<blur>(n, 2, blurred.data(), grey.data());
            launch_square<sobel>(n, 3, edges.data(), blurred.data());
          },
          checksum_of(edges)};
}

}  // namespace image_filter

namespace monte_carlo {

struct Layer {
  float thickness, free_path, albedo;
};

// Gives the particle's tally.
DEVICE int follow(Index particle, const Layer* RESTRICT layers, int count, uint64_t seed) {
  Rng rng(seed, particle);
  float depth = 0, cosine = 1;
  for (int layer = 0; layer < count;) {
    const Layer it = layers[layer];
    depth -= cosine * it.free_path * std::log(1 - rng.uniform<float>());
    if (depth > it.thickness) ++layer, depth = 0;
    else if (depth < 0) {
      if (layer == 0) return 0;
      depth = layers[--layer].thickness;
    } else if (rng.uniform<float>() < it.albedo) cosine = 2 * rng.uniform<float>() - 1;
    else return 1 + layer;
  }
  return 1 + count;
}

Case make(size_t n) {
  const Array layers(std::vector<Layer>{{0.5, 2, 0.9}, {0.5, 0.5, 0.8}, {5, 1, 0.95}});
  const Array<uint32_t> tallies(layers.n + 2);
  return {[=] { launch_tally<follow>(n, tallies, layers.data(), int(layers.n), uint64_t(1)); }, checksum_of(tallies)};
}

}  // namespace monte_carlo

template <class T> Case random_numbers(bool is_normal, size_t n);

template <class T> Case make(const std::string& name, size_t n) {
  if (name == "uniform" || name == "normal") return random_numbers<T>(name == "normal", n);
  if (name == "bytes") return passes::bytes(n);
  if (name == "structs") return passes::structs(n);
  if (name == "copy") return passes::copy(n);
  if (name == "lennard_jones") return lennard_jones::make(n);
  if (name == "lattice_boltzmann") return lattice_boltzmann::make<false>(n);
  if (name == "lattice_boltzmann_by_direction") return lattice_boltzmann::make<true>(n);
  if (name == "multigrid") return multigrid::make(n);
  if (name == "breadth_first") return breadth_first::make(n);
  if (name == "image_filter") return image_filter::make(n);
  return monte_carlo::make(n);
}

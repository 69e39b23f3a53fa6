// Kokkos 3.4 can pass a fence on to a tool, but never does. This takes the place of its `fence`, and reports as
// later versions do.
#include <Kokkos_Core.hpp>

void Kokkos::fence() {
  uint64_t id = 0;
  Kokkos::Tools::beginFence("Kokkos::fence: Unnamed Global Fence", 0, &id);
  Kokkos::DefaultExecutionSpace().fence();
  Kokkos::Tools::endFence(id);
}

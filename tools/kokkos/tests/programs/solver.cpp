// An ordinary Kokkos program. With an argument, it exits without finalizing Kokkos.
#include <Kokkos_Core.hpp>
#include <Kokkos_Profiling_ProfileSection.hpp>

#include <cstdlib>

int main(int argc, char** argv) {
  Kokkos::ScopeGuard kokkos(argc, argv);
  Kokkos::Profiling::ProfilingSection io("io");
  Kokkos::View<double*> x("x", 100), y("y", 100);

  Kokkos::Profiling::pushRegion("solve");
  Kokkos::parallel_for("fill", 100, [=](int i) { x(i) = i; });
  if (argc > 1) std::exit(5);
  double sum = 0;
  Kokkos::parallel_reduce("sum", 100, [=](int i, double& total) { total += x(i); }, sum);
  Kokkos::parallel_scan("offsets", 100, [=](int i, double& total, bool) { total += x(i); });
  Kokkos::Profiling::popRegion();

  io.start();
  Kokkos::deep_copy(y, x);
  io.stop();
  Kokkos::Profiling::markEvent("a \"b\"\n\x01 \xff");
  return sum == 4950 ? 0 : 1;
}

// An ordinary Kokkos program. Its argument says how it stops before Kokkos is finalized.
#include <Kokkos_Core.hpp>
#include <Kokkos_Profiling_ProfileSection.hpp>

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <string>

void stop(const std::string& how) {
  if (how == "exit") std::exit(5);
  if (how == "abort") Kokkos::abort("");
  if (how == "fork") {
    const bool is_child = fork() == 0;
    if (!is_child) wait(nullptr);
    for (int round = 0; round < (is_child ? 9 : 1); ++round) Kokkos::Profiling::markEvent(is_child ? "child" : "parent");
    std::exit(0);
  }
  if (how == "handler") {
    std::signal(SIGALRM, [](int) { std::exit(6); });
    ualarm(5000, 0);
    const std::string label(1 << 16, 'm');
    for (;;) Kokkos::Profiling::markEvent(label);
  }
  // A shell starts a background job with SIGINT ignored.
  std::signal(std::stoi(how), SIG_DFL);
  std::raise(std::stoi(how));
}

int main(int argc, char** argv) {
  Kokkos::ScopeGuard kokkos(argc, argv);
  Kokkos::Profiling::ProfilingSection io("io");
  Kokkos::View<double*> x("x", 100), y("y", 100);

  Kokkos::Profiling::pushRegion("solve");
  Kokkos::parallel_for("fill", 100, [=](int i) { x(i) = i; });
  if (argc > 1) stop(argv[1]);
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

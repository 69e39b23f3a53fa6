// Uses memory in the ways that Kokkos reports unevenly. It is correct, unless an argument makes it leak.
#include <Kokkos_Core.hpp>

#include <string>

int main(int argc, char** argv) {
  Kokkos::ScopeGuard kokkos(argc, argv);
  Kokkos::Tools::declareMetadata("cells", "100");

  for (int level = 10; level < 14; ++level) {
    auto teams = Kokkos::TeamPolicy<>(1, 1).set_scratch_size(0, Kokkos::PerTeam(1 << level));
    Kokkos::parallel_for("needs scratch", teams, [](const Kokkos::TeamPolicy<>::member_type&) {});
  }

  // The header of a block has no room for this label.
  Kokkos::View<double**> grid(std::string(300, 'g'), 10, 10);
  // The first copy moves nothing. The second moves 80 bytes, though its views start at one address.
  Kokkos::deep_copy(Kokkos::create_mirror_view(grid), grid);
  Kokkos::deep_copy(Kokkos::subview(grid, Kokkos::ALL, 0), Kokkos::subview(grid, 0, Kokkos::ALL));

  Kokkos::HostSpace host;
  host.deallocate(host.allocate("freed with no label", 64), 64);
  if (argc > 1) {
    (void)host.allocate(64);
    (void)Kokkos::kokkos_malloc("lost", 64);
  }
}

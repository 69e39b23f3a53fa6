// Usage: launches region|kernel EVENTS LABELS LABEL_LENGTH
#include <Kokkos_Core.hpp>

#include <string>
#include <vector>

int main(int argc, char** argv) {
  Kokkos::ScopeGuard kokkos(argc, argv);
  const bool regions = std::string(argv[1]) == "region";
  const long events = std::stol(argv[2]);
  std::vector<std::string> labels;
  for (int index = 0; index < std::stoi(argv[3]); ++index) {
    labels.push_back(std::to_string(index));
    labels.back().resize(std::stoul(argv[4]), 'k');
  }
  std::size_t next = 0;
  for (long pair = 0; pair < events / 2; ++pair) {
    if (regions) {
      Kokkos::Profiling::pushRegion(labels[next]);
      Kokkos::Profiling::popRegion();
    } else {
      Kokkos::parallel_for(labels[next], 1, [](int) {});
    }
    if (++next == labels.size()) next = 0;
  }
}

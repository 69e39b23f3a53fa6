// Heat in a rod whose pieces are spread over MPI ranks. It knows nothing of Wakeline.
#include <Kokkos_Core.hpp>
#include <cstdio>
#include <mpi.h>
#include <utility>

using Rod = Kokkos::View<double*, Kokkos::HostSpace>;
using Cells = Kokkos::RangePolicy<Kokkos::DefaultHostExecutionSpace>;

// The first and the last cell of a piece are copies of its neighbours' cells.
void exchange_halos(const Rod& rod, int left, int right) {
  const int last = rod.extent_int(0) - 1;
  Kokkos::Profiling::pushRegion("halo");
  Kokkos::fence();
  MPI_Sendrecv(&rod(1), 1, MPI_DOUBLE, left, 0, &rod(last), 1, MPI_DOUBLE, right, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Sendrecv(&rod(last - 1), 1, MPI_DOUBLE, right, 0, &rod(0), 1, MPI_DOUBLE, left, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  Kokkos::Profiling::popRegion();
}

void solve(int rank, int ranks) {
  const int cells = 100000, steps = 20;
  const int left = rank > 0 ? rank - 1 : MPI_PROC_NULL, right = rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL;
  Rod now("now", cells + 2), next("next", cells + 2);
  now(cells / 2) = 1;
  for (int step = 0; step < steps; ++step) {
    Kokkos::Profiling::pushRegion("step");
    exchange_halos(now, left, right);
    Kokkos::parallel_for("diffuse", Cells(1, cells + 1), [=](int i) {
      next(i) = 0.25 * now(i - 1) + 0.5 * now(i) + 0.25 * now(i + 1);
    });
    std::swap(now, next);
    Kokkos::Profiling::popRegion();
  }
  if (rank == 0) {
    Kokkos::Profiling::pushRegion("output");
    Kokkos::fence();
    std::printf("the middle has %g\n", now(cells / 2));
    Kokkos::Profiling::popRegion();
  }
}

int main(int argc, char** argv) {
  int rank = 0, ranks = 1;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  Kokkos::initialize(argc, argv);
  solve(rank, ranks);
  Kokkos::finalize();
  MPI_Finalize();
}

# Debian's Kokkos 3.4, whose own CMake file names a folder that does not exist.
set(Kokkos_VERSION 3.4)
add_library(Kokkos::kokkos INTERFACE IMPORTED)
target_include_directories(Kokkos::kokkos INTERFACE /usr/include/trilinos)
target_link_libraries(Kokkos::kokkos INTERFACE trilinos_kokkoscore ${CMAKE_DL_LIBS})
target_sources(Kokkos::kokkos INTERFACE ${CMAKE_CURRENT_LIST_DIR}/fence.cpp)

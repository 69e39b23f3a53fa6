//! An autotuner for C++ and Fortran regions and Rust closures.

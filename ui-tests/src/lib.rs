//! The compile-fail cases are under `tests/`.

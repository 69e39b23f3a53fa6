//! Compiles and runs the Rust snippets of the README and the manual.

//! A first program.

fn main() {}

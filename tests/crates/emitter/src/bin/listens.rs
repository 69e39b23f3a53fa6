//! Prints the cache's look-ups.

use wakeline_emitter::{Lookup, square};

fn main() {
    let _listening = wakeline_core::listen(|lookup: &Lookup| println!("{lookup}"));
    square(&mut Vec::new(), 3);
}

//! The cases, and their inputs. `cub.cu` makes the same ones.

use std::fmt;

use wakeline::Result;
use wakeline::prelude::*;

use crate::choice::Choice;

/// A skewed key has each bit set with a chance of one in eight.
const SPREADS: [&str; 4] = ["random", "skewed", "sorted", "constant"];

#[derive(Clone, Copy)]
pub struct Case {
    /// `"keys"`, or `"pairs"` with `u32` values.
    pub what: &'static str,
    pub key: &'static str,
    /// A position in `SPREADS`.
    pub spread: usize,
    pub len: usize,
}

impl Case {
    /// Random `u32`s at every size, and the other keys and spreads at the size `usual`.
    pub fn all(choice: &Choice, sizes: &[usize], usual: usize) -> Vec<Self> {
        let mut cases = Vec::new();
        for key in choice.among(&["u32", "u64", "f32"]) {
            for name in choice.among(&SPREADS) {
                let spread = SPREADS.iter().position(|it| *it == name).expect("it is one of them");
                let sizes = match (key, name) {
                    ("u32", "random") => sizes,
                    ("u32", _) | (_, "random") => &[usual],
                    _ => &[],
                };
                let chosen = choice.cases(&["keys", "pairs"], sizes).into_iter();
                cases.extend(chosen.map(|(what, len)| Self { what, key, spread, len }));
            }
        }
        cases
    }

    pub fn has_values(self) -> bool {
        self.what == "pairs"
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} {} {}", self.len, SPREADS[self.spread], self.key, self.what)
    }
}

#[device]
fn mix(i: usize) -> u64 {
    let z = (i as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let z = (z ^ z >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let z = (z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ z >> 31
}

#[kernel]
fn generate<K: Number>(i: usize, key: &mut K, value: &mut u32, n: usize, spread: usize) {
    let bits = [mix(i), mix(i) & mix(i + n) & mix(i + 2 * n), i as u64, 7][spread];
    let is_float = K::LEAST < K::ZERO;
    *key = if is_float { ((bits >> 40) as i64 - (1 << 23)).cast() } else { bits.cast() };
    *value = i as u32;
}

/// Keys, and their positions as values.
pub type Views<K, E> = (View<K, E>, View<u32, E>);

pub fn input<K: Number, E: ExecutionSpace>(
    exec: &E,
    len: usize,
    spread: usize,
) -> Result<Views<K, E>> {
    let (keys, values) = (exec.view("keys", len)?, exec.view("values", len)?);
    exec.parallel_for("", 0..len, generate(&keys, &values, len, spread))?;
    Ok((keys, values))
}

pub fn sort<K: Number, E: ExecutionSpace>(exec: &E, case: Case, (keys, values): &Views<K, E>) {
    let sorted =
        if case.has_values() { exec.sort_by_key("", keys, values) } else { exec.sort("", keys) };
    sorted.expect("there is memory for it");
}

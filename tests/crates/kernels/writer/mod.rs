//! Each function of a program has a variable `v_T` of each type, a short and a long array, a struct
//! `p`, an enum `shape`, an `Option` called `maybe`, a `digest` that records the path taken, and the results of inexact functions in `rough`.

mod closure;
mod enums;
mod expression;
pub mod grids;
pub mod indices;
mod item;
pub mod lanes;
mod pattern;
mod statement;
pub mod teams;

const INTEGERS: [&str; 9] = ["i32", "u32", "i64", "u64", "usize", "i8", "u8", "i16", "u16"];
const NUMBERS: [&str; 11] =
    ["i32", "u32", "i64", "u64", "usize", "f32", "f64", "i8", "u8", "i16", "u16"];

/// The items of a module, among them `fn apply` and `fn gather`.
pub fn program(seed: u64) -> String {
    // Lavapipe fuses only kernels with no loops.
    Writer { random: Random(seed), has_loops: !seed.is_multiple_of(3), ..Writer::default() }.items()
}

#[derive(Default)]
struct Writer {
    random: Random,
    has_loops: bool,
    /// How many loops are open. Loop `k` has the label `'lk`.
    loops: u64,
    /// What the function being written returns.
    result: String,
    /// The argument and the result type of each helper so far. Helper `k` is called `hk`.
    helpers: Vec<[&'static str; 2]>,
    /// Each type with the methods that can be called through a shared reference to it.
    shared_methods: Vec<(&'static str, &'static str)>,
}

impl Writer {
    fn below(&mut self, bound: u64) -> u64 {
        self.random.below(bound)
    }

    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        self.random.pick(choices)
    }
}

#[derive(Default)]
struct Random(u64);

impl Random {
    fn below(&mut self, bound: u64) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb) / 0x1_0000_0000 % bound
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u64) as usize].clone()
    }
}

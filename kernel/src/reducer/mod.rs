//! Reducers: the operators of reductions and scans.
//!
//! | File | Holds |
//! |---|---|
//! | `traits` | the trait [`Reducer`] |
//! | `elementwise` | reducers of numbers and of arrays of numbers, such as [`Sum`] |
//! | `located` | reducers of a number with its index, such as [`MinLoc`] |
//! | `combinators` | tuples of reducers, and `Wrapping` |
//! | `excess` | how [`Sum`] and [`Product`] detect overflow |
//! | `fold` | the CPU's join of a slice |
//!
//! # Adding a reducer
//!
//! With a `MaxAbs` as the example:
//!
//! 1. Declare its struct in `elementwise.rs` or `located.rs`, with a doc example. Every public item
//!    of those files reaches `wakeline::kernel` and the prelude without further steps.
//! 2. Implement [`Reducer`] beside it. Write `#[device] impl<T: Float> Reducer<T> for MaxAbs` as a
//!    program would (see the trait's example), and the macro generates the GPU's side. If it should
//!    reduce any number and arrays too, add a row to the `elementwise!` table instead.
//! 3. Test it in `tests/tests/language/reducers.rs`, and name the test in `both_spaces!` at the top
//!    of that file. Run `cargo test -p wakeline-tests --test language -- --include-ignored`.
//! 4. Add it to the table under "Reducers" in `docs/kernel-language.md`, to the list of reducers in
//!    `docs/kernels.md`, and to `CHANGELOG.md`.

mod combinators;
mod elementwise;
mod excess;
pub(crate) mod fold;
mod located;
mod traits;

pub use {elementwise::*, located::*, traits::Reducer};

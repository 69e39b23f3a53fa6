//! A pattern with its repeats unrolled.
//!
//! | Term | Meaning |
//! |---|---|
//! | node | a step in one round of the repeats around it |
//! | lane | nodes that must match in order: a plain step, or one member of an `any_order` |
//! | stage | lanes that may interleave, and the `!step`s that must not match just before them |
//! | variable | a capture in one round. Each round of a repeat has new variables for the captures that it binds |
//! | anchor | a variable whose value is the position of a matched event, which a window or a deferred gap needs |
//! | window | a `within` in one round |
//!
//! A plan is a sequence of stages. `[A, !X, any_order([B, [C, D]])]` has a stage with the lane `A`,
//! and then one that forbids `X` and has the lanes `B` and `C, D`. A last stage with no lanes holds
//! any `!step`s at the end.
//!
//! A *mirrored* plan has the steps in reverse, for a search from the end of the events to their start. There a
//! guard or a `!step` may come before the step that binds its captures. It is then *deferred* until they are bound.

mod nodes;
mod unroll;

pub(super) use nodes::Plan;

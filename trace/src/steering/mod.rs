//! Steers a running program at its events: holds, forced orders, injected faults and `shake`.
//!
//! Each is a *controller* of `wakeline-core`, which sees an event on the thread that emits it.
//!
//! | Term | Meaning |
//! |---|---|
//! | waiter | a thread or task that is stopped inside an emit |
//! | rule | what decides which waiter may go on. A hold, an order and `shake` each have one |
//! | turn | the right to deliver the event of an order's next step. It ends when all sinks have that event |
//! | open | the state of a turnstile that stops nobody any more |
//! | settled | no other thread that takes part is running: each waits, is blocked or has ended |
//!
//! `turnstile` is the hand-over between threads, which loom checks. `gate` joins it with a rule, and adds the
//! time-outs. `settle` finds out whether the other threads have settled, and `panics` notices a panic.

mod gate;
mod hold;
mod in_order;
mod inject;
mod order;
mod panics;
mod passage;
mod scope_advice;
mod settle;
mod shake;
mod sync;
mod tuning;
mod turnstile;

pub use hold::{Hold, hold};
pub use inject::{Injection, inject, inject_panic};
pub use order::{ForcedOrder, force_order};
pub use shake::{shake, shake_with_seed};

//! Adapts a traced shader to one device. What the device gets wrong is computed in software, and
//! code that its compiler is slow at takes another form.
//!
//! | File | Job |
//! |---|---|
//! | `statements` | walks the shader, and chooses what to replace |
//! | `floats` | chooses what replaces a float operation, by its precision |
//! | `exact` | chooses among the next three for one that must be exact |
//! | `refined` | exact quotients and square roots, from the device's estimates |
//! | `division` | the same in integers |
//! | `subnormal` | arithmetic that keeps subnormal numbers |
//! | `functions` | writes out the float functions |
//! | `subword` | 8- and 16-bit accesses, through whole words |
//! | `arrays` | turns long runs of stores into loops |

mod arrays;
mod division;
mod exact;
mod floats;
mod functions;
pub(super) mod refined;
mod statements;
mod subnormal;
mod subword;

pub(super) use statements::traced;

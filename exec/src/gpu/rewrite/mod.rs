//! Adapts a traced shader to one device. What the device gets wrong is computed in software, and
//! code that its compiler is slow at takes another form.
//!
//! | File | Job |
//! |---|---|
//! | `statements` | walks the shader, and chooses what to replace |
//! | `functions` | writes out the float functions |
//! | `division` | exact quotients and square roots |
//! | `subnormal` | arithmetic that keeps subnormal numbers |
//! | `subword` | 8- and 16-bit accesses, through whole words |
//! | `arrays` | turns long runs of stores into loops |

mod arrays;
mod division;
mod functions;
mod statements;
mod subnormal;
mod subword;

pub(super) use statements::traced;

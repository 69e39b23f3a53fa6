//! JSON Lines logs as subjects.
//!
//! A log may be larger than the memory, but rules name few of its keys. So it is read once, on all cores, and only
//! what the rules can depend on is kept. Most logs have few kinds of line. What a step needs to know about a line's
//! keys is therefore worked out once for each kind, and testing a line reads only its values.
//!
//! | Term | Meaning |
//! |---|---|
//! | block | the lines of one stretch of a file, which one thread has parsed |
//! | layout | the keys of a line, with their nesting, and which of its cells holds each kept value |
//! | cell | one kept value, in 32 bits |
//! | row | the number of a line in its block, not counting blank lines |
//!
//! | File | Job |
//! |---|---|
//! | `wanted` | which keys the rules can depend on |
//! | `time` | reads the time field |
//! | `layout`, `block`, `arena` | what is kept, and where |
//! | `parse` | turns the text of a block into that |
//! | `read` | cuts files into blocks, and has them parsed |
//! | `lines` | the lines of one or more files in one order, as the search's subject |
//! | `leaf` | tests lines against a step |
//! | `checks` | finds the mistakes that only the log can show |

mod arena;
mod block;
mod checks;
mod layout;
mod leaf;
mod lines;
mod parse;
mod read;
mod time;
mod wanted;

pub use checks::check_steps;
pub use leaf::leaf;
pub use lines::{Lines, Log, Order};
pub use read::{LogFile, Reading};
pub use time::{TimeField, TimeUnit};
pub use wanted::WantedKeys;

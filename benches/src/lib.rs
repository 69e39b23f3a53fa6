//! Times rivals side by side and prints their ratios.

mod measure;
mod table;

pub use measure::{Rival, interleaved, median, seconds_per_call, seconds_per_queued_call};
pub use table::{Table, time};

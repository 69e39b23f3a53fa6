//! Writes a finished trace: `save` in Wakeline's format, and `chrome` in the one that Perfetto opens.

pub mod chrome;
mod chrome_json;
mod save;

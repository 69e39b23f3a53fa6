//! Appends single values to a line as JSON, with serde_json.
//!
//! The callers write the braces and keys themselves, as constants. Deriving `Serialize` for whole
//! events makes saving a trace take about 25% longer (`cargo bench --bench trace_files`), since
//! serde_json checks each key for characters to escape.

use serde::Serialize;
use wakeline_core::events::FenceCause;

/// A value that can append itself as JSON.
pub trait Json {
    fn write(&self, out: &mut Vec<u8>);
}

#[inline]
pub fn json(value: &(impl Serialize + ?Sized), out: &mut Vec<u8>) {
    serde_json::to_writer(out, value).expect("plain values can be written to memory");
}

macro_rules! through_serde {
    ($($type:ty),+) => {$(
        impl Json for $type {
            #[inline]
            fn write(&self, out: &mut Vec<u8>) {
                json(self, out);
            }
        }
    )+};
}

through_serde!(u32, u64, str, [u64], FenceCause);

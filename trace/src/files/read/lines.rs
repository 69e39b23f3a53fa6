//! Splits a trace file into lines, a block at a time.

use std::io::Read;

use wakeline_core::Result;

use crate::files::error::{error_at, io_error};
use crate::files::tuning::{IO_BLOCK_BYTES, MAX_LINE_BYTES};

/// A line with its line end. `Err` holds the bytes of a line that is not UTF-8.
pub type LineText<'a> = Result<&'a str, &'a [u8]>;

/// Calls `visit` with each line that is not blank, and its number.
#[inline]
pub fn for_each(
    input: &mut dyn Read,
    mut visit: impl FnMut(LineText<'_>, u64) -> Result<()>,
) -> Result<()> {
    let (mut buffer, mut number) = (Vec::with_capacity(IO_BLOCK_BYTES + 1024), 0);
    loop {
        let kept = buffer.len();
        let read = input.take(IO_BLOCK_BYTES as u64).read_to_end(&mut buffer);
        let is_last = read.map_err(io_error)? == 0;
        let whole = match memchr::memrchr(b'\n', &buffer[kept..]) {
            Some(at) => kept + at + 1,
            None if is_last => kept,
            None if buffer.len() <= MAX_LINE_BYTES => continue,
            None => return Err(error_at(number + 1, "it is longer than 64 MiB")),
        };
        let block = &buffer[..whole];
        let block = block.strip_prefix(BYTE_ORDER_MARK).filter(|_| number == 0).unwrap_or(block);
        let (text, mut start) = (str::from_utf8(block), 0);
        for end in memchr::memchr_iter(b'\n', block).map(|at| at + 1).chain([block.len()]) {
            let bytes = &block[start..end];
            number += u64::from(!bytes.is_empty());
            if !bytes.trim_ascii_start().is_empty() {
                let line = text.map(|text| &text[start..end]).or_else(|_| str::from_utf8(bytes));
                visit(line.map_err(|_| bytes), number)?;
            }
            start = end;
        }
        if is_last {
            return Ok(());
        }
        buffer.drain(..whole);
    }
}

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

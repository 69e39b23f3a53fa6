//! Splits a trace file into lines, a block at a time.

use std::fmt::Display;
use std::io::Read;

use wakeline_core::{Error, ErrorKind, Result};

use super::io_error;

const BLOCK: u64 = 128 << 10;
pub const LONGEST_LINE: usize = 64 << 20;

/// A line with its line end. As an error, it is not UTF-8.
pub type Text<'a> = Result<&'a str, &'a [u8]>;

/// Calls `visit` with each line that is not blank, and its number.
#[inline]
pub fn for_each(
    input: &mut dyn Read,
    mut visit: impl FnMut(Text<'_>, u64) -> Result<()>,
) -> Result<()> {
    let (mut buffer, mut number) = (Vec::with_capacity(BLOCK as usize + 1024), 0);
    loop {
        let kept = buffer.len();
        let is_last = input.take(BLOCK).read_to_end(&mut buffer).map_err(io_error)? == 0;
        let whole = match memchr::memrchr(b'\n', &buffer[kept..]) {
            Some(at) => kept + at + 1,
            None if is_last => kept,
            None if buffer.len() <= LONGEST_LINE => continue,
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

#[cold]
pub fn error_at(number: u64, problem: impl Display) -> Error {
    Error::new(
        ErrorKind::InvalidData,
        format!("line {number}: {}", printable(&problem.to_string())),
    )
}

/// What a message quotes of a file must stay one short line of text.
pub fn printable(quoted: &str) -> String {
    let mut text = String::new();
    for char in quoted.chars().take(500) {
        if char.is_control() { text.extend(char.escape_debug()) } else { text.push(char) }
    }
    text
}

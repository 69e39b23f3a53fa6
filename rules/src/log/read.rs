//! Reads one file of a log. The threads take turns at reading a block, and each parses the one that it has read.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::PathBuf;
use std::sync::Mutex;

use wakeline_core::internal::lock;
use wakeline_trace::__private::Process;

use super::block::Block;
use super::parse::{LineError, Parser};
use super::time::TimeField;
use super::wanted::WantedKeys;
use crate::parallel::on_threads;
use crate::tuning::{BLOCK_BYTES, MAX_LINE_BYTES, STREAM_BYTES_KEPT};

/// How the files of a log are read.
pub struct Reading<'a> {
    pub wanted: &'a WantedKeys,
    pub time_field: Option<&'a TimeField>,
    pub threads: usize,
}

pub struct LogFile {
    /// What messages call it.
    pub(super) name: String,
    /// Each file stands for one process.
    pub(super) process: Process,
    /// Set if the text can be read there again.
    path: Option<PathBuf>,
    pub(super) blocks: Vec<PlacedBlock>,
}

pub(super) struct PlacedBlock {
    pub kept: Block,
    /// How many lines come before it.
    pub lines_before: usize,
    offset: u64,
    bytes: usize,
    /// For the first blocks of a file that cannot be read again.
    text: Option<Box<[u8]>>,
}

/// Cuts a stream into blocks of whole lines.
struct Cutter<'a> {
    input: Option<Box<dyn Read + Send + 'a>>,
    /// The start of a line that the last read has cut off.
    rest: Vec<u8>,
    offset: u64,
}

impl Cutter<'_> {
    /// Fills `text` with the next block, and returns its offset.
    fn next(&mut self, text: &mut Vec<u8>) -> Option<(u64, Result<(), LineError>)> {
        let (mut input, offset) = (self.input.take()?, self.offset);
        text.clear();
        text.append(&mut self.rest);
        loop {
            let known = text.len();
            text.reserve(BLOCK_BYTES);
            let problem = match (&mut input).take(BLOCK_BYTES as u64).read_to_end(text) {
                Ok(0) => return (known > 0).then_some((offset, Ok(()))),
                Ok(_) if let Some(last) = memchr::memrchr(b'\n', &text[known..]) => {
                    self.rest.extend(text.drain(known + last + 1..));
                    (self.input, self.offset) = (Some(input), offset + text.len() as u64);
                    return Some((offset, Ok(())));
                }
                Ok(_) if text.len() <= MAX_LINE_BYTES => continue,
                Ok(_) => "it is longer than 64 MiB".into(),
                Err(error) => format!("cannot read on: {error}"),
            };
            return Some((offset, Err((memchr::memchr_iter(b'\n', text).count(), problem))));
        }
    }
}

impl Reading<'_> {
    /// `path` is where the same text can be read again, if anywhere.
    pub fn file(
        &self,
        name: &str,
        process_name: &str,
        path: Option<PathBuf>,
        input: Box<dyn Read + Send + '_>,
    ) -> Result<LogFile, String> {
        let cutter = Mutex::new(Cutter { input: Some(input), rest: Vec::new(), offset: 0 });
        let read_blocks = || {
            let (mut parser, mut text, mut done) =
                (Parser::new(self.wanted, self.time_field), Vec::new(), Vec::new());
            loop {
                let Some((offset, read)) = lock(&cutter).next(&mut text) else { return done };
                let block = read.and_then(|()| parser.block(&text)).map(|kept| {
                    let copy =
                        (path.is_none() && offset < STREAM_BYTES_KEPT).then(|| text[..].into());
                    PlacedBlock { kept, lines_before: 0, offset, bytes: text.len(), text: copy }
                });
                if block.is_err() {
                    lock(&cutter).input = None;
                }
                done.push((offset, block));
            }
        };
        let mut all = Vec::from_iter(on_threads(self.threads, read_blocks).into_iter().flatten());
        all.sort_by_key(|(offset, _)| *offset);
        let (mut blocks, mut lines_before) = (Vec::new(), 0);
        for (_, block) in all {
            let block = block.map_err(|(line, problem)| {
                format!("{name}:{}: {problem}", lines_before + line + 1)
            })?;
            let lines = block.kept.rows.len() + block.kept.blanks.len();
            blocks.extend(
                (!block.kept.rows.is_empty()).then_some(PlacedBlock { lines_before, ..block }),
            );
            lines_before += lines;
        }
        if blocks.is_empty() {
            return Err(format!("{name} is empty, so nothing would be checked"));
        } else if let Some(field) = self.time_field {
            let first_times = Vec::from_iter(blocks.iter().map(|block| block.kept.times[0]));
            let last_time = blocks[blocks.len() - 1].kept.times.last().copied();
            let times = Vec::from_iter(first_times.into_iter().chain(last_time));
            field.check_unit(&times).map_err(|problem| format!("{name}: {problem}"))?;
        }
        let process = Process { name: process_name.into(), id: 0, rank: 0 };
        Ok(LogFile { name: name.into(), process, path, blocks })
    }
}

impl LogFile {
    /// The whole line in a row of one of its blocks, if that can still be had.
    pub(super) fn whole_line(&self, block: &PlacedBlock, row: usize) -> Option<serde_json::Value> {
        let read_again = || {
            let (mut file, mut text) =
                (File::open(self.path.as_ref()?).ok()?, vec![0; block.bytes]);
            file.seek(SeekFrom::Start(block.offset))
                .and_then(|_| file.read_exact(&mut text))
                .ok()?;
            Some(text.into())
        };
        let text = block.text.clone().or_else(read_again)?;
        let line = str::from_utf8(&text).ok()?.split('\n').nth(block.kept.line_number(row))?;
        serde_json::from_str(line.trim_start_matches('\u{feff}')).ok()
    }
}

//! The lines of a log in one order, as the subject of a search.

use std::cell::Cell;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use wakeline_trace::__private::Process;
use wakeline_trace::__private::for_rules::{
    Events, HasProcesses, Provenance, Skew, Unread, in_time_order,
};

use super::block::Block;
use super::read::{LogFile, PlacedBlock};

pub struct Log {
    files: Vec<LogFile>,
    /// The blocks of all files in turn, each as the index of its file and its index there.
    blocks: Vec<[usize; 2]>,
    pub has_times: bool,
}

/// Some of the lines of a log, in one order.
#[derive(Clone)]
pub struct Order {
    /// The last run is empty, and marks the end.
    runs: Arc<[Run]>,
    skew: Option<Skew>,
}

/// Consecutive rows of one block.
#[derive(Clone, Copy)]
pub(super) struct Run {
    /// The position of its first line in the order.
    pub position: u32,
    pub block: u32,
    pub row: u32,
}

impl Log {
    pub fn new(files: Vec<LogFile>, has_times: bool) -> Result<Self, String> {
        let of_file =
            |(file, own): (usize, &LogFile)| (0..own.blocks.len()).map(move |block| [file, block]);
        let log =
            Self { blocks: files.iter().enumerate().flat_map(of_file).collect(), files, has_times };
        if log.len() >= u32::MAX as usize - 1 {
            Err("a log may have fewer than 2^32 lines".into())
        } else if log.blocks().all(|block| block.layouts.iter().all(|it| !it.skeleton.is_object()))
        {
            Err("no line of the input is a JSON object; a JSON Lines log has one object on each line".into())
        } else {
            Ok(log)
        }
    }

    pub fn len(&self) -> usize {
        self.blocks().map(|block| block.rows.len()).sum()
    }

    pub(super) fn blocks(&self) -> impl ExactSizeIterator<Item = &Block> {
        (0..self.blocks.len() as u32).map(|block| &self.placed(block).1.kept)
    }

    #[inline]
    pub(super) fn placed(&self, block: u32) -> (&LogFile, &PlacedBlock) {
        let [file, own] = self.blocks[block as usize];
        (&self.files[file], &self.files[file].blocks[own])
    }

    /// The lines of each file, with its name.
    pub fn each_file(&self) -> Vec<(Order, &str)> {
        let mut first = 0;
        let of_file = |file: &LogFile| {
            first += file.blocks.len();
            self.order_of_blocks(first - file.blocks.len()..first, None)
        };
        self.files
            .iter()
            .map(of_file)
            .zip(self.files.iter().map(|file| &*file.process.name))
            .collect()
    }

    /// The lines of all files: in the order of their times, or else one file after the other. Each file may have
    /// a clock of its own.
    pub fn all_files(&self) -> Order {
        let is_one = self.files.len() == 1;
        if is_one || !self.has_times {
            return self.order_of_blocks(0..self.blocks.len(), (!is_one).then_some(Skew::NoTimes));
        }
        let files =
            Vec::from_iter(self.each_file().into_iter().map(|(order, _)| Lines::new(self, order)));
        let lengths = Vec::from_iter(files.iter().map(Lines::count));
        let (mut runs, mut last) = (Vec::new(), None);
        let merged = in_time_order(&lengths, |file, index| files[file].nanos(index).unwrap_or(0));
        for ((file, index, _), position) in merged.zip(0..) {
            let (block, row) = files[file].locate(index);
            if last.replace((block, row + 1)) != Some((block, row)) {
                runs.push(Run { position, block, row: row as u32 });
            }
        }
        runs.push(Run { position: self.len() as u32, block: 0, row: 0 });
        let lines = Lines::new(self, Order { runs: runs.into(), skew: None });
        let skew = Skew::of_merged((0..lines.count()).filter_map(|index| lines.nanos(index)));
        Order { skew: Some(skew), ..lines.order }
    }

    fn order_of_blocks(&self, blocks: std::ops::Range<usize>, skew: Option<Skew>) -> Order {
        let (mut runs, mut position) = (Vec::new(), 0);
        for block in blocks.map(|block| block as u32) {
            runs.push(Run { position, block, row: 0 });
            position += self.placed(block).1.kept.rows.len() as u32;
        }
        runs.push(Run { position, block: 0, row: 0 });
        Order { runs: runs.into(), skew }
    }
}

impl Order {
    pub fn with_clock_skew(&self, bound: Duration) -> Self {
        Self { runs: Arc::clone(&self.runs), skew: self.skew.map(|skew| skew.at_most(bound)) }
    }

    /// Whether it has the lines of several files.
    pub fn is_merged(&self) -> bool {
        self.skew.is_some()
    }
}

/// One thread's view of an order.
pub struct Lines<'a> {
    pub(super) log: &'a Log,
    order: Order,
    /// The run that was looked up last.
    last: Cell<usize>,
}

impl<'a> Lines<'a> {
    pub fn new(log: &'a Log, order: Order) -> Self {
        Self { log, order, last: Cell::new(0) }
    }

    /// The run that has the line at `position`, and the position after its end. `hint` is where the caller's last
    /// look-up ended.
    #[inline]
    pub(super) fn run_at(&self, position: usize, hint: &Cell<usize>) -> (Run, usize) {
        let runs = &*self.order.runs;
        let has_it = |index: usize| matches!(runs.get(index..index + 2), Some([run, next]) if (run.position..next.position).contains(&(position as u32)));
        if !has_it(hint.get()) {
            let next = Some(hint.get() + 1).filter(|&next| has_it(next));
            hint.set(next.unwrap_or_else(|| {
                runs.partition_point(|run| run.position as usize <= position) - 1
            }));
        }
        (runs[hint.get()], runs[hint.get() + 1].position as usize)
    }

    /// The block and the row of the line at `position`.
    #[inline]
    pub(super) fn locate(&self, position: usize) -> (u32, usize) {
        let (run, _) = self.run_at(position, &self.last);
        (run.block, run.row as usize + position - run.position as usize)
    }
}

impl Events for Lines<'_> {
    fn count(&self) -> usize {
        self.order.runs[self.order.runs.len() - 1].position as usize
    }

    fn write(&self, index: usize, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (block, row) = self.locate(index);
        let (file, block) = self.log.placed(block);
        match file.whole_line(block, row) {
            Some(line) => write!(f, "{line}"),
            None => write!(
                f,
                "{} (only the keys in the rules)",
                block.kept.line(block.kept.rows[row], false)
            ),
        }
    }

    #[inline]
    fn nanos(&self, index: usize) -> Option<i64> {
        let (block, row) = self.locate(index);
        self.log.placed(block).1.kept.times.get(row).copied()
    }

    fn origin(&self, index: usize) -> Option<String> {
        let (block, row) = self.locate(index);
        let (file, block) = self.log.placed(block);
        Some(format!("{}:{}", file.name, block.lines_before + block.kept.line_number(row) + 1))
    }

    fn skew(&self) -> Option<Skew> {
        self.order.skew
    }

    fn machine(&self, index: usize) -> u32 {
        self.log.blocks[self.locate(index).0 as usize][0] as u32
    }

    fn provenance(&self) -> Provenance<'_> {
        Provenance::Items { traces: Vec::new(), are_untyped: false }
    }
}

impl Unread for Lines<'_> {}

impl HasProcesses for Lines<'_> {
    fn process_at(&self, index: usize) -> &Process {
        &self.log.placed(self.locate(index).0).0.process
    }

    fn only_process(&self) -> Option<&Process> {
        None
    }
}

//! Cuts a range into shares and pieces.
//!
//! Each thread has a *share*, which is the same in every launch, so that its elements stay in its
//! cache. The thread takes the front of its share one *piece* at a time, and threads that have run
//! out of work steal pieces from there too. The end of the share is *reserved* for its own thread,
//! so that a thread which is only slightly behind loses nothing.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use crossbeam_utils::CachePadded;

use super::sync::AtomicUsize;

/// The sizes into which a range is cut.
#[derive(Clone, Copy)]
pub(crate) struct Split {
    len: usize,
    shares: usize,
    grain: usize,
    reserved: usize,
}

impl Split {
    /// Pieces are `grain` long, and the last `reserved` units of each share cannot be stolen.
    pub fn new(len: usize, threads: usize, grain: usize, reserved: usize) -> Self {
        let most = len.max(1);
        Self { len, shares: threads.clamp(1, most), grain: grain.clamp(1, most), reserved }
    }

    /// Each share is one piece, so nothing is stolen.
    pub fn fixed(len: usize, threads: usize) -> Self {
        Self::new(len, threads, 1, len)
    }

    pub fn shares(&self) -> usize {
        self.shares
    }

    /// The remainder is spread in proportion, so that launches which count in different units still
    /// get roughly the same shares.
    fn start_of(&self, share: usize) -> usize {
        self.len / self.shares * share + self.len % self.shares * share / self.shares
    }

    /// The part of a share that is open to stealing, and its reserved part.
    fn parts_of(&self, share: usize) -> [Range<usize>; 2] {
        let (start, end) = (self.start_of(share), self.start_of(share + 1));
        let middle = end - self.reserved.min(end - start);
        [start..middle, middle..end]
    }
}

/// The pieces of a range that have not been taken yet.
pub(super) struct WorkQueue {
    split: Split,
    /// How much of each share's open part has been taken. Empty if there are no open parts.
    taken: Box<[CachePadded<AtomicUsize>]>,
}

impl WorkQueue {
    pub fn new(split: Split) -> Self {
        let is_open = split.reserved < split.len.div_ceil(split.shares);
        let counters = 0..if is_open { split.shares } else { 0 };
        Self { split, taken: counters.map(|_| CachePadded::default()).collect() }
    }

    pub fn shares(&self) -> usize {
        self.split.shares
    }

    /// The pieces for one share. Call this once for each share. `before_each` is called before each
    /// piece.
    pub fn pieces<'a>(
        &'a self,
        share: usize,
        before_each: Option<&'a mut dyn FnMut()>,
    ) -> Pieces<'a> {
        let [_, reserved] = self.split.parts_of(share);
        let reserved = Some(reserved).filter(|it| !it.is_empty());
        Pieces { queue: self, share, reserved, emptied: 0, before_each }
    }

    fn take_from(&self, share: usize) -> Option<Range<usize>> {
        let (taken, grain) = (self.taken.get(share)?, self.split.grain);
        let [open, _] = self.split.parts_of(share);
        if taken.load(Relaxed) >= open.len() {
            return None;
        }
        let offset = taken.fetch_add(grain, Relaxed);
        (offset < open.len())
            .then(|| open.start + offset..open.start + open.len().min(offset + grain))
    }
}

/// The pieces that one share's thread runs: its own, and then those that it steals.
pub(crate) struct Pieces<'a> {
    queue: &'a WorkQueue,
    share: usize,
    reserved: Option<Range<usize>>,
    /// How many shares it has found empty, counting from its own.
    emptied: usize,
    before_each: Option<&'a mut dyn FnMut()>,
}

impl Pieces<'_> {
    pub fn share(&self) -> usize {
        self.share
    }
}

impl Iterator for Pieces<'_> {
    type Item = Range<usize>;

    fn next(&mut self) -> Option<Range<usize>> {
        if let Some(before_each) = &mut self.before_each {
            before_each();
        }
        while self.emptied < self.queue.taken.len() {
            let share = (self.share + self.emptied) % self.queue.shares();
            if let Some(piece) = self.queue.take_from(share).or_else(|| self.reserved.take()) {
                return Some(piece);
            }
            self.emptied += 1;
        }
        self.reserved.take()
    }
}

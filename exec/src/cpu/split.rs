//! Deals a range out to threads.
//!
//! Each thread has a share, the same in every launch, so that its elements stay in its cache. It
//! takes the front of the share piece by piece, and others that have run out of work may too. The
//! end is reserved for it, so a thread that is only a little behind loses nothing to the others.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use crossbeam_utils::CachePadded;

use super::sync::AtomicUsize;

/// How a range is to be dealt out.
#[derive(Clone, Copy)]
pub(super) struct Split {
    len: usize,
    shares: usize,
    grain: usize,
    reserved: usize,
}

impl Split {
    /// Pieces are `grain` long, and each share ends with one of `reserved`.
    pub fn new(len: usize, threads: usize, grain: usize, reserved: usize) -> Self {
        let most = len.max(1);
        Self { len, shares: threads.clamp(1, most), grain: grain.clamp(1, most), reserved }
    }

    /// Each share is one piece.
    pub fn fixed(len: usize, threads: usize) -> Self {
        Self::new(len, threads, 1, len)
    }

    pub fn shares(&self) -> usize {
        self.shares
    }

    /// In proportion, so that launches that count in different units still agree roughly.
    fn start_of(&self, share: usize) -> usize {
        self.len / self.shares * share + self.len % self.shares * share / self.shares
    }

    /// A share's open part, and its reserved part.
    fn parts_of(&self, share: usize) -> [Range<usize>; 2] {
        let (start, end) = (self.start_of(share), self.start_of(share + 1));
        let middle = end - self.reserved.min(end - start);
        [start..middle, middle..end]
    }
}

/// A range while it is being dealt out.
pub(super) struct Deal {
    split: Split,
    /// How much of each share's open part has been taken. Empty if there are no open parts.
    taken: Box<[CachePadded<AtomicUsize>]>,
}

impl Deal {
    pub fn new(split: Split) -> Self {
        let is_open = split.reserved < split.len.div_ceil(split.shares);
        let counters = 0..if is_open { split.shares } else { 0 };
        Self { split, taken: counters.map(|_| CachePadded::default()).collect() }
    }

    pub fn shares(&self) -> usize {
        self.split.shares
    }

    /// Must be asked for once for each share. `before_each` is called ahead of each piece.
    pub fn pieces<'a>(
        &'a self,
        share: usize,
        before_each: Option<&'a mut dyn FnMut()>,
    ) -> Pieces<'a> {
        let [_, reserved] = self.split.parts_of(share);
        let reserved = Some(reserved).filter(|it| !it.is_empty());
        Pieces { deal: self, share, reserved, emptied: 0, before_each }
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

/// The pieces that the thread of one share gets: its own, and then what it can take from others.
pub(super) struct Pieces<'a> {
    deal: &'a Deal,
    share: usize,
    reserved: Option<Range<usize>>,
    /// How many open parts it has found empty, counting on from its own.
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
        while self.emptied < self.deal.taken.len() {
            let share = (self.share + self.emptied) % self.deal.shares();
            if let Some(piece) = self.deal.take_from(share).or_else(|| self.reserved.take()) {
                return Some(piece);
            }
            self.emptied += 1;
        }
        self.reserved.take()
    }
}

//! Runs a range of a launch's positions through the versions of its batched code. What one version
//! abandons goes to the next, and in the end to the native function.

use std::cell::Cell;
use std::ops::Range;

use smallvec::SmallVec;
use wakeline_kernel::Coordinates;
use wakeline_kernel::ir::HOST_LANES;
use wakeline_kernel::param::Kind;

use super::compile::Version;
use super::frame::{self, Exit, Site};
use super::trace::Traced;
use super::transpose::Rows;
use crate::cpu::evaluate::Piece;

/// How the indices of a run fared.
#[derive(Default)]
pub(super) struct Outcome {
    /// How many were left to the native function.
    pub native: usize,
    /// How many each site sent to the version that assumes nothing.
    pub refuted: SmallVec<[(Site, usize); 4]>,
}

#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Line([u64; 8]);

thread_local! {
    /// The thread's frame, between runs.
    static FRAME: Cell<Vec<Line>> = const { Cell::new(Vec::new()) };
}

struct Run<'a> {
    piece: &'a Piece<'a>,
    versions: &'a [Version],
    frame: *mut u64,
    results: *mut u8,
    /// The most indices of one call.
    most: usize,
    /// The position among the views of each that is written by rows, and the place for its copy.
    copies: SmallVec<[(usize, *mut u8); 2]>,
    /// The first index of the current line of the domain, and its position.
    line: (Coordinates, usize),
    outcome: Outcome,
}

/// # Safety
/// As for [`Piece::run_natively`]. The versions were compiled from `traced`, which is the launch's
/// kernel with its layouts, and the processor can run them. The last takes partial batches. No view is empty, and the domain is not
/// coloured.
pub(super) unsafe fn run(
    piece: &Piece<'_>,
    positions: Range<usize>,
    traced: &Traced,
    versions: &[Version],
) -> Outcome {
    let (launch, own_bytes) = (piece.launch, versions.iter().map(|it| it.code.frame_bytes).max());
    let results = own_bytes.unwrap_or(0).next_multiple_of(size_of::<Line>());
    let (mut end, mut copies) =
        (results + traced.results * frame::RESULT_PITCH, SmallVec::<[_; 2]>::new());
    for (at, view) in piece.views.iter().enumerate() {
        if launch.arguments.views[at].kind == Kind::RowMut {
            copies.push((at, end));
            end += view.extents[launch.domain.rank] * view.element_bytes as usize * HOST_LANES;
        }
    }
    let mut memory = FRAME.try_with(Cell::take).unwrap_or_default();
    memory.resize(memory.len().max(end.div_ceil(size_of::<Line>())), Line([0; 8]));
    let first = memory.as_mut_ptr().cast::<u8>();
    let mut run = Run {
        piece,
        versions,
        frame: first.cast(),
        results: first.wrapping_add(results),
        most: if traced.results > 0 { frame::MAX_RESULTS } else { 1 << 30 },
        copies: copies.into_iter().map(|(at, offset)| (at, first.wrapping_add(offset))).collect(),
        line: Default::default(),
        outcome: Outcome::default(),
    };
    // SAFETY: the frame is large enough for every version, and each line is part of the positions.
    unsafe {
        run.write_arguments(traced);
        let (domain, mut position) = (&launch.domain, positions.start);
        while position < positions.end {
            let (mut index, mut rest) = (domain.starts, position);
            for axis in (0..domain.rank).map(|place| domain.axis_by_speed(place)) {
                let extent = domain.extents[axis];
                (index[axis], rest) = if rest < extent {
                    (index[axis] + rest, 0)
                } else {
                    (index[axis] + rest % extent, rest / extent)
                };
            }
            let axis = domain.axis_by_speed(0);
            let end = positions.end.min(position + (domain.end(axis) - index[axis]));
            run.line = (index, position);
            run.with_version(0, position..end);
            position = end;
        }
    }
    let outcome = run.outcome;
    _ = FRAME.try_with(|frame| frame.set(memory));
    outcome
}

impl Run<'_> {
    /// # Safety
    /// The offset is that of an input.
    unsafe fn set(&self, offset: u32, word: usize) {
        // SAFETY: the frame starts with the inputs, and only this run has it.
        unsafe { self.frame.byte_add(offset as usize).write(word as u64) }
    }

    /// # Safety
    /// `traced` is the launch's kernel.
    unsafe fn write_arguments(&self, traced: &Traced) {
        let (arguments, mut next) = (&self.piece.launch.arguments, frame::VIEWS);
        // SAFETY: the code was compiled for the inputs of these views and words, in this order.
        let mut push = |word| unsafe { self.set((next, next += 8).0, word) };
        for (at, view) in self.piece.views.iter().enumerate() {
            let rank = arguments.views[at].window.layout.rank;
            let last: usize =
                (0..rank).map(|axis| (view.extents[axis] - 1) * view.strides[axis]).sum();
            let first = self
                .copies
                .iter()
                .find(|it| it.0 == at)
                .map_or(view.first, |it| it.1)
                .expose_provenance();
            push(first);
            push(first + (last + 1) * view.element_bytes as usize);
            view.extents[..rank].iter().chain(&view.strides[..rank]).for_each(|&size| push(size));
        }
        arguments.words.iter().for_each(|&word| push(word as usize));
        assert_eq!(next, traced.input_bytes, "the launch has other arguments than its kernel");
        // SAFETY: every frame has this input.
        unsafe { self.set(frame::RESULTS, self.results.expose_provenance()) };
    }

    /// Runs positions of the current line in this version, and what it cannot take in later ones.
    ///
    /// # Safety
    /// As for [`run`], with the arguments written.
    unsafe fn with_version(&mut self, version: usize, mut positions: Range<usize>) {
        let geometry = self.versions[version].geometry;
        let lanes = geometry.lanes();
        let most = if self.copies.is_empty() { self.most } else { lanes };
        // SAFETY: each position goes on until one version or the native function has finished it, and
        // a batch that is abandoned has changed no view.
        unsafe {
            while positions.len() >= if geometry.is_partial { 1 } else { lanes } {
                let whole = if geometry.is_partial {
                    positions.len()
                } else {
                    positions.len() & !(lanes - 1)
                };
                let (done, exit) = self.call(version, positions.start, whole.min(most));
                positions.start += done;
                let Some(exit) = exit else { continue };
                let batch = positions.start..positions.end.min(positions.start + lanes);
                positions.start = batch.end;
                match exit {
                    Exit::Refuted(site) if !geometry.is_partial => {
                        if self.versions[version + 1].geometry.is_partial {
                            self.outcome.count_against(site, batch.len());
                        }
                        self.with_version(version + 1, batch);
                    }
                    _ => {
                        self.outcome.native += batch.len();
                        self.piece.run_natively(batch);
                    }
                }
            }
            if !positions.is_empty() {
                self.with_version(version + 1, positions);
            }
        }
    }

    /// Calls the code once. Returns how many indices it finished, and why it stopped if those are not
    /// all.
    ///
    /// # Safety
    /// As for [`Self::with_version`]. The version can take this many indices.
    unsafe fn call(
        &mut self,
        version: usize,
        position: usize,
        count: usize,
    ) -> (usize, Option<Exit>) {
        let (domain, mut index) = (&self.piece.launch.domain, self.line.0);
        let axis = domain.axis_by_speed(0);
        index[axis] += position - self.line.1;
        let rows = self.copies.iter().map(|&(at, copy)| {
            let (view, size) = (&self.piece.views[at], self.piece.views[at].element_bytes as usize);
            let start: usize = (0..domain.rank).map(|axis| index[axis] * view.strides[axis]).sum();
            let (first, stride) =
                (view.first.wrapping_add(start * size), view.strides[axis] * size);
            Rows { first, stride, count, len: view.extents[domain.rank], size, copy }
        });
        // SAFETY: these indices are this thread's, and with them their rows and their values. A
        // kernel with rows runs one batch in a call, for which each copy has room.
        unsafe {
            self.set(frame::POSITION, 0);
            self.set(frame::COUNT, count);
            (0..domain.rank).for_each(|axis| self.set(frame::INDEX + 8 * axis as u32, index[axis]));
            for rows in rows.clone() {
                rows.transfer(false);
                rows.prefetch_next();
            }
            let exit = self.versions[version].code.call(self.frame.cast());
            let done = exit
                .map_or(count, |_| self.frame.byte_add(frame::POSITION as usize).read() as usize);
            if done > 0 {
                rows.for_each(|rows| rows.transfer(true));
                self.piece.deliver(self.results, position..position + done);
            }
            (done, exit)
        }
    }
}

impl Outcome {
    pub fn count_against(&mut self, site: Site, indices: usize) {
        match self.refuted.iter_mut().find(|it| it.0 == site) {
            Some((_, count)) => *count += indices,
            None => self.refuted.push((site, indices)),
        }
    }

    pub fn refuted_indices(&self) -> usize {
        self.refuted.iter().map(|it| it.1).sum()
    }
}

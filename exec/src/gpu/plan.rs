//! Chooses the shaders, tiles and words of a launch.

use std::iter;

use smallvec::SmallVec;
use wakeline_core::{Error, ErrorKind, Result};
use wakeline_kernel::Operator;

use super::dispatch::{Base, Prepared, Step, Words};
use super::skeleton::{self, BATCH, Blueprint, Chain, Signature, Skeleton};
use super::vulkan::{Device, HEADER_WORDS, Limits};
use super::{Gpu, shaders};
use crate::common::{Form, Launch, Window};

const DEFAULT_THREADS: u32 = 256;
/// From here on a device is full even if each thread takes a batch.
const FILLS_A_DEVICE: u64 = 1 << 20;
/// A second dispatch joins this many partial results in one workgroup.
const MOST_TILES: u64 = 4096;
const MOST_ITEMS: u64 = 1024;
/// From here on a workgroup's own bins save more than they cost.
const WORTH_BINS: u64 = 4096;
/// About as many workgroups as a large device runs at once.
const BINNED_TILES: u64 = 1024;
const BINNED_BYTES_PER_BATCH: u32 = 64;
/// A multiple of every batch.
const LEAST_BINNED_ITEMS: u64 = 16;
const PARTIALS_PER_THREAD: u64 = 16;
/// What a thread of a scan keeps in registers.
const SCANNED_BYTES_PER_THREAD: u64 = 64;
const MOST_SCANNED_ITEMS: u64 = 8;
/// The same in one pass, where memory must stay busy while tiles wait for each other.
const CHAINED_BYTES_PER_THREAD: u64 = 128;
const MOST_CHAINED_ITEMS: u64 = 16;
const MOST_CHAINED_VALUE_BYTES: u64 = 32;

/// Each tile of a scan joins all earlier totals, so tiles grow in length as they grow in number.
const TILES_PER_ROUND: u64 = 256;

#[derive(Clone, Copy)]
enum Word {
    Plain(u64),
    Offset(Base, u64),
}

/// What a dispatch reads: `len` values from the kernels or, at an offset, from scratch memory.
#[derive(Clone, Copy)]
struct Level {
    len: u64,
    partials: Option<u64>,
}

struct Planner<'a> {
    device: &'static Device,
    limits: &'a Limits,
    kernels: Signature,
    kernel_words: Words,
    threads: u32,
    prepared: Prepared,
}

pub(super) fn prepare(
    device: &'static Device,
    limits: &Limits,
    fused: &[&Launch<'_, Gpu>],
) -> Result<Prepared> {
    let last = fused[fused.len() - 1];
    let threads =
        last.arguments.workgroup_size.unwrap_or(DEFAULT_THREADS.min(limits.workgroup_size));
    if !(1..=limits.workgroup_size).contains(&threads) {
        let most = limits.workgroup_size;
        let message = format!("a workgroup has 1 to {most} threads on this device, not {threads}");
        return Err(Error::new(ErrorKind::Unsupported, message));
    }
    let mut kernel_words = Words::new();
    let kernels = Signature::of(fused, Window::address, &mut kernel_words);
    let all = Level { len: last.domain.len as u64, partials: None };
    let traffic = all.len.saturating_mul(8 * last.windows().count() as u64);
    let prepared =
        Prepared { steps: SmallVec::new(), scratch_bytes: 0, answer_words: None, traffic };
    let mut planner = Planner { device, limits, kernels, kernel_words, threads, prepared };
    match (last.form, last.operator) {
        (Form::Reduce, Some(&operator)) => planner.reduce(all, operator, last)?,
        (Form::Scan { inclusive }, Some(&operator)) => {
            let output = &last.outputs[0];
            let skipped = last.domain.starts[0].wrapping_mul(output.buffer.element_bytes);
            let output = Word::Plain(output.address().wrapping_add(skipped as u64));
            match planner.items_to_chain(all, operator) {
                Some(items) => planner.chain(all, operator, (items, inclusive), output)?,
                None => planner.scan(all, operator, inclusive, output)?,
            }
        }
        _ => planner.each(all, fused)?,
    }
    Ok(planner.prepared)
}

impl Planner<'_> {
    fn each(&mut self, all: Level, fused: &[&Launch<'_, Gpu>]) -> Result<()> {
        let may_sweep =
            all.len >= WORTH_BINS && !(self.limits.cuts_loops && self.kernels.has_loops());
        if may_sweep && let Some(bins) = self.kernels.give_bins(fused, self.limits.shared_bytes) {
            // Each workgroup ends by adding its bins to the view, so it takes several indices a bin.
            let threads = u64::from(self.threads);
            let items = all.len.div_ceil(threads * BINNED_TILES).max(4 * u64::from(bins) / threads);
            let batch = BINNED_BYTES_PER_BATCH / self.kernels.streamed_bytes().max(4);
            let batch =
                if self.kernels.is_small() { batch.next_power_of_two().max(BATCH) } else { BATCH };
            let items = items.next_multiple_of(LEAST_BINNED_ITEMS).min(MOST_ITEMS);
            return self.step(
                Skeleton::Binned { batch },
                all,
                self.tiles(all, items),
                [Word::Plain(items)],
            );
        }
        let is_batched = all.len >= FILLS_A_DEVICE && !self.kernels.has_loops();
        let items = if is_batched { BATCH } else { 1 };
        self.step(Skeleton::Each { items }, all, self.tiles(all, items.into()), [])
    }

    fn reduce(
        &mut self,
        mut level: Level,
        operator: Operator,
        last: &Launch<'_, Gpu>,
    ) -> Result<()> {
        let types = operator.types();
        let value_bytes = types.iter().map(|ty| u64::from(ty.size())).sum::<u64>();
        self.fit_threads(|threads| u64::from(threads) * value_bytes)?;
        let mut items = self.items_to_reduce(level.len);
        while self.tiles(level, items) > 1 {
            level = self.reduce_tiles(level, operator, items)?;
            items = PARTIALS_PER_THREAD;
        }
        let mut results: SmallVec<[Word; 4]> = if last.outputs.is_empty() {
            self.prepared.answer_words = Some(operator.result_len());
            (0..types.len() as u64).map(|at| Word::Offset(Base::Answer, 8 * at)).collect()
        } else {
            let scalars = last.outputs.iter().flat_map(|output| {
                let (bytes, size) =
                    (output.buffer.element_bytes as u64, output.buffer.scalar.size());
                (0..bytes)
                    .step_by(size as usize)
                    .map(|offset| Word::Plain(output.address() + offset))
            });
            scalars.collect()
        };
        results.resize(types.len(), Word::Plain(0));
        let words = [Word::Plain(items), Word::Plain(0)].into_iter().chain(results);
        self.step(Skeleton::Reduce(operator), level, 1, words)
    }

    /// A short reduction takes one dispatch, a middling one as many threads as it can, and a long
    /// one two dispatches.
    fn items_to_reduce(&self, len: u64) -> u64 {
        let (threads, batch) = (u64::from(self.threads), u64::from(BATCH));
        match len.div_ceil(threads) {
            _ if self.limits.cuts_loops && self.kernels.has_loops() => 1,
            rows if rows <= batch => batch,
            rows if rows <= MOST_TILES / batch => 1,
            rows => rows.div_ceil(MOST_TILES).next_multiple_of(batch).min(MOST_ITEMS),
        }
    }

    /// Joins each tile, and gives the level that holds the results.
    fn reduce_tiles(&mut self, level: Level, operator: Operator, items: u64) -> Result<Level> {
        let types = operator.types();
        let (scalar_bytes, whole_bytes) = skeleton::partial_bytes(&types);
        let (tiles, first) = (self.tiles(level, items), self.prepared.scratch_bytes);
        self.prepared.scratch_bytes += tiles.saturating_mul(whole_bytes).next_multiple_of(8);
        let scalars = (0..types.len() as u64)
            .map(|at| Word::Offset(Base::Scratch, first + at * scalar_bytes));
        let words = [Word::Plain(items), Word::Plain(whole_bytes)].into_iter().chain(scalars);
        self.step(Skeleton::Reduce(operator), level, tiles, words)?;
        Ok(Level { len: tiles, partials: Some(first) })
    }

    /// How many values a thread keeps in registers, if the scan can take one pass.
    fn items_to_chain(&self, all: Level, operator: Operator) -> Option<u32> {
        let (Limits { lanes, chains_workgroups, .. }, threads) = (*self.limits, self.threads);
        let (_, value_bytes) = skeleton::partial_bytes(&operator.types());
        let is_fit = chains_workgroups
            && self.tiles(all, MOST_SCANNED_ITEMS) > 1
            && threads.is_multiple_of(lanes)
            && threads / lanes <= lanes
            && value_bytes <= MOST_CHAINED_VALUE_BYTES
            && self.kernels.is_small()
            && operator.analysis().is_small;
        is_fit.then_some((CHAINED_BYTES_PER_THREAD / value_bytes).min(MOST_CHAINED_ITEMS) as u32)
    }

    fn chain(
        &mut self,
        all: Level,
        operator: Operator,
        (items, inclusive): (u32, bool),
        output: Word,
    ) -> Result<()> {
        let (tiles, lanes) = (self.tiles(all, items.into()), self.limits.lanes);
        let board = Level {
            len: skeleton::board_words(&operator.types(), tiles, lanes),
            partials: Some(0),
        };
        self.prepared.scratch_bytes = 8 * board.len;
        self.step(Skeleton::Clear, board, self.tiles(board, 1), [])?;
        let words = [Word::Plain(tiles), output, Word::Offset(Base::Scratch, 0)];
        let Limits { scan_polls: polls, scans_backwards: is_backwards, .. } = *self.limits;
        let chain = Chain { operator, items, inclusive, lanes, polls, is_backwards };
        self.step(Skeleton::Chain(chain), all, tiles, words)
    }

    fn scan(
        &mut self,
        all: Level,
        operator: Operator,
        inclusive: bool,
        output: Word,
    ) -> Result<()> {
        let (_, value_bytes) = skeleton::partial_bytes(&operator.types());
        let items = (SCANNED_BYTES_PER_THREAD / value_bytes).clamp(1, MOST_SCANNED_ITEMS) as u32;
        self.fit_threads(|threads| skeleton::scan_shared_bytes(threads, items, value_bytes))?;
        let rounds = (self.tiles(all, items.into()) / TILES_PER_ROUND).isqrt().max(1);
        let tiles = self.tiles(all, rounds * u64::from(items));
        if tiles > 1 {
            self.reduce_tiles(all, operator, rounds * u64::from(items))?;
        }
        let words =
            [Word::Plain(rounds), Word::Plain(tiles), output, Word::Offset(Base::Scratch, 0)];
        self.step(Skeleton::Scan { operator, items, inclusive }, all, tiles, words)
    }

    /// Halves the workgroup until its shared memory fits.
    fn fit_threads(&mut self, shared_bytes: impl Fn(u32) -> u64) -> Result<()> {
        let mut sizes =
            iter::successors(Some(self.threads), |&size| (size > 1).then_some(size / 2));
        let most = self.limits.shared_bytes;
        self.threads = sizes.find(|&size| shared_bytes(size) <= most.into()).ok_or_else(|| {
            let message =
                format!("its values do not fit the device's {most} bytes of shared memory");
            Error::new(ErrorKind::Unsupported, message)
        })?;
        Ok(())
    }

    fn tiles(&self, level: Level, items: u64) -> u64 {
        level.len.div_ceil(u64::from(self.threads) * items)
    }

    fn step(
        &mut self,
        skeleton: Skeleton,
        level: Level,
        groups: u64,
        own_words: impl IntoIterator<Item = Word>,
    ) -> Result<()> {
        let (mut words, mut offsets) = (Words::new(), SmallVec::new());
        let partials = level.partials.map(|offset| Word::Offset(Base::Scratch, offset));
        for word in own_words.into_iter().chain([Word::Plain(level.len)]).chain(partials) {
            if let Word::Offset(base, _) = word {
                offsets.push((words.len(), base));
            }
            let (Word::Plain(value) | Word::Offset(_, value)) = word;
            words.push(value);
        }
        let kernels = level.partials.is_none().then(|| {
            words.extend_from_slice(&self.kernel_words);
            self.kernels.clone()
        });
        let is_spilled = HEADER_WORDS + words.len() > self.limits.push_words;
        let (threads, cuts_loops) = (self.threads, self.limits.cuts_loops);
        let blueprint = Blueprint { skeleton, kernels, threads, is_spilled, cuts_loops };
        let shader = shaders::compiled(self.device, blueprint, self.limits.features)?;
        self.prepared.steps.push(Step {
            shader,
            is_spilled,
            groups,
            indices: level.len,
            words,
            offsets,
        });
        Ok(())
    }
}

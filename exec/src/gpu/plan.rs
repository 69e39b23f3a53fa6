//! Plans a launch: which shaders run, on how many workgroups, and with which [words](super::abi).
//!
//! A *tile* is the indices that one workgroup takes, and each of its threads takes some number of
//! *items*. A reduction joins each tile to a *partial result* in scratch memory, and then reduces
//! those.
//!
//! There are two scans. The single-pass one reads its input once, but each workgroup needs the
//! totals of earlier ones. It is used for a small kernel with a small reducer, on hardware with the
//! subgroup operations that it needs. Every other scan reduces its tiles first, and so reads its
//! input twice.

use std::iter;
use std::sync::{LazyLock, Mutex};

use smallvec::SmallVec;
use wakeline_core::internal::lock;
use wakeline_core::{Error, ErrorKind, Result};
use wakeline_kernel::ErasedReducer;
use wakeline_kernel::ir::Type;
use wakeline_kernel::param::Kind;

use super::abi::{HEADER_WORDS, KernelWords};
use super::limits::Limits;
use super::patch_shape::Candidate;
use super::skeleton::{
    ScanShape, ShaderSpec, Signature, SinglePassScan, Skeleton, partial_bytes, scan_shared_bytes,
    totals_tree_words,
};
use super::specialisation::Variants;
use super::team_shape;
use super::tuning::*;
use crate::launch::{Launch, LaunchBackend, LaunchKind};
use crate::memory::Window;

pub(super) type ShaderWords = SmallVec<[u64; 24]>;

/// The dispatches of one launch, or of fused ones. Each waits for the one before. `S` is a compiled
/// shader.
pub(crate) struct Plan<S> {
    pub(super) steps: SmallVec<[Step<S>; 2]>,
    pub(super) scratch_bytes: u64,
    /// For a reduction whose result goes to the host, the number of its scalars.
    pub(super) answer_words: Option<usize>,
    /// About how many bytes are moved.
    pub traffic: u64,
}

/// One dispatch.
pub(super) struct Step<S> {
    pub(super) shader: S,
    pub(super) is_spilled: bool,
    pub(super) groups: u64,
    pub(super) indices: u64,
    pub(super) words: ShaderWords,
    /// The positions of the words that are still offsets. The recording adds its own memory's
    /// address to each.
    pub(super) offsets: SmallVec<[(usize, Base); 4]>,
}

/// The memory that an offset refers to: the scratch memory, or the slot for the host's result.
#[derive(Clone, Copy)]
pub(super) enum Base {
    Scratch,
    Answer,
}

#[derive(Clone, Copy)]
enum Word {
    Plain(u64),
    Offset(Base, u64),
}

/// What a dispatch reads: `len` values from the kernels, or `len` partial results at an offset in
/// scratch memory.
#[derive(Clone, Copy)]
struct Input {
    len: u64,
    partials: Option<u64>,
}

struct Planner<'a, E: LaunchBackend, S> {
    address: fn(&Window<E>) -> u64,
    compile: &'a dyn Fn(ShaderSpec) -> Result<S>,
    limits: &'a Limits,
    kernels: Signature,
    kernel_words: KernelWords,
    /// How many verdicts on offsets the kernels read. They are the first words of scratch memory.
    verdicts: u64,
    threads: u32,
    plan: Plan<S>,
}

/// Plans one launch, or fused ones. `address` gives a view's device address, and `compile` gives
/// the shader for a specification.
pub(super) fn plan_launch<E: LaunchBackend, S>(
    limits: &Limits,
    fused: &[&Launch<'_, E>],
    address: fn(&Window<E>) -> u64,
    compile: &dyn Fn(ShaderSpec) -> Result<S>,
) -> Result<Plan<S>> {
    let last = fused[fused.len() - 1];
    let threads =
        last.arguments.workgroup_size.unwrap_or(DEFAULT_THREADS.min(limits.workgroup_size));
    if !(1..=limits.workgroup_size).contains(&threads) {
        let most = limits.workgroup_size;
        let message = format!("a workgroup has 1 to {most} threads on this device, not {threads}");
        return Err(Error::new(ErrorKind::Unsupported, message));
    }
    let mut kernel_words = KernelWords::default();
    let mut kernels = Signature::of(fused, address, &mut kernel_words);
    if is_worth_specialising(limits, last, &kernels) {
        static VARIANTS: LazyLock<Mutex<Variants<Signature>>> = LazyLock::new(Mutex::default);
        kernels.facts = lock(&VARIANTS).choose(&kernels, &kernel_words.values, &kernel_words.roles);
    }
    let mut all = Input { len: last.domain.len as u64, partials: None };
    let traffic = all.len.saturating_mul(8 * last.windows().count() as u64);
    let plan = Plan { steps: SmallVec::new(), scratch_bytes: 0, answer_words: None, traffic };
    let mut planner =
        Planner { address, compile, limits, kernels, kernel_words, verdicts: 0, threads, plan };
    planner.check_offsets(last)?;
    if last.program.is_some_and(|program| program.has_team) {
        all = planner.teams(all, last)?;
        if last.operator.is_none() {
            return Ok(planner.plan);
        }
    }
    match (last.kind, last.operator) {
        (LaunchKind::Reduce, Some(&operator)) => planner.reduce(all, operator, fused)?,
        (LaunchKind::Scan { inclusive }, Some(&operator)) => {
            let output = &last.outputs[0];
            let skipped = last.domain.starts[0].wrapping_mul(output.buffer.element_bytes);
            let element = output.buffer.element;
            let shape = |items| ScanShape { operator, element, items, inclusive };
            let output = Word::Plain(address(output).wrapping_add(skipped as u64));
            // A tile of a single pass may read an earlier tile's input, which could be gone by then.
            let is_in_place = (0..last.arguments.views.len()).any(|at| last.scans_in_place(at));
            match planner.items_for_single_pass(all, operator).filter(|_| !is_in_place) {
                Some(items) => planner.single_pass_scan(all, shape(items), output)?,
                None => planner.scan(all, shape(items_to_scan(operator)), output)?,
            }
        }
        _ => planner.each(all, fused)?,
    }
    Ok(planner.plan)
}

/// A scan is bound by memory, and a team's phases have been planned for arguments that are not known.
fn is_worth_specialising<E: LaunchBackend>(
    limits: &Limits,
    last: &Launch<'_, E>,
    kernels: &Signature,
) -> bool {
    let least =
        if kernels.has_loops() { MIN_SPECIALISED_LOOPING_INDICES } else { MIN_SPECIALISED_INDICES };
    limits.weighed(last.domain.len as u64) >= least
        && !matches!(last.kind, LaunchKind::Scan { .. })
        && last.program.is_some_and(|program| !program.has_team)
}

/// The items for each thread in one round of a two-pass scan.
fn items_to_scan(operator: ErasedReducer) -> u32 {
    let (_, value_bytes) = partial_bytes(&operator.types());
    (SCANNED_BYTES_PER_THREAD / value_bytes).clamp(1, MAX_SCANNED_ITEMS) as u32
}

impl<E: LaunchBackend, S> Planner<'_, E, S> {
    /// Adds the dispatches that check all the offsets of the segments that `launch` writes.
    fn check_offsets(&mut self, launch: &Launch<'_, E>) -> Result<()> {
        self.verdicts = launch.arguments.written_segments().count() as u64;
        if self.verdicts == 0 {
            return Ok(());
        }
        self.plan.scratch_bytes = 8 * self.verdicts;
        let verdicts = Input { len: self.verdicts, partials: Some(0) };
        self.step(Skeleton::Clear, verdicts, self.tiles(verdicts, 1), [])?;
        let (domain, views) = (&launch.domain, &launch.arguments.views);
        let len = if domain.len == 0 { 0 } else { domain.extents[0] as u64 };
        for (at, verdict) in launch.arguments.written_segments().zip(0..) {
            let (values, offsets) = (&views[at].window, &views[at + 1].window);
            let bytes = offsets.buffer.element_bytes;
            let ty = if bytes == 4 { Type::U32 } else { Type::U64 };
            let first =
                (self.address)(offsets).wrapping_add(domain.starts[0].wrapping_mul(bytes) as u64);
            let words = [first, values.layout.len() as u64].map(Word::Plain);
            let input = Input { len, partials: Some(8 * verdict) };
            self.step(Skeleton::CheckOffsets(ty), input, self.tiles(input, 1), words)?;
        }
        Ok(())
    }

    /// Adds a dispatch that runs a team for each index, and returns their values as partial results.
    fn teams(&mut self, all: Input, launch: &Launch<'_, E>) -> Result<Input> {
        let shape = team_shape::choose(self.limits, launch, self.threads)?;
        let (operator, first) = (launch.operator.copied(), self.plan.scratch_bytes);
        let (_, value_bytes) = partial_bytes(&operator.map_or(Vec::new(), |it| it.types()));
        self.plan.scratch_bytes += all.len.saturating_mul(value_bytes).next_multiple_of(8);
        let threads = std::mem::replace(&mut self.threads, shape.size * shape.teams);
        let groups = all.len.div_ceil(shape.teams.into());
        self.step(
            Skeleton::Teams(shape, operator),
            all,
            groups,
            [Word::Offset(Base::Scratch, first)],
        )?;
        self.count_threads(all.len.saturating_mul(shape.size.into()));
        self.threads = threads;
        let elements = launch.windows().map(|(view, _)| view.layout.len() as u64);
        self.plan.traffic = elements.fold(0, u64::saturating_add).saturating_mul(4);
        Ok(Input { len: all.len, partials: Some(first) })
    }

    fn each(&mut self, all: Input, fused: &[&Launch<'_, E>]) -> Result<()> {
        let may_sweep = all.len >= MIN_BINNED_INDICES
            && !(self.limits.truncates_loops && self.kernels.has_loops());
        if may_sweep && let Some(bins) = self.kernels.give_bins(fused, self.limits.shared_bytes) {
            let threads = u64::from(self.threads);
            let items = all
                .len
                .div_ceil(threads * BINNED_TILES)
                .max(INDICES_PER_BIN * u64::from(bins) / threads);
            let batch = BINNED_BYTES_PER_BATCH / self.kernels.streamed_bytes().max(4);
            let batch = if self.kernels.is_small() {
                batch.next_power_of_two().max(LOAD_BATCH)
            } else {
                LOAD_BATCH
            };
            self.chunk(all, fused, 0);
            let items = match self.kernels.has_loops() {
                // Its indices take long and are not batched, so it needs many threads instead.
                true => all.len.div_ceil(threads * MAX_TILES).max(u64::from(bins) / threads),
                false => items.next_multiple_of(BINNED_ITEMS_MULTIPLE),
            };
            let items = items.min(MAX_ITEMS);
            return self.step(
                Skeleton::Binned { batch },
                all,
                self.tiles(all, items),
                [Word::Plain(items)],
            );
        }
        if fused[fused.len() - 1].arguments.workgroup_size.is_none() {
            if self.patches(all, fused)? {
                return Ok(());
            }
            self.threads = self.threads_to_spread(all.len);
        }
        let items = if self.is_batched(all) { self.kernels.load_batch() } else { 1 };
        // A tile is one chunk here, so nothing is staged twice in one place.
        let items = self.chunk(all, fused, self.limits.shared_bytes).unwrap_or(items);
        self.step(Skeleton::Each { items }, all, self.tiles(all, items.into()), [])
    }

    /// The size of a workgroup. If few threads run long loops, small ones spread them over the device.
    fn threads_to_spread(&self, total: u64) -> u32 {
        let spread = (total / MIN_WORKGROUPS_OF_LOOPS).next_power_of_two().max(MIN_THREADS);
        if self.kernels.has_loops() { spread.min(self.threads.into()) as u32 } else { self.threads }
    }

    /// Adds a dispatch of patches if the launch gains from them, and returns whether it does.
    fn patches(&mut self, all: Input, fused: &[&Launch<'_, E>]) -> Result<bool> {
        let is_fit = self.limits.weighed(all.len) >= MIN_PATCHED_INDICES
            && self.kernels.is_narrow
            && Signature::reaches_other_elements(fused);
        let Some(kernel) = fused[0].program.filter(|_| is_fit) else { return Ok(false) };
        let domain = &fused[0].domain;
        let candidate = Candidate {
            limits: self.limits,
            domain,
            kernel: kernel.analysis(),
            scalar_bytes: self.kernels.largest_scalar(),
            writes_rows: fused[0].arguments.views.iter().any(|it| it.kind == Kind::RowMut),
            knows_extents: self.kernels.knows_extents(&self.kernel_words.roles),
        };
        let block = candidate.block();
        let total = all.len / u64::from(block.0 * block.1);
        let threads = self.threads_to_spread(total);
        let Some(shape) = candidate.shape(block, threads) else { return Ok(false) };
        self.threads = threads;
        let extents = (0..domain.rank).map(|place| domain.extents[domain.axis_by_speed(place)]);
        self.step(Skeleton::Patches(shape), all, shape.workgroups(extents, threads), [])?;
        self.count_threads(total);
        Ok(true)
    }

    /// Notes that the last dispatch has this many threads, by which its time is estimated.
    fn count_threads(&mut self, threads: u64) {
        self.plan.steps.last_mut().expect("a step has been added").indices = threads;
    }

    fn is_batched(&self, all: Input) -> bool {
        all.len >= MIN_BATCHED_INDICES && !self.kernels.has_loops()
    }

    /// The indices that each thread takes in a chunk, if the launch gains from chunks. The items of
    /// each thread must then be a multiple of that. Staging may take `shared_bytes`.
    fn chunk(&mut self, all: Input, fused: &[&Launch<'_, E>], shared_bytes: u32) -> Option<u32> {
        let room = (self.threads, shared_bytes.into());
        self.is_batched(all).then(|| self.kernels.give_chunks(fused, self.address, room))?
    }

    fn reduce(
        &mut self,
        mut input: Input,
        operator: ErasedReducer,
        fused: &[&Launch<'_, E>],
    ) -> Result<()> {
        let (types, last) = (operator.types(), fused[fused.len() - 1]);
        let value_bytes = types.iter().map(|ty| u64::from(ty.in_words().size())).sum::<u64>();
        self.fit_threads(|threads| u64::from(threads) * value_bytes)?;
        let mut items = self.items_to_reduce(input.len);
        // Chunks depend on the views' addresses, and so must not decide how floats round.
        if operator.commutative
            && input.partials.is_none()
            && !types.iter().any(|ty| ty.is_float())
            && let Some(chunk) = self.chunk(input, fused, 0)
        {
            items = items.next_multiple_of(chunk.into());
        }
        while self.tiles(input, items) > 1 {
            input = self.reduce_tiles(input, operator, items)?;
            items = PARTIALS_PER_THREAD;
        }
        let mut results: SmallVec<[Word; 4]> = if last.outputs.is_empty() {
            self.plan.answer_words = Some(operator.result_len());
            (0..types.len() as u64).map(|at| Word::Offset(Base::Answer, 8 * at)).collect()
        } else {
            let scalars = last.outputs.iter().flat_map(|output| {
                let (first, scalars) = ((self.address)(output), output.buffer.element.scalars());
                scalars.into_iter().map(move |(_, offset)| Word::Plain(first + u64::from(offset)))
            });
            scalars.collect()
        };
        results.resize(types.len(), Word::Plain(0));
        let words = [Word::Plain(items), Word::Plain(0)].into_iter().chain(results);
        self.step(Skeleton::Reduce(operator), input, 1, words)
    }

    /// The items for each thread of a reduction. A short reduction takes one dispatch, a medium one
    /// uses as many threads as it can, and a long one takes two dispatches.
    fn items_to_reduce(&self, len: u64) -> u64 {
        let (threads, batch) = (u64::from(self.threads), u64::from(LOAD_BATCH));
        match len.div_ceil(threads) {
            _ if self.limits.truncates_loops && self.kernels.has_loops() => 1,
            rows if rows <= batch => batch,
            rows if rows <= MAX_TILES / batch => 1,
            rows => rows.div_ceil(MAX_TILES).next_multiple_of(batch).min(MAX_ITEMS),
        }
    }

    /// Adds a dispatch that joins each tile, and returns its partial results as the next input.
    fn reduce_tiles(&mut self, input: Input, operator: ErasedReducer, items: u64) -> Result<Input> {
        let types = operator.types();
        let (scalar_bytes, whole_bytes) = partial_bytes(&types);
        let (tiles, first) = (self.tiles(input, items), self.plan.scratch_bytes);
        self.plan.scratch_bytes += tiles.saturating_mul(whole_bytes).next_multiple_of(8);
        let scalars = (0..types.len() as u64)
            .map(|at| Word::Offset(Base::Scratch, first + at * scalar_bytes));
        let words = [Word::Plain(items), Word::Plain(whole_bytes)].into_iter().chain(scalars);
        self.step(Skeleton::Reduce(operator), input, tiles, words)?;
        Ok(Input { len: tiles, partials: Some(first) })
    }

    /// The items for each thread, or `None` if the scan cannot take a single pass.
    fn items_for_single_pass(&self, all: Input, operator: ErasedReducer) -> Option<u32> {
        let (Limits { lanes, scans_in_one_pass, .. }, threads) = (*self.limits, self.threads);
        let (_, value_bytes) = partial_bytes(&operator.types());
        let is_fit = scans_in_one_pass
            && all.partials.is_none()
            && self.tiles(all, MAX_SCANNED_ITEMS) > 1
            && threads.is_multiple_of(lanes)
            && threads / lanes <= lanes
            && value_bytes <= MAX_SINGLE_PASS_VALUE_BYTES
            && self.kernels.is_small()
            && operator.analysis().is_small;
        is_fit.then_some(
            (SINGLE_PASS_BYTES_PER_THREAD / value_bytes).min(MAX_SINGLE_PASS_ITEMS) as u32
        )
    }

    fn single_pass_scan(&mut self, all: Input, shape: ScanShape, output: Word) -> Result<()> {
        let ScanShape { operator, items, .. } = shape;
        let (tiles, lanes) = (self.tiles(all, items.into()), self.limits.lanes);
        let tree =
            Input { len: totals_tree_words(&operator.types(), tiles, lanes), partials: Some(0) };
        self.plan.scratch_bytes = 8 * tree.len;
        self.step(Skeleton::Clear, tree, self.tiles(tree, 1), [])?;
        let words = [Word::Plain(tiles), output, Word::Offset(Base::Scratch, 0)];
        let Limits { scan_polls: polls, scans_backwards: is_backwards, .. } = *self.limits;
        let options = SinglePassScan { shape, lanes, polls, is_backwards };
        self.step(Skeleton::SinglePassScan(options), all, tiles, words)
    }

    fn scan(&mut self, all: Input, shape: ScanShape, output: Word) -> Result<()> {
        let ScanShape { operator, items, .. } = shape;
        let (_, value_bytes) = partial_bytes(&operator.types());
        self.fit_threads(|threads| scan_shared_bytes(threads, items, value_bytes))?;
        let rounds = (self.tiles(all, items.into()) / TILES_PER_ROUND).isqrt().max(1);
        let tiles = self.tiles(all, rounds * u64::from(items));
        let totals = Word::Offset(Base::Scratch, self.plan.scratch_bytes);
        if tiles > 1 {
            self.reduce_tiles(all, operator, rounds * u64::from(items))?;
        }
        let words = [Word::Plain(rounds), Word::Plain(tiles), output, totals];
        self.step(Skeleton::Scan(shape), all, tiles, words)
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

    fn tiles(&self, input: Input, items: u64) -> u64 {
        input.len.div_ceil(u64::from(self.threads) * items)
    }

    fn step(
        &mut self,
        skeleton: Skeleton,
        input: Input,
        groups: u64,
        own_words: impl IntoIterator<Item = Word>,
    ) -> Result<()> {
        let (mut words, mut offsets) = (ShaderWords::new(), SmallVec::new());
        let partials = input.partials.map(|offset| Word::Offset(Base::Scratch, offset));
        let partials = partials.into_iter().flat_map(|address| [Word::Plain(input.len), address]);
        for word in own_words.into_iter().chain(partials) {
            if let Word::Offset(base, _) = word {
                offsets.push((words.len(), base));
            }
            let (Word::Plain(value) | Word::Offset(_, value)) = word;
            words.push(value);
        }
        let kernels = input.partials.is_none().then(|| {
            words.extend_from_slice(&self.kernel_words.values);
            for verdict in 0..self.verdicts {
                offsets.push((words.len(), Base::Scratch));
                words.push(8 * verdict);
            }
            self.kernels.clone()
        });
        let is_spilled = HEADER_WORDS + words.len() > self.limits.push_words;
        let (threads, truncates_loops) = (self.threads, self.limits.truncates_loops);
        let spec = ShaderSpec { skeleton, kernels, threads, is_spilled, truncates_loops };
        let shader = (self.compile)(spec)?;
        self.plan.steps.push(Step {
            shader,
            is_spilled,
            groups,
            indices: input.len,
            words,
            offsets,
        });
        Ok(())
    }
}

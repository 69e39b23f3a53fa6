//! Plans a sort.
//!
//! Each round moves the keys between their view and a temporary copy. A value of 1, 2, 4 or 8 bytes
//! moves with its key. For any other, the key's first position moves instead, and the values are
//! gathered from those positions at the end.

use smallvec::SmallVec;
use wakeline_core::{Error, ErrorKind, Result};
use wakeline_kernel::ir::Type;

use crate::gpu::limits::Limits;
use crate::gpu::plan::{Plan, Step};
use crate::gpu::skeleton::{
    COLUMNS, DIGITS, Payload, Pieces, ShaderSpec, Skeleton, SortStep, Tiling,
};
use crate::gpu::tuning::*;
use crate::launch::{Launch, LaunchBackend};
use crate::memory::Window;

/// Shaders count positions in 32 bits, up to the end of the last tile.
const MAX_KEYS: u64 = (1 << 32) - (1 << 16);

/// The addresses of keys and of their payloads.
type Place = [u64; 2];

struct SortPlanner<'a, S> {
    limits: &'a Limits,
    compile: &'a dyn Fn(ShaderSpec) -> Result<S>,
    len: u64,
    plan: Plan<S>,
}

/// Plans a sort, as [`plan_launch`](crate::gpu::plan::plan_launch) does other launches. `reserve`
/// gives the addresses of temporary blocks of the given sizes.
pub(in crate::gpu) fn plan_sort<E: LaunchBackend, S>(
    limits: &Limits,
    launch: &Launch<'_, E>,
    address: fn(&Window<E>) -> u64,
    compile: &dyn Fn(ShaderSpec) -> Result<S>,
    reserve: impl FnOnce([u64; 5]) -> Result<[u64; 5]>,
) -> Result<Plan<S>> {
    let (views, len) = (&launch.arguments.views, launch.domain.len as u64);
    if len > MAX_KEYS {
        let message = format!("the GPU sorts at most {MAX_KEYS} keys, not {len}");
        return Err(Error::new(ErrorKind::Unsupported, message));
    }
    let key = views[0].window.buffer.element.scalar().expect("a key is a scalar");
    let (keys, values) =
        (address(&views[0].window), views.get(1).map_or(0, |it| address(&it.window)));
    let value_bytes = views.get(1).map_or(0, |it| it.window.buffer.element_bytes as u32);
    let (payload, payload_bytes) = match value_bytes {
        0 => (Payload::None, 0),
        1 => (Payload::Bits(Type::U8), 1),
        2 => (Payload::Bits(Type::U16), 2),
        4 => (Payload::Bits(Type::U32), 4),
        8 => (Payload::Bits(Type::U64), 8),
        _ => (Payload::Position, 4),
    };
    let traffic = len * u64::from(key.size()) * u64::from(3 * key.size() + 2 * payload_bytes);
    let plan = Plan { steps: SmallVec::new(), scratch_bytes: 0, answer_words: None, traffic };
    let mut planner = SortPlanner { limits, compile, len, plan };
    if len < 2 {
        return Ok(planner.plan);
    }

    let tiling = tiling(limits, key, payload_bytes, len);
    let tiles = len.div_ceil(tiling.len().into());
    let is_gathered = payload == Payload::Position;
    let if_needed = |is_needed: bool, bytes: u64| if is_needed { bytes } else { 0 };
    let [tables, spare_keys, spare_payloads, positions, old_values] = reserve([
        if_needed(tiles > 1, table_bytes(1 + tiles.min(most_groups(limits)) + tiles)),
        if_needed(tiles > 1, len * u64::from(key.size())),
        if_needed(tiles > 1, len * u64::from(payload_bytes)),
        if_needed(is_gathered, len * 4),
        if_needed(is_gathered, len * u64::from(value_bytes)),
    ])?;
    let home = [keys, if is_gathered { positions } else { values }];
    if tiles == 1 {
        let step = SortStep::OneTile(tiling, payload);
        planner.step(step, tiling.threads, 1, &[len, home[0], home[1]])?;
    } else {
        let spare = [spare_keys, spare_payloads];
        planner.rounds(tiling, payload, tables, [home, spare])?;
        if key.size() == 1 {
            // A single round leaves the keys in their copy.
            planner.copy(key.size(), home[0], spare[0], None)?;
            planner.copy(payload_bytes, home[1], spare[1], None)?;
        }
    }
    if is_gathered {
        planner.copy(value_bytes, old_values, values, None)?;
        planner.copy(value_bytes, values, old_values, Some(positions))?;
    }
    Ok(planner.plan)
}

fn table_bytes(rows: u64) -> u64 {
    rows * 4 * u64::from(COLUMNS)
}

/// The threads of a workgroup of `Offsets`.
fn summing_threads(limits: &Limits) -> u32 {
    1 << limits.workgroup_size.min(SORT_SUMMING_THREADS).ilog2()
}

/// The most groups that `Offsets` takes.
fn most_groups(limits: &Limits) -> u64 {
    (summing_threads(limits) / SORT_COLUMNS_PER_WORKGROUP * SORT_GROUPS_PER_THREAD).into()
}

/// The fastest tiling for `len` keys that the device allows.
fn tiling(limits: &Limits, key: Type, payload_bytes: u32, len: u64) -> Tiling {
    let lanes = limits.has_subgroups.then_some(limits.lanes);
    let fitted = |(squads, items): (u32, u32)| {
        let threads = (squads * Tiling::squad_len(lanes)).max(lanes.unwrap_or(1));
        let mut tiling = Tiling { key, threads, items, lanes };
        while tiling.threads > limits.workgroup_size || tiling.shared_bytes() > limits.shared_bytes
        {
            if tiling.threads <= limits.workgroup_size && tiling.len() > tiling.squads() * DIGITS {
                tiling.items -= 1;
            } else {
                tiling.threads /= 2;
                // Subgroups must be full.
                tiling.lanes = tiling.lanes.filter(|&lanes| lanes <= tiling.threads);
            }
        }
        tiling
    };
    let [short, medium] = [SORT_SHORT_TILE, SORT_MEDIUM_TILE].map(fitted);
    match len {
        _ if len <= short.len().into() => short,
        // Lavapipe is slow to compile a longer tile, and gains little from saving dispatches.
        _ if len <= medium.len().into() && !limits.truncates_loops => medium,
        ..MIN_KEYS_FOR_MEDIUM_TILES => short,
        MIN_KEYS_FOR_MEDIUM_TILES..MIN_KEYS_FOR_LONG_TILES => medium,
        _ if key.size() + payload_bytes <= 4 => fitted(SORT_LONG_TILE),
        _ => fitted(SORT_LONG_WIDE_TILE),
    }
}

impl<S> SortPlanner<'_, S> {
    /// Adds a round for each digit. They move the keys from the first place to the second, and back.
    fn rounds(
        &mut self,
        tiling: Tiling,
        mut payload: Payload,
        tables: u64,
        places: [Place; 2],
    ) -> Result<()> {
        let tiles = self.len.div_ceil(tiling.len().into());
        let summing_threads = summing_threads(self.limits);
        let tiles_per_group = tiles.div_ceil(most_groups(self.limits));
        let groups = tiles.div_ceil(tiles_per_group);
        let (of_groups, of_tiles) = (tables + table_bytes(1), tables + table_bytes(1 + groups));
        let [[keys, payloads], [spare_keys, spare_payloads]] = places;
        for round in 0..tiling.key.size().into() {
            let words = [
                self.len,
                round,
                tiles_per_group,
                of_tiles,
                of_groups,
                keys,
                spare_keys,
                payloads,
                spare_payloads,
            ];
            self.step(SortStep::Count(tiling), tiling.threads, groups, &words)?;
            // Later rounds leave alone the totals that tell which of them run.
            let columns = if round == 0 { COLUMNS } else { DIGITS };
            let summing_groups = (columns / SORT_COLUMNS_PER_WORKGROUP).into();
            self.step(SortStep::Offsets, summing_threads, summing_groups, &[groups, of_groups])?;
            self.step(SortStep::Scatter(tiling, payload), tiling.threads, tiles, &words)?;
            if payload == Payload::Position {
                payload = Payload::Bits(Type::U32);
            }
        }
        Ok(())
    }

    fn copy(&mut self, bytes: u32, to: u64, from: u64, positions: Option<u64>) -> Result<()> {
        if bytes == 0 {
            return Ok(());
        }
        let threads = DEFAULT_THREADS.min(self.limits.workgroup_size);
        let groups = Pieces::new(bytes, threads).workgroups(self.len);
        let step = SortStep::Copy { bytes, is_gather: positions.is_some() };
        self.step(step, threads, groups, &[self.len, to, from, positions.unwrap_or(0)])
    }

    /// Adds a dispatch. Every device can push as many words as a sort has.
    fn step(&mut self, step: SortStep, threads: u32, groups: u64, words: &[u64]) -> Result<()> {
        let shader = (self.compile)(ShaderSpec {
            skeleton: Skeleton::Sort(step),
            kernels: None,
            threads,
            is_spilled: false,
            truncates_loops: self.limits.truncates_loops,
        })?;
        // A shader's time is estimated for each run of its code, and `Count` has one for each tile.
        let indices = match step {
            SortStep::Count(tiling) => self.len / u64::from(tiling.items),
            _ => groups * u64::from(threads),
        };
        let (words, offsets) = (words.into(), SmallVec::new());
        self.plan.steps.push(Step { shader, is_spilled: false, groups, indices, words, offsets });
        Ok(())
    }
}

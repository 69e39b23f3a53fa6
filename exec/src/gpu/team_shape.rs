//! Chooses the size of a launch's teams, and how many share a workgroup. The choice depends only on the
//! kernel, the device and the extents, so floats round the same way on every run.

use std::iter;

use wakeline_core::{Error, ErrorKind, Result};
use wakeline_kernel::ir::team::{Survey, TeamShape};

use super::limits::Limits;
use super::tuning::*;
use crate::launch::{Launch, LaunchBackend};

/// `threads` is the workgroup size, which small teams fill as far as their scratch arrays allow.
pub(super) fn choose<E: LaunchBackend>(
    limits: &Limits,
    launch: &Launch<'_, E>,
    threads: u32,
) -> Result<TeamShape> {
    let survey = &launch.program.expect("only a `#[kernel]` has a team").analysis().team;
    let most = 1 << limits.workgroup_size.ilog2();
    let size = launch.arguments.team_size.unwrap_or_else(|| default_size(survey, launch).min(most));
    if size > most {
        let message = format!("a team has up to {most} lanes on this device, not {size}");
        return Err(Error::new(ErrorKind::Unsupported, message));
    }
    // A default size gives way to the scratch arrays: more lanes have more registers, and fewer have
    // smaller buffers for their joins.
    let larger = iter::successors(Some(size), |&size| (size < most).then_some(2 * size));
    let sizes = larger.chain(halves(size)).take(if launch.arguments.team_size.is_some() {
        1
    } else {
        usize::MAX
    });
    let shapes = sizes.flat_map(|size| shapes(limits, size, threads));
    let limit = limits.shared_bytes;
    shapes.clone().find(|&shape| survey.shared_bytes(shape) <= limit.into()).ok_or_else(|| {
        let would_fit = |size| self::shapes(limits, size, threads).any(|it| survey.shared_bytes(it) <= limit.into());
        let advice = if would_fit(most) { "; a larger team would keep more in its registers" } else { "" };
        let bytes = shapes.map(|shape| survey.shared_bytes(shape)).min().unwrap_or(0);
        let message = format!(
            "a team needs {bytes} bytes of shared memory for its scratch arrays and joins, and this device has {limit}{advice}"
        );
        Error::new(ErrorKind::Unsupported, message)
    })
}

fn halves(first: u32) -> impl Iterator<Item = u32> + Clone {
    iter::successors(Some(first), |&it| (it > 1).then_some(it / 2))
}

/// The shapes for teams of this size, best first.
fn shapes(limits: &Limits, size: u32, threads: u32) -> impl Iterator<Item = TeamShape> + Clone {
    let lanes = if limits.has_subgroups && size > 1 { limits.lanes } else { 1 };
    let unrolls = limits.features.fused_multiply_add && !limits.truncates_loops;
    let most_teams = if size <= lanes { (1 << threads.ilog2()) / size } else { 1 };
    let packings = halves(most_teams.max(1)).filter_map(move |teams| match teams * size {
        threads if threads >= lanes => Some((teams, lanes)),
        // A workgroup that is smaller than a subgroup can still use barriers.
        _ => (teams == 1).then_some((1, 1)),
    });
    packings.flat_map(move |(teams, subgroup)| {
        [true, false].map(|pads_rows| TeamShape { size, teams, subgroup, pads_rows, unrolls })
    })
}

fn default_size<E: LaunchBackend>(survey: &Survey, launch: &Launch<'_, E>) -> u32 {
    let teams = launch.domain.len.max(1) as u64;
    // A phase whose length varies is taken to cover a team's share of the largest view.
    let share = launch.windows().map(|(view, _)| view.layout.len() as u64 / teams).max();
    let varying = share.filter(|_| survey.has_varying_phase).unwrap_or(0);
    let indices = survey.longest_constant_phase.max(varying);
    let constant = (survey.longest_constant_phase / CONSTANT_INDICES_PER_LANE).min(USUAL_TEAM_SIZE);
    let for_varying = (varying / VARYING_INDICES_PER_LANE).min(if survey.private_bytes() > 0 {
        USUAL_TEAM_SIZE
    } else {
        LONG_ROW_TEAM_SIZE
    });
    let usual = constant.max(1 << for_varying.max(1).ilog2());
    let most_to_fill = if survey.private_bytes() > 0 { USUAL_TEAM_SIZE } else { MAX_TEAM_SIZE };
    let to_fill_the_device = (THREADS_OF_A_LARGE_DEVICE / teams).min(indices).min(most_to_fill);
    let for_registers = survey.private_bytes() / PRIVATE_BYTES_PER_LANE;
    let has_segments = launch.arguments.views.iter().any(|view| view.kind.is_segment());
    let least = match (survey.has_varying_phase, has_segments) {
        (true, true) => MIN_SEGMENT_TEAM_SIZE,
        (true, false) => MIN_VARYING_TEAM_SIZE,
        (false, _) => 1,
    };
    usual.max(to_fill_the_device).max(for_registers).clamp(least, MAX_TEAM_SIZE).next_power_of_two()
        as u32
}

//! `Trace::merge`: puts the events of several processes in one order, by their times.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::sync::Arc;
use std::time::Instant;

use wakeline_core::internal::EventLog;
use wakeline_core::{Error, ErrorKind, Result};

use super::tuning::LATEST_TIME;
use crate::map::Map;
use crate::trace::evidence::{Cause, Gap, Skew, Types};
use crate::trace::{Loss, Member, Members, SharedData, Trace};

impl Trace {
    /// One trace with the events of several processes, such as the ranks of an MPI job, in the order of their
    /// times. A step tests an event's process with `in Process { .. }`, and
    /// [`processes`](Self::processes) gives each process's events again.
    ///
    /// The processes of one machine share a clock. Those of two machines do not, so an assertion that rests on
    /// their order is refused until you [state a bound](Self::with_clock_skew).
    ///
    /// ```no_run
    /// use wakeline::prelude::*;
    ///
    /// let ranks = Trace::merge([Trace::load("run-0.jsonl")?, Trace::load("run-1.jsonl")?])?;
    /// contains_none!(ranks, PushRegion { name: "write" } in Process { rank: gt(0) });
    /// # Ok::<(), wakeline::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`ErrorKind::InvalidArgument`] if there are no traces, one is given twice, or they have 2^32 events or
    /// more.
    pub fn merge(traces: impl IntoIterator<Item = Self>) -> Result<Self> {
        merge(traces.into_iter().flat_map(|trace| trace.processes()).collect(), false)
    }
}

/// With `is_family`, the first process has started all the others on its own machine.
pub(super) fn merge(mut traces: Vec<Trace>, is_family: bool) -> Result<Trace> {
    let invalid = |problem: String| Err(Error::new(ErrorKind::InvalidArgument, problem));
    match traces.len() {
        0 => return invalid("there are no traces to merge".into()),
        1 => return Ok(traces.remove(0)),
        _ if traces.iter().map(Trace::len).sum::<usize>() >= u32::MAX as usize => {
            return invalid("a merged trace holds fewer than 2^32 events".into());
        }
        _ => {}
    }
    if let Some(twice) = given_twice(&traces) {
        return invalid(format!("the trace of {} is given twice", twice.own_process().label()));
    }
    let Timeline { machines, shifts } = Timeline::of(&traces, is_family);
    let (log, of_column) = merged_log(&traces, shifts.as_deref());
    let has_events = |&number: &usize| !traces[number].is_empty();
    let mut clocks = (0..traces.len()).filter(has_events).map(|number| machines[number]);
    let is_one_clock = clocks.next().is_none_or(|first| clocks.all(|other| other == first));
    let times = (0..log.order.len).filter_map(|position| log.nanos(position));
    let skew = (!is_one_clock).then(|| shifts.map_or(Skew::NoTimes, |_| Skew::of_merged(times)));

    let loss = Loss {
        before: traces.iter().map(|it| it.loss().before).fold(0, u64::saturating_add),
        cut_short: traces.iter().any(|it| it.loss().cut_short),
        ..Loss::default()
    };
    let problem = "has the events of several processes, and does not show what orders those";
    let mut gaps = vec![Arc::new(Gap::described(Cause::Merged, Types::None, problem))];
    gaps.extend(traces.iter().flat_map(Trace::gaps_among_others));

    let parents = super::lineage::parents(&traces, &machines);
    let member = |(number, trace): (usize, Trace)| {
        let parent = parents[number];
        Member { trace, machine: machines[number], parent }
    };
    let members = Members::new(traces.into_iter().enumerate().map(member).collect(), of_column);
    let shared = SharedData { members: Some(members.into()), ..SharedData::default() };
    let merged = Trace::whole(log, shared).with_loss(loss).with_gaps(gaps);
    Ok(merged.with_skew(skew))
}

/// A trace that is the same file as an earlier one. Its events would count double.
fn given_twice(traces: &[Trace]) -> Option<&Trace> {
    let mut seen = Map::default();
    traces.iter().find(|trace| {
        let Some(saved) = trace.saved().filter(|_| !trace.selection.is_part()) else {
            return false;
        };
        let Some((_, Some(start))) = saved.start else { return false };
        seen.insert((saved.process.id, saved.process.rank, start, trace.len()), ()).is_some()
    })
}

/// How the times of the traces relate.
struct Timeline {
    /// For each trace, the number of the first trace that has the same clock.
    machines: Vec<u32>,
    /// What to add to each trace's times to put them on one scale. `None` unless all events have times.
    shifts: Option<Vec<i64>>,
}

impl Timeline {
    fn of(traces: &[Trace], is_family: bool) -> Self {
        let separate = Self { machines: (0..traces.len() as u32).collect(), shifts: None };
        // For each clock: its first trace, and how far the wall clock was ahead of it in that trace.
        let mut clocks = Map::<String, (u32, i128)>::default();
        let (mut machines, mut firsts) = (separate.machines.clone(), vec![None; traces.len()]);
        for (number, trace) in traces.iter().enumerate().filter(|(_, trace)| !trace.is_empty()) {
            let (Some((origin, Some(wall_time))), Some(first)) = (trace.start(), trace.time(0))
            else {
                return separate;
            };
            let mut start = i128::from(wall_time);
            let is_local = is_family && (number > 0 || trace.shared.has_host_times);
            let clock = trace.machine_time(origin).map(|it| (it.id, i128::from(it.start)));
            if let Some((id, reading)) = clock.or(is_local.then(|| (String::new(), start))) {
                let (machine, ahead) =
                    *clocks.entry(id).or_insert((number as u32, start - reading));
                (machines[number], start) = (machine, reading + ahead);
            }
            firsts[number] = Some(start + first.duration_since(origin).as_nanos() as i128);
        }
        let earliest = firsts.iter().flatten().min().copied().unwrap_or(0);
        let shift = |(trace, first): (&Trace, Option<i128>)| {
            let Some(first) = first else { return Some(0) };
            let since =
                i64::try_from(first - earliest).ok().filter(|&it| it < LATEST_TIME as i64)?;
            Some(since - trace.selection.nanos(0)?)
        };
        match traces.iter().zip(firsts).map(shift).collect() {
            Some(shifts) => Self { machines, shifts: Some(shifts) },
            None => separate,
        }
    }
}

/// The merged log, and for each of its columns the number of its trace.
fn merged_log(traces: &[Trace], shifts: Option<&[i64]>) -> (EventLog, Vec<u32>) {
    let logs = Vec::from_iter(traces.iter().map(|trace| trace.selection.log()));
    let lengths = Vec::from_iter(traces.iter().map(Trace::len));
    let time = |number: usize, index: usize| {
        let nanos = traces[number].selection.nanos(index).zip(shifts);
        nanos.map_or(0, |(nanos, shifts)| nanos.saturating_add(shifts[number]))
    };
    let order = in_time_order(&lengths, time)
        .map(|(number, index, time)| (number, traces[number].selection.position(index), time));
    let log = EventLog::merge(&logs, shifts.map(|_| Instant::now()), order, lengths.iter().sum());
    let of_column = logs.iter().zip(0..).flat_map(|(log, number)| vec![number; log.columns.len()]);
    (log, of_column.collect())
}

/// Merges lists of these lengths by the `time` of each list's items, and keeps the order within each list.
/// Yields the number of a list, an index into it, and that item's time. Of equal times, the earlier list's
/// comes first.
pub fn in_time_order(
    lengths: &[usize],
    time: impl Fn(usize, usize) -> i64,
) -> impl Iterator<Item = (usize, usize, i64)> {
    // A time and a list's number in one integer, so that comparing two needs no branch.
    let key = |time: i64, list: usize| Reverse(i128::from(time) << 32 | list as i128);
    let lists = (0..lengths.len()).filter(|&list| lengths[list] > 0);
    let mut heads = BinaryHeap::from_iter(lists.map(|list| key(time(list, 0), list)));
    let mut taken = vec![0; lengths.len()];
    std::iter::from_fn(move || {
        let mut head = heads.peek_mut()?;
        let (at, list) = ((head.0 >> 32) as i64, head.0 as u32 as usize);
        taken[list] += 1;
        if taken[list] < lengths[list] {
            *head = key(time(list, taken[list]), list);
        } else {
            PeekMut::pop(head);
        }
        Some((list, taken[list] - 1, at))
    })
}

//! Turns what a recording set aside, and what its filter left out, into the gaps of its trace.

use std::any::type_name;
use std::sync::Arc;

use wakeline_core::Filter;
use wakeline_core::events::GraphSubmit;
use wakeline_core::internal::{AsideReason, AsideSource, Decision, SetAside, Stray, ThreadInfo};

use crate::trace::Selection;
use crate::trace::evidence::{Cause, Gap, GapContents, Types};

/// All the gaps of a recording. `recorder` is the thread that started it, or `None` if it recorded
/// all threads.
pub(super) fn of_recording(
    set_aside: Vec<SetAside>,
    recorder: Option<&Arc<ThreadInfo>>,
    filter: Option<&Filter>,
) -> Vec<Gap> {
    let aside = set_aside.into_iter().flat_map(|it| of_source(it, recorder));
    let Some(filter) = filter else { return aside.collect() };
    let unopened = filter.rule().unopened(false).map(|unopened| Gap::of_unopened(&unopened));
    let problem = "holds only some events, since its recorder had a filter";
    let own = unopened.into_iter().chain([Gap::described(Cause::Filtered, Types::None, problem)]);
    own.chain(aside.flat_map(|gap| split_by_filter(gap, filter))).collect()
}

/// The gaps of the events that were set aside for one reason and from one thread or graph. Types
/// that overflowed the room for such events give gaps of which only the type is known.
fn of_source(aside: SetAside, recorder: Option<&Arc<ThreadInfo>>) -> impl Iterator<Item = Gap> {
    let SetAside { source, events, mut slots, mut overflow } = aside;
    let AsideSource { reason, emitter, graph } = source;
    let cause = match reason {
        AsideReason::Unscoped => Cause::Unscoped,
        AsideReason::Unplaced => Cause::Unplaced,
        AsideReason::Dropped => Cause::Dropped,
        AsideReason::Graph => Cause::Graph,
    };
    let stray =
        emitter.zip(recorder.cloned()).map(|(emitter, recorder)| Stray { emitter, recorder });
    let has_lost_submits = overflow.contains(&type_name::<GraphSubmit>());
    if cause == Cause::Graph {
        overflow.retain(|path| *path != type_name::<GraphSubmit>());
    }
    let known = match graph {
        Some((_, samples)) if has_lost_submits || !slots.is_empty() => {
            slots.retain(|_| !has_lost_submits);
            Some(GapContents::Like {
                samples: Selection::whole(samples),
                unknown: &["event_id"],
                slots,
            })
        }
        _ if cause == Cause::Graph || slots.is_empty() => None,
        _ => Some(GapContents::Events { events: Selection::whole(events), slots }),
    };
    let lost = overflow.into_iter().map(|path| GapContents::Any(Types::One(path)));
    known.into_iter().chain(lost).map(move |it| Gap { stray: stray.clone(), ..Gap::new(cause, it) })
}

/// Splits a gap of events from outside the scope into those that the filter might have kept, and
/// those that it would have dropped anyway.
fn split_by_filter(gap: Gap, filter: &Filter) -> Vec<Gap> {
    let (Cause::Unscoped, GapContents::Events { events, slots }) = (gap.cause, &gap.contents)
    else {
        return vec![gap];
    };
    // The filter may hold closures that were not written for another test's events.
    if !gap.is_relevant() {
        return Vec::new();
    }
    let (kept, dropped): (Vec<_>, Vec<_>) = (0..events.len())
        .partition(|&index| filter.rule().decide(events.event(index), None) > Decision::Refused);
    let part = |(cause, indices): (Cause, Vec<usize>)| {
        let slots = indices.iter().map(|&index| slots[index]).collect();
        let contents = GapContents::Events { events: events.pick(&indices), slots };
        Gap { stray: gap.stray.clone(), ..Gap::new(cause, contents) }
    };
    [(Cause::Unscoped, kept), (Cause::Dropped, dropped)].map(part).into()
}

//! Works out which events of `tracing` and `log` a recording may have missed.
//!
//! A subscriber's filter leaves no sign of what it hides, and a thread may use a subscriber that
//! lacks the layer. `contains_none!` would then pass although the event was logged. So each such
//! case becomes a gap of the trace, which is a description of events that may be missing. An
//! assertion that those events could break is refused.

use std::any::{TypeId, type_name};
use std::sync::{Arc, LazyLock};

use tracing::level_filters::LevelFilter;
use tracing::metadata::Kind;
use tracing::{Dispatch, Level, Metadata, dispatcher};
use tracing_log::AsLog;
use wakeline_core::internal::{LogBuilder, Stray, ThreadInfo, lock, this_thread};

use super::events::{TracingEvent, TracingSpan, TracingSpanEnd};
use super::install::install;
use super::layer::{OwnSubscriberMarker, TracingLayer};
use super::log_bridge;
use super::probe::{self, ANY_TARGET, each_level, on_scratch_thread, reaches_layer};
use super::subscribers::{WITH_LAYER, WITHOUT_LAYER};
use crate::dynamic::Fields;
use crate::trace::Selection;
use crate::trace::evidence::{Cause, Gap, GapContents, Types};

/// The fields that are unknown in a hidden event of which only the level is known.
const ALL_BUT_LEVEL: &[&str] = &["target", "name", "message", "fields", "span", "id", "parent"];
/// The fields that are unknown in a hidden event whose call site is known.
const ALL_BUT_CALLSITE: &[&str] = &["message", "fields", "span", "id", "parent"];

/// Finds the gaps of a recording that is running on this thread. `serial` tells which subscribers
/// are newer than the recording, and `includes` says which types it records.
pub(crate) fn audit(serial: u64, includes: fn(TypeId) -> bool) -> Vec<Arc<Gap>> {
    static NO_LAYER: LazyLock<Vec<Arc<Gap>>> = LazyLock::new(|| {
        let problem =
            "did not hear `tracing` and `log`, since its thread's subscriber lacks `TracingLayer`";
        each_type(Cause::NoLayer, problem).map(Arc::new).collect()
    });
    let types =
        [TypeId::of::<TracingEvent>(), TypeId::of::<TracingSpan>(), TypeId::of::<TracingSpanEnd>()];
    if !types.into_iter().any(includes) {
        return Vec::new();
    }
    let own = dispatcher::get_default(|own| own.is::<TracingLayer>().then(|| own.clone()));
    let Some(own) = own else { return NO_LAYER.clone() };
    // A thread's own subscriber does not hear other threads, so the process needs one too.
    let global = install();
    let mut gaps = of_subscribers_without_layer();
    gaps.extend(of_subscribers_with_layer(serial));
    if !global.is::<TracingLayer>() {
        let problem = "did not hear `tracing` on other threads, since the global subscriber lacks `TracingLayer`";
        gaps.extend(each_type(Cause::LayerBypassed, problem));
    } else if !(own.is::<OwnSubscriberMarker>() && log_bridge::passes_everything()) {
        gaps.extend(on_scratch_thread(|| hidden_by(&[&own, global])));
        gaps.extend(on_scratch_thread(|| hidden_from_log(global)));
    }
    gaps.into_iter().map(Arc::new).collect()
}

/// One gap for each of the three types that the layer emits.
fn each_type(cause: Cause, problem: &str) -> impl Iterator<Item = Gap> {
    let paths =
        [type_name::<TracingEvent>(), type_name::<TracingSpan>(), type_name::<TracingSpanEnd>()];
    paths.into_iter().map(move |path| Gap::described(cause, Types::One(path), problem))
}

/// Ties `gap` to the thread that created a subscriber. The gap is ignored if that thread belongs to
/// another test.
fn created_by(creator: &Arc<ThreadInfo>, gap: Gap) -> Gap {
    Gap { stray: Some(Stray { emitter: Arc::clone(creator), recorder: this_thread() }), ..gap }
}

fn of_subscribers_without_layer() -> Vec<Gap> {
    let problem = "may not have heard all of `tracing`, since a subscriber without `TracingLayer` was \
                   made, which a thread can use instead";
    let others = lock(&WITHOUT_LAYER).clone();
    let gaps = others.iter().flat_map(|other| {
        each_type(Cause::LayerBypassed, problem).map(|gap| {
            let (gap, other) = (created_by(&other.creator, gap), Arc::clone(other));
            Gap { is_excused: Some(Box::new(move || other.was_meant_as_global())), ..gap }
        })
    });
    gaps.collect()
}

/// What the program's own subscribers hide, if they are alive or were created during the recording.
fn of_subscribers_with_layer(serial: u64) -> Vec<Gap> {
    let (others, mut gaps) = (lock(&WITH_LAYER).clone(), Vec::new());
    for other in others {
        // Asking about every call site is slow, so a subscriber of another test's thread is judged
        // only by the levels that it hides.
        let may_be_ours =
            !other.creator.may_be_test() || Arc::ptr_eq(&other.creator, &this_thread());
        let hidden = match other.subscriber.upgrade() {
            Some(alive) if may_be_ours => on_scratch_thread(|| hidden_by(&[&alive])),
            None if other.serial <= serial => continue,
            _ => Vec::from_iter(gap_for(&other.hidden, ALL_BUT_LEVEL)),
        };
        gaps.extend(hidden.into_iter().map(|gap| created_by(&other.creator, gap)));
    }
    gaps
}

fn is_heard(metadata: &Metadata<'_>, subscribers: &[&Dispatch]) -> bool {
    *metadata.level() <= LevelFilter::current()
        && subscribers.iter().all(|subscriber| reaches_layer(|| subscriber.enabled(metadata)))
}

/// What the filters of these subscribers keep from the layer.
fn hidden_by(subscribers: &[&Dispatch]) -> Vec<Gap> {
    let is_hidden = |metadata: &Metadata<'_>| !is_heard(metadata, subscribers);
    let levels: Vec<_> = each_level().filter(is_hidden).collect();
    // A filter may also test the target or the name, so it is asked about each call site so far.
    let missed = lock(&log_bridge::HIDDEN_RECORDS).clone();
    let records: Vec<_> =
        missed.iter().map(|(level, target)| probe::metadata(*level, target, Kind::EVENT)).collect();
    let callsites =
        probe::callsites().into_iter().chain(&records).filter(|callsite| is_hidden(callsite));
    gap_for(&levels, ALL_BUT_LEVEL)
        .into_iter()
        .chain(gap_for(callsites, ALL_BUT_CALLSITE))
        .collect()
}

/// What `log` keeps from the global subscriber.
fn hidden_from_log(global: &Dispatch) -> Option<Gap> {
    let is_logged = |level: log::Level| {
        let metadata = log::Metadata::builder().level(level).target(ANY_TARGET).build();
        level <= log::max_level() && reaches_layer(|| log::logger().enabled(&metadata))
    };
    let heard = each_level().filter(|it| it.is_event() && is_heard(it, &[global]));
    let lost: Vec<_> = heard.filter(|it| !is_logged(it.level().as_log())).collect();
    if lost.iter().any(|it| *it.level() == Level::ERROR) {
        let problem = "did not hear `log`, whose logger is no bridge to `tracing`";
        let types = Types::One(type_name::<TracingEvent>());
        return Some(Gap::described(Cause::LayerBypassed, types, problem));
    }
    gap_for(&lost, ALL_BUT_LEVEL)
}

/// A gap with a sample of each event that the layer would have emitted for `hidden`. `None` if
/// nothing is hidden.
fn gap_for<'a>(
    hidden: impl IntoIterator<Item = &'a Metadata<'a>>,
    unknown: &'static [&'static str],
) -> Option<Gap> {
    let (mut samples, fields) = (LogBuilder::default(), Fields::default);
    for metadata in hidden {
        let (level, target, name) =
            (*metadata.level(), metadata.target().into(), || metadata.name().into());
        if metadata.is_span() {
            let (id, parent) = (0, None);
            samples
                .push(TracingSpan { name: name(), level, target, fields: fields(), id, parent }, 0);
            samples.push(TracingSpanEnd { name: name(), fields: fields(), id: 0 }, 0);
        } else if metadata.is_event() {
            let message = String::new();
            samples.push(TracingEvent { level, target, message, fields: fields(), span: None }, 0);
        }
    }
    let samples = Selection::of_samples(Some(samples).filter(|it| !it.is_empty())?);
    Some(Gap::new(
        Cause::HiddenByTracing,
        GapContents::Like { samples, unknown, slots: Vec::new() },
    ))
}

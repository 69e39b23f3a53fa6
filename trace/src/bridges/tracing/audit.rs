//! Finds out which events of `tracing` and `log` would not reach the layer, so that no trace takes
//! their absence for proof.

use std::any::{TypeId, type_name};
use std::sync::{Arc, LazyLock};

use tracing::level_filters::LevelFilter;
use tracing::metadata::Kind;
use tracing::{Dispatch, Level, Metadata, dispatcher};
use tracing_log::AsLog;
use wakeline_core::internal::{LogBuilder, Stray, ThreadInfo, lock, this_thread};

use super::events::{TracingEvent, TracingSpan, TracingSpanEnd};
use super::install::install;
use super::layer::{Installed, TracingLayer};
use super::log_bridge;
use super::others::{WITH_LAYER, WITHOUT_LAYER};
use super::probe::{self, ANY_TARGET, each_level, on_scratch_thread, reaches_layer};
use crate::dynamic::Fields;
use crate::trace::Trace;
use crate::trace::evidence::{Cause, Gap, Lacks, Types};

/// The fields that a hidden event may have any value in, if only its level is known, or its place too.
const BUT_LEVEL: &[&str] = &["target", "name", "message", "fields", "span", "id", "parent"];
const BUT_PLACE: &[&str] = &["message", "fields", "span", "id", "parent"];

/// The gaps of the recording with this serial and these types, which runs on this thread now.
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
    let mut gaps = of_others_without_layer();
    gaps.extend(of_others_with_layer(serial));
    if !global.is::<TracingLayer>() {
        let problem = "did not hear `tracing` on other threads, since the global subscriber lacks `TracingLayer`";
        gaps.extend(each_type(Cause::LayerBypassed, problem));
    } else if !(own.is::<Installed>() && log_bridge::passes_everything()) {
        gaps.extend(on_scratch_thread(|| hidden_by(&[&own, global])));
        gaps.extend(on_scratch_thread(|| hidden_from_log(global)));
    }
    gaps.into_iter().map(Arc::new).collect()
}

fn each_type(cause: Cause, problem: &str) -> impl Iterator<Item = Gap> {
    let paths =
        [type_name::<TracingEvent>(), type_name::<TracingSpan>(), type_name::<TracingSpanEnd>()];
    paths.into_iter().map(move |path| Gap::described(cause, Types::One(path), problem))
}

/// The same gap, unless `maker` is another test's thread.
fn made_by(maker: &Arc<ThreadInfo>, gap: Gap) -> Gap {
    Gap { stray: Some(Stray { emitter: Arc::clone(maker), recorder: this_thread() }), ..gap }
}

fn of_others_without_layer() -> Vec<Gap> {
    let problem = "may not have heard all of `tracing`, since a subscriber without `TracingLayer` was \
                   made, which a thread can use instead";
    let others = lock(&WITHOUT_LAYER).clone();
    let gaps = others.iter().flat_map(|other| {
        each_type(Cause::LayerBypassed, problem).map(|gap| {
            let (gap, other) = (made_by(&other.maker, gap), Arc::clone(other));
            Gap { is_excused: Some(Box::new(move || other.was_meant_as_global())), ..gap }
        })
    });
    gaps.collect()
}

/// What is hidden by the subscribers that are alive, or that were made since the recording began.
fn of_others_with_layer(serial: u64) -> Vec<Gap> {
    let (others, mut gaps) = (lock(&WITH_LAYER).clone(), Vec::new());
    for other in others {
        // Asking takes a while, so those of other tests' threads are judged by their levels alone.
        let may_be_ours = !other.maker.may_be_test() || Arc::ptr_eq(&other.maker, &this_thread());
        let hidden = match other.subscriber.upgrade() {
            Some(alive) if may_be_ours => on_scratch_thread(|| hidden_by(&[&alive])),
            None if other.serial <= serial => continue,
            _ => Vec::from_iter(gap_like(&other.hidden, BUT_LEVEL)),
        };
        gaps.extend(hidden.into_iter().map(|gap| made_by(&other.maker, gap)));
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
    // A filter may also go by target or by name, so it is asked about each place that has logged.
    let missed = lock(&log_bridge::MISSES).clone();
    let records: Vec<_> =
        missed.iter().map(|(level, target)| probe::metadata(*level, target, Kind::EVENT)).collect();
    let places = probe::callsites().into_iter().chain(&records).filter(|place| is_hidden(place));
    gap_like(&levels, BUT_LEVEL).into_iter().chain(gap_like(places, BUT_PLACE)).collect()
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
        return Some(Gap::described(
            Cause::LayerBypassed,
            Types::One(type_name::<TracingEvent>()),
            problem,
        ));
    }
    gap_like(&lost, BUT_LEVEL)
}

/// The events that the layer would have emitted for these, if there are any.
fn gap_like<'a>(
    hidden: impl IntoIterator<Item = &'a Metadata<'a>>,
    unknown: &'static [&'static str],
) -> Option<Gap> {
    let (mut samples, fields) = (LogBuilder::default(), Fields::default);
    for metadata in hidden {
        let (level, target, name) =
            (*metadata.level(), metadata.target().into(), || metadata.name().into());
        if metadata.is_span() {
            samples.push(
                TracingSpan { name: name(), level, target, fields: fields(), id: 0, parent: None },
                0,
            );
            samples.push(TracingSpanEnd { name: name(), fields: fields(), id: 0 }, 0);
        } else if metadata.is_event() {
            samples.push(
                TracingEvent {
                    level,
                    target,
                    message: String::new(),
                    fields: fields(),
                    span: None,
                },
                0,
            );
        }
    }
    let samples = Trace::of_samples(Some(samples).filter(|it| !it.is_empty())?);
    Some(Gap::new(Cause::HiddenByTracing, Lacks::Like { samples, unknown, slots: Vec::new() }))
}

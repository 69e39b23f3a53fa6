//! Finds out which events of `tracing` and `log` would not reach the layer, so that no trace takes
//! their absence for proof.

use std::any::{TypeId, type_name};
use std::sync::{Arc, LazyLock, Mutex};
use std::thread;

use tracing::callsite::{Callsite, Identifier};
use tracing::field::FieldSet;
use tracing::level_filters::LevelFilter;
use tracing::metadata::Kind;
use tracing::span::{Attributes, Id, Record};
use tracing::subscriber::Interest;
use tracing::{Dispatch, Level, Metadata, Subscriber, dispatcher};
use tracing_log::{AsLog, log};

use super::events::{TracingEvent, TracingSpan, TracingSpanEnd};
use super::install::{Installed, OWNS_LOGGER, RIVALS, install};
use super::layer::{TracingLayer, WAS_ADDED, WAS_ASKED};
use crate::event::dynamic::Fields;
use crate::listen::{lock, this_thread};
use crate::trace::TraceBuilder;
use crate::trace::evidence::{Cause, Gap, Lacks, Stray, Types};

const LEVELS: [Level; 5] = [Level::ERROR, Level::WARN, Level::INFO, Level::DEBUG, Level::TRACE];

/// The gaps of a recording of these types that runs on this thread now.
pub(crate) fn audit(includes: fn(TypeId) -> bool) -> Vec<Arc<Gap>> {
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
    let has_whole_log =
        OWNS_LOGGER.get() == Some(&true) && log::max_level() == log::LevelFilter::Trace;
    let mut gaps = rivals();
    if !global.is::<TracingLayer>() {
        let problem = "did not hear `tracing` on other threads, since the global subscriber lacks `TracingLayer`";
        gaps.extend(each_type(Cause::LayerBypassed, problem));
    } else if !(own.is::<Installed>() && has_whole_log) {
        // A filter on one layer remembers its last answer on the thread, and would apply it to the next event.
        let asked = thread::scope(|threads| threads.spawn(|| hidden_by(&[&own, global])).join());
        gaps.extend(asked.unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
    }
    gaps.into_iter().map(Arc::new).collect()
}

fn each_type(cause: Cause, problem: &str) -> impl Iterator<Item = Gap> {
    let paths =
        [type_name::<TracingEvent>(), type_name::<TracingSpan>(), type_name::<TracingSpanEnd>()];
    paths.into_iter().map(move |path| Gap::described(cause, Types::One(path), problem))
}

fn rivals() -> Vec<Gap> {
    let problem = "may not have heard all of `tracing`, since a subscriber without `TracingLayer` was \
                   made, which a thread can use instead";
    let rivals = lock(&RIVALS).clone();
    let gaps = rivals.iter().flat_map(|rival| {
        each_type(Cause::LayerBypassed, problem).map(|gap| {
            let stray = Some(Stray { emitter: Arc::clone(&rival.maker), recorder: this_thread() });
            let rival = Arc::clone(rival);
            Gap { stray, is_excused: Some(Box::new(move || rival.was_meant_as_global())), ..gap }
        })
    });
    gaps.collect()
}

/// Whether asking `is_enabled` gets as far as the layer, and is answered with yes.
fn reaches_layer(is_enabled: impl FnOnce() -> bool) -> bool {
    WAS_ASKED.set(false);
    is_enabled() && WAS_ASKED.get()
}

/// What the filters of these subscribers, and those of `log`, keep from the layer.
fn hidden_by(subscribers: &[&Dispatch]) -> Vec<Gap> {
    let is_heard = |metadata: &Metadata<'_>| {
        *metadata.level() <= LevelFilter::current()
            && subscribers.iter().all(|subscriber| reaches_layer(|| subscriber.enabled(metadata)))
    };
    let is_logged = |level: Level| {
        let metadata = log::Metadata::builder().level(level.as_log()).target(ANY_TARGET).build();
        level.as_log() <= log::max_level() && reaches_layer(|| log::logger().enabled(&metadata))
    };
    let (mut levels, mut sites, mut gaps) = (Samples::default(), Samples::default(), Vec::new());
    for (level, kind) in LEVELS.into_iter().flat_map(|it| [(it, Kind::EVENT), (it, Kind::SPAN)]) {
        let fields = FieldSet::new(&[], Identifier(&NoCallsite));
        let metadata = Metadata::new("", ANY_TARGET, level, None, None, None, fields, kind);
        let lacks_log = metadata.is_event() && !is_logged(level);
        if lacks_log && level == Level::ERROR && is_heard(&metadata) {
            let problem = "did not hear `log`, whose logger is no bridge to `tracing`";
            gaps.push(Gap::described(
                Cause::LayerBypassed,
                Types::One(type_name::<TracingEvent>()),
                problem,
            ));
        } else if lacks_log || !is_heard(&metadata) {
            levels.add(&metadata);
        }
    }
    // A filter may also go by target or by name, so it is asked about each place that has logged.
    callsites().into_iter().filter(|site| !is_heard(site)).for_each(|site| sites.add(site));
    gaps.extend(levels.into_gap(&["target", "name", "message", "fields", "span", "id", "parent"]));
    gaps.extend(sites.into_gap(&["message", "fields", "span", "id", "parent"]));
    gaps
}

/// A target that no filter names.
const ANY_TARGET: &str = "<any target>";

#[derive(Default)]
struct Samples(TraceBuilder);

impl Samples {
    fn add(&mut self, metadata: &Metadata<'_>) {
        let (level, target, fields) =
            (*metadata.level(), metadata.target().into(), Fields::default());
        if metadata.is_span() {
            let name = metadata.name().into();
            self.0.push(TracingSpan { name, level, target, fields, id: 0, parent: None }, 0);
            self.0.push(
                TracingSpanEnd { name: metadata.name().into(), fields: Fields::default(), id: 0 },
                0,
            );
        } else if metadata.is_event() {
            self.0.push(
                TracingEvent { level, target, message: String::new(), fields, span: None },
                0,
            );
        }
    }

    fn into_gap(self, unknown: &'static [&'static str]) -> Option<Gap> {
        let samples = Some(self.0).filter(|it| it.len() > 0)?.finish(None);
        Some(Gap::new(Cause::HiddenByTracing, Lacks::Like { samples, unknown, slots: Vec::new() }))
    }
}

struct NoCallsite;

impl Callsite for NoCallsite {
    fn set_interest(&self, _: Interest) {}

    fn metadata(&self) -> &Metadata<'_> {
        static METADATA: Metadata<'static> = Metadata::new(
            "",
            ANY_TARGET,
            Level::TRACE,
            None,
            None,
            None,
            FieldSet::new(&[], Identifier(&NoCallsite)),
            Kind::HINT,
        );
        &METADATA
    }
}

/// Every place in the program that has made an event or a span so far. `tracing` lists them only to a
/// new subscriber.
fn callsites() -> Vec<&'static Metadata<'static>> {
    let sites = Arc::new(Mutex::new(Vec::new()));
    WAS_ADDED.set(true);
    drop(Dispatch::new(Lister(Arc::clone(&sites))));
    WAS_ADDED.set(true);
    tracing::callsite::rebuild_interest_cache();
    std::mem::take(&mut lock(&sites))
}

struct Lister(Arc<Mutex<Vec<&'static Metadata<'static>>>>);

impl Subscriber for Lister {
    fn register_callsite(&self, metadata: &'static Metadata<'static>) -> Interest {
        lock(&self.0).push(metadata);
        Interest::never()
    }

    fn max_level_hint(&self) -> Option<LevelFilter> {
        Some(LevelFilter::OFF)
    }

    fn enabled(&self, _: &Metadata<'_>) -> bool {
        false
    }

    fn new_span(&self, _: &Attributes<'_>) -> Id {
        unreachable!("it is no thread's default")
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}

    fn record_follows_from(&self, _: &Id, _: &Id) {}

    fn event(&self, _: &tracing::Event<'_>) {}

    fn enter(&self, _: &Id) {}

    fn exit(&self, _: &Id) {}
}

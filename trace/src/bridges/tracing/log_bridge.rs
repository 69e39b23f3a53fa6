//! Passes the records of `log` on to `tracing`, and notes those that did not reach the layer.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::{Mutex, OnceLock};

use log::{Log, kv};
use tracing::Level;
use tracing_log::{AsTrace, LogTracer};
use wakeline_core::internal::lock;

use super::fields::unquoted;
use super::probe::reaches_layer;
use crate::dynamic::{FieldValue, Fields, intern};

/// A program that makes up targets as it runs must not fill the memory.
const MOST_MISSES: usize = 1 << 14;

/// The level and the target of each such record. Unlike `tracing`, `log` has no call sites to list.
pub(super) static MISSES: Mutex<BTreeSet<(Level, String)>> = Mutex::new(BTreeSet::new());

static IS_INSTALLED: OnceLock<bool> = OnceLock::new();

thread_local! {
    /// The key-values of the record that is on its way to the layer. `LogTracer` drops them.
    static PAIRS: RefCell<Pairs> = const { RefCell::new(Pairs(Vec::new())) };
}

#[derive(Default)]
struct Pairs(Vec<(&'static str, FieldValue)>);

impl kv::VisitSource<'_> for Pairs {
    fn visit_pair(&mut self, key: kv::Key<'_>, value: kv::Value<'_>) -> Result<(), kv::Error> {
        let text = value.to_string();
        self.0.push((intern(key.as_str()), unquoted(&text).unwrap_or(text).into()));
        Ok(())
    }
}

/// Adds the key-values of the record that this thread is logging.
pub(super) fn add_pairs(fields: &mut Fields) {
    let _ = PAIRS.try_with(|pairs| fields.own.extend(pairs.borrow().0.iter().cloned()));
}

struct Bridge(LogTracer);

impl Log for Bridge {
    fn enabled(&self, metadata: &log::Metadata<'_>) -> bool {
        let mut is_enabled = false;
        let ask = || {
            is_enabled = self.0.enabled(metadata);
            is_enabled
        };
        if !reaches_layer(ask) && lock(&MISSES).len() < MOST_MISSES {
            lock(&MISSES).insert((metadata.level().as_trace(), metadata.target().into()));
        }
        is_enabled
    }

    fn log(&self, record: &log::Record<'_>) {
        if self.enabled(record.metadata()) {
            let mut pairs = Pairs::default();
            let _ = record.key_values().visit(&mut pairs);
            // Formatting the message may log another record.
            let outer = PAIRS.try_with(|own| own.replace(pairs)).unwrap_or_default();
            self.0.log(record);
            let _ = PAIRS.try_with(|own| own.replace(outer));
        }
    }

    fn flush(&self) {}
}

/// Makes the bridge the logger, unless there is one.
pub(super) fn install() {
    IS_INSTALLED.get_or_init(|| {
        let installed = log::set_boxed_logger(Box::new(Bridge(LogTracer::new())));
        installed.map(|()| log::set_max_level(log::LevelFilter::Trace)).is_ok()
    });
}

pub(super) fn passes_everything() -> bool {
    IS_INSTALLED.get() == Some(&true) && log::max_level() == log::LevelFilter::Trace
}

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
use crate::bridges::tuning::MAX_HIDDEN_RECORDS;
use crate::dynamic::{FieldValue, Fields, intern};

/// The level and the target of each record that did not reach the layer. `log` cannot list its call
/// sites, so `audit` asks filters about these.
pub(super) static HIDDEN_RECORDS: Mutex<BTreeSet<(Level, String)>> = Mutex::new(BTreeSet::new());

static IS_INSTALLED: OnceLock<bool> = OnceLock::new();

thread_local! {
    /// The key-values of the record that this thread is logging. `LogTracer` drops them, so the
    /// layer reads them from here.
    static KEY_VALUES: RefCell<KeyValues> = const { RefCell::new(KeyValues(Vec::new())) };
}

#[derive(Default)]
struct KeyValues(Vec<(&'static str, FieldValue)>);

impl kv::VisitSource<'_> for KeyValues {
    fn visit_pair(&mut self, key: kv::Key<'_>, value: kv::Value<'_>) -> Result<(), kv::Error> {
        let text = value.to_string();
        self.0.push((intern(key.as_str()), unquoted(&text).unwrap_or(text).into()));
        Ok(())
    }
}

/// Adds the key-values of the record that this thread is logging.
pub(super) fn add_key_values(fields: &mut Fields) {
    let _ = KEY_VALUES.try_with(|pairs| fields.own.extend(pairs.borrow().0.iter().cloned()));
}

struct LogBridge(LogTracer);

impl Log for LogBridge {
    fn enabled(&self, metadata: &log::Metadata<'_>) -> bool {
        let mut is_enabled = false;
        let ask = || {
            is_enabled = self.0.enabled(metadata);
            is_enabled
        };
        if !reaches_layer(ask) && lock(&HIDDEN_RECORDS).len() < MAX_HIDDEN_RECORDS {
            lock(&HIDDEN_RECORDS).insert((metadata.level().as_trace(), metadata.target().into()));
        }
        is_enabled
    }

    fn log(&self, record: &log::Record<'_>) {
        if self.enabled(record.metadata()) {
            let mut pairs = KeyValues::default();
            let _ = record.key_values().visit(&mut pairs);
            // Formatting the message may log another record.
            let outer = KEY_VALUES.try_with(|own| own.replace(pairs)).unwrap_or_default();
            self.0.log(record);
            let _ = KEY_VALUES.try_with(|own| own.replace(outer));
        }
    }

    fn flush(&self) {}
}

/// Makes the bridge the logger, unless there is one.
pub(super) fn install() {
    IS_INSTALLED.get_or_init(|| {
        let installed = log::set_boxed_logger(Box::new(LogBridge(LogTracer::new())));
        installed.map(|()| log::set_max_level(log::LevelFilter::Trace)).is_ok()
    });
}

pub(super) fn passes_everything() -> bool {
    IS_INSTALLED.get() == Some(&true) && log::max_level() == log::LevelFilter::Trace
}

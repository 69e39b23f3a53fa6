//! The ways in which a rule can end before its assertion has a verdict.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use crate::mistake::Mistake;

#[derive(Clone)]
pub enum Stop {
    /// The rule does not fit the input.
    Mistake(Mistake),
    /// A test with this rule would have panicked, as `regions` does if there are none.
    Failure(String),
}

impl From<Mistake> for Stop {
    fn from(mistake: Mistake) -> Self {
        Self::Mistake(mistake)
    }
}

impl Stop {
    /// Says in which part of the input it happened.
    pub fn in_part(self, names: &[String]) -> Self {
        match self {
            Self::Failure(message) if !names.is_empty() => {
                Self::Failure(format!("in {}: {message}", names.join(", ")))
            }
            other => other,
        }
    }
}

thread_local! {
    static IS_GUARDED: Cell<bool> = const { Cell::new(false) };
}

/// Runs `work`, and turns a raised mistake or a panic into a `Stop`. Such a panic prints nothing.
pub fn guarded<T>(work: impl FnOnce() -> Result<T, Stop>) -> Result<T, Stop> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let print = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if IS_GUARDED.get() {
            } else {
                print(panic)
            }
        }));
    });
    let was_guarded = IS_GUARDED.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    IS_GUARDED.set(was_guarded);
    outcome.unwrap_or_else(|payload| {
        let text = payload
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(payload.downcast_ref::<&str>().copied());
        let failure = Stop::Failure(text.unwrap_or_default().into());
        Err(payload.downcast().map_or(failure, |mistake| Stop::Mistake(*mistake)))
    })
}

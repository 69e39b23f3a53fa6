//! Comparisons that have no sure answer, such as that of the text "503 Service Unavailable" with
//! the number 500, or of "1.5s" with 2.
//!
//! Only the assertion knows whether a match would help it or break it, and that differs between the *sites* in a
//! pattern at which comparisons are written. So such a comparison is false at first. An assertion that met one then
//! runs again with each combination of answers for its sites, and passes only if all runs pass.
//!
//! A *near miss* is handled in the same way. It is an event that would match but for a common slip in the pattern,
//! such as a key at the wrong depth. It counts only at a site that no event fits as it is written.

use std::cell::{Cell, RefCell};
use std::fmt;

use crate::tuning::MAX_AMBIGUOUS_SITES;

/// The part of a pattern that is running.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Part {
    Leaf(usize),
    Guard(usize),
}

#[derive(Default)]
struct Trial {
    /// Each is a part, and a comparison in it.
    sites: Vec<(Part, String)>,
    /// One bit for each site.
    answers: u32,
    /// The sites that some event fits as they are written.
    fitted: Vec<(Part, &'static str)>,
    /// The description of the latest ambiguous comparison, and its cure.
    latest: [String; 2],
}

thread_local! {
    /// How many ambiguous comparisons this thread has made.
    static COUNT: Cell<u64> = const { Cell::new(0) };
    static PART: Cell<Part> = const { Cell::new(Part::Leaf(0)) };
    /// `Some` during the later runs.
    static TRIAL: RefCell<Option<Trial>> = const { RefCell::new(None) };
    /// Whether `TRIAL` is `Some`. This has no destructor, so it is cheaper to read.
    static IS_ON_TRIAL: Cell<bool> = const { Cell::new(false) };
}

/// Says which part makes the comparisons that follow.
#[inline]
pub(crate) fn enter(part: Part) {
    if cfg!(feature = "dynamic") {
        PART.set(part);
    }
}

/// Notes an ambiguous comparison, and returns the result to use for it in this run. `test` is what the value is
/// tested with. `words` describes the comparison by completing the sentence "the trace ...", and
/// `advice` says how to make it unambiguous.
#[cold]
pub(crate) fn answer(
    test: fmt::Arguments<'_>,
    words: fmt::Arguments<'_>,
    advice: &dyn fmt::Display,
) -> bool {
    COUNT.set(COUNT.get() + 1);
    TRIAL.with_borrow_mut(|trial| {
        let Some(Trial { sites, answers, latest, .. }) = trial else { return false };
        *latest = [words.to_string(), advice.to_string()];
        let site = (PART.get(), test.to_string());
        let index = sites.iter().position(|known| *known == site).unwrap_or(sites.len());
        if index == sites.len() && index <= MAX_AMBIGUOUS_SITES {
            sites.push(site);
        }
        *answers >> index & 1 == 1
    })
}

/// Notes that an event fits the site `test` as it is written.
#[inline]
pub fn fits(test: &'static str) {
    #[cold]
    fn note(test: &'static str) {
        let site = (PART.get(), test);
        TRIAL.with_borrow_mut(|trial| {
            if let Some(trial) = trial.as_mut().filter(|it| !it.fitted.contains(&site)) {
                trial.fitted.push(site);
            }
        });
    }

    if IS_ON_TRIAL.get() {
        note(test);
    }
}

/// Whether this is one of the later runs, which must be told of each event that [`fits`].
#[cfg(feature = "files")]
#[inline]
pub fn is_on_trial() -> bool {
    IS_ON_TRIAL.get()
}

/// Like [`answer`], for a near miss.
#[cold]
pub(crate) fn near_miss(
    test: &'static str,
    words: fmt::Arguments<'_>,
    advice: fmt::Arguments<'_>,
) -> bool {
    let is_fitted = |trial: &Trial| trial.fitted.contains(&(PART.get(), test));
    !TRIAL.with_borrow(|trial| trial.as_ref().is_some_and(is_fitted))
        && answer(format_args!("near {test}"), words, &advice)
}

/// How many ambiguous comparisons this thread has made so far.
#[inline]
pub fn count() -> u64 {
    COUNT.get()
}

/// Runs `holds` with each combination of answers. If it is ever false, or there are too many sites, the error
/// has the words and the advice of an ambiguous comparison.
pub(crate) fn for_all_answers(holds: &dyn Fn() -> bool) -> Result<(), [String; 2]> {
    struct Restore(Option<Trial>);

    impl Drop for Restore {
        fn drop(&mut self) {
            IS_ON_TRIAL.set(self.0.is_some());
            TRIAL.set(self.0.take());
        }
    }

    let (_restore, mut trial) = (Restore(TRIAL.take()), Trial::default());
    IS_ON_TRIAL.set(true);
    while trial.answers < 1 << trial.sites.len() {
        TRIAL.set(Some(trial));
        let has_held = holds();
        trial = TRIAL.take().expect("a nested assertion restores it");
        if trial.answers == 0 {
            let Trial { sites, fitted, .. } = &mut trial;
            let near = |(part, test): &(Part, &str)| (*part, format!("near {test}"));
            sites.retain(|site| !fitted.iter().map(near).any(|it| it == *site));
        }
        if !has_held || trial.sites.len() > MAX_AMBIGUOUS_SITES {
            return Err(trial.latest);
        }
        trial.answers += 1;
    }
    Ok(())
}

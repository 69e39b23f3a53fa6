//! Replaces a phase's bounds checks with one test before the phase.
//!
//! A coordinate such as `top + i` is greatest at the phase's last index, so if it is in bounds there,
//! it is everywhere. The phase then runs a copy of its code that lacks the check. If the test fails it
//! runs a copy that has every check, since the access may be in a branch that is never taken.

use std::cell::RefCell;
use std::{iter, vec};

use crate::ir::{self, Comparison, Source, Type, Value};

thread_local! {
    static CHECKS: RefCell<Checks> = const { RefCell::new(Checks::Kept) };
}

/// What happens to the bounds checks that are being traced.
#[derive(Clone)]
pub(super) enum Checks {
    Kept,
    /// They are kept, and the coordinate and the extent of each are listed.
    Listed(Vec<[Value; 2]>),
    /// Whether each of the coming checks is known to pass. A closure makes the same checks in the same
    /// order whenever it is traced, since a trace takes both sides of every branch.
    Skipped(vec::IntoIter<bool>),
}

pub(super) fn with_checks<T>(checks: Checks, trace: impl FnOnce() -> T) -> (T, Checks) {
    /// Otherwise a panic would leave the next kernel on this thread without its checks.
    struct KeepChecks;
    impl Drop for KeepChecks {
        fn drop(&mut self) {
            CHECKS.set(Checks::Kept);
        }
    }

    let _afterwards = KeepChecks;
    CHECKS.set(checks);
    let (result, checks) = (trace(), CHECKS.replace(Checks::Kept));
    let is_in_step = !matches!(&checks, Checks::Skipped(rest) if rest.len() > 0);
    assert!(is_in_step || ir::is_rejected(), "each trace makes the same checks");
    (result, checks)
}

/// Whether `at` has been shown to be below `extent` before the phase.
pub fn is_hoisted(at: Value, extent: Value) -> bool {
    CHECKS.with_borrow_mut(|checks| match checks {
        Checks::Kept => false,
        Checks::Listed(all) => {
            all.push([at, extent]);
            false
        }
        Checks::Skipped(passes) => passes.next().expect("each trace makes the same checks"),
    })
}

/// Which of the checks that were listed at `index` can be hoisted, and whether all of those pass. The
/// values of that trace are numbered from `first_inner`.
pub(super) fn hoist(
    checks: Checks,
    first_inner: u32,
    index: &[Value],
    extents: &[Value],
) -> (Vec<bool>, Value) {
    let Checks::Listed(checks) = checks else { unreachable!("the checks were listed") };
    let phase = Outside { first_inner, index, extents };
    let tests = checks.into_iter().map(|[at, extent]| {
        at.compare_bounds(Comparison::Less, extent).is_none().then_some(())?;
        let test = phase.greatest(at)?.lt(phase.constant(extent)?);
        // A check that is sure to fail somewhere is in a branch, and would spoil the others' test.
        Some(test).filter(|&it| it != Value::bool(false))
    });
    let tests = Vec::from_iter(tests);
    (
        tests.iter().map(Option::is_some).collect(),
        tests.into_iter().flatten().fold(Value::bool(true), |all, it| all & it),
    )
}

/// Computes, outside a phase, bounds for the values inside it.
struct Outside<'a> {
    first_inner: u32,
    index: &'a [Value],
    extents: &'a [Value],
}

impl Outside<'_> {
    /// The value as a `U64`, if it is the same at every index.
    fn constant(&self, value: Value) -> Option<Value> {
        let is_outer = |it: &Value| !matches!(it.source, Source::Computed(number) if number >= self.first_inner);
        [value, value.original()].into_iter().find(is_outer).map(|it| it.convert(Type::U64))
    }

    /// The most that the value can be. It means nothing if the phase has no indices.
    fn greatest(&self, value: Value) -> Option<Value> {
        if let Some(constant) = self.constant(value) {
            return Some(constant);
        }
        if let Some((_, &extent)) =
            iter::zip(self.index, self.extents).find(|(at, _)| at.is_same_number(value))
        {
            return Some(extent - 1);
        }
        let [a, b] = value.terms()?;
        Some(self.greatest(a)? + self.greatest(b)?)
    }
}

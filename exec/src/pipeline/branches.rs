//! Pipelines with no order between them.

use wakeline_core::Result;

use super::definition::{AFTER_DISPATCH, Pipeline, StageList, ValueFn};
use super::schedulers::Scheduler;
use super::stage::Stage;

/// The argument of [`when_all`]: a tuple of up to six pipelines, or a `Vec` of them, which all end
/// on a scheduler of type `S`.
#[diagnostic::on_unimplemented(
    message = "these are no branches that all end on one type of scheduler",
    note = "pass a tuple or a `Vec` of pipelines; one graph cannot span two kinds of space",
    note = "`continues_on` brings a branch to another scheduler"
)]
#[expect(private_bounds)]
pub trait Branches<'a, S, V>: IntoBranches<'a, S, V> {}

pub(crate) trait IntoBranches<'a, S, V> {
    fn into_branches(self) -> BranchParts<'a, S, V>;
}

pub(crate) struct BranchParts<'a, S, V> {
    bodies: Vec<StageList<'a>>,
    value: ValueFn<'a, V>,
    /// Where the first branch ends.
    place: Option<S>,
}

impl<'a, S, V: 'a> Branches<'a, S, Vec<V>> for Vec<Pipeline<'a, S, V>> {}

impl<'a, S, V: 'a> IntoBranches<'a, S, Vec<V>> for Vec<Pipeline<'a, S, V>> {
    fn into_branches(self) -> BranchParts<'a, S, Vec<V>> {
        let (mut bodies, mut values, mut first) = (Vec::new(), Vec::new(), None);
        for Pipeline { body, value, place } in self {
            bodies.push(body);
            values.push(value);
            first.get_or_insert(place);
        }
        let value = move || values.iter_mut().map(|value| value()).collect::<Result<_>>();
        BranchParts { bodies, value: Box::new(value), place: first }
    }
}

macro_rules! tuples {
    ($(($($V:ident $at:tt),*))*) => {$(
        impl<'a, S, $($V: 'a),*> Branches<'a, S, ($($V,)*)> for ($(Pipeline<'a, S, $V>,)*) {}

        impl<'a, S, $($V: 'a),*> IntoBranches<'a, S, ($($V,)*)> for ($(Pipeline<'a, S, $V>,)*) {
            fn into_branches(self) -> BranchParts<'a, S, ($($V,)*)> {
                let mut values = ($(self.$at.value,)*);
                let value = Box::new(move || Ok(($(values.$at()?,)*)));
                BranchParts { bodies: vec![$(self.$at.body),*], value, place: Some(self.0.place) }
            }
        }
    )*};
}
tuples! {
    (A 0) (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3) (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
}

/// Runs the branches with no order between them. The value is a tuple or a `Vec` of their values.
/// Later stages run after all the branches, on the scheduler where the first branch ended.
///
/// If one branch writes a view that another uses, the pipeline fails with an error that names both
/// launches.
///
/// ```
/// use wakeline::prelude::*;
///
/// #[kernel]
/// fn position(i: usize) -> usize {
///     i
/// }
///
/// let graph = Cpu::new().graph_scheduler();
/// let sum = graph.schedule().parallel_reduce("sum", 0..4, Sum, position());
/// let max = graph.schedule().parallel_reduce("max", 0..4, Max, position());
/// assert_eq!(when_all((sum, max)).sync_wait()?, Some((6, 3)));
/// # Ok::<(), wakeline::Error>(())
/// ```
///
/// # Panics
/// If there is no branch, since later stages would have nowhere to run.
#[track_caller]
pub fn when_all<'a, S: Scheduler, V>(branches: impl Branches<'a, S, V>) -> Pipeline<'a, S, V> {
    let BranchParts { bodies, value, place } = branches.into_branches();
    let mut body = StageList::new();
    body.nest(bodies, Stage::Branches);
    body.last_fence = AFTER_DISPATCH;
    Pipeline { body, value, place: place.expect("`when_all` needs at least one branch") }
}

impl<'a, S: Scheduler, V> Pipeline<'a, S, V> {
    /// Runs the branches after the stages so far, as [`when_all`] does, and stays on this scheduler.
    pub fn fork_join<W>(self, branches: impl Branches<'a, S, W>) -> Pipeline<'a, S, W> {
        let (BranchParts { bodies, value, .. }, mut body) = (branches.into_branches(), self.body);
        body.nest(bodies, Stage::Branches);
        Pipeline { body, value, place: self.place }
    }
}

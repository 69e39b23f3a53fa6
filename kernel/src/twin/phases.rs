//! Connects a team's phases to their targets and closures. [`ir::team`] shares out the indices.

use std::rc::Rc;

use super::for_loop::ForLoop;
use super::receiver::StandIn;
use super::repr::Repr;
use super::sequence::Sequence;
use super::slot::Slot;
use super::val::Val;
use super::view::{Backing, TracedView};
use crate::ir::team::{self, Indices, Operator, ScratchArray};
use crate::ir::{self, Type, Value, Variable};
use crate::{Data, Lanes, Scalar};

impl Val<Lanes> {
    pub fn receiver(&self) -> StandIn<Lanes> {
        self.lending(Lanes::for_one_index())
    }
}

/// A closure that a phase calls.
pub struct Action(Repr);

impl Action {
    pub fn of<F>(closure: Val<F>) -> Self {
        Self(closure.0)
    }

    fn call(&self, index: &[Value], element: Option<Repr>) -> Vec<Value> {
        let index: Vec<_> = index.iter().map(|at| at.convert(usize::TYPE)).collect();
        self.0.call(&Vec::from_iter([Repr::of(&index)].into_iter().chain(element))).values()
    }
}

/// A reducer, with what converts the closure's values to its operands, and an operand to a result.
pub struct Reduction<'a> {
    pub operator: Operator<'a>,
    pub operand: &'a dyn Fn(&[Value]) -> Vec<Value>,
    pub result: &'a dyn Fn(Vec<Value>) -> Vec<Value>,
}

/// The numbers that a phase runs over.
pub struct Range(Sequence);

impl Range {
    pub fn of<I>(range: Val<I>) -> Self {
        Self(range.0.sequence().rest())
    }

    fn indices(&self) -> Indices {
        let extents = vec![self.0.len().convert(Type::U64)];
        Indices { extents, usual: None, is_column_major: false, is_unbounded: true }
    }

    pub fn for_each(&self, action: &Action) {
        team::each(&self.indices(), |at| action.call(&[self.0.number(at[0])], None), |_, _| ());
    }

    pub fn reduce(&self, reduction: &Reduction<'_>, action: &Action) -> Vec<Value> {
        let value = |at| (reduction.operand)(&action.call(&[self.0.number(at)], None));
        (reduction.result)(team::reduce(&self.indices(), &reduction.operator, value))
    }
}

/// The elements that a phase writes.
pub struct Target(TracedView);

impl Target {
    pub fn of<A: ?Sized, T: Data>(target: Val<&mut A>) -> Self {
        Self(target.0.target().view::<T>())
    }

    /// Declares a scratch array, and fills it with the values of `element`.
    pub fn scratch<A>(extents: &[Value], types: Vec<Type>, element: &Action) -> Val<A> {
        let constant = |extent: &Value| match extent.known() {
            Some(extent) => u32::try_from(extent).unwrap_or(u32::MAX),
            None => {
                ir::reject("the extents of a scratch array must be constants");
                1
            }
        };
        let extents: Vec<_> = extents.iter().map(constant).collect();
        let array = ScratchArray::new(extents.clone(), types);
        let this = Self(TracedView {
            start: Value::u64(0),
            extents: extents.into_iter().map(|it| Value::u64(it.into())).collect(),
            strides: array.strides.iter().copied().map(Value::u64).collect(),
            backing: Backing::Scratch(Rc::new(array)),
        });
        team::each(&this.indices(), |index| element.call(index, None), |at, it| this.store(at, it));
        Repr::View(this.0).typed()
    }

    pub fn each(&self, action: &Action) {
        if self.is_local() {
            return self.in_order(|index, element| {
                drop(action.call(&[index], Some(element.referenced())))
            });
        }
        let start = |index: &[Value]| {
            let copy = self.load(index).into_iter().map(|it| Slot::Variable(Variable::new(it)));
            let copy = Repr::Slots(copy.collect());
            action.call(index, Some(copy.clone().referenced()));
            copy.values()
        };
        team::each(&self.indices(), start, |index, values| self.store(index, values));
    }

    pub fn scan(
        &self,
        reduction: &Reduction<'_>,
        is_inclusive: bool,
        action: &Action,
    ) -> Vec<Value> {
        let Reduction { operator, operand, result } = reduction;
        let value = |index: Value, old: Repr| operand(&action.call(&[index], Some(old)));
        let written = |joins: [&[Value]; 2]| result(joins[usize::from(is_inclusive)].to_vec());
        if self.is_local() {
            let total = Repr::of(&operator.identity).variable();
            self.in_order(|index, element| {
                let before = total.values();
                let after = (operator.join)(&before, &value(index, element.snapshot()));
                element.assign(&Repr::of(&written([&before, &after])));
                total.assign(&Repr::of(&after));
            });
            return result(total.values());
        }
        let old = |index| Repr::of(&self.load(&[index]));
        let write = |index, joins: [&[Value]; 2]| self.store(&[index], &written(joins));
        result(team::scan(&self.indices(), operator, |index| value(index, old(index)), write))
    }

    /// Whether the elements are in a variable. Each lane has its own copy of that, and so must run
    /// the whole phase as it does the code around it.
    fn is_local(&self) -> bool {
        matches!(self.0.backing, Backing::Slots(..))
    }

    fn in_order(&self, action: impl FnOnce(Value, Repr)) {
        let elements = Sequence::elements(self.0.clone(), |element| element.referenced());
        let (iterations, item) = ForLoop::over(&elements.enumerate());
        action(item.parts()[0].values()[0], item.parts()[1].target().clone());
        iterations.close();
    }

    fn indices(&self) -> Indices {
        let TracedView { backing, extents, strides, .. } = &self.0;
        let usual = match backing {
            Backing::Argument(view) => view.tile.as_ref().and_then(|tile| tile.full.clone()),
            _ => None,
        };
        let is_column_major =
            strides[strides.len() - 1] != Value::u64(1) && strides[0] == Value::u64(1);
        Indices { extents: extents.clone(), usual, is_column_major, is_unbounded: false }
    }

    /// The element at an index of the open phase.
    fn element(&self, index: &[Value]) -> Rc<[Slot]> {
        let view = &self.0;
        view.in_registers(index).unwrap_or_else(|| {
            let (resource, first) = match &view.backing {
                Backing::Argument(view) => (view.resource, view.start),
                Backing::Scratch(array) => (array.resource(), Value::u64(0)),
                Backing::Slots(..) => unreachable!("a variable's elements are taken in order"),
            };
            // At rank 1 the turn of an element does not depend on where the slice ends.
            team::note_own_write(resource, view.start == first);
            view.at(view.position_if(Value::bool(true), index))
        })
    }

    fn load(&self, index: &[Value]) -> Vec<Value> {
        self.element(index).iter().map(Slot::load).collect()
    }

    fn store(&self, index: &[Value], values: &[Value]) {
        self.element(index).iter().zip(values).for_each(|(slot, &value)| slot.store(value));
    }
}

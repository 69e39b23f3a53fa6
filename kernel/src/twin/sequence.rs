//! Iterators without their types: ranges, the elements of slices, and adaptors.
//!
//! A [`Sequence`] computes an item from its position, so any chain of adaptors becomes one counted
//! loop. An adaptor such as `skip` only changes the positions if nothing before it has effects.
//! After a closure, which Rust calls for the skipped items too, it counts the items as they pass.

use std::rc::Rc;

use super::call::overflow;
use super::repr::{Object, Repr};
use super::val::constant;
use super::view::TracedView;
use crate::arithmetic::integer::wrapping;
use crate::ir::{self, Binary, JumpScope, Type, Value, Variable};
use crate::{Number, Scalar};

#[derive(Clone)]
pub(super) struct Sequence {
    is_empty: Value,
    /// The last position. The length itself would overflow for a range of all the numbers of a
    /// type.
    last: Value,
    item: Rc<Item>,
    access: Access,
    /// Whether running over the positions backwards does what Rust's `rev` does.
    is_reversible: bool,
    /// How many positions have been used, if this is in a variable that can be advanced.
    pub used: Option<Variable>,
}

type Item = dyn Fn(Value, &Turn) -> Repr;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Access {
    /// Computing an item has no effect.
    Pure,
    /// Computing an item calls a closure.
    Effects,
    /// Some positions also have no item.
    Gaps,
}

/// The jumps out of one iteration.
pub(super) struct Turn {
    pub whole_loop: JumpScope,
    pub iteration: JumpScope,
}

impl Turn {
    pub fn skip_if(&self, condition: Value) {
        ir::if_then(condition, || self.iteration.leave());
    }

    pub fn stop_if(&self, condition: Value) {
        ir::if_then(condition, || self.whole_loop.leave());
    }
}

impl Repr {
    pub fn sequence(&self) -> &Sequence {
        self.object()
    }
}

impl Object for Sequence {
    fn snapshot(&self) -> Repr {
        Repr::Object(Rc::new(self.rest()))
    }

    fn variable(&self) -> Repr {
        Repr::Object(Rc::new(self.resumable()))
    }

    fn is_writable(&self) -> bool {
        self.used.is_some()
    }
}

impl Sequence {
    fn new(is_empty: Value, last: Value, item: impl Fn(Value) -> Repr + 'static) -> Self {
        let item = Rc::new(move |k, _: &Turn| item(k));
        Self { is_empty, last, item, access: Access::Pure, is_reversible: true, used: None }
    }

    fn numbers(start: Value, is_empty: Value, last: Value) -> Self {
        Self::new(is_empty, last, move |k| Repr::of(&[start + k.convert(start.ty())]))
    }

    pub fn range(start: Value, end: Value) -> Self {
        let is_empty = end.le(start);
        let last = match start.fits_u32() && end.fits_u32() {
            // The loop then counts in 32 bits.
            true => end.convert(Type::U32) - start.convert(Type::U32) - 1,
            false => (wrapping(Binary::Sub, end, start) - 1).convert(start.ty().unsigned()),
        };
        let numbers = Self::numbers(start, is_empty, last);
        match start.ty() {
            Type::U32 | Type::U64 => {
                numbers.converted(move |it| Repr::of(&[it.values()[0].below(end)]))
            }
            _ => numbers,
        }
    }

    pub fn range_inclusive(start: Value, end: Value) -> Self {
        let last = wrapping(Binary::Sub, end, start).convert(start.ty().unsigned());
        Self::numbers(start, end.lt(start), last.convert(Type::U64))
    }

    /// `start..`. Rust computes the next number before it yields one, so yielding the type's
    /// maximum already overflows.
    pub fn range_from<T: Number>(start: Value) -> Self {
        let overflow = overflow();
        let room = wrapping(Binary::Sub, constant(T::GREATEST).value(), start);
        let room = room.convert(T::TYPE.unsigned()).convert(Type::U64);
        Self::numbers(start, Value::bool(false), Value::u64(u64::MAX)).wrapped(
            move |k, turn, item| {
                overflow.check(|| k.ge(room), "add");
                item(k, turn)
            },
        )
    }

    /// What `wrap` makes of the place of each element.
    pub fn elements(view: TracedView, wrap: fn(Repr) -> Repr) -> Self {
        // If this does not wrap, the loop can count in 32 bits.
        let (is_empty, last) = (view.len().equals(0), view.len().max(1) - 1);
        Self::new(is_empty, last, move |k| wrap(Repr::Slots(view.at(view.start + k))))
    }

    /// How many positions there are. This saturates, so it is one short for a range of all 2^64
    /// numbers. No loop gets that far.
    pub fn len(&self) -> Value {
        let last = self.last;
        self.is_empty.select(last.like(0), wrapping(Binary::Add, last, last.like(1)).max(last))
    }

    pub fn item(&self, position: Value, turn: &Turn) -> Repr {
        (self.item)(position, turn)
    }

    /// The number at a position of a plain range.
    pub fn number(&self, position: Value) -> Value {
        let turn = Turn { whole_loop: JumpScope::open(), iteration: JumpScope::open() };
        let number = self.item(position.convert(self.last.ty()), &turn).values()[0];
        turn.iteration.close();
        turn.whole_loop.close();
        number
    }

    /// The items that have not been used yet.
    pub fn rest(&self) -> Self {
        let all = Self { used: None, ..self.clone() };
        match self.used {
            Some(used) => all.without_first(used.get().convert(Type::U64)),
            None => all,
        }
    }

    /// The same items, in a variable that remembers how far it has been advanced.
    pub fn resumable(&self) -> Self {
        let rest = self.rest();
        Self { used: Some(Variable::new(rest.last.like(0))), ..rest }
    }

    fn wrapped(self, change: impl Fn(Value, &Turn, &Item) -> Repr + 'static) -> Self {
        let item = self.item;
        Self { item: Rc::new(move |k, turn| change(k, turn, &*item)), ..self }
    }

    fn at_least(self, access: Access) -> Self {
        if access > self.access { Self { access, ..self } } else { self }
    }

    fn widened(self) -> Self {
        let ty = self.last.ty();
        let last = self.last.convert(Type::U64);
        Self { last, ..self.wrapped(move |k, turn, item| item(k.convert(ty), turn)) }
    }

    fn without_first(self, count: Value) -> Self {
        let wide = self.widened();
        let (is_empty, last) =
            (wide.is_empty | wide.last.lt(count), wrapping(Binary::Sub, wide.last, count));
        Self { is_empty, last, ..wide.wrapped(move |k, turn, item| item(k + count, turn)) }
    }

    /// Changes each item in a way that has no effect.
    pub fn converted(self, change: impl Fn(Repr) -> Repr + 'static) -> Self {
        self.wrapped(move |k, turn, item| change(item(k, turn)))
    }

    pub fn map(self, change: impl Fn(Repr) -> Repr + 'static) -> Self {
        self.converted(change).at_least(Access::Effects)
    }

    /// Changes each item with a function that may also skip it, or end the sequence.
    pub fn filter_map(self, change: impl Fn(Repr, &Turn) -> Repr + 'static) -> Self {
        self.wrapped(move |k, turn, item| change(item(k, turn), turn)).at_least(Access::Gaps)
    }

    /// Like `filter_map`, with the number of items that came before, as a `U64`.
    fn counting(self, change: impl Fn(Value, Repr, &Turn) -> Repr + 'static) -> Self {
        let count = Variable::new(Value::u64(0));
        let counted = self.filter_map(move |item, turn| {
            let before = count.get();
            count.set(before + 1);
            change(before, item, turn)
        });
        Self { is_reversible: false, ..counted }
    }

    /// Ends the sequence once `flag` is set, before another item is computed.
    fn until(self, flag: Variable) -> Self {
        let stopping = self.wrapped(move |k, turn, item| {
            turn.stop_if(flag.get());
            item(k, turn)
        });
        Self { is_reversible: false, ..stopping }
    }

    pub fn rev(self) -> Self {
        if !self.is_reversible {
            ir::reject(
                "it calls `rev` on an iterator that has `skip`, `take`, `step_by` or `zip` after a closure: put the closure later",
            );
        }
        let last = self.last;
        self.wrapped(move |k, turn, item| item(last - k, turn))
    }

    pub fn step_by(self, step: Value) -> Self {
        ir::require(step.differs(0), "assertion failed: step != 0");
        if self.access > Access::Pure {
            let step = step.max(1);
            return self.counting(move |before, item, turn| {
                turn.skip_if((before % step).differs(0));
                item
            });
        }
        let wide = self.widened();
        Self {
            last: wide.last / step.max(1),
            ..wide.wrapped(move |k, turn, item| item(k * step, turn))
        }
    }

    pub fn skip(self, count: Value) -> Self {
        if self.access == Access::Pure {
            return self.without_first(count);
        }
        self.counting(move |before, item, turn| {
            turn.skip_if(before.lt(count));
            item
        })
    }

    pub fn take(self, count: Value) -> Self {
        if self.access == Access::Gaps {
            let is_full = Variable::new(count.equals(0));
            return self.until(is_full).counting(move |before, item, _| {
                is_full.set((before + 1).equals(count));
                item
            });
        }
        let wide = self.widened();
        let (is_empty, last) = (wide.is_empty | count.equals(0), wide.last.min(count - 1));
        Self { is_empty, last, is_reversible: wide.access == Access::Pure, ..wide }
    }

    pub fn take_while(self, test: impl Fn(&Repr) -> Value + 'static) -> Self {
        let has_failed = Variable::new(Value::bool(false));
        self.until(has_failed).filter_map(move |item, turn| {
            has_failed.set(!test(&item));
            turn.stop_if(has_failed.get());
            item
        })
    }

    pub fn skip_while(self, test: impl Fn(&Repr) -> Value + 'static) -> Self {
        let is_skipping = Variable::new(Value::bool(true));
        self.filter_map(move |item, turn| {
            ir::if_then(is_skipping.get(), || is_skipping.set(test(&item)));
            turn.skip_if(is_skipping.get());
            item
        })
    }

    pub fn enumerate(self) -> Self {
        let pair = |k: Value, item| Repr::joined(&[Repr::of(&[k.convert(usize::TYPE)]), item]);
        match self.access {
            Access::Gaps => self.counting(move |before, item, _| pair(before, item)),
            _ => self.wrapped(move |k, turn, item| pair(k, item(k, turn))),
        }
    }

    pub fn zip(self, other: Self) -> Self {
        if other.access == Access::Gaps {
            ir::reject("the argument of a `zip` leaves items out: make it the first of the two");
        }
        let second = other.widened();
        // Rust takes one more item from the first before it finds that the second has ended.
        if self.access > Access::Pure {
            let (len, is_over) = (second.len(), Variable::new(Value::bool(false)));
            return self.until(is_over).counting(move |before, item, turn| {
                is_over.set(before.ge(len));
                turn.stop_if(is_over.get());
                Repr::joined(&[item, second.item(before, turn)])
            });
        }
        let first = self.widened().at_least(second.access);
        let (is_empty, last) = (first.is_empty | second.is_empty, first.last.min(second.last));
        let is_reversible = first.access == Access::Pure;
        let pairs = first
            .wrapped(move |k, turn, item| Repr::joined(&[item(k, turn), second.item(k, turn)]));
        Self { is_empty, last, is_reversible, ..pairs }
    }
}

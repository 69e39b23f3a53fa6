//! `for` loops, and the ranges, slices and adaptors that they run over.

use super::call::overflow;
use super::repr::Repr;
use super::val::{Val, constant};
use crate::arithmetic::integer::wrapping;
use crate::ir::{self, Binary, Block, Statement, Type, Value, Variable};
use crate::tuning::{MAX_UNCHECKED_ITERATIONS, MAX_UNROLLED_BODY, UNROLL_FACTOR};
use crate::{Data, Number, Scalar};

/// The twin of an iterator. It computes an item from its position, so any chain of adaptors becomes
/// one counted loop.
pub struct Sequence<'a, I> {
    is_empty: Value,
    /// The position of the last item. The length itself would overflow for a range of all the
    /// numbers of a type.
    last: Value,
    item: Box<dyn Fn(Value) -> I + 'a>,
}

impl<T: Number> Sequence<'_, Val<T>> {
    pub fn range(start: Val<T>, end: Val<T>) -> Self {
        let (start, end) = (start.value(), end.value());
        let is_empty = end.le(start);
        let last = (wrapping(Binary::Sub, end, start) - 1).convert(T::TYPE.unsigned());
        Self::numbers(start, is_empty, last)
    }

    pub fn range_inclusive(start: Val<T>, end: Val<T>) -> Self {
        let (start, end) = (start.value(), end.value());
        let last = wrapping(Binary::Sub, end, start).convert(T::TYPE.unsigned());
        Self::numbers(start, end.lt(start), last.convert(Type::U64))
    }

    /// `start..`. Rust computes the next number before it yields one, so yielding the type's
    /// maximum already overflows.
    pub fn range_from(start: Val<T>) -> Self {
        let (start, overflow) = (start.value(), overflow());
        let numbers = Self::numbers(start, Value::bool(false), Value::u64(u64::MAX));
        let room = wrapping(Binary::Sub, constant(T::GREATEST).value(), start);
        let room = room.convert(T::TYPE.unsigned()).convert(Type::U64);
        numbers.map(move |k, item| {
            overflow.check(|| k.ge(room), "add");
            item(k)
        })
    }

    fn numbers(start: Value, is_empty: Value, last: Value) -> Self {
        Self { is_empty, last, item: Box::new(move |k| Val::scalar(start + k.convert(T::TYPE))) }
    }
}

impl<'a, I: 'a> Sequence<'a, I> {
    fn map<J>(self, change: impl Fn(Value, &dyn Fn(Value) -> I) -> J + 'a) -> Sequence<'a, J> {
        let Self { is_empty, last, item } = self;
        Sequence { is_empty, last, item: Box::new(move |k| change(k, &item)) }
    }

    fn widened(self) -> Self {
        let ty = self.last.ty();
        let last = self.last.convert(Type::U64);
        Self { last, ..self.map(move |k, item| item(k.convert(ty))) }
    }

    pub fn rev(self) -> Self {
        let last = self.last;
        self.map(move |k, item| item(last - k))
    }

    pub fn step_by(self, step: Val<usize>) -> Self {
        let step = step.value().convert(Type::U64);
        ir::require(step.differs(0), "assertion failed: step != 0");
        let wide = self.widened();
        Self { last: wide.last / step.max(1), ..wide.map(move |k, item| item(k * step)) }
    }

    pub fn skip(self, count: Val<usize>) -> Self {
        let (wide, count) = (self.widened(), count.value().convert(Type::U64));
        let (is_empty, last) =
            (wide.is_empty | wide.last.lt(count), wrapping(Binary::Sub, wide.last, count));
        Self { is_empty, last, ..wide.map(move |k, item| item(k + count)) }
    }

    pub fn take(self, count: Val<usize>) -> Self {
        let (wide, count) = (self.widened(), count.value().convert(Type::U64));
        Self { is_empty: wide.is_empty | count.equals(0), last: wide.last.min(count - 1), ..wide }
    }

    pub fn enumerate(self) -> Sequence<'a, (Val<usize>, I)> {
        self.map(|k, item| (Val::scalar(k.convert(usize::TYPE)), item(k)))
    }

    pub fn zip<J: 'a>(self, other: Sequence<'a, J>) -> Sequence<'a, (I, J)> {
        let (first, second) = (self.widened(), other.widened());
        let (is_empty, last) = (first.is_empty | second.is_empty, first.last.min(second.last));
        Sequence { is_empty, last, ..first.map(move |k, item| (item(k), (second.item)(k))) }
    }
}

impl<'a, T: Data> Sequence<'a, Val<&'a T>> {
    pub fn copied(self) -> Sequence<'a, Val<T>> {
        self.map(|k, item| item(k).read())
    }
}

fn elements<'a, T: Data, I>(of: &Repr, wrap: fn(Repr) -> Repr) -> Sequence<'a, Val<I>> {
    let view = of.view::<T>();
    let (is_empty, last) = (view.len().equals(0), view.len() - 1);
    Sequence {
        is_empty,
        last,
        item: Box::new(move |k| wrap(Repr::Slots(view.at(view.start + k))).typed()),
    }
}

macro_rules! iterables {
    ($([$($generics:tt)*] $Items:ty;)*) => {$(
        impl<T: Data, $($generics)*> Val<$Items> {
            pub fn iter<'a>(&self) -> Sequence<'a, Val<&'a T>> {
                elements::<T, _>(&self.0, Repr::referenced)
            }

            pub fn iter_mut<'a>(&self) -> Sequence<'a, Val<&'a mut T>> {
                elements::<T, _>(&self.0.writable(), Repr::referenced)
            }
        }

        impl<'a, T: Data, $($generics)*> Val<&'a $Items> {
            pub fn into_items(self) -> Sequence<'a, Val<&'a T>> {
                self.iter()
            }
        }

        impl<'a, T: Data, $($generics)*> Val<&'a mut $Items> {
            pub fn into_items(self) -> Sequence<'a, Val<&'a mut T>> {
                self.iter_mut()
            }
        }
    )*};
}
iterables! {
    [] [T];
    [const N: usize] [T; N];
}

impl<T: Data, const N: usize> Val<[T; N]> {
    pub fn into_items<'a>(self) -> Sequence<'a, Val<T>> {
        elements::<T, _>(&self.0, |item| item.snapshot())
    }
}

/// A `for` loop.
pub struct ForLoop {
    iterations: Value,
    done: Variable,
}

impl ForLoop {
    /// Starts the loop's body, and returns the item of the current iteration.
    pub fn open<I>(sequence: Sequence<'_, I>) -> (Self, I) {
        let Sequence { is_empty, last, .. } = sequence;
        // This saturates, so it is one short for a range of all 2^64 numbers. No loop gets that
        // far.
        let iterations =
            is_empty.select(last.like(0), wrapping(Binary::Add, last, last.like(1)).max(last));
        let done = Variable::new(iterations.like(0));
        ir::note_user_loop();
        ir::open_block();
        let position = done.get();
        done.set(position + 1);
        (Self { iterations, done }, (sequence.item)(position))
    }

    pub fn close(self) {
        let body = ir::close_block();
        if self.iterations.known().is_some_and(|iterations| iterations <= MAX_UNCHECKED_ITERATIONS)
        {
            return self.run(body, 1, || Value::bool(false));
        }
        if gains_from_unrolling(&body) {
            self.run(body.clone(), UNROLL_FACTOR, ir::has_faulted);
        }
        self.run(body, 1, ir::has_faulted);
    }

    fn run(&self, body: Block, copies: usize, stop: fn() -> Value) {
        ir::repeat(|| {
            let done = self.done.get();
            let too_few = if copies == 1 {
                done.ge(self.iterations)
            } else {
                (self.iterations - done).lt(copies)
            };
            ir::break_if(too_few | stop());
            std::iter::repeat_n(body, copies).for_each(ir::append);
        });
    }
}

/// Whether `body` is short, has no branches and loads from memory. A driver will not unroll a loop
/// that a fault can end, so such loops are unrolled here.
fn gains_from_unrolling(body: &Block) -> bool {
    let loads = |statement: &Statement| matches!(statement, Statement::Load { .. });
    let is_straight = |statement: &Statement| {
        loads(statement) || matches!(statement, Statement::Define(..) | Statement::Set(..))
    };
    body.len() <= MAX_UNROLLED_BODY && body.iter().any(loads) && body.iter().all(is_straight)
}

//! The methods that run an iterator, such as `sum` and `find`. `built_in` has the CPU's side.

use std::cmp::Ordering;
use std::iter::{self, Product, Sum};

use super::call::overflow;
use super::for_loop::ForLoop;
use super::iterator::{Iter, taken, test_of};
use super::option::{EQUAL, compare};
use super::receiver::Receiver;
use super::repr::Repr;
use super::sequence::{Sequence, Turn};
use super::slot::Slot;
use super::val::{Val, constant, dummy};
use crate::arithmetic::number;
use crate::data::for_each_tuple;
use crate::ir::{self, Binary, Value, Variable};
use crate::{Data, Number, Scalar};

/// Traces `body` in a loop over the items, and returns its result.
fn each<R>(sequence: &Sequence, body: impl FnOnce(Repr, &Turn) -> R) -> R {
    let (iterations, item) = ForLoop::over(sequence);
    let result = body(item, &iterations.turn);
    iterations.close();
    result
}

fn fold<B: Data>(
    sequence: &Sequence,
    initial: Val<B>,
    step: impl FnOnce(Val<B>, Repr) -> Val<B>,
) -> Val<B> {
    let total = Val::variable(initial);
    each(sequence, |item, _| Val::set(&total, step(total.read(), item)));
    total.read()
}

fn total<S: Number>(sequence: &Sequence, op: Binary, identity: S) -> Val<S> {
    fold(sequence, constant(identity), |total, item| {
        Val::scalar(number::binary(op, total.value(), scalars(&item)[0], overflow()))
    })
}

/// Whether `test` holds for an item. The loop stops at the first.
fn search(sequence: &Sequence, test: impl FnOnce(Repr) -> Value) -> Value {
    let is_found = Variable::new(Value::bool(false));
    each(sequence, |item, turn| {
        is_found.set(test(item));
        turn.stop_if(is_found.get());
    });
    is_found.get()
}

/// The first item that `choose` makes something of, as an `Option`.
fn first<I>(sequence: &Sequence, choose: impl FnOnce(Repr) -> (Value, Repr)) -> Val<Option<I>> {
    let mut kept = None;
    let is_found = search(sequence, |item| {
        let (is_chosen, item) = choose(item);
        kept.insert(Kept::like(&item)).set(&item);
        is_chosen
    });
    Val::option(is_found, kept.expect("the body has been traced").get().typed())
}

/// Keeps the first item, and then what `join` makes of the kept one and each other item.
fn reduce<I>(sequence: &Sequence, join: impl FnOnce(Repr, Repr) -> Repr) -> Val<Option<I>> {
    let has_one = Variable::new(Value::bool(false));
    let kept = each(sequence, |item, _| {
        let kept = Kept::like(&item);
        ir::if_then(!has_one.get(), || kept.set(&item));
        ir::if_then(has_one.get(), || kept.set(&join(kept.get(), item)));
        has_one.set(Value::bool(true));
        kept
    });
    Val::option(has_one.get(), kept.get().typed())
}

/// The last of the greatest items, or the first of the least, as in Rust. `order` gives the tag of
/// an `Ordering`.
fn extreme<I>(
    sequence: &Sequence,
    is_max: bool,
    order: impl FnOnce(&Repr, &Repr) -> Value,
) -> Val<Option<I>> {
    reduce(sequence, |old, new| {
        let is_greater = order(&old, &new).gt(EQUAL);
        Repr::select(if is_max { is_greater } else { !is_greater }, &old, &new)
    })
}

fn extreme_by<I, F>(sequence: &Sequence, is_max: bool, order: Val<F>) -> Val<Option<I>> {
    extreme(sequence, is_max, |a, b| order.0.call(&[a, b].map(|it| it.clone().referenced())).tag())
}

fn extreme_by_key<I, F>(sequence: Sequence, is_max: bool, key: Val<F>) -> Val<Option<I>> {
    let key = key.0;
    let keyed = sequence
        .map(move |item| Repr::Parts([key.call(&[item.clone().referenced()]), item].into()));
    let part = |pair: &Repr, position: usize| pair.parts()[position].clone();
    let best = extreme::<()>(&keyed, is_max, |a, b| lexicographic(&part(a, 0), &part(b, 0)));
    Val::option(best.0.tag().equals(1), part(&best.0.payload(), 1).typed())
}

/// The scalars of an item, also those behind references.
fn scalars(item: &Repr) -> Vec<Value> {
    match item.behind_references() {
        Repr::Parts(parts) => parts.iter().flat_map(scalars).collect(),
        data => data.values(),
    }
}

fn lexicographic(a: &Repr, b: &Repr) -> Value {
    let orders = iter::zip(scalars(a), scalars(b)).map(|(a, b)| compare(a, b));
    orders.fold(Value::u32(EQUAL), |earlier, order| earlier.equals(EQUAL).select(order, earlier))
}

/// An item that outlives its iteration. A reference cannot be a variable, so what it refers to is
/// copied instead. That is the same for a shared reference, and `Copy` rules out the others.
struct Kept(Repr);

impl Kept {
    fn like(item: &Repr) -> Self {
        Self(match item {
            Repr::Slots(_) => Repr::Slots(Slot::allocate(&Vec::from_iter(
                item.values().into_iter().map(Value::ty),
            ))),
            Repr::Reference(target) => Self::like(target).0.referenced(),
            Repr::Parts(parts) => {
                Repr::Parts(parts.iter().map(|part| Self::like(part).0).collect())
            }
            other => other.not_selectable(),
        })
    }

    fn set(&self, item: &Repr) {
        fn copy(from: &Repr, to: &Repr) {
            match (from, to) {
                (Repr::Slots(_), _) => to.assign(from),
                (Repr::Reference(from), Repr::Reference(to)) => copy(from, to),
                (Repr::Parts(from), Repr::Parts(to)) => {
                    iter::zip(&**from, &**to).for_each(|(from, to)| copy(from, to));
                }
                _ => {}
            }
        }
        copy(item, &self.0);
    }

    fn get(&self) -> Repr {
        fn read(place: &Repr) -> Repr {
            match place {
                Repr::Reference(target) => read(target).referenced(),
                Repr::Parts(parts) => Repr::Parts(parts.iter().map(read).collect()),
                other => other.snapshot(),
            }
        }
        read(&self.0)
    }
}

/// A type whose `Ord` compares its scalars in order. `Shape` only keeps the `impl`s apart.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot order values of type `{Self}`",
    note = "it orders integers and tuples of them: use `min_by` or `max_by` for other types"
)]
pub trait Ordered<Shape>: Copy {}

#[diagnostic::do_not_recommend]
impl<T: Scalar> Ordered<()> for T {}

#[diagnostic::do_not_recommend]
impl<T: Ordered<Shape>, Shape> Ordered<[Shape; 1]> for &T {}

macro_rules! tuples {
    ($(($($T:ident $position:tt)*))*) => {pastey::paste! {$(
        #[diagnostic::do_not_recommend]
        impl<$($T: Ordered<[<$T Shape>]>, [<$T Shape>]),*> Ordered<($([<$T Shape>],)*)> for ($($T,)*) {}
    )*}};
}
for_each_tuple!(tuples);

fn holds<F>(test: &Val<F>, item: Repr) -> Value {
    test.0.call(&[item]).values()[0]
}

impl<I> Iter<I> {
    pub fn __method_for_each<F: FnMut(I)>(self, this: Receiver<Self>, action: Val<F>) -> Val<()> {
        each(&taken(this), |item, _| action.0.call(&[item]));
        dummy()
    }

    pub fn __method_fold<B: Data, F: FnMut(B, I) -> B>(
        self,
        this: Receiver<Self>,
        initial: Val<B>,
        step: Val<F>,
    ) -> Val<B> {
        fold(&taken(this), initial, |total, item| step.0.call(&[total.0, item]).typed())
    }

    pub fn __method_sum<S: Number + Sum<I>>(self, this: Receiver<Self>) -> Val<S> {
        total(&taken(this), Binary::Add, iter::empty::<I>().sum())
    }

    pub fn __method_product<P: Number + Product<I>>(self, this: Receiver<Self>) -> Val<P> {
        total(&taken(this), Binary::Mul, P::ONE)
    }

    pub fn __method_count(self, this: Receiver<Self>) -> Val<usize> {
        fold(&taken(this), constant(0), |count, _| Val::scalar(count.value() + 1))
    }

    pub fn __method_any<F: FnMut(I) -> bool>(
        &mut self,
        this: Receiver<Self>,
        test: Val<F>,
    ) -> Val<bool> {
        Val::scalar(search(this.place.sequence(), |item| holds(&test, item)))
    }

    pub fn __method_all<F: FnMut(I) -> bool>(
        &mut self,
        this: Receiver<Self>,
        test: Val<F>,
    ) -> Val<bool> {
        Val::scalar(!search(this.place.sequence(), |item| !holds(&test, item)))
    }

    pub fn __method_position<F: FnMut(I) -> bool>(
        &mut self,
        this: Receiver<Self>,
        test: Val<F>,
    ) -> Val<Option<usize>> {
        let count = Variable::new(constant(0_usize).value());
        first(this.place.sequence(), |item| {
            let before = count.get();
            count.set(before + 1);
            (holds(&test, item), Repr::of(&[before]))
        })
    }

    pub fn __method_find_map<B: Data, F: FnMut(I) -> Option<B>>(
        &mut self,
        this: Receiver<Self>,
        change: Val<F>,
    ) -> Val<Option<B>> {
        first(this.place.sequence(), |item| {
            let option = change.0.call(&[item]);
            (option.tag().equals(1), option.payload())
        })
    }

    pub fn __method_next(&mut self, this: Receiver<Self>) -> Val<Option<I>>
    where
        I: Keepable,
    {
        first(this.place.sequence(), |item| (Value::bool(true), item))
    }

    pub fn __method_find<F: FnMut(&I) -> bool>(
        &mut self,
        this: Receiver<Self>,
        test: Val<F>,
    ) -> Val<Option<I>>
    where
        I: Keepable,
    {
        first(this.place.sequence(), |item| (test_of(test)(&item), item))
    }

    pub fn __method_last(self, this: Receiver<Self>) -> Val<Option<I>>
    where
        I: Keepable,
    {
        reduce(&taken(this), |_, item| item)
    }

    pub fn __method_reduce<F: FnMut(I, I) -> I>(
        self,
        this: Receiver<Self>,
        join: Val<F>,
    ) -> Val<Option<I>>
    where
        I: Data,
    {
        reduce(&taken(this), |kept, item| join.0.call(&[kept, item]))
    }
}

/// An item that a method may return from its loop.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot take a `{Self}` out of its iterator",
    note = "use a `for` loop, or find the item's `position`"
)]
pub trait Keepable {}

#[diagnostic::do_not_recommend]
impl<T: Copy> Keepable for T {}

macro_rules! extremes {
    ($($name:ident $is_max:literal,)*) => {pastey::paste! {
        impl<I> Iter<I> {$(
            pub fn [<__method_ $name>]<Shape>(self, this: Receiver<Self>) -> Val<Option<I>>
            where
                I: Ordered<Shape>,
            {
                extreme(&taken(this), $is_max, lexicographic)
            }

            pub fn [<__method_ $name _by>]<F: FnMut(&I, &I) -> Ordering>(
                self,
                this: Receiver<Self>,
                order: Val<F>,
            ) -> Val<Option<I>>
            where
                I: Keepable,
            {
                extreme_by(&taken(this), $is_max, order)
            }

            pub fn [<__method_ $name _by_key>]<K: Ordered<Shape>, F: FnMut(&I) -> K, Shape>(
                self,
                this: Receiver<Self>,
                key: Val<F>,
            ) -> Val<Option<I>>
            where
                I: Keepable,
            {
                extreme_by_key(taken(this), $is_max, key)
            }
        )*}
    }};
}
extremes!(min false, max true,);

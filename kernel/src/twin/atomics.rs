//! The methods of [`Atomic`], under the two names that [`view_methods`](super::view_methods)
//! describes.

use super::receiver::Receiver;
use super::val::{Val, dummy};
use super::view::{TracedView, ViewArgument, widened};
use super::view_methods::{extents_method, forward};
use crate::arithmetic::atomic::{self, Update};
use crate::index::{IndexOf, Rank};
use crate::ir::{self, Value, team};
use crate::{Atomic, Integer, Number, Scalar, Usage};

/// Declares both names of updates. Those that return nothing may become additions to a copy.
macro_rules! updates {
    ($($name:ident $Update:ident,)*; $($fetch:ident $Fetch:ident,)*) => {pastey::paste! {
        forward!(pub fn $($fetch(index: IndexOf<R>, value: T) -> T;)*);

        $(pub fn [<__method_ $name>](&self, this: Receiver<Self>, index: Val<IndexOf<R>>, value: Val<T>) -> Val<()> {
            Self::trace_update(Update::$Update, false, &this, index, value);
            dummy()
        })*

        $(pub fn [<__method_ $fetch>](&self, this: Receiver<Self>, index: Val<IndexOf<R>>, value: Val<T>) -> Val<T> {
            Self::trace_update(Update::$Fetch, true, &this, index, value)
        })*
    }};
}

#[doc(hidden)]
impl<T: Number, const R: usize> Atomic<'_, T, R>
where
    (): Rank<R>,
{
    forward! {
        pub fn len() -> usize; is_empty() -> bool; load(index: IndexOf<R>) -> T;
        store(index: IndexOf<R>, value: T) -> ();
        compare_exchange(index: IndexOf<R>, current: T, new: T) -> Result<T, T>;
        min(index: IndexOf<R>, value: T) -> (); max(index: IndexOf<R>, value: T) -> ();
        min_ignoring_nan(index: IndexOf<R>, value: T) -> ();
        max_ignoring_nan(index: IndexOf<R>, value: T) -> ();
    }
    extents_method!();

    /// This skips `add`, because in a debug build each layer of inlining slows a histogram down.
    #[inline(always)]
    #[track_caller]
    pub fn __device_add(&self, index: IndexOf<R>, value: T) {
        self.fetch_add(index, value);
    }

    pub fn __method_len(&self, this: Receiver<Self>) -> Val<usize> {
        Val::scalar(count(&this.place.view::<T>()).convert(usize::TYPE))
    }

    pub fn __method_is_empty(&self, this: Receiver<Self>) -> Val<bool> {
        Val::scalar(count(&this.place.view::<T>()).equals(0))
    }

    pub fn __method_load(&self, this: Receiver<Self>, index: Val<IndexOf<R>>) -> Val<T> {
        let view = this.place.view::<T>();
        let (parameter, position) = locate(&view, &index.values(), false);
        let load = || atomic::load(T::TYPE, parameter.address_of(position));
        Val::scalar(team::read_once(parameter.resource, false, load))
    }

    pub fn __method_compare_exchange(
        &self,
        this: Receiver<Self>,
        index: Val<IndexOf<R>>,
        current: Val<T>,
        new: Val<T>,
    ) -> Val<Result<T, T>> {
        let (view, current, new) = (this.place.view::<T>(), current.value(), new.value());
        let (parameter, position) = locate(&view, &index.values(), false);
        let exchange = || atomic::compare_exchange(parameter.address_of(position), current, new);
        let guarded = || ir::if_else(!ir::has_faulted(), exchange, || current);
        let old = team::read_once(parameter.resource, true, guarded);
        Val::result(old.to_bits().equals(current.to_bits()), Val::scalar(old), Val::scalar(old))
    }

    updates! {
        store Swap, add Add, min Min, max Max,
        min_ignoring_nan MinIgnoringNan, max_ignoring_nan MaxIgnoringNan,;
        swap Swap, fetch_add Add, fetch_sub Sub, fetch_min Min, fetch_max Max,
    }

    fn trace_update(
        op: Update,
        returns_old: bool,
        this: &Receiver<Self>,
        index: Val<IndexOf<R>>,
        value: Val<T>,
    ) -> Val<T> {
        let (view, value) = (this.place.view::<T>(), value.value());
        let (parameter, position) =
            locate(&view, &index.values(), op == Update::Add && !returns_old);
        let update = || match parameter.sums {
            Some(sums) => {
                sums.add(position, value);
                value
            }
            None => atomic::update(op, parameter.address_of(position), value),
        };
        let guarded = || ir::if_else(!ir::has_faulted(), update, || value);
        if returns_old {
            return Val::scalar(team::read_once(parameter.resource, true, guarded));
        }
        team::write_once(parameter.resource, || _ = guarded());
        dummy()
    }
}

#[doc(hidden)]
impl<T: Integer, const R: usize> Atomic<'_, T, R>
where
    (): Rank<R>,
{
    updates!(; fetch_and And, fetch_or Or, fetch_xor Xor,);
}

fn count(view: &TracedView) -> Value {
    view.extents.iter().fold(Value::u64(1), |count, &extent| count * extent)
}

/// The view argument and the bounds-checked position of an element in it. Any use but a plain
/// addition rules out private copies of the view, which hold only sums.
fn locate<'v>(view: &'v TracedView, index: &[Value], is_add: bool) -> (&'v ViewArgument, Value) {
    let parameter = view.argument();
    let usage = parameter.usage.get();
    parameter.usage.set(Usage { only_adds: usage.only_adds && is_add, ..usage });
    (parameter, view.checked_position(&widened(index)))
}

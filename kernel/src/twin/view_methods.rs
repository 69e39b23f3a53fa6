//! The methods that kernels can call on slices, arrays and handles. As with
//! [numbers](super::methods), the CPU's code calls `__device_len` for `len`, and the twin calls
//! `__method_len`.

use super::receiver::Receiver;
use super::repr::Repr;
use super::for_loop::ForLoop;
use super::val::{Val, dummy};
use super::view::{Backing, TracedView, ViewArgument};
use crate::arithmetic::atomic::{self, Update};
use crate::ir::{self, Type, Value};
use crate::{Atomic, Data, Grid, Number, Scalar, Scatter, Usage};

/// Declares `__device_*` methods that call the `&self` methods of the same names.
macro_rules! forward {
    ($visibility:vis fn $($name:ident($($argument:ident: $Argument:ty),*) -> $Output:ty;)*) => {
        pastey::paste! {$(
            #[inline(always)]
            #[track_caller]
            $visibility fn [<__device_ $name>](&self $(, $argument: $Argument)*) -> $Output {
                self.$name($($argument),*)
            }
        )*}
    };
}

macro_rules! length_methods {
    ($visibility:vis [$($generics:tt)*] $Receiver:ty) => {
        $visibility fn __method_len<$($generics)*>(&self, this: Receiver<$Receiver>) -> Val<usize> {
            Val::scalar(this.place.view::<T>().len().convert(usize::TYPE))
        }

        $visibility fn __method_is_empty<$($generics)*>(&self, this: Receiver<$Receiver>) -> Val<bool> {
            Val::scalar(this.place.view::<T>().len().equals(0))
        }
    };
}

/// The methods of slices. Method lookup tries them last for an array, as it does the standard ones.
pub trait SliceMethods<T: Data> {
    fn __device_len(&self) -> usize;
    fn __device_is_empty(&self) -> bool;
    fn __device_swap(&mut self, a: usize, b: usize);
    fn __device_fill(&mut self, value: T);

    length_methods!([const N: usize] [T; N]);

    fn __method_swap<const N: usize>(
        &mut self,
        this: Receiver<[T; N]>,
        a: Val<usize>,
        b: Val<usize>,
    ) -> Val<()> {
        let items: Val<[T]> = this.place.typed();
        let (a, b) = (items.index(a), items.index(b));
        let first = a.read();
        Val::set(&a, b.read());
        Val::set(&b, first);
        dummy()
    }

    fn __method_fill<const N: usize>(&mut self, this: Receiver<[T; N]>, value: Val<T>) -> Val<()> {
        let (iterations, item) = ForLoop::open(this.place.typed::<[T]>().iter_mut());
        Val::<T>::set(&item, value);
        iterations.close();
        dummy()
    }
}

impl<T: Data> SliceMethods<T> for [T] {
    forward!(fn len() -> usize; is_empty() -> bool;);

    #[inline(always)]
    #[track_caller]
    fn __device_swap(&mut self, a: usize, b: usize) {
        self.swap(a, b);
    }

    #[inline(always)]
    fn __device_fill(&mut self, value: T) {
        self.fill(value);
    }
}

#[doc(hidden)]
impl<T: Data, const R: usize> Grid<'_, T, R> {
    forward!(
        pub fn extents() -> [usize; R];
    );

    pub fn __method_extents(&self, this: Receiver<Self>) -> Val<[usize; R]> {
        let extents = this.place.view::<T>().extents;
        Val::of(&extents.iter().map(|extent| extent.convert(usize::TYPE)).collect::<Vec<_>>())
    }
}

/// The view argument behind a handle, and the bounds-checked position of an element in it.
fn locate(view: &TracedView, index: Val<usize>) -> (&ViewArgument, Value) {
    let Backing::Argument(parameter) = &view.backing else { unreachable!("not a handle") };
    (parameter, view.checked_position(&[index.value().convert(Type::U64)]))
}

macro_rules! updates {
    ($($name:ident $Update:ident,)*) => {$(
        pub fn $name(&self, this: Receiver<Self>, index: Val<usize>, value: Val<T>) -> Val<()> {
            Self::trace_update(Update::$Update, false, &this, index, value);
            dummy()
        }
    )*};
}

#[doc(hidden)]
impl<T: Number> Atomic<'_, T> {
    forward! {
        pub fn len() -> usize; is_empty() -> bool; fetch_add(index: usize, value: T) -> T;
        min(index: usize, value: T) -> (); max(index: usize, value: T) -> ();
        min_ignoring_nan(index: usize, value: T) -> (); max_ignoring_nan(index: usize, value: T) -> ();
    }
    length_methods!(pub [] Self);

    /// This skips `add`, because in a debug build each layer of inlining slows a histogram down.
    #[inline(always)]
    #[track_caller]
    pub fn __device_add(&self, index: usize, value: T) {
        self.fetch_add(index, value);
    }

    pub fn __method_fetch_add(
        &self,
        this: Receiver<Self>,
        index: Val<usize>,
        value: Val<T>,
    ) -> Val<T> {
        Self::trace_update(Update::Add, true, &this, index, value)
    }

    updates! {
        __method_add Add,
        __method_min Min, __method_min_ignoring_nan MinIgnoringNan,
        __method_max Max, __method_max_ignoring_nan MaxIgnoringNan,
    }

    fn trace_update(
        op: Update,
        returns_old: bool,
        this: &Receiver<Self>,
        index: Val<usize>,
        value: Val<T>,
    ) -> Val<T> {
        let (view, value) = (this.place.view::<T>(), value.value());
        let (parameter, position) = locate(&view, index);
        let usage = parameter.usage.get();
        let only_adds = usage.only_adds && op == Update::Add && !returns_old;
        parameter.usage.set(Usage { only_adds, ..usage });
        let update = || match parameter.sums {
            Some(sums) => {
                sums.add(position, value);
                value
            }
            None => atomic::update(op, parameter.address_of(position), value),
        };
        Val::scalar(ir::if_else(!ir::has_faulted(), update, || value))
    }
}

#[doc(hidden)]
impl<T: Number> Scatter<'_, T> {
    forward!(pub fn len() -> usize; is_empty() -> bool; set(index: usize, value: T) -> (););
    length_methods!(pub [] Self);

    pub fn __method_set(&self, this: Receiver<Self>, index: Val<usize>, value: Val<T>) -> Val<()> {
        let view = this.place.view::<T>();
        let (parameter, position) = locate(&view, index);
        Repr::Slots(parameter.slots_at(position)).assign(&value.0);
        dummy()
    }
}

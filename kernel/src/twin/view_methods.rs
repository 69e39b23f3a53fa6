//! The methods that kernels can call on slices, arrays and handles. As with
//! [numbers](super::methods), the CPU's code calls `__device_len` for `len`, and the twin calls
//! `__method_len`.

use super::for_loop::ForLoop;
use super::receiver::Receiver;
use super::repr::Repr;
use super::val::{Val, dummy};
use super::view::{Backing, TracedView, ViewArgument, widened};
use crate::arithmetic::atomic::{self, Update};
use crate::ir;
use crate::{Data, Grid, Number, Scalar, Scatter};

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
pub(super) use forward;

/// Declares both names of `extents`, for a handle of rank `R` whose elements are `T`s.
macro_rules! extents_method {
    () => {
        forward!(
            pub fn extents() -> [usize; R];
        );

        pub fn __method_extents(&self, this: Receiver<Self>) -> Val<[usize; R]> {
            let extents = this.place.view::<T>().extents.into_iter();
            Val::of(
                &extents.map(|it| it.convert(<usize as crate::Scalar>::TYPE)).collect::<Vec<_>>(),
            )
        }
    };
}
pub(super) use extents_method;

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
    extents_method!();
    forward!(
        pub fn get(index: [usize; R]) -> Option<&T>;
    );

    pub fn __method_get<'a>(
        &self,
        this: Receiver<Self>,
        index: Val<[usize; R]>,
    ) -> Val<Option<&'a T>> {
        let (view, index) = (this.place.view::<T>(), widened(&index.values()));
        let is_inside = view.contains(&index);
        let element = Repr::Slots(view.at(view.position_if(is_inside, &index)));
        Val::option(is_inside, element.referenced().typed())
    }
}

impl TracedView {
    /// The view argument behind a handle.
    pub(super) fn argument(&self) -> &ViewArgument {
        let Backing::Argument(parameter) = &self.backing else { unreachable!("not a handle") };
        parameter
    }
}

#[doc(hidden)]
impl<T: Number> Scatter<'_, T> {
    forward!(pub fn len() -> usize; is_empty() -> bool; set(index: usize, value: T) -> (););
    length_methods!(pub [] Self);

    pub fn __method_set(&self, this: Receiver<Self>, index: Val<usize>, value: Val<T>) -> Val<()> {
        let view = this.place.view::<T>();
        let position = view.checked_position(&widened(&index.values()));
        if T::TYPE.is_subword() {
            // A device may store less than a word in several steps, which two writers would mix.
            let (address, value) = (view.argument().address_of(position), value.value());
            let swap = || ir::unless_faulted(|| _ = atomic::update(Update::Swap, address, value));
            ir::team::write_once(view.argument().resource, swap);
        } else {
            Repr::Slots(view.argument().slots_at(position)).assign(&value.0);
        }
        dummy()
    }
}

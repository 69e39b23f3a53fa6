//! One call of a kernel. All of this is inlined, and calls nothing, even in a debug build.

use std::marker::PhantomData;
use std::mem::{ManuallyDrop, MaybeUninit};

use wakeline_kernel::param::Param;
use wakeline_kernel::{Data, Index, Reducer};

use crate::common::{Function, OnHost};

/// What becomes of a kernel's value.
pub(super) trait Keep<T>: Copy {
    fn new(joins: bool) -> Self;

    /// # Safety
    /// `slot` can be written, and holds a value if this joins.
    unsafe fn keep(self, value: T, slot: *mut T);
}

#[derive(Clone, Copy)]
pub(super) struct Store;

impl<T> Keep<T> for Store {
    #[inline(always)]
    fn new(_: bool) -> Self {
        Self
    }

    #[inline(always)]
    unsafe fn keep(self, value: T, slot: *mut T) {
        // SAFETY: `slot` is writable, and `ManuallyDrop` keeps its old contents from being dropped.
        unsafe { *(slot as *mut ManuallyDrop<T>) = ManuallyDrop::new(value) }
    }
}

/// A flag and not a type of its own, so that a kernel is not compiled twice.
pub(super) type StoreOrJoin<R> = (bool, PhantomData<R>);

impl<R: Reducer<T>, T: Data> Keep<T> for StoreOrJoin<R> {
    #[inline(always)]
    fn new(joins: bool) -> Self {
        (joins, PhantomData)
    }

    #[inline(always)]
    unsafe fn keep(self, value: T, slot: *mut T) {
        // SAFETY: `slot` is writable, and is read only when joining, when it holds a value. `T` is
        // `Copy`, so the assignment drops nothing.
        unsafe { *slot = if R::COMMUTATIVE && self.0 { R::join(*slot, value) } else { value } }
    }
}

/// A kernel with its arguments in place.
pub(super) struct Caller<'a, F: Function, K> {
    function: &'a F,
    loaded: <F::Params as OnHost>::Loaded,
    arguments: MaybeUninit<Arguments<'a, F>>,
    keep: K,
}

type Arguments<'a, F> = <<F as Function>::Params as Param>::Host<'a>;

impl<'a, F: Function, K: Keep<F::Output>> Caller<'a, F, K> {
    /// # Safety
    /// As for [`OnHost::bind`].
    #[inline(always)]
    pub unsafe fn new(function: &'a F, loaded: <F::Params as OnHost>::Loaded, keep: K) -> Self {
        let mut arguments = MaybeUninit::uninit();
        // SAFETY: `arguments` is writable and is not read here, and the views stay claimed while it
        // lives.
        unsafe { F::Params::bind(&loaded, arguments.as_mut_ptr()) };
        Self { function, loaded, arguments, keep }
    }

    /// Calls it with `index` and with the views' elements at `at`.
    ///
    /// # Safety
    /// As for [`OnHost::move_to`] and [`Keep::keep`].
    #[inline(always)]
    pub unsafe fn call<const REACHED: usize>(
        &mut self,
        index: [usize; 3],
        at: &[usize; 3],
        slot: *mut F::Output,
    ) {
        let arguments = &raw mut self.arguments as *mut Arguments<'a, F>;
        // SAFETY: `move_to` writes the arguments that `bind` did not, so all are initialised. Those
        // for `at` are this call's alone, and the function cannot keep them, as it takes any
        // lifetime. `slot` is as `keep` needs it.
        unsafe {
            F::Params::move_to::<REACHED>(&self.loaded, at, arguments);
            let value = self.function.call(F::Index::from_coordinates(index), &mut *arguments);
            self.keep.keep(value, slot);
        }
    }
}

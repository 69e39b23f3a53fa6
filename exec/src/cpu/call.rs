//! One call of a kernel. Everything here is inlined and calls nothing, even in a debug build.

use std::marker::PhantomData;
use std::mem::{ManuallyDrop, MaybeUninit};

use wakeline_kernel::param::Param;
use wakeline_kernel::{Coordinates, Data, Index, Reducer};

use crate::launch::{HostParam, KernelFn};

/// Puts the value that a kernel returns into a slot of a buffer.
pub(super) trait ValueSink<T>: Copy {
    fn new(joins: bool) -> Self;

    /// # Safety
    /// `slot` is writable. If this sink joins, `slot` already holds a value.
    unsafe fn put(self, value: T, slot: *mut T);
}

#[derive(Clone, Copy)]
pub(super) struct Store;

impl<T> ValueSink<T> for Store {
    #[inline(always)]
    fn new(_: bool) -> Self {
        Self
    }

    #[inline(always)]
    unsafe fn put(self, value: T, slot: *mut T) {
        // SAFETY: `slot` is writable, and `ManuallyDrop` keeps its old contents from being dropped.
        unsafe { *(slot as *mut ManuallyDrop<T>) = ManuallyDrop::new(value) }
    }
}

/// Joins the value to the slot's old one if the flag is set, and otherwise stores it. A second type
/// in place of the flag would compile each kernel twice.
pub(super) type StoreOrJoin<R> = (bool, PhantomData<R>);

impl<R: Reducer<T>, T: Data> ValueSink<T> for StoreOrJoin<R> {
    #[inline(always)]
    fn new(joins: bool) -> Self {
        (joins, PhantomData)
    }

    #[inline(always)]
    unsafe fn put(self, value: T, slot: *mut T) {
        // SAFETY: `slot` is writable, and is read only when joining, when it holds a value. `T` is
        // `Copy`, so the assignment drops nothing.
        unsafe { *slot = if R::COMMUTATIVE && self.0 { R::join(*slot, value) } else { value } }
    }
}

/// A kernel with its arguments built, ready to be called for one index after another.
pub(super) struct BoundCall<'a, F: KernelFn, K> {
    function: &'a F,
    loaded: <F::Params as HostParam>::Loaded,
    arguments: MaybeUninit<HostArguments<'a, F>>,
    sink: K,
}

type HostArguments<'a, F> = <<F as KernelFn>::Params as Param>::Host<'a>;

impl<'a, F: KernelFn, K: ValueSink<F::Output>> BoundCall<'a, F, K> {
    /// # Safety
    /// As for [`HostParam::bind`].
    #[inline(always)]
    pub unsafe fn new(function: &'a F, loaded: <F::Params as HostParam>::Loaded, sink: K) -> Self {
        let mut arguments = MaybeUninit::uninit();
        // SAFETY: `arguments` is writable and is not read here, and the views stay claimed while it
        // lives.
        unsafe { F::Params::bind(&loaded, arguments.as_mut_ptr()) };
        Self { function, loaded, arguments, sink }
    }

    /// Calls the kernel with `index` and with the views' elements at `at`, and puts its value in
    /// `slot`.
    ///
    /// # Safety
    /// As for [`HostParam::move_to`] and [`ValueSink::put`].
    #[inline(always)]
    pub unsafe fn call<const PROVEN_RANK: usize>(
        &mut self,
        index: &Coordinates,
        at: &Coordinates,
        slot: *mut F::Output,
    ) {
        let arguments = &raw mut self.arguments as *mut HostArguments<'a, F>;
        // SAFETY: `bind` and `move_to` together initialise every argument. Only this call uses the
        // elements at `at`, and the function cannot keep them, since it accepts any lifetime. The
        // caller guarantees that `slot` is valid for `put`.
        unsafe {
            F::Params::move_to::<PROVEN_RANK>(&self.loaded, at, arguments);
            let value = self.function.call(F::Index::from_coordinates(index), &mut *arguments);
            self.sink.put(value, slot);
        }
    }
}

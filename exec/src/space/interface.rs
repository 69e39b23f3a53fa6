//! [`ExecutionSpace`] and the types in its signatures. They are declared together because each
//! names the other.

use std::fmt::Debug;
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use wakeline_core::Result;
use wakeline_core::events::FenceCause;
use wakeline_kernel::{Data, Element, Reducer, Scalar};

use crate::graph::GraphBackend;
use crate::instance::{MemoryKind, Timer, fence, hand_over};
use crate::launch::{
    IntoParts, Launch, OutputWindows, TypedLaunch, copy_between, decode, fill_launch,
};
use crate::layout::Indices;
use crate::memory::{CopyBackend, Window};

/// A place where kernels run: the CPU or a GPU.
///
/// A value of such a type is one *instance*: a queue whose work runs in order. Its clones are the
/// same instance. A *fence* makes the host wait for an instance's work. Dropping the last clone
/// fences, unless all the work has been fenced already.
///
/// A launch may return before its kernel has run. Work that uses a view always comes after earlier
/// work that conflicts with it, on any instance. A launch with an empty label is named after its
/// kernel.
///
/// ```
/// use wakeline::prelude::*;
///
/// #[kernel]
/// fn square(i: usize, y: &mut u64) {
///     *y = (i * i) as u64;
/// }
///
/// #[kernel]
/// fn value(i: usize, x: &[u64]) -> u64 {
///     x[i]
/// }
///
/// fn sum_of_squares(exec: &impl ExecutionSpace, n: usize) -> wakeline::Result<u64> {
///     let squares = exec.view::<u64>("squares", n)?;
///     exec.parallel_for("square", 0..n, square(&squares))?;
///     exec.parallel_reduce("sum", 0..n, Sum, value(&squares))
/// }
///
/// assert_eq!(sum_of_squares(&Cpu::new(), 4)?, 14);
/// # Ok::<(), wakeline::Error>(())
/// ```
#[expect(private_bounds)]
pub trait ExecutionSpace: GraphBackend + CopyBackend + Debug {
    /// The `dev_id` of this instance's events. No other instance in the process has it.
    fn id(&self) -> u32 {
        self.instance().id
    }

    /// Makes `N` new instances on the same hardware. They use separate hardware queues as far as
    /// there are any.
    ///
    /// ```
    /// use wakeline::prelude::*;
    ///
    /// let [producer, consumer] = Cpu::new().partition()?;
    /// let trace = record(|| consumer.wait_for(&producer).unwrap());
    /// contains_exactly!(trace, [Record { dev_id: producer.id() }, Wait { dev_id: consumer.id() }]);
    /// # Ok::<(), wakeline::Error>(())
    /// ```
    ///
    /// # Errors
    /// `OutOfMemory` or `DeviceLost` from the driver.
    fn partition<const N: usize>(&self) -> Result<[Self; N]> {
        let instances = (0..N).map(|_| self.sibling()).collect::<Result<Vec<_>>>()?;
        Ok(instances.try_into().expect("there are N"))
    }

    /// Allocates a view of `len` zeros.
    ///
    /// # Errors
    /// `OutOfMemory`, with the label and the size. The errors of [`fence`](Self::fence) if dropped
    /// views hold so much memory that the instance fences first.
    fn view<T: Element>(&self, label: impl AsRef<str>, len: usize) -> Result<View<T, Self>> {
        self.view_nd(label, [len])
    }

    /// Allocates a row-major view of zeros, with a rank from 1 to 6.
    ///
    /// # Errors
    /// As for [`view`](Self::view).
    fn view_nd<T: Element, const R: usize>(
        &self,
        label: impl AsRef<str>,
        extents: [usize; R],
    ) -> Result<View<T, Self, R>> {
        let window = Window::allocate::<T>(self, label.as_ref(), &extents, MemoryKind::Space)?;
        Ok(View::new(Arc::new(window)))
    }

    /// Like [`view_nd`](Self::view_nd), but neighbours along the first axis lie together in memory,
    /// as in Fortran. Indices, subviews and copies mean the same in both layouts.
    ///
    /// ```
    /// use wakeline::prelude::*;
    ///
    /// let a = Cpu::new().view_column_major::<i32, 2>("a", [2, 3])?;
    /// a.copy_from(&[11, 12, 13, 21, 22, 23])?;
    /// assert_eq!(*a.transposed().on_host()?, [11, 21, 12, 22, 13, 23]);
    /// # Ok::<(), wakeline::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`view`](Self::view).
    fn view_column_major<T: Element, const R: usize>(
        &self,
        label: impl AsRef<str>,
        mut extents: [usize; R],
    ) -> Result<View<T, Self, R>> {
        let memory = self.view_nd(label, extents)?;
        extents.reverse();
        Ok(memory.reshape(extents)?.transposed())
    }

    /// Allocates a view that holds a copy of `elements`. A copy of more than 4 MiB also fences.
    ///
    /// # Errors
    /// Those of [`view`](Self::view) and of [`View::copy_from`].
    fn view_from<T: Element>(
        &self,
        label: impl AsRef<str>,
        elements: &[T],
    ) -> Result<View<T, Self>> {
        let view = self.view(label, elements.len())?;
        view.copy_from(elements)?;
        Ok(view)
    }

    /// Allocates a view of zeros that the host can use in place, through [`View::on_host`]. A
    /// discrete GPU reaches it over the bus, so it suits results and staging, not a kernel's main
    /// data.
    ///
    /// # Errors
    /// As for [`view`](Self::view).
    fn shared_view<T: Element>(&self, label: impl AsRef<str>, len: usize) -> Result<View<T, Self>> {
        let window = Window::allocate::<T>(self, label.as_ref(), &[len], MemoryKind::SpaceAndHost)?;
        Ok(View::new(Arc::new(window)))
    }

    /// Sets every element to `value`. The trace shows a copy from `"Scalar"`.
    ///
    /// # Errors
    /// As for [`parallel_for`](Self::parallel_for).
    fn fill<T: Element, const R: usize>(&self, view: &View<T, Self, R>, value: T) -> Result<()> {
        fill_launch::<T, _, R>(&view.window, value)?.submit(self).map(drop)
    }

    /// Copies between two views of one shape, in any spaces.
    ///
    /// A copy from the GPU to the CPU also fences, and so does a [large one](View::copy_from) the
    /// other way. If this instance is of the wrong space to do the copy, the instance that last
    /// wrote the view does it.
    ///
    /// ```
    /// use wakeline::prelude::*;
    ///
    /// let exec = Cpu::new();
    /// let x = exec.view_from("x", &[1, 2, 3, 4])?;
    /// exec.deep_copy(&x.subview(0..2)?, &x.subview(2..4)?)?;
    /// assert_eq!(x.to_vec()?, [3, 4, 3, 4]);
    /// # Ok::<(), wakeline::Error>(())
    /// ```
    ///
    /// # Errors
    /// `InvalidArgument` if the shapes differ, and `Conflict` if the views overlap.
    fn deep_copy<T: Element, const R: usize>(
        &self,
        destination: &View<T, impl ExecutionSpace, R>,
        source: &View<T, impl ExecutionSpace, R>,
    ) -> Result<()> {
        copy_between::<T, _, _, R>(self, &destination.window, &source.window)
    }

    /// Runs `kernel` once for each index, in any order and at the same time.
    ///
    /// # Errors
    /// `InvalidArgument` if the range runs backwards or past a view that is taken by element or
    /// row, if a column-major view is taken by row, or if an `InPlace` lacks a
    /// [`Coloured`](crate::Coloured) launch; `Conflict` if a view that is written is passed twice; `Unsupported` if the device
    /// lacks a feature. `KernelFault` if the kernel does what would panic: the CPU reports it
    /// here, and the GPU at the next fence. The views that it writes are then invalid until they are
    /// overwritten, and a launch that reads one fails in the same way.
    #[inline]
    fn parallel_for<I: Indices>(
        &self,
        label: impl AsRef<str>,
        indices: I,
        kernel: impl Kernel<Self, I::Index>,
    ) -> Result<()> {
        Launch::submit(&TypedLaunch::each(label.as_ref(), &indices, kernel)?, self).map(drop)
    }

    /// Runs `kernel` on one thread, with index 0.
    ///
    /// # Errors
    /// As for [`parallel_for`](Self::parallel_for).
    fn single(&self, label: impl AsRef<str>, kernel: impl Kernel<Self>) -> Result<()> {
        self.parallel_for(label, 0..1, kernel)
    }

    /// Combines the values that `kernel` returns with the reducer, and waits for the result with
    /// one fence. Floats give the same bits on every run and at every thread count.
    ///
    /// # Errors
    /// Those of [`parallel_for`](Self::parallel_for) and of [`fence`](Self::fence).
    #[inline]
    fn parallel_reduce<I: Indices, T: Data, R: Reducer<T>>(
        &self,
        label: impl AsRef<str>,
        indices: I,
        _reducer: R,
        kernel: impl Kernel<Self, I::Index, T>,
    ) -> Result<T> {
        let launch = TypedLaunch::reduce::<_, T, R>(label.as_ref(), &indices, kernel)?;
        let answer = Launch::submit(&launch, self)?;
        fence(self, &launch.label, FenceCause::ReductionResult)?;
        Ok(decode(&self.words(answer)?))
    }

    /// Like [`parallel_reduce`](Self::parallel_reduce), but leaves the result in a view of one
    /// element, with no fence.
    ///
    /// ```
    /// use wakeline::prelude::*;
    ///
    /// let exec = Cpu::new();
    /// let (least, most) = (exec.view("least", 1)?, exec.view("most", 1)?);
    /// exec.parallel_reduce_into("bounds", 2..5, (Min, Max), (&least, &most), |i: usize| (i, i))?;
    /// assert_eq!((least.to_vec()?, most.to_vec()?), (vec![2], vec![4]));
    /// # Ok::<(), wakeline::Error>(())
    /// ```
    ///
    /// # Errors
    /// Those of [`parallel_for`](Self::parallel_for), and `InvalidArgument` for another length.
    #[inline]
    fn parallel_reduce_into<I: Indices, T: Data, R: Reducer<T>>(
        &self,
        label: impl AsRef<str>,
        indices: I,
        _reducer: R,
        target: impl Target<T, Self>,
        kernel: impl Kernel<Self, I::Index, T>,
    ) -> Result<()> {
        let launch = TypedLaunch::reduce::<_, T, R>(label.as_ref(), &indices, kernel)?;
        Launch::submit(&launch.into_views(target), self).map(drop)
    }

    /// Computes a prefix sum, or its like for another reducer, of the values that `kernel` returns.
    /// It writes the output's elements in `range`, and does not fence. Floats give the same bits on
    /// every run and at every thread count. The kernel may read the output too, as `&T` or as `x[i]`.
    ///
    /// ```
    /// use wakeline::prelude::*;
    ///
    /// let exec = Cpu::new();
    /// let offsets = exec.view::<usize>("offsets", 4)?;
    /// exec.parallel_scan("offsets", 0..4, Sum, Exclusive(&offsets), |row: usize| row + 1)?;
    /// assert_eq!(offsets.to_vec()?, [0, 1, 3, 6]);
    /// # Ok::<(), wakeline::Error>(())
    /// ```
    ///
    /// # Errors
    /// Those of [`parallel_for`](Self::parallel_for), and `InvalidArgument` if the kernel writes.
    #[inline]
    fn parallel_scan<T: Element, R: Reducer<T>>(
        &self,
        label: impl AsRef<str>,
        range: Range<usize>,
        _reducer: R,
        output: Scan<'_, T, Self>,
        kernel: impl Kernel<Self, usize, T>,
    ) -> Result<()> {
        let launch = TypedLaunch::scan::<T, R>(label.as_ref(), range, output.into_parts(), kernel)?;
        Launch::submit(&launch, self).map(drop)
    }

    /// Puts `keys` in ascending order, and does not fence. Floats are in the order of
    /// [`f64::total_cmp`], and keep their bits. The trace shows one `parallel_for`, which an empty
    /// label names `"sort"`.
    ///
    /// ```
    /// use wakeline::prelude::*;
    ///
    /// let exec = Cpu::new();
    /// let x = exec.view_from("x", &[2.5, f64::INFINITY, -1.0])?;
    /// exec.sort("ascending", &x)?;
    /// assert_eq!(x.to_vec()?, [-1.0, 2.5, f64::INFINITY]);
    /// # Ok::<(), wakeline::Error>(())
    /// ```
    ///
    /// # Errors
    /// `OutOfMemory` if there is no room for a temporary copy of the keys, which are then unchanged.
    /// `Unsupported` for more than 2³² − 2¹⁶ keys on the GPU. `KernelFault` if a key is invalid, as for
    /// [`parallel_for`](Self::parallel_for).
    fn sort<K: Scalar + Element>(
        &self,
        label: impl AsRef<str>,
        keys: &View<K, Self>,
    ) -> Result<()> {
        Launch::submit(&TypedLaunch::sort::<K>(label.as_ref(), &keys.window)?, self).map(drop)
    }

    /// Like [`sort`](Self::sort), and moves each value with its key. The sort is stable: the values
    /// of equal keys keep their order. An empty label names it `"sort_by_key"`.
    ///
    /// ```
    /// use wakeline::prelude::*;
    ///
    /// let exec = Cpu::new();
    /// let cells = exec.view_from("cells", &[7_u32, 3, 7, 3])?;
    /// let charges = exec.view_from("charges", &[0.1, 0.2, 0.3, 0.4])?;
    /// exec.sort_by_key("by cell", &cells, &charges)?;
    /// assert_eq!(charges.to_vec()?, [0.2, 0.4, 0.1, 0.3]);
    /// # Ok::<(), wakeline::Error>(())
    /// ```
    ///
    /// # Errors
    /// Those of [`sort`](Self::sort). `InvalidArgument` if the lengths differ, and `Conflict` if the
    /// views overlap.
    fn sort_by_key<K: Scalar + Element, V: Element>(
        &self,
        label: impl AsRef<str>,
        keys: &View<K, Self>,
        values: &View<V, Self>,
    ) -> Result<()> {
        let launch =
            TypedLaunch::sort_by_key::<K, V>(label.as_ref(), &keys.window, &values.window)?;
        Launch::submit(&launch, self).map(drop)
    }

    /// Waits until this instance's work has finished.
    ///
    /// # Errors
    /// `KernelFault` for the first of this thread's launches that failed, on this instance or in
    /// work that it waited for. Each such fault is returned once. If there is none, another
    /// thread's fault that no call has returned yet. `DeviceLost` if the driver failed.
    fn fence(&self, label: impl AsRef<str>) -> Result<()> {
        fence(self, label.as_ref(), FenceCause::Explicit)?;
        self.foreign_fault()
    }

    /// Whether a fence would return at once. This neither waits nor reports faults.
    ///
    /// # Errors
    /// `DeviceLost`.
    fn is_idle(&self) -> Result<bool> {
        self.poll()
    }

    /// Makes this instance's later work wait for the work that `other` has queued so far. The host
    /// does not wait, and the trace shows a `Record` and a `Wait`. Work that shares a view is
    /// ordered without this call.
    ///
    /// # Errors
    /// `DeviceLost`.
    fn wait_for(&self, other: &Self) -> Result<()> {
        if self.id() == other.id() {
            return Ok(());
        }
        hand_over(other.instance(), self.instance(), || self.follow(other))
    }

    /// A timer for this instance's work.
    fn timer(&self) -> Timer {
        Timer::on(self)
    }
}

/// A labelled array of rank `R`, from 1 to 6, in the memory of the space `E`. It is row-major or
/// [column-major](ExecutionSpace::view_column_major).
///
/// A view is a shared handle: clones and subviews name the same elements, and the memory is freed
/// when the last one is dropped and queued work has finished with it.
///
/// ```
/// use wakeline::prelude::*;
///
/// let exec = Cpu::new();
/// let grid = exec.view_from("grid", &[1, 2, 3, 4, 5, 6])?.reshape([2, 3])?;
/// exec.fill(&grid.subview([0..2, 1..2])?, 0)?;
/// assert_eq!(grid.to_vec()?, [1, 0, 3, 4, 0, 6]);
/// # Ok::<(), wakeline::Error>(())
/// ```
pub struct View<T, E: ExecutionSpace, const R: usize = 1> {
    pub(crate) window: Arc<Window<E>>,
    pub(super) element: PhantomData<fn(T) -> T>,
}

/// What the space `E` can launch over indices of type `I`, giving a `T` for each: a
/// [`#[kernel]`](macro@wakeline_kernel::kernel) function with its arguments or, on the CPU, a closure.
#[diagnostic::on_unimplemented(
    message = "`{E}` cannot launch this as a kernel that takes `{I}` and returns `{T}`",
    note = "a kernel's views must belong to the space that runs it, and its index must fit the range",
    note = "only `Cpu` takes closures; elsewhere, call a `#[kernel]` function"
)]
#[expect(private_bounds)]
pub trait Kernel<E: ExecutionSpace, I = usize, T = ()>: IntoParts<E, I, T> {}

/// The view that a scan fills, and whether element `i` includes the value of index `i`.
#[derive(Debug)]
pub enum Scan<'a, T, E: ExecutionSpace> {
    /// Element `i` joins the values of the indices up to and including `i`.
    Inclusive(&'a View<T, E>),
    /// Element `i` joins the values of the indices before `i`. The first is the identity.
    Exclusive(&'a View<T, E>),
}

/// Where a reduction can leave a `T` with no fence: a view of one element or, for a tuple of
/// values, a tuple of targets.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot hold the result of a reduction to `{T}` on `{E}`",
    note = "pass `&view` for a number or an array, and a tuple of those for a tuple"
)]
#[expect(private_bounds)]
pub trait Target<T, E: ExecutionSpace>: OutputWindows<E> {}

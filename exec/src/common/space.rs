//! The interface of an execution space.

use std::fmt::Debug;
use std::ops::Range;
use std::sync::Arc;

use wakeline_core::Result;
use wakeline_core::events::FenceCause;
use wakeline_kernel::{Data, Element, Reducer};

use super::launch::Typed;
use super::{Backend, Indices, Kernel, Launch, Placement, Scan, Target, Timer, View, Window};
use super::{copy, order};

/// Where kernels run. A value is one *instance*: a queue whose work runs in order. Its clones are
/// the same instance. Dropping the last one is a fence, unless a fence has come since its last work.
///
/// A launch may return before its kernel has run. Work that uses a view always comes after earlier
/// work that conflicts with it, on whichever instance. An empty label names a launch after its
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
pub trait ExecutionSpace: Backend + Debug {
    /// The `dev_id` of this instance's events. No other instance in the process has it.
    fn id(&self) -> u32 {
        self.instance().id
    }

    /// `N` new instances on the same hardware, on separate queues where it has them.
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

    /// A view of `len` zeros.
    ///
    /// # Errors
    /// `OutOfMemory`, with the label and the size. The errors of [`fence`](Self::fence) if dropped
    /// views hold so much memory that the instance fences first.
    fn view<T: Element>(&self, label: impl AsRef<str>, len: usize) -> Result<View<T, Self>> {
        self.view_nd(label, [len])
    }

    /// A view of zeros with rank 1 to 3.
    ///
    /// # Errors
    /// As for [`view`](Self::view).
    fn view_nd<T: Element, const R: usize>(
        &self,
        label: impl AsRef<str>,
        extents: [usize; R],
    ) -> Result<View<T, Self, R>> {
        let window = Window::allocate::<T>(self, label.as_ref(), &extents, Placement::Space)?;
        Ok(View::new(Arc::new(window)))
    }

    /// A view that holds a copy of `elements`. For more than 4 MiB this is a fence too.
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

    /// A view of zeros that the host can use in place, through [`View::on_host`]. A discrete GPU
    /// reaches it over the bus, so it suits results and staging, not a kernel's main data.
    ///
    /// # Errors
    /// As for [`view`](Self::view).
    fn shared_view<T: Element>(&self, label: impl AsRef<str>, len: usize) -> Result<View<T, Self>> {
        let window = Window::allocate::<T>(self, label.as_ref(), &[len], Placement::SpaceAndHost)?;
        Ok(View::new(Arc::new(window)))
    }

    /// Sets every element. Its events are those of a copy from `"Scalar"`.
    ///
    /// # Errors
    /// As for [`parallel_for`](Self::parallel_for).
    fn fill<T: Element, const R: usize>(&self, view: &View<T, Self, R>, value: T) -> Result<()> {
        copy::filling(view, value)?.submit(self).map(drop)
    }

    /// Copies between two views of one shape, in any spaces. A copy from the GPU to the CPU is a
    /// fence too, and so is a [large one](View::copy_from) the other way. If this instance cannot
    /// do the copy, the views' last writer does.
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
        copy::deep_copy(self, destination, source)
    }

    /// Runs `kernel` once for each index, in any order and at the same time.
    ///
    /// # Errors
    /// `InvalidArgument` if the range runs backwards or past a view that is taken by element or
    /// row; `Conflict` if a view that is written is passed twice; `Unsupported` if the device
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
        Launch::submit(&Typed::each(label.as_ref(), indices.ranges(), kernel)?, self).map(drop)
    }

    /// Runs `kernel` on one thread, with index 0.
    ///
    /// # Errors
    /// As for [`parallel_for`](Self::parallel_for).
    fn single(&self, label: impl AsRef<str>, kernel: impl Kernel<Self>) -> Result<()> {
        self.parallel_for(label, 0..1, kernel)
    }

    /// Joins what `kernel` returns for each index, and waits for the result with one fence. Floats
    /// give the same bits on every run and at every thread count.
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
        let launch = Typed::reduce::<_, T, R>(label.as_ref(), indices.ranges(), kernel)?;
        let answer = Launch::submit(&launch, self)?;
        order::fence(self, &launch.label, FenceCause::ReductionResult)?;
        Ok(super::decode(&self.words(answer)?))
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
        let launch = Typed::reduce::<_, T, R>(label.as_ref(), indices.ranges(), kernel)?;
        Launch::submit(&launch.into_views(target), self).map(drop)
    }

    /// Writes the running join of what `kernel` returns to the output's elements in `range`, with
    /// no fence. Floats give the same bits on every run and at every thread count.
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
        let launch = Typed::scan::<T, R>(label.as_ref(), range, output, kernel)?;
        Launch::submit(&launch, self).map(drop)
    }

    /// Waits until this instance's work has finished.
    ///
    /// # Errors
    /// `KernelFault`, once, for the first of this thread's launches that failed here or in work that
    /// this instance waited for. If there is none, a fault of another thread's that nobody has been
    /// told of. `DeviceLost`.
    fn fence(&self, label: impl AsRef<str>) -> Result<()> {
        order::fence(self, label.as_ref(), FenceCause::Explicit)?;
        self.foreign_fault()
    }

    /// Whether a fence would return at once. This neither waits nor reports faults.
    ///
    /// # Errors
    /// `DeviceLost`.
    fn is_idle(&self) -> Result<bool> {
        self.poll()
    }

    /// Makes this instance's later work wait for what `other` holds now, without stopping the
    /// host: a `Record` and a `Wait`. Views need no such call; they bring their own waits.
    ///
    /// # Errors
    /// `DeviceLost`.
    fn wait_for(&self, other: &Self) -> Result<()> {
        if self.id() == other.id() {
            return Ok(());
        }
        super::hand_over(other.instance(), self.instance(), || self.follow(other))
    }

    /// A timer for this instance's work.
    fn timer(&self) -> Timer {
        Timer::on(self)
    }
}

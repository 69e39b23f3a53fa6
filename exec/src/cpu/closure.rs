//! Closures as kernels.

use std::marker::PhantomData;

use wakeline_kernel::param::{ElementMut, Kind};
use wakeline_kernel::{Element, Index, IndexOf, Program, Rank};

use super::space::Cpu;
use crate::launch::{Arguments, IntoParts, KernelFn, ViewArgument};
use crate::space::{Kernel, View};

impl<I: Index, T, F: Fn(I) -> T + Send + Sync> Kernel<Cpu, I, T> for F {}

impl<I: Index, T, F: Fn(I) -> T + Send + Sync> IntoParts<Cpu, I, T> for F {
    type Function = ClosureFn<I, F>;

    #[inline]
    fn into_parts(self) -> (Arguments<Cpu>, ClosureFn<I, F>) {
        (Arguments::default(), ClosureFn(self, PhantomData))
    }
}

pub(crate) struct ClosureFn<I, F>(F, PhantomData<fn(I)>);

impl<I: Index, T, F: Fn(I) -> T + Send + Sync> KernelFn for ClosureFn<I, F> {
    type Index = I;
    type Params = ();
    type Output = T;

    const PROGRAM: Option<&'static Program> = None;

    #[inline(always)]
    fn call(&self, index: I, (): &mut ()) -> T {
        (self.0)(index)
    }
}

/// Makes a kernel from a closure that writes `view`. The closure gets the index and the element at
/// that index. To read other views, it can borrow them through [`View::on_host`].
///
/// ```
/// use wakeline::prelude::*;
///
/// let exec = Cpu::new();
/// let (x, y) = (exec.view_from("x", &[1, 2, 3])?, exec.view::<i32>("y", 3)?);
/// let x = x.on_host()?;
/// exec.parallel_for("reverse", 0..3, writing(&y, |i, y| *y = x[2 - i]))?;
/// assert_eq!(y.to_vec()?, [3, 2, 1]);
/// # Ok::<(), wakeline::Error>(())
/// ```
pub fn writing<V: Element, T, F, const R: usize>(
    view: &View<V, Cpu, R>,
    closure: F,
) -> Writing<V, F, R>
where
    (): Rank<R>,
    F: Fn(IndexOf<R>, &mut V) -> T + Send + Sync,
{
    Writing(view.clone(), closure)
}

/// A closure with the view that it writes. [`writing`] makes one.
#[must_use = "a kernel runs only when a space launches it"]
pub struct Writing<V, F, const R: usize>(View<V, Cpu, R>, F);

impl<V: Element, I: Index, T, F, const R: usize> Kernel<Cpu, I, T> for Writing<V, F, R>
where
    (): Rank<R, Index = I>,
    F: Fn(I, &mut V) -> T + Send + Sync,
{
}

impl<V: Element, I: Index, T, F, const R: usize> IntoParts<Cpu, I, T> for Writing<V, F, R>
where
    (): Rank<R, Index = I>,
    F: Fn(I, &mut V) -> T + Send + Sync,
{
    type Function = WritingFn<I, V, F, R>;

    #[inline]
    fn into_parts(self) -> (Arguments<Cpu>, Self::Function) {
        let mut arguments = Arguments::default();
        let (window, kind) = (self.0.window, Kind::ElementMut);
        arguments.views.push(ViewArgument::new(window, kind, 0));
        (arguments, WritingFn(self.1, PhantomData))
    }
}

pub(crate) struct WritingFn<I, V, F, const R: usize>(F, PhantomData<fn(I, V)>);

impl<I: Index, V: Element, T, F, const R: usize> KernelFn for WritingFn<I, V, F, R>
where
    F: Fn(I, &mut V) -> T + Send + Sync,
{
    type Index = I;
    type Params = ElementMut<V, R>;
    type Output = T;

    const PROGRAM: Option<&'static Program> = None;

    #[inline(always)]
    fn call(&self, index: I, element: &mut &mut V) -> T {
        (self.0)(index, element)
    }
}

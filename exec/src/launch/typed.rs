//! A launch, and what a space must supply to run one.

use std::mem::ManuallyDrop;
use std::ops::Range;
use std::sync::Arc;

use wakeline_core::{Error, Label, Result};
use wakeline_kernel::{Data, Element, ErasedReducer, Index, Program, Reducer, Scalar, Usage};

use super::arguments::{
    Arguments, IntoParts, KernelFn, OutputWindows, Outputs, ScalarWords, ViewArgument,
};
use super::host_arguments::HostParam;
use crate::claims::Access;
use crate::instance::Backend;
use crate::layout::{Domain, Indices, ToDomain};
use crate::memory::Window;

/// What a launch does with the values that its kernel returns.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum LaunchKind {
    /// The kernel returns nothing.
    Each,
    /// Like `Each`, but with the events of a copy. The first view is the destination. The source is
    /// the second view, or the by-value argument of a fill.
    Copy,
    /// The values are joined. The result goes to the outputs, or to the host if there are none.
    Reduce,
    Scan {
        inclusive: bool,
    },
    /// The views are [sorted](super::sort). The events are those of `Each`.
    Sort,
}

/// A launch with the type of its function erased. Only its `code` still knows that type.
pub(crate) type Launch<'a, E> = TypedLaunch<E, dyn AnyFunction + 'a>;

pub(crate) trait AnyFunction: Send + Sync {}

impl<F: Send + Sync> AnyFunction for F {}

/// A kernel of type `F` with its arguments and indices.
pub(crate) struct TypedLaunch<E: LaunchBackend, F: ?Sized> {
    pub label: Label,
    pub domain: Domain,
    pub kind: LaunchKind,
    pub arguments: Arguments<E>,
    pub outputs: Outputs<E>,
    pub program: Option<&'static Program>,
    pub operator: Option<&'static ErasedReducer>,
    pub code: E::Code,
    pub function: F,
}

impl<E: LaunchBackend, F: KernelFn> TypedLaunch<E, F> {
    #[inline(always)]
    fn new<I>(
        label: &str,
        indices: &(impl ToDomain + ?Sized),
        kernel: impl IntoParts<E, I, F::Output, Function = F>,
        (kind, code, operator): (LaunchKind, E::Code, Option<&'static ErasedReducer>),
    ) -> Result<Self> {
        // With no drop to prepare for while unwinding, the compiler need not copy the arguments
        // around.
        let kernel = ManuallyDrop::new(kernel);
        let name = F::PROGRAM.map_or("closure", |program| program.name);
        let label = Label::new(if label.is_empty() { name } else { label });
        let mut domain = match indices.to_domain() {
            Ok(domain) => domain,
            Err(cause) => {
                drop(ManuallyDrop::into_inner(kernel));
                return Err(cannot_launch(&{ label }, cause));
            }
        };
        let (arguments, function) = ManuallyDrop::into_inner(kernel).into_parts();
        // A reduction keeps the order of its indices, which its reducer may depend on.
        if const { F::Index::RANK > 1 && F::Params::MAY_BE_COLUMN_MAJOR }
            && kind == LaunchKind::Each
        {
            domain.is_column_major = arguments.favour_columns(domain.rank);
        }
        let (outputs, program) = (Outputs::new(), F::PROGRAM);
        Ok(Self { label, domain, kind, arguments, outputs, program, operator, code, function })
    }

    #[inline(always)]
    pub fn each<I, D: ToDomain + ?Sized>(
        label: &str,
        indices: &D,
        kernel: impl IntoParts<E, I, (), Function = F>,
    ) -> Result<Self>
    where
        F: KernelFn<Output = ()>,
    {
        Self::new(label, indices, kernel, (LaunchKind::Each, E::code_for_each::<F, D>(), None))
    }

    #[inline(always)]
    pub fn reduce<I: Indices, T: Data, R: Reducer<T>>(
        label: &str,
        indices: &I,
        kernel: impl IntoParts<E, I::Index, T, Function = F>,
    ) -> Result<Self>
    where
        F: KernelFn<Output = T>,
    {
        let (code, operator) =
            (E::code_to_reduce::<F, R, I>(), const { &ErasedReducer::of::<R, T>() });
        Self::new(label, indices, kernel, (LaunchKind::Reduce, code, Some(operator)))
    }

    pub fn boxed<'a>(self) -> Box<Launch<'a, E>>
    where
        F: 'a,
    {
        Box::new(self)
    }

    /// Sets the views that receive the result.
    #[inline]
    pub fn into_views(mut self, target: impl OutputWindows<E>) -> Self {
        target.append_to(&mut self.outputs);
        self
    }

    #[inline]
    pub fn scan<T: Element, R: Reducer<T>>(
        label: &str,
        range: Range<usize>,
        (output, inclusive): (impl OutputWindows<E>, bool),
        kernel: impl IntoParts<E, usize, T, Function = F>,
    ) -> Result<Self>
    where
        F: KernelFn<Output = T>,
    {
        let operator = Some(const { &ErasedReducer::of::<R, T>() });
        let scan = (LaunchKind::Scan { inclusive }, E::code_to_scan::<F, R>(), operator);
        Ok(Self::new(label, &range, kernel, scan)?.into_views(output))
    }
}

#[cold]
pub(crate) fn cannot_launch(label: &str, cause: Error) -> Error {
    cause.context(format_args!("cannot launch {label:?}"))
}

impl<E: LaunchBackend> Launch<'_, E> {
    /// The kernel's views and then the outputs, each with its access.
    #[inline]
    pub fn windows(&self) -> impl Iterator<Item = (&Arc<Window<E>>, Access)> + Clone {
        let views = self.arguments.views.iter().map(|view| (&view.window, view.access()));
        views.chain(self.outputs.iter().map(|output| (output, Access::Write)))
    }

    /// Whether the launch runs a closure, which may do anything.
    #[inline]
    pub fn is_closure(&self) -> bool {
        self.program.is_none() && self.kind != LaunchKind::Sort
    }

    /// Whether this is a reduction whose result goes to the host.
    pub fn answers_host(&self) -> bool {
        self.kind == LaunchKind::Reduce && self.outputs.is_empty()
    }

    /// How the kernel uses one of its views. A closure takes all its views by element.
    pub fn usage(&self, view: &ViewArgument<E>) -> Usage {
        let by_element = Usage { only_at_index: true, ..Usage::default() };
        self.program.map_or(by_element, |it| it.analysis().usage[usize::from(view.position)])
    }

    /// Whether threads may add to zeroed copies of the view, whose sums then go to the view. A copy
    /// has the view's strides, so those must leave no gaps.
    pub fn may_add_to_copies(&self, view: &ViewArgument<E>) -> bool {
        self.usage(view).only_adds && !view.window.layout.has_gaps()
    }
}

/// What a space must supply to run launches.
pub(crate) trait LaunchBackend: Backend {
    /// The part of a launch that is compiled for its kernel's type.
    type Code: Copy + Send + Sync;

    /// What `prepare` works out for `run`.
    type Prepared: Send + Sync;

    /// A handle to a reduction's result, which `words` can read once the work has finished.
    type Answer: Send;

    fn code_for_each<F: KernelFn<Output = ()>, D: ToDomain + ?Sized>() -> Self::Code;

    fn code_to_reduce<F: KernelFn<Output: Data>, R: Reducer<F::Output>, D: ToDomain>() -> Self::Code;

    fn code_to_scan<F: KernelFn<Output: Data>, R: Reducer<F::Output>>() -> Self::Code;

    /// `V` is `()` for keys with no values.
    fn code_to_sort<K: Scalar, V: Copy>() -> Self::Code;

    /// Does the slow work that may fail, such as compiling, before any event is emitted. `fused` is
    /// one launch, or several over one domain that may run in one pass.
    fn prepare(&self, fused: &[&Launch<'_, Self>]) -> Result<Self::Prepared>;

    /// Runs or queues the launches.
    ///
    /// # Safety
    /// They have been checked, and `prepared` was made for them. Their views are claimed, and
    /// ordered after their use by other instances.
    unsafe fn run(
        &self,
        fused: &[&Launch<'_, Self>],
        prepared: &Self::Prepared,
    ) -> Result<Self::Answer>;

    /// Reads a reduction's result. A fence that covers the reduction must have returned.
    fn words(&self, answer: Self::Answer) -> Result<ScalarWords>;
}

//! One checked launch, as both a direct call and a graph's node hold it.

use std::mem::ManuallyDrop;
use std::ops::Range;
use std::sync::Arc;

use wakeline_core::events::*;
use wakeline_core::internal::{LogBuilder, Operation, operation};
use wakeline_core::{Error, ErrorKind, Label, Result};
use wakeline_kernel::{Data, Element, Operator, Program, Reducer, Usage};

use super::claim::{self, RunningClosure, Touches};
use super::outputs::{Outputs, Windows};
use super::{
    Access, Arguments, Backend, Domain, Function, Operand, Parts, Scan, Window, effects, invalid,
    order,
};

/// What is done with a kernel's values.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Form {
    /// There are none.
    Each,
    /// Like `Each`, from its second view or else its words to its first, with a copy's events.
    Copy,
    /// They are joined, into the outputs if there are any and otherwise for the host.
    Reduce,
    Scan {
        inclusive: bool,
    },
}

/// A launch whose function's type only its `code` knows.
pub(crate) type Launch<'a, E> = Typed<E, dyn Opaque + 'a>;

pub(crate) trait Opaque: Send + Sync {}

impl<F: Send + Sync> Opaque for F {}

pub(crate) struct Typed<E: Backend, F: ?Sized> {
    pub label: Label,
    pub domain: Domain,
    pub form: Form,
    pub arguments: Arguments<E>,
    pub outputs: Outputs<E>,
    pub program: Option<&'static Program>,
    pub operator: Option<&'static Operator>,
    pub code: E::Code,
    pub function: F,
}

impl<E: Backend, F: Function> Typed<E, F> {
    #[inline(always)]
    fn new<I>(
        label: &str,
        ranges: &[Range<usize>],
        kernel: impl Parts<E, I, F::Output, Function = F>,
        (form, code): (Form, E::Code),
    ) -> Result<Self> {
        // With no drop to prepare for while unwinding, the arguments need not be copied about.
        let kernel = ManuallyDrop::new(kernel);
        let name = F::PROGRAM.map_or("closure", |program| program.name);
        let label = Label::new(if label.is_empty() { name } else { label });
        let domain = match Domain::new(ranges) {
            Ok(domain) => domain,
            Err(cause) => {
                drop(ManuallyDrop::into_inner(kernel));
                return Err(cannot_launch(&{ label }, cause));
            }
        };
        let (arguments, function) = ManuallyDrop::into_inner(kernel).into_parts();
        let (outputs, program) = (Outputs::new(), F::PROGRAM);
        Ok(Self {
            label,
            domain,
            form,
            arguments,
            outputs,
            program,
            operator: None,
            code,
            function,
        })
    }

    #[inline(always)]
    pub fn each<I>(
        label: &str,
        ranges: &[Range<usize>],
        kernel: impl Parts<E, I, (), Function = F>,
    ) -> Result<Self>
    where
        F: Function<Output = ()>,
    {
        Self::new(label, ranges, kernel, (Form::Each, E::code_for_each::<F>()))
    }

    #[inline(always)]
    pub fn reduce<I, T: Data, R: Reducer<T>>(
        label: &str,
        ranges: &[Range<usize>],
        kernel: impl Parts<E, I, T, Function = F>,
    ) -> Result<Self>
    where
        F: Function<Output = T>,
    {
        let mut launch =
            Self::new(label, ranges, kernel, (Form::Reduce, E::code_to_reduce::<F, R>()))?;
        launch.operator = Some(const { &Operator::of::<R, T>() });
        Ok(launch)
    }

    pub fn boxed<'a>(self) -> Box<Launch<'a, E>>
    where
        F: 'a,
    {
        Box::new(self)
    }

    /// Leaves a reduction's value in views.
    #[inline]
    pub fn into_views(mut self, target: impl Windows<E>) -> Self {
        target.append_to(&mut self.outputs);
        self
    }

    #[inline]
    pub fn scan<T: Element, R: Reducer<T>>(
        label: &str,
        range: Range<usize>,
        output: Scan<'_, T, E>,
        kernel: impl Parts<E, usize, T, Function = F>,
    ) -> Result<Self>
    where
        E: super::ExecutionSpace,
        F: Function<Output = T>,
    {
        let (Scan::Inclusive(view) | Scan::Exclusive(view)) = output;
        let form = Form::Scan { inclusive: matches!(output, Scan::Inclusive(_)) };
        let mut launch = Self::new(label, &[range], kernel, (form, E::code_to_scan::<F, R>()))?;
        launch.operator = Some(const { &Operator::of::<R, T>() });
        Ok(launch.into_views(view))
    }
}

#[cold]
pub(crate) fn cannot_launch(label: &str, cause: Error) -> Error {
    cause.context(format_args!("cannot launch {label:?}"))
}

impl<E: Backend> Launch<'_, E> {
    /// The kernel's views, then the outputs.
    #[inline]
    pub fn windows(&self) -> impl Iterator<Item = (&Arc<Window<E>>, Access)> + Clone {
        let views = self.arguments.views.iter().map(|view| (&view.window, view.access()));
        views.chain(self.outputs.iter().map(|output| (output, Access::Write)))
    }

    #[cfg(feature = "gpu")]
    pub fn touches(&self) -> impl Iterator<Item = (&super::buffer::Buffer<E>, Access)> {
        self.windows().map(|(window, access)| (&*window.buffer, access))
    }

    /// Whether it reduces to a value for the host.
    pub fn answers_host(&self) -> bool {
        self.form == Form::Reduce && self.outputs.is_empty()
    }

    /// How the kernel uses one of its views. A closure's are all taken by element.
    pub fn usage(&self, view: &Operand<E>) -> Usage {
        let by_element = Usage { only_at_index: true, only_adds: false };
        self.program.map_or(by_element, |it| it.analysis().usage[usize::from(view.position)])
    }

    /// Checks all that the unsafe code of the spaces relies on.
    pub fn check(&self) -> Result<()> {
        self.check_and_list(&mut Touches::new())
    }

    /// Also lists the allocations in `touches`.
    #[inline(always)]
    fn check_and_list<'l>(&'l self, touches: &mut Touches<'l, E>) -> Result<()> {
        let (views, is_scan) = (&self.arguments.views[..], matches!(self.form, Form::Scan { .. }));
        let mut repeats = false;
        for (at, view) in views.iter().enumerate() {
            if view.is_per_index() && !self.domain.fits(&view.window.layout.extents) {
                return Err(self.misfit(at, Misfit::TooShort));
            }
            if is_scan && view.access() == Access::Write {
                return Err(self.misfit(at, Misfit::WrittenByScan));
            }
            repeats |= claim::merge(touches, view.window.touch(view.access()));
        }
        for (at, output) in (views.len()..).zip(&self.outputs) {
            if is_scan && !self.domain.fits(&output.layout.extents) {
                return Err(self.misfit(at, Misfit::TooShort));
            }
            if !is_scan && output.layout.shape() != [1] {
                return Err(self.misfit(at, Misfit::NotOneElement));
            }
            repeats |= claim::merge(touches, output.touch(Access::Write));
        }
        if repeats { self.check_overlaps() } else { Ok(()) }
    }

    /// `at` is the window's place in `windows`.
    #[cold]
    fn misfit(&self, at: usize, misfit: Misfit) -> Error {
        let (window, _) = self.windows().nth(at).expect("it is one of the windows");
        let (label, shape) = (&window.buffer.label, window.layout.shape());
        let (domain, role, len) = (self.domain, self.role(at), shape[0]);
        let cause = match misfit {
            Misfit::TooShort => invalid(format_args!(
                "the range {domain} reaches past view {label:?} ({role}), whose shape is {shape:?}"
            )),
            Misfit::NotOneElement => invalid(format_args!(
                "a result needs a view of one element, and {label:?} has {len}"
            )),
            Misfit::WrittenByScan => invalid(format_args!(
                "a scan's kernel may run more than once for an index, so it cannot write view {label:?}"
            )),
        };
        cannot_launch(&self.label, cause)
    }

    #[inline(never)]
    fn check_overlaps(&self) -> Result<()> {
        for (written, (window, _)) in
            self.windows().enumerate().filter(|(_, (_, access))| *access == Access::Write)
        {
            let mut others = self.windows().enumerate();
            if let Some((other, _)) =
                others.find(|(at, (it, _))| *at != written && it.overlaps(window))
            {
                let (label, written, other) =
                    (&window.buffer.label, self.role(written), self.role(other));
                let message =
                    format!("view {label:?} is written as {written} and also passed as {other}");
                return Err(cannot_launch(&self.label, Error::new(ErrorKind::Conflict, message)));
            }
        }
        Ok(())
    }

    /// What the window at this place in `windows` is to the launch.
    #[cold]
    fn role(&self, at: usize) -> String {
        match self.arguments.views.get(at).zip(self.program) {
            Some((view, program)) => {
                format!("`{}`", program.param_names[usize::from(view.position)])
            }
            None => "the output".into(),
        }
    }

    /// Checks the launch and enqueues it on `exec`, between its events.
    pub fn submit(&self, exec: &E) -> Result<E::Answer> {
        let mut touches = Touches::new();
        self.check_and_list(&mut touches)?;
        let refused = |cause| cannot_launch(&self.label, cause);
        let prepared = exec.prepare(&[self]).map_err(refused)?;
        let run = || {
            let _closure = self.program.is_none().then(|| RunningClosure::under(&touches));
            // SAFETY: `enqueue` claims and orders the views.
            unsafe { exec.run(&[self], &prepared) }
        };
        let views = self.windows().map(|(window, access)| (&**window, access));
        let run = || effects::run(std::iter::once(self), &touches, run);
        order::enqueue(exec, (&touches, views), || self.begin(exec), refused, run)
    }

    #[inline]
    fn begin<'c>(&self, exec: &'c E) -> Running<'c> {
        let (clock, dev_id, name) = (exec.clock(), exec.instance().id, || self.label.clone());
        match self.form {
            Form::Each => Running::Each(operation(clock, |event_id| BeginParallelFor {
                name: name(),
                dev_id,
                event_id,
            })),
            Form::Reduce => Running::Reduce(operation(clock, |event_id| BeginParallelReduce {
                name: name(),
                dev_id,
                event_id,
            })),
            Form::Scan { .. } => Running::Scan(operation(clock, |event_id| BeginParallelScan {
                name: name(),
                dev_id,
                event_id,
            })),
            Form::Copy => Running::Copy(operation(clock, |id| self.begin_copy(dev_id, id))),
        }
    }

    fn begin_copy(&self, dev_id: u32, event_id: u64) -> BeginDeepCopy {
        let mut views = self.arguments.views.iter().map(|view| view.window.describe());
        let dst = views.next().expect("a copy has a destination");
        let src = views.next().unwrap_or_else(|| on_host("Scalar", 0, dst.size));
        BeginDeepCopy { dst, src, dev_id, event_id }
    }

    /// Adds the Begin that it would have as a direct launch on the instance `dev_id`.
    pub(super) fn push_begin(&self, dev_id: u32, begins: &mut LogBuilder) {
        let (name, event_id) = (self.label.clone(), 0);
        match self.form {
            Form::Each => begins.push(BeginParallelFor { name, dev_id, event_id }, 0),
            Form::Reduce => begins.push(BeginParallelReduce { name, dev_id, event_id }, 0),
            Form::Scan { .. } => begins.push(BeginParallelScan { name, dev_id, event_id }, 0),
            Form::Copy => begins.push(self.begin_copy(dev_id, event_id), 0),
        }
    }
}

enum Misfit {
    TooShort,
    NotOneElement,
    WrittenByScan,
}

/// Emits the End that fits the Begin when it is dropped.
#[expect(dead_code)]
enum Running<'c> {
    Each(Operation<'c, EndParallelFor>),
    Reduce(Operation<'c, EndParallelReduce>),
    Scan(Operation<'c, EndParallelScan>),
    Copy(Operation<'c, EndDeepCopy>),
}

/// Describes one side of a copy that is no view.
pub(super) fn on_host(label: &str, address: usize, size: u64) -> Allocation {
    Allocation { space: "Host".into(), label: label.into(), address: address as u64, size }
}

//! A kernel with its arguments.

use std::marker::PhantomData;
use std::sync::Arc;

use smallvec::SmallVec;
use wakeline_kernel::param::{self, Kind, Param};
use wakeline_kernel::{Body, Data, Element, Index, Number, Program};

use super::{Access, Backend, ExecutionSpace, OnHost, View, Window, Words};

/// What the space `E` can launch over indices of type `I`, giving a `T` for each: a
/// [`#[kernel]`](macro@crate::kernel::kernel) function with its arguments or, on the CPU, a closure.
#[diagnostic::on_unimplemented(
    message = "`{E}` cannot launch this as a kernel that takes `{I}` and returns `{T}`",
    note = "a kernel's views must belong to the space that runs it, and its index must fit the range",
    note = "only `Cpu` takes closures; elsewhere, call a `#[kernel]` function"
)]
#[expect(private_bounds)]
pub trait Kernel<E: ExecutionSpace, I = usize, T = ()>: Parts<E, I, T> {}

/// The private side of [`Kernel`].
pub(crate) trait Parts<E: Backend, I, T> {
    type Function: Function<Output = T>;

    fn into_parts(self) -> (Arguments<E>, Self::Function);
}

/// A kernel's code.
pub(crate) trait Function: Send + Sync {
    type Index: Index;
    type Params: OnHost;
    type Output;

    /// A closure has none.
    const PROGRAM: Option<&'static Program>;

    fn call(
        &self,
        index: Self::Index,
        arguments: &mut <Self::Params as Param>::Host<'_>,
    ) -> Self::Output;
}

/// A kernel's arguments, with their types erased.
pub(crate) struct Arguments<E: Backend> {
    pub views: SmallVec<[Operand<E>; 6]>,
    /// The scalars of all that is passed by value.
    pub words: Words,
    pub workgroup_size: Option<u32>,
}

pub(crate) struct Operand<E: Backend> {
    pub window: Arc<Window<E>>,
    pub kind: Kind,
    /// Its place among the parameters after the index.
    pub position: u16,
    /// It is a slice of which the CPU's code gets only the elements at its thread's indices.
    pub is_narrowed: bool,
}

impl<E: Backend> Default for Arguments<E> {
    fn default() -> Self {
        Self { views: SmallVec::new(), words: Words::new(), workgroup_size: None }
    }
}

impl<E: Backend> Operand<E> {
    #[inline]
    pub fn access(&self) -> Access {
        match self.kind {
            Kind::Own | Kind::Row | Kind::Atomics | Kind::Scatters => Access::Write,
            Kind::OwnRead | Kind::Slice | Kind::Cells | Kind::Uniform => Access::Read,
        }
    }

    /// Whether each index gets its own element or row, with no bounds check.
    #[inline]
    pub fn is_per_index(&self) -> bool {
        matches!(self.kind, Kind::Own | Kind::OwnRead | Kind::Row)
    }
}

/// A kernel with its arguments, ready to launch. Calling a `#[kernel]` function makes one. It
/// shares its views, so it borrows nothing.
///
/// ```
/// use wakeline::prelude::*;
///
/// #[kernel]
/// fn set(_i: usize, y: &mut u32, value: u32) {
///     *y = value;
/// }
///
/// let exec = Cpu::new();
/// let y = exec.view("y", 2)?;
/// let sevens = set(&y, 7).workgroup_size(64);
/// exec.parallel_for("sevens", 0..2, sevens)?;
/// assert_eq!(y.to_vec()?, [7, 7]);
/// # Ok::<(), wakeline::Error>(())
/// ```
#[must_use = "a kernel runs only when a space launches it"]
pub struct Bound<B, E: ExecutionSpace> {
    arguments: Arguments<E>,
    body: PhantomData<fn() -> B>,
}

impl<B: Body, E: ExecutionSpace> Bound<B, E> {
    #[doc(hidden)]
    #[inline(always)]
    #[expect(private_bounds)]
    pub fn new(arguments: impl Pass<B::Params, E>) -> Self {
        let append = arguments.pass(0);
        let mut arguments = Arguments::default();
        append(&mut arguments);
        Self { arguments, body: PhantomData }
    }

    /// Sets how many GPU threads form a workgroup; the default is 256. The CPU ignores it. A float
    /// reduction or scan may round differently at another size.
    pub fn workgroup_size(mut self, threads: u32) -> Self {
        self.arguments.workgroup_size = Some(threads);
        self
    }
}

impl<B: Body<Params: OnHost>, E: ExecutionSpace> Kernel<E, B::Index, B::Output> for Bound<B, E> {}

impl<B: Body<Params: OnHost>, E: ExecutionSpace> Parts<E, B::Index, B::Output> for Bound<B, E> {
    type Function = PhantomData<fn() -> B>;

    #[inline]
    fn into_parts(self) -> (Arguments<E>, Self::Function) {
        (self.arguments, self.body)
    }
}

impl<B: Body<Params: OnHost>> Function for PhantomData<fn() -> B> {
    type Index = B::Index;
    type Params = B::Params;
    type Output = B::Output;

    const PROGRAM: Option<&'static Program> = Some(&Program::of::<B>());

    #[inline(always)]
    fn call(&self, index: B::Index, arguments: &mut <B::Params as Param>::Host<'_>) -> B::Output {
        B::run(index, arguments)
    }
}

/// What can be passed for the marker `P`, or for a list of markers.
pub(crate) trait Pass<P, E: Backend> {
    /// Gives what appends it. With all views cloned first, no atomic update comes between the
    /// appends, and the compiler can build the lists in their final place.
    fn pass(self, position: u16) -> impl FnOnce(&mut Arguments<E>);
}

macro_rules! views {
    ($($Marker:ident<T: $Bound:ident $(, $N:ident: $Const:ty)?>, rank $rank:tt;)*) => {$(
        impl<T: $Bound, E: ExecutionSpace $(, const $N: $Const)?> Pass<param::$Marker<T $(, $N)?>, E>
            for &View<T, E, $rank>
        {
            #[inline(always)]
            fn pass(self, position: u16) -> impl FnOnce(&mut Arguments<E>) {
                let window = Arc::clone(&self.window);
                #[inline(always)]
                move |all| all.views.push(Operand { window, kind: Kind::$Marker, position, is_narrowed: false })
            }
        }
    )*};
}
views! {
    Own<T: Element, R: usize>, rank R;
    OwnRead<T: Element, R: usize>, rank R;
    Row<T: Element, R: usize>, rank R;
    Slice<T: Element>, rank 1;
    Cells<T: Element, R: usize>, rank R;
    Atomics<T: Number>, rank 1;
    Scatters<T: Number>, rank 1;
}

impl<T: Element, E: ExecutionSpace> Pass<param::SliceAtIndex<T>, E> for &View<T, E> {
    #[inline(always)]
    fn pass(self, position: u16) -> impl FnOnce(&mut Arguments<E>) {
        let window = Arc::clone(&self.window);
        #[inline(always)]
        move |all| {
            all.views.push(Operand { window, kind: Kind::Slice, position, is_narrowed: true })
        }
    }
}

impl<T: Data, E: Backend> Pass<param::Uniform<T>, E> for T {
    #[inline(always)]
    fn pass(self, _: u16) -> impl FnOnce(&mut Arguments<E>) {
        #[inline(always)]
        move |all| self.to_bits(&mut |_, word| all.words.push(word))
    }
}

impl<E: Backend> Pass<(), E> for () {
    #[inline(always)]
    fn pass(self, _: u16) -> impl FnOnce(&mut Arguments<E>) {
        |_| ()
    }
}

impl<E: Backend, P, Ps, First: Pass<P, E>, Rest: Pass<Ps, E>> Pass<(P, Ps), E> for (First, Rest) {
    #[inline(always)]
    fn pass(self, position: u16) -> impl FnOnce(&mut Arguments<E>) {
        let (first, rest) = (self.0.pass(position), self.1.pass(position + 1));
        #[inline(always)]
        move |all| {
            first(all);
            rest(all);
        }
    }
}

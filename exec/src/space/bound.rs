//! A `#[kernel]` function with its arguments, and the types that each kind of parameter accepts.

use std::marker::PhantomData;
use std::sync::Arc;

use wakeline_kernel::param::{self, Kind, Param};
use wakeline_kernel::{Body, Data, Element, HasRank, Number, Offset};

use super::interface::{ExecutionSpace, Kernel, View};
use crate::instance::Backend;
use crate::launch::{Arguments, HostParam, IntoParts, ViewArgument};

/// A kernel with its arguments, ready to launch. Calling a `#[kernel]` function makes one. It holds
/// clones of its views, so it borrows nothing.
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
    pub fn new(arguments: impl AsArgument<B::Params, E>) -> Self {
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

    /// Sets how many GPU threads form a [`Team`](wakeline_kernel::Team): a power of two, up to the
    /// size of a workgroup. The default follows the work of each index. The CPU ignores it. A team's
    /// float reduction or scan may round differently at another size.
    ///
    /// A launch fails with `InvalidArgument` if the size is no power of two or the kernel has no team.
    pub fn team_size(mut self, lanes: u32) -> Self {
        self.arguments.team_size = Some(lanes);
        self
    }
}

impl<B: Body<Params: HostParam>, E: ExecutionSpace> Kernel<E, B::Index, B::Output> for Bound<B, E> {}

impl<B: Body<Params: HostParam>, E: ExecutionSpace> IntoParts<E, B::Index, B::Output>
    for Bound<B, E>
{
    type Function = PhantomData<fn() -> B>;

    #[inline]
    fn into_parts(self) -> (Arguments<E>, Self::Function) {
        (self.arguments, self.body)
    }
}

/// An argument for the parameter that the marker type `P` describes, or a list of both.
pub(crate) trait AsArgument<P, E: Backend> {
    /// Returns a function that appends the argument. All views are thus cloned first, so no atomic
    /// update comes between the appends, and the compiler can build the lists in their final place.
    fn pass(self, position: u16) -> impl FnOnce(&mut Arguments<E>);
}

macro_rules! views {
    ($($Marker:ident<T: $Bound:ident $(, $N:ident: $Const:ty)?>, rank $rank:tt;)*) => {$(
        impl<T: $Bound, E: ExecutionSpace $(, const $N: $Const)?> AsArgument<param::$Marker<T $(, $N)?>, E>
            for &View<T, E, $rank>
        {
            #[inline(always)]
            fn pass(self, position: u16) -> impl FnOnce(&mut Arguments<E>) {
                let window = Arc::clone(&self.window);
                #[inline(always)]
                move |all| all.views.push(ViewArgument::new(window, Kind::$Marker, position))
            }
        }
    )*};
}
views! {
    ElementMut<T: Element, R: usize>, rank R;
    ElementRef<T: Element, R: usize>, rank R;
    RowMut<T: Element, R: usize>, rank R;
    RowRef<T: Element, R: usize>, rank R;
    InPlaceParam<T: Element, R: usize>, rank R;
    Slice<T: Element>, rank 1;
    GridParam<T: Element, R: usize>, rank R;
    Atomics<T: Number, R: usize>, rank R;
    Scatters<T: Number>, rank 1;
}

impl<T: Element, E: ExecutionSpace> AsArgument<param::SliceAtIndex<T>, E> for &View<T, E> {
    #[inline(always)]
    fn pass(self, position: u16) -> impl FnOnce(&mut Arguments<E>) {
        let window = Arc::clone(&self.window);
        #[inline(always)]
        move |all| {
            all.views.push(ViewArgument {
                is_narrowed: true,
                ..ViewArgument::new(window, Kind::Slice, position)
            })
        }
    }
}

macro_rules! segments {
    ($($Marker:ident)*) => {$(
        impl<T: Element, O: Offset, E: ExecutionSpace> AsArgument<param::$Marker<T>, E>
            for (&View<T, E>, &View<O, E>)
        {
            #[inline(always)]
            fn pass(self, position: u16) -> impl FnOnce(&mut Arguments<E>) {
                let views = [(&self.0.window, Kind::$Marker), (&self.1.window, Kind::Offsets)];
                let views = views.map(|(window, kind)| {
                    ViewArgument::new(Arc::clone(window), kind, position)
                });
                move |all| all.views.extend(views)
            }
        }
    )*};
}
segments!(SegmentMut SegmentRef);

impl<T: Element, E: ExecutionSpace, I: HasRank<R>, const R: usize>
    AsArgument<param::TileParam<T, R>, E> for (&View<T, E, R>, I)
{
    #[inline(always)]
    fn pass(self, position: u16) -> impl FnOnce(&mut Arguments<E>) {
        let (window, kind) = (Arc::clone(&self.0.window), Kind::TileParam);
        move |all| {
            let first_word = all.words.len() as u32;
            all.views
                .push(ViewArgument { first_word, ..ViewArgument::new(window, kind, position) });
            all.words.extend(self.1.to_array().map(|extent| extent as u64));
        }
    }
}

impl<E: Backend> AsArgument<param::TeamParam, E> for () {
    #[inline(always)]
    fn pass(self, _: u16) -> impl FnOnce(&mut Arguments<E>) {
        |_| ()
    }
}

impl<T: Data, E: Backend> AsArgument<param::Uniform<T>, E> for T {
    #[inline(always)]
    fn pass(self, _: u16) -> impl FnOnce(&mut Arguments<E>) {
        #[inline(always)]
        move |all| self.to_bits(&mut |_, word| all.words.push(word))
    }
}

impl<E: Backend> AsArgument<(), E> for () {
    #[inline(always)]
    fn pass(self, _: u16) -> impl FnOnce(&mut Arguments<E>) {
        |_| ()
    }
}

impl<E: Backend, P: Param, Ps, First: AsArgument<P, E>, Rest: AsArgument<Ps, E>>
    AsArgument<(P, Ps), E> for (First, Rest)
{
    #[inline(always)]
    fn pass(self, position: u16) -> impl FnOnce(&mut Arguments<E>) {
        let (first, rest) = (self.0.pass(position), self.1.pass(position + P::COUNT));
        #[inline(always)]
        move |all| {
            first(all);
            rest(all);
        }
    }
}

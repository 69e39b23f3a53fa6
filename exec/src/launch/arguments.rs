//! A kernel's code and its arguments, in the form that both spaces take.

use std::marker::PhantomData;
use std::sync::Arc;

use smallvec::SmallVec;
use wakeline_kernel::param::{Kind, Param};
use wakeline_kernel::{Body, Data, Index, Program};

use super::host_arguments::HostParam;
use crate::claims::Access;
use crate::instance::Backend;
use crate::memory::Window;

/// The private side of [`Kernel`](crate::Kernel): splits it into arguments and code.
pub(crate) trait IntoParts<E: Backend, I, T> {
    type Function: KernelFn<Output = T>;

    fn into_parts(self) -> (Arguments<E>, Self::Function);
}

/// A kernel's code: a `#[kernel]` function or a closure.
pub(crate) trait KernelFn: Send + Sync {
    type Index: Index;
    type Params: HostParam;
    type Output;

    /// The description from which the GPU builds a shader. It is `None` for a closure.
    const PROGRAM: Option<&'static Program>;

    fn call(
        &self,
        index: Self::Index,
        arguments: &mut <Self::Params as Param>::Host<'_>,
    ) -> Self::Output;
}

/// A kernel's arguments, with their types erased.
pub(crate) struct Arguments<E: Backend> {
    pub views: SmallVec<[ViewArgument<E>; 6]>,
    /// The scalars of the arguments that are passed by value and the extents of tiles, in the order of
    /// the parameters.
    pub words: ScalarWords,
    pub workgroup_size: Option<u32>,
    pub team_size: Option<u32>,
}

/// A view that is passed to a kernel.
pub(crate) struct ViewArgument<E: Backend> {
    pub window: Arc<Window<E>>,
    pub kind: Kind,
    /// The position of its parameter, not counting the index.
    pub position: u16,
    /// Whether it is a *narrowed* slice. The kernel reads such a slice only as `x[i]`, so each CPU
    /// thread gets just the elements at its own indices.
    pub is_narrowed: bool,
    /// For a tile, the position of its extents among the words.
    pub first_word: u32,
}

impl<E: Backend> Default for Arguments<E> {
    fn default() -> Self {
        Self {
            views: SmallVec::new(),
            words: ScalarWords::new(),
            workgroup_size: None,
            team_size: None,
        }
    }
}

impl<E: Backend> Arguments<E> {
    /// The position in `views` of the values of each `SegmentMut`. Its offsets come next.
    #[inline]
    pub fn written_segments(&self) -> impl Iterator<Item = usize> {
        (0..self.views.len()).filter(|&at| self.views[at].kind == Kind::SegmentMut)
    }

    /// The extents of a full tile of the view, which must be taken as a tile.
    #[inline]
    pub fn tile_extents(&self, view: &ViewArgument<E>) -> &[u64] {
        &self.words[view.first_word as usize..][..view.window.layout.rank]
    }

    /// Whether a launch of this rank had best run along the first axis fastest. That follows the
    /// first view of the rank that is written, or else the first that is read.
    pub fn favour_columns(&self, rank: usize) -> bool {
        let views = self.views.iter().filter(|view| view.window.layout.rank == rank);
        let leader = views.min_by_key(|view| !view.kind.is_written());
        leader.is_some_and(|view| view.window.layout.is_column_major())
    }
}

impl<E: Backend> ViewArgument<E> {
    #[inline(always)]
    pub fn new(window: Arc<Window<E>>, kind: Kind, position: u16) -> Self {
        Self { window, kind, position, is_narrowed: false, first_word: 0 }
    }

    #[inline]
    pub fn access(&self) -> Access {
        if self.kind.is_written() { Access::Write } else { Access::Read }
    }

    /// Whether each index gets its own element or row, with no bounds check.
    #[inline]
    pub fn is_per_index(&self) -> bool {
        self.kind.is_per_index()
    }
}

impl<B: Body<Params: HostParam>> KernelFn for PhantomData<fn() -> B> {
    type Index = B::Index;
    type Params = B::Params;
    type Output = B::Output;

    const PROGRAM: Option<&'static Program> = Some(&Program::of::<B>());

    #[inline(always)]
    fn call(&self, index: B::Index, arguments: &mut <B::Params as Param>::Host<'_>) -> B::Output {
        B::run(index, arguments)
    }
}

/// The scalars of a value, each in one 64-bit word.
pub(crate) type ScalarWords = SmallVec<[u64; 4]>;

/// The value whose scalars these are.
#[inline]
pub(crate) fn decode<T: Data>(words: &[u64]) -> T {
    let mut words = words.iter();
    T::from_bits(&mut |_| *words.next().expect("each scalar has a word"))
}

/// The views that receive the result of a reduction or a scan.
pub(crate) type Outputs<E> = SmallVec<[Arc<Window<E>>; 2]>;

/// The private side of [`Target`](crate::Target).
pub(crate) trait OutputWindows<E: Backend> {
    /// Appends the views in the order of the value's scalars.
    fn append_to(self, outputs: &mut Outputs<E>);
}

/// The scalars of `value`. This is the reverse of [`decode`].
#[inline(always)]
pub(crate) fn encode<T: Data>(value: &T) -> ScalarWords {
    let mut words = ScalarWords::new();
    value.to_bits(&mut |_, word| words.push(word));
    words
}

impl<E: Backend, F: KernelFn> IntoParts<E, F::Index, F::Output> for (Arguments<E>, F) {
    type Function = F;

    fn into_parts(self) -> Self {
        self
    }
}

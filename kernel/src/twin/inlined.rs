//! The CPU's `map` and `array::from_fn`, which are always inlined.
//!
//! A kernel's loop is compiled once for each width of vector. A function that is not inlined into it
//! gets none of those instructions, and keeps the loop from vectorising. The standard versions stop
//! being inlined as soon as their closure holds a float function or another loop.

use std::mem::MaybeUninit;

use crate::unrolled::Unrolled;

/// Like the standard `Map`, but the standard adaptors know nothing of it, so they take each item in
/// turn. Otherwise `skip` and `zip` might jump over items and never call the closure for them, as
/// the GPU does. A closure can count its calls or panic, so that would show.
pub struct Map<I, F> {
    pub(super) items: I,
    pub(super) change: F,
}

impl<B, I: Iterator, F: FnMut(I::Item) -> B> Iterator for Map<I, F> {
    type Item = B;

    #[inline(always)]
    fn next(&mut self) -> Option<B> {
        Some((self.change)(self.items.next()?))
    }

    #[inline(always)]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.items.size_hint()
    }
}

impl<B, I: DoubleEndedIterator, F: FnMut(I::Item) -> B> DoubleEndedIterator for Map<I, F> {
    #[inline(always)]
    fn next_back(&mut self) -> Option<B> {
        Some((self.change)(self.items.next_back()?))
    }
}

impl<B, I: ExactSizeIterator, F: FnMut(I::Item) -> B> ExactSizeIterator for Map<I, F> {}

/// Like `std::array::from_fn`. A panic leaks the items, but a kernel's need no drop.
#[inline(always)]
pub(super) fn array_of<T, const N: usize>(mut item: impl FnMut(usize) -> T) -> [T; N] {
    let mut items = [const { MaybeUninit::uninit() }; N];
    let mut turns = Unrolled::new(
        0..N,
        #[inline(always)]
        |at: usize| _ = items[at].write(item(at)),
    );
    // LLVM would unroll only a small body.
    macro_rules! unroll {
        ($($run:ident $turns:literal)*) => {$(
            if const { !cfg!(debug_assertions) && N < 16 && N & $turns != 0 } {
                turns.$run();
            }
        )*};
    }
    unroll!(eight 8 four 4 two 2 one 1);
    turns.finish();
    // SAFETY: the turns have written every item, and the two arrays have the same layout.
    unsafe { (&raw const items).cast::<[T; N]>().read() }
}

/// Calls `written`, which is a function whose path ends in `array::from_fn`.
#[inline(always)]
pub fn cpu_from_fn<T, const N: usize, F: FnMut(usize) -> T, Written: FnOnce(F) -> [T; N]>(
    item: F,
    written: Written,
) -> [T; N] {
    #[inline(always)]
    fn are_one_type<A, B>(_: &A, _: &B) -> bool {
        typeid::of::<A>() == typeid::of::<B>()
    }
    let is_standard = are_one_type(&written, &std::array::from_fn::<T, N, F>);
    if is_standard { array_of(item) } else { written(item) }
}

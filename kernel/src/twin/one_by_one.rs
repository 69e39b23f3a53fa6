//! Makes the CPU call the closure of a `map` for the same items as the GPU does.
//!
//! Where the standard library knows an iterator's length, `skip` and `zip` may jump over items and
//! never call the closure for them. A closure can count its calls or panic, so that would show.

/// An iterator of which the standard adaptors know nothing, so that they take each item in turn.
pub struct OneByOne<I>(pub(super) I);

impl<I: Iterator> Iterator for OneByOne<I> {
    type Item = I::Item;

    #[inline(always)]
    fn next(&mut self) -> Option<I::Item> {
        self.0.next()
    }

    #[inline(always)]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }

    #[inline(always)]
    fn fold<B, F: FnMut(B, I::Item) -> B>(self, initial: B, step: F) -> B {
        self.0.fold(initial, step)
    }
}

impl<I: DoubleEndedIterator> DoubleEndedIterator for OneByOne<I> {
    #[inline(always)]
    fn next_back(&mut self) -> Option<I::Item> {
        self.0.next_back()
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for OneByOne<I> {}

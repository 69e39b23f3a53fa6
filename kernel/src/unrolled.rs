//! The CPU's side of an unrolled `for` loop. The macros choose which of its methods to call.

/// A loop's items and its body. Each method runs up to that many turns, with no loop.
pub struct Unrolled<I, F> {
    items: I,
    body: F,
}

macro_rules! doublings {
    ($($twice:ident = $half:ident,)*) => {$(
        #[inline(always)]
        pub fn $twice(&mut self) {
            self.$half();
            self.$half();
        }
    )*};
}

impl<I: Iterator, F: FnMut(I::Item)> Unrolled<I, F> {
    #[inline(always)]
    pub fn new(items: I, body: F) -> Self {
        Self { items, body }
    }

    #[inline(always)]
    pub fn one(&mut self) {
        if let Some(item) = self.items.next() {
            (self.body)(item);
        }
    }

    doublings!(two = one, four = two, eight = four, sixteen = eight,);

    /// Runs the turns that are left.
    #[inline(always)]
    pub fn finish(&mut self) {
        #[expect(clippy::while_let_on_iterator, reason = "`for` makes more calls in a debug build")]
        while let Some(item) = self.items.next() {
            (self.body)(item);
        }
    }
}

#[test]
fn each_item_comes_once_and_in_order() {
    for len in 0..40 {
        let mut seen = Vec::new();
        let mut turns = Unrolled::new(0..len, |item| seen.push(item));
        turns.sixteen();
        turns.one();
        turns.finish();
        assert!(seen.into_iter().eq(0..len));
    }
}

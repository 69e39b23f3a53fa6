//! One match of `find_all!`.

use std::ops::Deref;

/// A match of [`find_all!`](crate::find_all). It has a field for each capture, through `Deref`.
///
/// ```
/// let found = wakeline::find_all!([Err(7), Ok(()), Err(8)], Err(?code));
/// assert_eq!((found[1].code, &found[1].positions), (8, &vec![2]));
/// ```
#[derive(Debug)]
pub struct Found<C> {
    /// The indices of its events, in their order.
    pub positions: Vec<usize>,
    /// The captured values, for moving them out.
    pub captures: C,
}

impl<C> Found<C> {
    pub(super) fn new(positions: Vec<usize>, captures: C) -> Self {
        Self { positions, captures }
    }
}

impl<C> Deref for Found<C> {
    type Target = C;

    fn deref(&self) -> &C {
        &self.captures
    }
}

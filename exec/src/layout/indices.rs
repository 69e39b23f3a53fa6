//! How a program writes the indices of a launch or a subview.

use std::ops::Range;
use std::slice;

use wakeline_core::Result;
use wakeline_kernel::Index;

use super::domain::Domain;

/// The indices of a launch or a subview: `0..n`, or an array of two to six such ranges. A launch also
/// takes one colour of those, as [`Coloured`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is no range of indices",
    note = "write `start..end` over `usize`, or an array of two to six of those"
)]
#[expect(private_bounds)]
pub trait Indices: ToDomain {
    /// The type of the first parameter of a kernel over these indices.
    type Index: Index;
}

/// The private side of [`Indices`]. It seals that trait, because unsafe code relies on one axis for
/// each coordinate of the index.
pub(crate) trait ToDomain {
    /// Whether the domain has only one colour of its box.
    const IS_COLOURED: bool = false;

    fn to_domain(&self) -> Result<Domain>;
}

impl ToDomain for [Range<usize>] {
    #[inline]
    fn to_domain(&self) -> Result<Domain> {
        Domain::new(self)
    }
}

impl ToDomain for Range<usize> {
    #[inline]
    fn to_domain(&self) -> Result<Domain> {
        Domain::new(slice::from_ref(self))
    }
}

impl<const R: usize> ToDomain for [Range<usize>; R] {
    #[inline]
    fn to_domain(&self) -> Result<Domain> {
        Domain::new(self)
    }
}

impl Indices for Range<usize> {
    type Index = usize;
}

impl<const R: usize> Indices for [Range<usize>; R]
where
    [usize; R]: Index,
{
    type Index = [usize; R];
}

/// The indices of one colour within some ranges. A kernel that is launched over them can update a
/// view [in place](wakeline_kernel::InPlace). The other indices get no thread.
///
/// A colour depends on the coordinates alone, and not on where the ranges start.
///
/// ```
/// use wakeline::prelude::*;
///
/// #[kernel]
/// fn paint(_at: [usize; 2], cell: &mut u32, colour: u32) {
///     *cell = colour;
/// }
///
/// let exec = Cpu::new();
/// let board = exec.view_nd("board", [2, 4])?;
/// exec.parallel_for("", Coloured::black([0..2, 0..4]), paint(&board, 1))?;
/// assert_eq!(board.to_vec()?, [0, 1, 0, 1, 1, 0, 1, 0]);
/// exec.parallel_for("", Coloured::stride([0..2, 0..4], [2, 3], [1, 0]), paint(&board, 7))?;
/// assert_eq!(board.to_vec()?, [0, 1, 0, 1, 7, 0, 1, 7]);
/// # Ok::<(), wakeline::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Coloured<I: Indices> {
    ranges: I,
    rule: Rule<I::Index>,
}

#[derive(Debug, Clone)]
enum Rule<Index> {
    Parity(usize),
    Stride { steps: Index, colour: Index },
}

/// [`Indices`] that have no colour yet.
#[diagnostic::on_unimplemented(message = "`{Self}` is no range or array of ranges")]
trait Ranges {}

impl Ranges for Range<usize> {}

impl<const R: usize> Ranges for [Range<usize>; R] {}

#[expect(private_bounds)]
impl<I: Indices + Ranges> Coloured<I> {
    /// The indices whose coordinates have an even sum. No two of them are direct neighbours along an
    /// axis, which suits stencils of 3, 5 and 7 points.
    pub fn red(ranges: I) -> Self {
        Self { ranges, rule: Rule::Parity(0) }
    }

    /// The indices whose coordinates have an odd sum.
    pub fn black(ranges: I) -> Self {
        Self { ranges, rule: Rule::Parity(1) }
    }

    /// The indices for which `index % steps == colour` along each axis. A stencil of 9 points needs
    /// the steps `[2, 2]`, and a launch for each of the four colours from `[0, 0]` to `[1, 1]`.
    ///
    /// The launch gives `InvalidArgument` unless each coordinate of `colour` is below its step.
    pub fn stride(ranges: I, steps: I::Index, colour: I::Index) -> Self {
        Self { ranges, rule: Rule::Stride { steps, colour } }
    }
}

impl<I: Indices> ToDomain for Coloured<I> {
    const IS_COLOURED: bool = true;

    fn to_domain(&self) -> Result<Domain> {
        let whole = self.ranges.to_domain()?;
        match &self.rule {
            Rule::Parity(parity) => Ok(whole.checkerboard(*parity)),
            Rule::Stride { steps, colour } => {
                whole.strided(steps.coordinates(), colour.coordinates())
            }
        }
    }
}

impl<I: Indices> Indices for Coloured<I> {
    type Index = I::Index;
}

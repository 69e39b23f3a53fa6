//! Parameters that are plain slices inside a kernel. Their names tell `#[kernel]` which part of a
//! view each index gets.

use crate::Element;

/// The row at the kernel's index, read-only, in a view with one more axis than the index. Write
/// `&mut [T]` for a row that the kernel may change.
///
/// ```
/// use wakeline::prelude::*;
///
/// #[kernel]
/// fn spread(_i: usize, out: &mut i32, row: Row<i32>) {
///     *out = row[row.len() - 1] - row[0];
/// }
///
/// let exec = Cpu::new();
/// let table = exec.view_from("table", &[1, 2, 4, 10, 20, 40])?.reshape([2, 3])?;
/// let out = exec.view("out", 2)?;
/// exec.parallel_for("", 0..2, spread(&out, &table))?;
/// assert_eq!(out.to_vec()?, [3, 30]);
/// # Ok::<(), wakeline::Error>(())
/// ```
pub type Row<'a, T> = &'a [T];

/// The elements `values[offsets[i]..offsets[i + 1]]` for the kernel's index `i`, read-only. The
/// caller passes `(&values, &offsets)`, where the offsets are `u32`, `u64` or `usize`.
///
/// Offsets that run backwards or pass the end of the values are a `KernelFault`.
///
/// ```
/// use wakeline::prelude::*;
///
/// #[kernel]
/// fn total(_i: usize, out: &mut i32, group: Segment<i32>) {
///     for item in group {
///         *out += item;
///     }
/// }
///
/// let exec = Cpu::new();
/// let values = exec.view_from("values", &[1, 2, 3, 4])?;
/// let (offsets, out) = (exec.view_from("offsets", &[0_u32, 3, 3, 4])?, exec.view("out", 3)?);
/// exec.parallel_for("", 0..3, total(&out, (&values, &offsets)))?;
/// assert_eq!(out.to_vec()?, [6, 0, 4]);
/// # Ok::<(), wakeline::Error>(())
/// ```
pub type Segment<'a, T> = &'a [T];

/// A [`Segment`] that the kernel may change. All the offsets of the launch's range are checked
/// before any index runs, so two segments never share an element.
///
/// ```
/// use wakeline::prelude::*;
///
/// #[kernel]
/// fn label(i: usize, group: SegmentMut<usize>) {
///     group.fill(i);
/// }
///
/// let exec = Cpu::new();
/// let (labels, offsets) = (exec.view("labels", 4)?, exec.view_from("offsets", &[0_u32, 1, 1, 4])?);
/// exec.parallel_for("", 0..3, label((&labels, &offsets)))?;
/// assert_eq!(labels.to_vec()?, [0, 2, 2, 2]);
/// # Ok::<(), wakeline::Error>(())
/// ```
pub type SegmentMut<'a, T> = &'a mut [T];

/// A type that the offsets of a [`Segment`] can have: `u32`, `u64` or `usize`.
#[diagnostic::on_unimplemented(
    message = "the offsets of a segment are `u32`, `u64` or `usize`, not `{Self}`"
)]
#[expect(private_bounds)]
pub trait Offset: Element + Unsigned {}

/// Seals [`Offset`], since both spaces read an offset as an unsigned integer of its size.
trait Unsigned {}

macro_rules! offsets {
    ($($T:ty)*) => {$(
        impl Unsigned for $T {}
        impl Offset for $T {}
    )*};
}
offsets!(u32 u64 usize);

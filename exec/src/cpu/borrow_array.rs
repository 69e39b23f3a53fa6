//! Views of arrays of the crate `ndarray`.

use std::ptr::NonNull;

use ndarray::{ArrayView, ArrayViewMut, Dim, Dimension};
use wakeline_core::Result;
use wakeline_kernel::Element;

use super::borrow::BorrowScope;
use super::space::Cpu;
use crate::claims::Access;
use crate::error::invalid;
use crate::layout::Layout;
use crate::space::View;

impl<'data> BorrowScope<'data> {
    /// Like [`view`](Self::view), for an array of rank 1 to 6. It needs the feature `ndarray`.
    ///
    /// # Errors
    /// `InvalidArgument` unless the array is row-major or column-major, or a block of such an array.
    pub fn array<T: Element, const R: usize>(
        &self,
        label: impl AsRef<str>,
        array: ArrayView<'data, T, Dim<[usize; R]>>,
    ) -> Result<View<T, Cpu, R>>
    where
        Dim<[usize; R]>: Dimension,
    {
        let layout = layout_of(label.as_ref(), array.shape(), array.strides())?;
        let first =
            NonNull::new(array.as_ptr().cast_mut()).expect("an array's pointer is not null");
        // SAFETY: the layout names the array's elements, which nothing writes during `'data`.
        Ok(unsafe { self.borrow(label.as_ref(), first, layout, Access::Read) })
    }

    /// Like [`view_mut`](Self::view_mut), for an array.
    ///
    /// # Errors
    /// Those of [`array`](Self::array).
    pub fn array_mut<T: Element, const R: usize>(
        &self,
        label: impl AsRef<str>,
        mut array: ArrayViewMut<'data, T, Dim<[usize; R]>>,
    ) -> Result<View<T, Cpu, R>>
    where
        Dim<[usize; R]>: Dimension,
    {
        let layout = layout_of(label.as_ref(), array.shape(), array.strides())?;
        let first = NonNull::new(array.as_mut_ptr()).expect("an array's pointer is not null");
        // SAFETY: the layout names the array's elements, which nothing else uses during `'data`.
        Ok(unsafe { self.borrow(label.as_ref(), first, layout, Access::Write) })
    }
}

fn layout_of(label: &str, shape: &[usize], strides: &[isize]) -> Result<Layout> {
    let column_major = || {
        let (shape, strides) = (shape.iter().rev().copied(), strides.iter().rev().copied());
        Some(row_major(&Vec::from_iter(shape), &Vec::from_iter(strides))?.transposed())
    };
    row_major(shape, strides).or_else(column_major).ok_or_else(|| {
        invalid(format_args!(
            "cannot borrow array {label:?} of shape {shape:?} and strides {strides:?}: it is neither \
             row-major nor column-major; copy it with `as_standard_layout`"
        ))
    })
}

/// The layout, if the last stride is 1 and each other one steps over all the later axes. The stride
/// of an axis of length 1 means nothing.
fn row_major(shape: &[usize], strides: &[isize]) -> Option<Layout> {
    let (mut layout, mut least) = (Layout::dense(0, shape), 1);
    for axis in (0..shape.len()).rev().filter(|_| !shape.contains(&0)) {
        let stride = if shape[axis] == 1 { least } else { usize::try_from(strides[axis]).ok()? };
        if stride < least || axis == shape.len() - 1 && stride != 1 {
            return None;
        }
        (layout.strides[axis], least) = (stride, stride.checked_mul(shape[axis])?);
    }
    Some(layout)
}

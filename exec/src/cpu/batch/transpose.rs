//! Rearranges the rows of a batch, one for each lane, so that the same element of all rows lies side
//! by side and fills a vector.

use std::arch::asm;
use std::arch::x86_64::*;
use std::array;

use wakeline_kernel::ir::HOST_LANES;

use super::tuning::{PREFETCHED_ROW_BYTES, WINDOW_BYTES};

const VECTOR: usize = size_of::<__m512i>();

/// A transposed copy of a few columns of the rows that a batch reads. The columns follow it in the
/// frame. The code fills in the last four fields, and calls [`refill`] for an address that is not there.
#[repr(C, align(64))]
pub(super) struct Window {
    /// The address of the first lane's first column.
    pub start: usize,
    /// How much of each row is there.
    pub bytes: usize,
    /// The distance between the rows.
    pub stride: usize,
    pub lanes: usize,
    /// The memory of the view. An inactive lane's row may lie outside it.
    pub view_start: usize,
    pub view_end: usize,
}

/// The function that moves a window of numbers of this size to an address.
pub(super) fn refill(size: u32) -> unsafe extern "sysv64" fn(*mut Window, usize) {
    if size == 4 { refill_with::<16> } else { refill_with::<8> }
}

/// `N` is how many numbers fill a vector.
///
/// # Safety
/// The window is followed by room for its columns, and the memory of its view is readable.
#[target_feature(enable = "avx512f,avx512vl")]
unsafe extern "sysv64" fn refill_with<const N: usize>(window: *mut Window, address: usize) {
    let size = VECTOR / N;
    // SAFETY: only this thread has the frame, and the columns come after the fields.
    let (columns, window) = unsafe { (window.add(1).cast::<u8>(), &mut *window) };
    let Window { stride, lanes, view_start, view_end, .. } = *window;
    let bytes = stride.clamp(1, WINDOW_BYTES).next_multiple_of(VECTOR);
    let is_backwards = address.wrapping_add(size) == window.start;
    let start = if is_backwards { address.wrapping_sub(bytes - size) } else { address };
    (window.start, window.bytes) = (start, bytes);

    let last =
        stride.checked_mul(lanes - 1).and_then(|it| it.checked_add(start)?.checked_add(bytes));
    let is_inside = start >= view_start && last.is_some_and(|it| it <= view_end);
    for first_lane in (0..lanes).step_by(N) {
        for offset in (0..bytes).step_by(VECTOR) {
            let row = |lane: usize| {
                start.wrapping_add(stride.wrapping_mul(first_lane + lane)).wrapping_add(offset)
            };
            let to = columns.wrapping_add(offset * lanes + first_lane * size);
            // SAFETY: each row's mask has only words within the view, and a column has room for
            // `lanes` numbers.
            unsafe {
                let block: [_; N] = if is_inside && lanes >= N {
                    array::from_fn(|lane| {
                        _mm_prefetch::<_MM_HINT_T1>(row(lane).wrapping_add(bytes) as *const i8);
                        read(row(lane), !0)
                    })
                } else {
                    array::from_fn(|lane| {
                        read(row(lane), words_within(row(lane), view_start, view_end))
                    })
                };
                write_rows(transposed(block), to, lanes * size, N, low_words(lanes * size));
            }
        }
    }
}

/// The mask of a vector's first `bytes` bytes.
fn low_words(bytes: usize) -> __mmask16 {
    ((1_u32 << (bytes.min(VECTOR) / 4)) - 1) as __mmask16
}

/// The mask of the words from `address` on that lie between `start` and `end`.
fn words_within(address: usize, start: usize, end: usize) -> __mmask16 {
    low_words(end.saturating_sub(address)) & !low_words(start.saturating_sub(address))
}

/// Reads the words of `mask`. It is written in assembly because a window also copies the gaps between
/// a view's rows, which another thread may be writing. Nothing uses those copies.
///
/// # Safety
/// The words are readable.
#[inline]
#[target_feature(enable = "avx512f")]
unsafe fn read(address: usize, mask: __mmask16) -> __m512i {
    let words;
    // SAFETY: the instruction touches only the words of the mask.
    unsafe {
        asm!(
            "vmovdqu32 {words}{{{mask}}}{{z}}, [{address}]",
            words = out(zmm_reg) words,
            mask = in(kreg) mask,
            address = in(reg) address,
            options(pure, readonly, nostack, preserves_flags),
        );
    }
    words
}

/// # Safety
/// The words of `mask` are writable in each of the first `count` rows.
#[inline]
#[target_feature(enable = "avx512f")]
unsafe fn write_rows<const N: usize>(
    rows: [__m512i; N],
    to: *mut u8,
    pitch: usize,
    count: usize,
    mask: __mmask16,
) {
    for (at, row) in rows.into_iter().enumerate() {
        if at < count {
            // SAFETY: this is one of those rows.
            unsafe { _mm512_mask_storeu_epi32(to.add(at * pitch).cast(), mask, row) };
        }
    }
}

/// Interleaving the first half of the rows with the second, once for each bit of `N`, transposes them.
#[inline]
#[target_feature(enable = "avx512f")]
fn transposed<const N: usize>(rows: [__m512i; N]) -> [__m512i; N] {
    let [low, high] = [0, 8].map(|half| {
        let words_each = 16 / N;
        let source = |word: usize| {
            let number = word / words_each;
            (number % 2 * 16 + half + number / 2 * words_each + word % words_each) as u32
        };
        // SAFETY: any 64 bytes are a vector.
        unsafe { std::mem::transmute::<[u32; 16], __m512i>(array::from_fn(source)) }
    });
    let interleave = |rows: [__m512i; N]| {
        let mut mixed = rows;
        for at in 0..N / 2 {
            mixed[2 * at] = _mm512_permutex2var_epi32(rows[at], low, rows[at + N / 2]);
            mixed[2 * at + 1] = _mm512_permutex2var_epi32(rows[at], high, rows[at + N / 2]);
        }
        mixed
    };
    let rows = interleave(interleave(interleave(rows)));
    if N == 16 { interleave(rows) } else { rows }
}

/// The rows of a view that a batch may write, and the copy that it works on.
pub(super) struct Rows {
    pub first: *mut u8,
    pub stride: usize,
    pub count: usize,
    pub len: usize,
    /// The size of an element: 4 or 8.
    pub size: usize,
    /// It has [`HOST_LANES`] elements for each of a row's.
    pub copy: *mut u8,
}

impl Rows {
    /// Starts to fetch the first rows of the next batch, which then arrive while this one computes.
    pub fn prefetch_next(&self) {
        let bytes = self.count * self.stride;
        for offset in (0..bytes.min(PREFETCHED_ROW_BYTES)).step_by(VECTOR) {
            // SAFETY: every x86-64 has the instruction, and it takes any address.
            unsafe { _mm_prefetch::<_MM_HINT_T0>(self.first.wrapping_add(bytes + offset).cast()) };
        }
    }

    /// Copies the rows to the copy, or back.
    ///
    /// # Safety
    /// The processor can run batches, and only this thread has the rows and the copy.
    pub unsafe fn transfer(&self, is_back: bool) {
        let (rows, copy) = ((self.first, self.stride), (self.copy, HOST_LANES * self.size));
        let (from, to, shape) = match is_back {
            true => (copy, rows, [self.len, self.count]),
            false => (rows, copy, [self.count, self.len]),
        };
        // SAFETY: the shape is that of the rows in `from`, and `to` has the transposed one.
        unsafe {
            if self.size == 4 {
                transpose::<16>(from, to, shape)
            } else {
                transpose::<8>(from, to, shape)
            }
        }
    }
}

/// Transposes a matrix. Each side is given by its address and the distance between its rows.
///
/// # Safety
/// `from` is readable and has this shape, and `to` is writable and has the transposed one.
#[target_feature(enable = "avx512f,avx512vl")]
unsafe fn transpose<const N: usize>(
    from: (*mut u8, usize),
    to: (*mut u8, usize),
    [rows, columns]: [usize; 2],
) {
    let size = VECTOR / N;
    for row in (0..rows).step_by(N) {
        for column in (0..columns).step_by(N) {
            let first = from.0.wrapping_add(row * from.1 + column * size);
            let mask = low_words((columns - column) * size);
            // SAFETY: the masks and the counts keep to the shapes.
            unsafe {
                let block: [_; N] = array::from_fn(|at| match row + at < rows {
                    true => _mm512_maskz_loadu_epi32(mask, first.add(at * from.1).cast()),
                    false => _mm512_setzero_si512(),
                });
                let corner = to.0.add(column * to.1 + row * size);
                write_rows(
                    transposed(block),
                    corner,
                    to.1,
                    columns - column,
                    low_words((rows - row) * size),
                );
            }
        }
    }
}

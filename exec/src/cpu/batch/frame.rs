//! What a batch's machine code and its caller tell each other.
//!
//! The code gets the address of a *frame*. That starts with inputs of eight bytes each: those named
//! here, then for each view its address, its end, its extents and its strides, and then the words of
//! the arguments that are passed by value. The rest of the frame is the code's own.

use wakeline_kernel::ir::HOST_LANES;
use wakeline_kernel::{Data, MAX_RANK};

use crate::cpu::call::ValueSink;

/// Where the code writes the position of the batch that it is running. To the IR, this input is the
/// position of each lane. Positions count from the call's first index.
pub(super) const POSITION: u32 = 0;
/// How many indices to run.
pub(super) const COUNT: u32 = 8;
/// The address for the kernel's results. Each of their scalars has [`RESULT_PITCH`] bytes there.
pub(super) const RESULTS: u32 = 16;
/// The coordinates of the first index.
pub(super) const INDEX: u32 = 24;
pub(super) const VIEWS: u32 = INDEX + 8 * MAX_RANK as u32;

/// The most indices of one call, if the kernel returns something.
pub(super) const MAX_RESULTS: usize = 256;
pub(super) const RESULT_PITCH: usize = 8 * MAX_RESULTS;

/// The room for one operand or result of a [routine](super::routines).
pub(super) const STAGED_BYTES: u32 = 8 * HOST_LANES as u32;

/// Identifies a place in a kernel at which the code assumes that all lanes behave alike.
pub(super) type Site = u32;

/// Why a batch was abandoned. It has then written nothing that its kernel can read.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Exit {
    /// An index may fault, and only the native function can tell how.
    Native,
    /// An assumption was wrong.
    Refuted(Site),
}

impl Exit {
    /// What the code returns. It returns 0 if it has run all its indices.
    pub fn code(self) -> u32 {
        match self {
            Self::Native => 1,
            Self::Refuted(site) => 2 + site,
        }
    }

    pub fn from_code(code: u32) -> Option<Self> {
        (code > 0).then(|| code.checked_sub(2).map_or(Self::Native, Self::Refuted))
    }
}

/// Puts the first `count` of a call's results into `values`, as the native loop would. `V` is the
/// kernel's result `T`, or a pair of that and zeros.
///
/// # Safety
/// The processor can run batches. `results` has those of a kernel that returns `T`, and `values` is
/// valid for `count` calls of [`ValueSink::put`].
#[target_feature(enable = "avx512f,avx512dq,avx512bw")]
pub(in crate::cpu) unsafe fn deliver<T: Data, V: Data, K: ValueSink<V>>(
    results: *const u8,
    count: usize,
    values: *mut (),
    joins: bool,
) {
    let (sink, scalars) = (K::new(joins), {
        let mut scalars = 0;
        T::from_bits(&mut |_| (scalars += 1, 0).1);
        scalars
    });
    for lane in 0..count {
        let mut next = 0;
        let value = V::from_bits(&mut |ty| {
            let column = results.wrapping_add(next * RESULT_PITCH);
            next += 1;
            // SAFETY: each scalar of a `T` has an aligned column with `count` numbers of its size.
            unsafe {
                match ty.size() {
                    _ if next > scalars => 0,
                    1 => column.add(lane).read().into(),
                    2 => column.cast::<u16>().add(lane).read().into(),
                    4 => column.cast::<u32>().add(lane).read().into(),
                    _ => column.cast::<u64>().add(lane).read(),
                }
            }
        });
        // SAFETY: `lane` is below `count`.
        unsafe { sink.put(value, values.cast::<V>().add(lane)) };
    }
}

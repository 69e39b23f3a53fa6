//! Reductions and scans that fault if an integer result does not fit its type.
//!
//! Partial sums depend on the order of the joins, which differs between the spaces. So only final
//! results are tested. Each partial value carries an *excess*, which is zero exactly if the value
//! has not wrapped.

use std::iter;

use wakeline_kernel::checked::{Checked, exact};
use wakeline_kernel::param::Param;
use wakeline_kernel::{Data, Program, Reducer};

use super::pass::Pass;
use super::{reduce, scan};
use crate::launch::{KernelFn, ScalarWords};

/// A kernel that also returns an excess of zero. It is transparent, so a launch's `F` can be read
/// as one.
#[repr(transparent)]
pub(super) struct WithExcess<F>(F);

impl<F: KernelFn<Output: Data>> KernelFn for WithExcess<F> {
    type Index = F::Index;
    type Params = F::Params;
    type Output = (F::Output, F::Output);

    const PROGRAM: Option<&'static Program> = F::PROGRAM;

    #[inline(always)]
    fn call(
        &self,
        index: F::Index,
        arguments: &mut <F::Params as Param>::Host<'_>,
    ) -> Self::Output {
        exact(self.0.call(index, arguments))
    }
}

/// # Safety
/// The last kernel of the pass returns `(T, T)`.
pub(super) unsafe fn reduce<R: Reducer<T>, T: Data>(pass: &Pass<'_>) -> ScalarWords {
    // SAFETY: this function's contract makes `(T, T)` the last kernel's value.
    let total = unsafe { reduce::total::<Checked<R>, (T, T)>(pass) };
    reduce::deliver(pass, total.and_then(|total| result(pass, total)))
}

/// # Safety
/// The pass's one kernel returns `(T, T)`, and its output holds `T`s.
pub(super) unsafe fn scan<R: Reducer<T>, T: Data>(pass: &Pass<'_>) -> ScalarWords {
    let mut joins = vec![Checked::<R>::identity(); pass.last.domain.len];
    // SAFETY: this function's contract makes `(T, T)` the kernel's value and `T` the output's
    // element. The output is borrowed only here, after the kernel has run at every index.
    let elements = unsafe {
        scan::scan_into::<Checked<R>, (T, T)>(pass, &raw mut joins[..]);
        &mut *scan::output::<T>(pass)
    };
    iter::zip(elements, joins).try_for_each(|(to, join)| result(pass, join).map(|it| *to = it));
    ScalarWords::new()
}

/// The value, if its excess is zero. Otherwise this fails the pass.
#[inline(always)]
fn result<T: Data>(pass: &Pass<'_>, (value, excess): (T, T)) -> Option<T> {
    let mut bits = 0;
    excess.to_bits(&mut |_, word| bits |= word);
    if bits != 0 {
        pass.fail_by_overflow();
    }
    (bits == 0).then_some(value)
}

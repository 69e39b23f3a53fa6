//! Reductions and scans that fault if an integer result does not fit.

use std::iter;

use wakeline_kernel::checked::{Checked, exact};
use wakeline_kernel::param::Param;
use wakeline_kernel::{Data, Program, Reducer};

use super::pass::Pass;
use super::{reduce, scan};
use crate::common::{Function, Words};

/// Pairs each of a kernel's values with an excess of zero. A launch's `F` can be read as one of these.
#[repr(transparent)]
pub(super) struct WithExcess<F>(F);

impl<F: Function<Output: Data>> Function for WithExcess<F> {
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
pub(super) unsafe fn reduce<R: Reducer<T>, T: Data>(pass: &Pass<'_>) -> Words {
    // SAFETY: `(T, T)` is the last kernel's value.
    let total = unsafe { reduce::total::<Checked<R>, (T, T)>(pass) };
    reduce::deliver(pass, total.and_then(|total| result(pass, total)))
}

/// # Safety
/// The pass's one kernel returns `(T, T)`, and its output holds `T`s.
pub(super) unsafe fn scan<R: Reducer<T>, T: Data>(pass: &Pass<'_>) -> Words {
    let mut joins = vec![Checked::<R>::identity(); pass.last.domain.len];
    // SAFETY: `(T, T)` is the kernel's value, and `T` the output's, which is taken only here.
    let elements = unsafe {
        scan::scan_into::<Checked<R>, (T, T)>(pass, &mut joins);
        scan::output::<T>(pass)
    };
    iter::zip(elements, joins).try_for_each(|(to, join)| result(pass, join).map(|it| *to = it));
    Words::new()
}

/// The value, if it is the true one. Otherwise the pass fails.
#[inline(always)]
fn result<T: Data>(pass: &Pass<'_>, (value, excess): (T, T)) -> Option<T> {
    let mut bits = 0;
    excess.to_bits(&mut |_, word| bits |= word);
    if bits != 0 {
        pass.fail_by_overflow();
    }
    (bits == 0).then_some(value)
}

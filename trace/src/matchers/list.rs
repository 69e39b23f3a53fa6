//! Several matchers given as an array, a `Vec` or a tuple.

use std::fmt;

use super::IntoMatcher;

/// Several tests on a `T`: an array or a `Vec` of one kind, or a tuple of up to eight of any kinds.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a list of values or matchers for `{T}`",
    note = "write an array, as in `any_of([1, 2])`, or a tuple, as in `any_of((1, gt(5)))`"
)]
pub trait MatcherList<T: ?Sized, Markers> {
    #[doc(hidden)]
    fn count(&self) -> usize;

    #[doc(hidden)]
    fn accepts_at(&self, index: usize, value: &T) -> bool;

    #[doc(hidden)]
    fn describe_at(&self, index: usize, f: &mut fmt::Formatter<'_>) -> fmt::Result;

    #[doc(hidden)]
    fn describe_all(&self, separator: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (0..self.count()).try_for_each(|index| {
            f.write_str(if index == 0 { "" } else { separator })?;
            self.describe_at(index, f)
        })
    }
}

macro_rules! uniform_lists {
    ($([$($generics:tt)*] $list:ty;)+) => {$(
        impl<T: ?Sized, K, M: IntoMatcher<T, K>, $($generics)*> MatcherList<T, K> for $list {
            fn count(&self) -> usize {
                self.len()
            }

            fn accepts_at(&self, index: usize, value: &T) -> bool {
                self[index].accepts(value)
            }

            fn describe_at(&self, index: usize, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self[index].describe_accepted(f)
            }
        }
    )+};
}

uniform_lists! {
    [const N: usize] [M; N];
    [] Vec<M>;
}

macro_rules! tuple_lists {
    ([$($index:tt $matcher:ident $marker:ident)*]) => {};
    ([$($i:tt $m:ident $k:ident)*] $index:tt $matcher:ident $marker:ident $($rest:tt)*) => {
        tuple_lists!(@impl $($i $m $k)* $index $matcher $marker);
        tuple_lists!([$($i $m $k)* $index $matcher $marker] $($rest)*);
    };
    (@impl $($index:tt $matcher:ident $marker:ident)+) => {
        impl<T: ?Sized, $($marker, $matcher: IntoMatcher<T, $marker>),+>
            MatcherList<T, ($($marker,)+)> for ($($matcher,)+)
        {
            fn count(&self) -> usize {
                [$($index),+].len()
            }

            fn accepts_at(&self, index: usize, value: &T) -> bool {
                match index {
                    $($index => self.$index.accepts(value),)+
                    _ => false,
                }
            }

            fn describe_at(&self, index: usize, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match index {
                    $($index => self.$index.describe_accepted(f),)+
                    _ => Ok(()),
                }
            }
        }
    };
}

tuple_lists!([] 0 M0 K0 1 M1 K1 2 M2 K2 3 M3 K3 4 M4 K4 5 M5 K5 6 M6 K6 7 M7 K7);

//! The standard methods of iterators that kernels lack. They are declared, with a bound that never
//! holds, so that the error names them as they are written. The macros do the same for any method,
//! but that takes a receiver whose type is fully known, and a closure's is not yet.

use super::iterator::Iter;
use super::receiver::Receiver;
use super::val::Val;

macro_rules! missing {
    ($($name:ident($($argument:ident),*))*) => {pastey::paste! {
        $(
            #[diagnostic::on_unimplemented(
                message = "a kernel cannot call `" $name "` on an iterator",
                label = "not a method that kernels have"
            )]
            pub trait [<KernelsHave $name:camel>] {}
        )*

        pub trait MissingMethods: Sized {$(
            fn [<__device_ $name>]<R>(self $(, $argument: impl Sized)*) -> R
            where
                Self: [<KernelsHave $name:camel>],
            {
                unreachable!("the bound never holds")
            }

            fn [<__method_ $name>]<R>(self, _: Receiver<Self> $(, $argument: impl Sized)*) -> Val<R>
            where
                Self: [<KernelsHave $name:camel>],
            {
                unreachable!("the bound never holds")
            }
        )*}
    }};
}
missing! {
    by_ref() chain(_other) clone() collect() cycle() eq(_other) flat_map(_f) flatten() fuse()
    inspect(_f) is_sorted() len() map_while(_f) next_back() nth(_n) partition(_f) peekable()
    rfind(_f) rfold(_initial, _f) rposition(_f) scan(_initial, _f) try_fold(_initial, _f)
    try_for_each(_f) unzip()
}

impl<I> MissingMethods for Iter<I> {}

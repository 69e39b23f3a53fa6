//! Declares the built-in methods of a standard type that has the same type in a twin.

/// Declares a trait with the two entry points of each method: `__device_name`, which the CPU's code
/// calls and which forwards to the standard method, and `__method_name`, whose body is written here.
/// In the body, the first parameter is the value of `self`, and each parameter is a `Val`.
macro_rules! method_trait {
    (
        $(#[$doc:meta])*
        $Trait:ident<$($T:ident $(: $Bound:ident)?),*> for $Type:ty {$(
            fn $name:ident$([$($generics:tt)*])?($this:ident $(, $argument:ident: $Argument:ty)*)
                -> $Output:ty $(where [$($bounds:tt)*])? $body:block
        )*}
    ) => {pastey::paste! {
        $(#[$doc])*
        pub trait $Trait<$($T $(: $Bound)?),*>: Sized {$(
            fn [<__device_ $name>]<$($($generics)*)?>(self $(, $argument: $Argument)*) -> $Output
            where $($($bounds)*)?;

            fn [<__method_ $name>]<$($($generics)*)?>(
                self,
                this: Receiver<Self>
                $(, $argument: Val<$Argument>)*
            ) -> Val<$Output>
            where $($($bounds)*)?;
        )*}

        impl<$($T $(: $Bound)?),*> $Trait<$($T),*> for $Type {$(
            #[inline(always)]
            #[track_caller]
            fn [<__device_ $name>]<$($($generics)*)?>(self $(, $argument: $Argument)*) -> $Output
            where $($($bounds)*)?
            {
                self.$name($($argument),*)
            }

            fn [<__method_ $name>]<$($($generics)*)?>(
                self,
                this: Receiver<Self>
                $(, $argument: Val<$Argument>)*
            ) -> Val<$Output>
            where $($($bounds)*)?
            {
                let $this = this.by_value();
                $body
            }
        )*}
    }};
}

pub(super) use method_trait;

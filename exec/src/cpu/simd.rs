//! Chooses the width of vector instructions at run time, so that a default build uses the widest.
//!
//! Nothing that rustc compiles for AVX-512 in this crate may have `avx512vl` together with `avx512dq` or
//! `avx512bw`. With those, the LLVM of Rust 1.95 can read the signs of a short vector from the wrong register
//! (llvm-project issue 191304), and a kernel that clamps two coordinates gives wrong numbers. The crate
//! `multiversion` always adds all three, which is why it is not used.

/// The widest vectors that the processor is good at.
#[cfg(target_arch = "x86_64")]
#[derive(Clone, Copy)]
pub(super) enum Width {
    Baseline,
    Avx2,
    Avx512,
}

#[cfg(target_arch = "x86_64")]
pub(super) static WIDTH: std::sync::LazyLock<Width> = std::sync::LazyLock::new(|| {
    macro_rules! has {
        ($($feature:tt)*) => { $(is_x86_feature_detected!($feature))&&* };
    }
    // The Intel processors from before VBMI2 lower their clocks for 512-bit vectors.
    match () {
        () if !has!("avx2" "fma" "f16c" "bmi1" "bmi2" "lzcnt" "popcnt") => Width::Baseline,
        () if has!("avx512f" "avx512cd" "avx512dq" "avx512bw" "avx512vbmi" "avx512vbmi2" "avx512vpopcntdq") => {
            Width::Avx512
        }
        () => Width::Avx2,
    }
});

/// Compiles a function for each width of vector, and picks one at run time. The widths do the same
/// arithmetic, since Rust neither reorders nor fuses it. Const parameters follow a `;`.
macro_rules! for_each_vector_width {
    ($($function:tt)*) => {
        $crate::cpu::simd::versions! {
            [avx512 for Width::Avx512 => "avx2,fma,f16c,bmi1,bmi2,lzcnt,popcnt,avx512f,avx512cd,avx512dq,avx512bw,avx512vbmi,avx512vbmi2,avx512vpopcntdq",
                avx2 for Width::Avx2 => "avx2,fma,f16c,bmi1,bmi2,lzcnt,popcnt"]
            $($function)*
        }
    };
}

/// Like [`for_each_vector_width`], for loops that gain nothing from the widest vectors.
macro_rules! for_narrow_vectors {
    ($($function:tt)*) => {
        $crate::cpu::simd::versions! {
            [avx2 for Width::Avx2 | Width::Avx512 => "avx2,fma,f16c,bmi1,bmi2,lzcnt,popcnt"]
            $($function)*
        }
    };
}

macro_rules! versions {
    ($all:tt $(#[$doc:meta])* $vis:vis unsafe fn $($rest:tt)*) => {
        $crate::cpu::simd::versions!(@parse $all [$(#[$doc])* $vis] [unsafe] $($rest)*);
    };
    ($all:tt $(#[$doc:meta])* $vis:vis fn $($rest:tt)*) => {
        $crate::cpu::simd::versions!(@parse $all [$(#[$doc])* $vis] [] $($rest)*);
    };
    (
        @parse $all:tt $head:tt [$($safety:tt)?] $name:ident
        <$($T:ident: $Bound:path),* $(; const $C:ident: $Type:ty)*>
        ($($argument:ident: $Argument:ty),* $(,)?) $(-> $Output:ty)? $body:block
    ) => {
        $crate::cpu::simd::versions!(
            @define $all $head [$($safety)?] $name
            [<$($T: $Bound,)* $(const $C: $Type,)*>($($argument: $Argument),*) $(-> $Output)?]
            [::<$($T,)* $($C,)*>($($argument),*)] $body
        );
    };
    (
        @define [$($version:ident for $widths:pat => $features:literal),*] [$($head:tt)*] $safety:tt $name:ident
        $signature:tt $call:tt $body:block
    ) => {
        $crate::cpu::simd::versions!(@function [#[inline] $($head)*] $safety $name $signature {
            $($crate::cpu::simd::versions!(
                @function [#[cfg(target_arch = "x86_64")] #[target_feature(enable = $features)]]
                [unsafe] $version $signature $body
            );)*
            $crate::cpu::simd::versions!(@function [#[inline]] [unsafe] baseline $signature $body);

            #[cfg(target_arch = "x86_64")]
            {
                use $crate::cpu::simd::{WIDTH, Width};
                match *WIDTH {
                    // SAFETY: the processor has the version's features. All versions have this function's contract.
                    $($widths => return unsafe { $crate::cpu::simd::versions!(@call $version $call) },)*
                    Width::Baseline => {}
                }
            }
            // SAFETY: it has this function's contract.
            unsafe { $crate::cpu::simd::versions!(@call baseline $call) }
        });
    };
    (@function [$($head:tt)*] [$($safety:tt)?] $name:ident [$($signature:tt)*] $body:block) => {
        $($head)* $($safety)? fn $name $($signature)* $body
    };
    (@call $name:ident [$($call:tt)*]) => { $name $($call)* };
}

pub(super) use {for_each_vector_width, for_narrow_vectors, versions};

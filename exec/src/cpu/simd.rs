//! Chooses the width of vector instructions at run time, so that a default build uses the widest.

/// Compiles a function for each width of vector, and picks one at run time. The widths do the same
/// arithmetic, since Rust neither reorders nor fuses it.
macro_rules! for_each_vector_width {
    ($function:item) => {
        #[multiversion::multiversion(targets(
            "x86_64+avx512f+avx512dq+avx512vl+avx512bw+avx2+fma+bmi1+bmi2+lzcnt+popcnt",
            "x86_64+avx2+fma+bmi1+bmi2+lzcnt+popcnt",
        ))]
        $function
    };
}

/// Like [`for_each_vector_width`], for loops that gain nothing from the widest vectors.
macro_rules! for_narrow_vectors {
    ($function:item) => {
        #[multiversion::multiversion(targets("x86_64+avx2+fma+bmi1+bmi2+lzcnt+popcnt"))]
        $function
    };
}

pub(super) use {for_each_vector_width, for_narrow_vectors};

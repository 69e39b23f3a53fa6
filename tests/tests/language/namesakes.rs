//! Methods that share a name. Both spaces must call the same one.

use std::ops::Range;

use wakeline::ErrorKind::Unsupported;
use wakeline::prelude::*;

use crate::oracle::{agree, run};

wakeline_tests::both_spaces!(
    device_methods_of_one_name_are_chosen_as_in_rust,
    a_device_method_comes_before_a_built_in_one_only_as_in_rust,
    a_plain_method_is_out_of_a_kernel_s_sight,
    calls_in_macros_and_loop_heads_are_looked_up_alike,
    no_trait_replaces_a_loop_s_adaptors_or_a_range_s_contains,
    a_const_fn_that_calls_a_plain_namesake_is_right_or_an_error,
    a_method_can_be_called_by_its_path,
    a_newer_built_in_method_yields_to_your_own,
    a_conversion_to_bytes_yields_to_your_own,
);

/// The same calls as device code and as plain Rust, for each way to write a receiver.
macro_rules! compare_with_rust {
    ($exec:expr, $start:expr, $method:ident) => {
        compare_with_rust!(@body $exec, {
            let mut x = $start;
            [x.$method(), (&x).$method(), (&mut x).$method(), (&&x).$method(), (*&mut x).$method()]
        })
    };
    (@body $exec:expr, $body:tt) => {
        let found = run_once($exec, function!(|_: u32| -> [u32; 5] $body));
        assert_eq!(found, $body);
    };
}

fn run_once<F>(exec: &impl ExecutionSpace, _: F) -> F::Output
where
    F: wakeline_test_kernels::Function<Input = u32>,
{
    run::<F>(exec, &[0]).unwrap()[0]
}

#[allow(clippy::needless_borrow, clippy::deref_addrof, clippy::unnecessary_mut_passed)]
fn device_methods_of_one_name_are_chosen_as_in_rust<E: ExecutionSpace>(exec: &E) {
    #[device]
    #[derive(Clone, Copy)]
    struct Unit;

    macro_rules! namesakes {
        ($($name:ident($($own:tt)*)($($traits:tt)*))*) => {
            #[device]
            impl Unit {
                $(fn $name($($own)*) -> u32 { 1 })*
            }

            #[device]
            trait Namesakes {
                $(fn $name($($traits)*) -> u32;)*
            }

            #[device]
            impl Namesakes for Unit {
                $(fn $name($($traits)*) -> u32 { 2 })*
            }

            $(compare_with_rust!(exec, Unit, $name);)*
        };
    }
    namesakes! {
        a(&mut self)(self) b(&self)(self) c(self)(&self) d(self)(&mut self)
        e(&self)(&mut self) f(&mut self)(&self)
    }
    assert_eq!([Unit.a(), Unit::a(&mut Unit)], [2, 1]);
}

#[allow(clippy::needless_borrow, clippy::deref_addrof, clippy::unnecessary_mut_passed)]
fn a_device_method_comes_before_a_built_in_one_only_as_in_rust<E: ExecutionSpace>(exec: &E) {
    #[device]
    trait Extension {
        fn count_ones(&self) -> u32;
        fn signum(&self) -> u32;
        fn len(&self) -> u32;
    }

    macro_rules! extend {
        ($($Type:ty),*) => {$(
            #[device]
            impl Extension for $Type {
                fn count_ones(&self) -> u32 { 70 }
                fn signum(&self) -> u32 { 80 }
                fn len(&self) -> u32 { 90 }
            }
        )*};
    }
    extend!(u32, [u32; 2]);
    compare_with_rust!(exec, 7_u32, count_ones);
    compare_with_rust!(exec, 7_u32, signum);
    compare_with_rust!(exec, [7_u32; 2], len);
}

fn a_plain_method_is_out_of_a_kernel_s_sight<E: ExecutionSpace>(exec: &E) {
    #[device]
    #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
    struct Pair<T>(T, T);

    #[device]
    trait Marked: Copy {
        fn asinh(self) -> u32;
        fn origin() -> u32;
    }

    #[device]
    impl Marked for f64 {
        fn asinh(self) -> u32 {
            1
        }

        fn origin() -> u32 {
            0
        }
    }

    #[device]
    impl<T: Number> Marked for Pair<T> {
        fn asinh(self) -> u32 {
            2
        }

        fn origin() -> u32 {
            3
        }
    }

    impl Pair<f32> {
        fn asinh(self) -> u32 {
            20
        }

        fn origin() -> u32 {
            30
        }
    }

    // In ordinary code the derived `Ord::max` comes first.
    #[device]
    impl Pair<u32> {
        fn max(&self, _: Self) -> Self {
            Self(4, 4)
        }
    }

    let function = function!(|_: u32| -> [u32; 4] {
        let (floats, integers) = (Pair(0.5_f32, 0.5), Pair(9_u32, 9));
        [0.5_f64.asinh(), floats.asinh(), Pair::<f32>::origin(), integers.max(integers).0]
    });
    assert_eq!(run_once(exec, function), [1, 2, 3, 4]);
    assert_eq!([Pair(0.5_f32, 0.5).asinh(), Pair::<f32>::origin()], [20, 30]);
}

#[device]
trait Width: Copy {
    fn isqrt(self) -> Self;
}

#[device]
impl Width for u32 {
    fn isqrt(self) -> Self {
        self + 1
    }
}

fn no_trait_replaces_a_loop_s_adaptors_or_a_range_s_contains<E: ExecutionSpace>(exec: &E) {
    trait Bounds {
        fn iter(self) -> Range<u32>;
    }

    impl Bounds for [u32; 2] {
        fn iter(self) -> Range<u32> {
            self[0]..self[1]
        }
    }

    trait Closed {
        fn contains(self, item: &u32) -> bool;
    }

    impl Closed for Range<u32> {
        fn contains(self, item: &u32) -> bool {
            self.start <= *item && *item <= self.end
        }
    }

    let function = function!(|zero: u32| -> [u32; 2] {
        let (bounds, mut turns) = ([zero, 5], 0);
        for _ in bounds.iter() {
            turns += 1;
        }
        [turns, u32::from((zero..3).contains(&3))]
    });
    assert_eq!(run_once(exec, function), [2, 0]);
    assert_eq!(([0, 5].iter(), (0..3).contains(&3)), (0..5, true));
}

fn calls_in_macros_and_loop_heads_are_looked_up_alike<E: ExecutionSpace>(exec: &E) {
    let function = function!(|zero: u32| -> [u32; 3] {
        let (four, mut turns) = (zero + 4, 0);
        assert!(four.isqrt() == 5);
        debug_assert_eq!(four.isqrt(), 5, "a message is plain Rust: {}", four.midpoint(1));
        for (_, _) in (0..four.isqrt()).zip(zero..four.isqrt()).take(four.isqrt() as usize) {
            turns += 1;
        }
        let is_five = matches!(four.isqrt(), five @ 5 if five == four.isqrt());
        [turns, is_five.into(), const { 4_u32.isqrt() }]
    });
    assert_eq!(run_once(exec, function), [5, 1, 2]);
}

fn a_const_fn_that_calls_a_plain_namesake_is_right_or_an_error<E: ExecutionSpace>(exec: &E) {
    #[device]
    const fn next(x: u32) -> u32 {
        x.wrapping_add(1)
    }

    #[device]
    const fn root(x: u32) -> u32 {
        x.isqrt()
    }

    #[kernel]
    fn roots(i: usize) -> u32 {
        root(next(i as u32))
    }

    agree(exec, [const { next(1) }], function!(|x: u32| -> u32 { next(x) }));
    match exec.parallel_reduce("", 8..9, Sum, roots()) {
        Ok(root) => assert_eq!(root, 3),
        Err(error) => assert!(
            error.kind() == Unsupported && error.to_string().contains("a `isqrt` that is not"),
            "{error}"
        ),
    }
}

fn a_method_can_be_called_by_its_path<E: ExecutionSpace>(exec: &E) {
    #[device]
    #[derive(Clone, Copy)]
    struct Pair(i32, i32);

    #[device]
    impl Pair {
        fn swap(&mut self) {
            *self = Self(self.1, self.0);
        }
    }

    let function = function!(|_: u32| -> [f32; 4] {
        let mut pair = Pair(1, 2);
        Pair::swap(&mut pair);
        let widths = Width::isqrt(3_u32) + <u32 as Width>::isqrt(5);
        [<f32>::powf(2.0, 0.0), f32::max(1.0, 3.0), pair.0 as f32, widths as f32]
    });
    assert_eq!(run_once(exec, function), [1.0, 3.0, 2.0, 10.0]);
}

#[allow(clippy::needless_borrow)]
fn a_newer_built_in_method_yields_to_your_own<E: ExecutionSpace>(exec: &E) {
    #[device]
    trait Own {
        fn asinh(self) -> f64;
        fn acosh(&self) -> f64;
    }

    #[device]
    impl Own for f64 {
        fn asinh(self) -> f64 {
            self + 10.0
        }

        fn acosh(&self) -> f64 {
            self + 20.0
        }
    }

    #[device]
    fn generic<T: Float + Own>(x: T) -> f64 {
        x.asinh()
    }

    let function = function!(|_: u32| -> [f64; 9] {
        let mut x = 1.0_f64;
        [
            x.asinh(),
            (&x).asinh(),
            (&mut x).asinh(),
            f64::asinh(x),
            Own::asinh(x),
            generic(x),
            x.acosh(),
            (&&x).acosh(),
            (x as f32).acosh().into(),
        ]
    });
    assert_eq!(run_once(exec, function), [11.0, 11.0, 11.0, 11.0, 11.0, 11.0, 21.0, 21.0, 0.0]);
}

fn a_conversion_to_bytes_yields_to_your_own<E: ExecutionSpace>(exec: &E) {
    #[device]
    trait Unpack: Copy {
        fn to_le_bytes(self) -> [u32; 2];
    }

    #[device]
    impl Unpack for u32 {
        fn to_le_bytes(self) -> [u32; 2] {
            [self + 1, self + 2]
        }
    }

    let function = function!(|zero: u32| -> [u32; 2] {
        [zero.to_le_bytes()[1], (zero as u16 + 0x305).to_le_bytes()[1].into()]
    });
    assert_eq!(run_once(exec, function), [2, 3]);
}

//! The built-in reducers, and a user's own.

use std::num::Wrapping;

use wakeline::prelude::*;

wakeline_tests::both_spaces!(
    several_reduce_at_once,
    extremes_show_nan_unless_told_to_ignore_it,
    one_nan_anywhere_shows_in_a_reduction_and_a_scan,
    a_location_has_the_rank_of_the_range,
    a_user_s_reducer_keeps_the_order,
);

fn several_reduce_at_once<E: ExecutionSpace>(exec: &E) {
    #[kernel]
    fn moments(i: usize) -> ([f64; 2], u64, i32, [u32; 2]) {
        ([1.0, i as f64], 2 * i as u64 + 1, 500 - i as i32, [i as u32 % 77, 3])
    }

    let reducers = (Sum, Wrapping(Product), Min, Max);
    let product = (0..1000).fold(1_u64, |product, i| product.wrapping_mul(2 * i + 1));
    let all = exec.parallel_reduce("", 0..1000, reducers, moments()).unwrap();
    assert_eq!(all, ([1000.0, 499_500.0], product, -499, [76, 3]));
    let none = exec.parallel_reduce("", 0..0, reducers, moments()).unwrap();
    assert_eq!(none, ([0.0; 2], 1, i32::MAX, [0; 2]));
}

fn extremes_show_nan_unless_told_to_ignore_it<E: ExecutionSpace>(exec: &E) {
    type Located = (f32, usize);

    #[kernel]
    fn extremes(i: usize, x: &[f32]) -> (f32, f32, Located, Located) {
        (x[i], x[i], (x[i], i), (x[i], i))
    }

    let mut x = vec![f32::NAN; 3000];
    for (at, value) in [(700, -1.0), (701, 4.0), (1500, 2.0), (2100, 4.0), (2998, -1.0)] {
        x[at] = value;
    }
    let x = exec.view_from("x", &x).unwrap();
    let showing = |range| {
        let found = exec.parallel_reduce("", range, (Min, Max, MinLoc, MaxLoc), extremes(&x));
        format!("{:?}", found.unwrap())
    };
    assert_eq!(showing(700..702), "(-1.0, 4.0, (-1.0, 700), (4.0, 701))");
    assert_eq!(showing(700..3000), "(NaN, NaN, (NaN, 702), (NaN, 702))");
    assert_eq!(showing(5..701), "(NaN, NaN, (NaN, 5), (NaN, 5))");

    let ignoring = (IgnoreNan(Min), IgnoreNan(Max), IgnoreNan(MinLoc), IgnoreNan(MaxLoc));
    let over = |range| exec.parallel_reduce("", range, ignoring, extremes(&x)).unwrap();
    assert_eq!(over(0..3000), (-1.0, 4.0, (-1.0, 700), (4.0, 701)));
    let (high, low) = (f32::INFINITY, f32::NEG_INFINITY);
    for only_nan in [0..1, 0..512, 0..700] {
        assert_eq!(over(only_nan), (high, low, (high, usize::MAX), (low, usize::MAX)));
    }
}

fn one_nan_anywhere_shows_in_a_reduction_and_a_scan<E: ExecutionSpace>(exec: &E) {
    #[kernel]
    fn residual(i: usize, broken: usize) -> [f64; 2] {
        [if i == broken { f64::NAN } else { 0.0 }, 1.0]
    }

    let out = exec.view("out", 9000).unwrap();
    for broken in [0, 1, 255, 256, 4097, 8999] {
        let [first, second] = exec.parallel_reduce("", 0..9000, Max, residual(broken)).unwrap();
        assert!(first.is_nan() && second == 1.0, "at {broken}");
        exec.parallel_scan("", 0..9000, Min, Inclusive(&out), residual(broken)).unwrap();
        let is_nan = out.to_vec().unwrap().into_iter().map(|[first, _]| first.is_nan());
        assert!(is_nan.eq((0..9000).map(|i| i >= broken)), "at {broken}");
    }
}

fn a_location_has_the_rank_of_the_range<E: ExecutionSpace>(exec: &E) {
    #[kernel]
    fn valley([i, j]: [usize; 2]) -> (usize, [usize; 2]) {
        ((i + j).abs_diff(50), [i, j])
    }

    assert_eq!(exec.parallel_reduce("", [0..40, 0..30], MinLoc, valley()).unwrap(), (0, [21, 29]));
}

fn a_user_s_reducer_keeps_the_order<E: ExecutionSpace>(exec: &E) {
    /// The map `x -> scale * x + shift`.
    #[device]
    #[derive(Debug, Clone, Copy, PartialEq)]
    struct Affine {
        scale: u32,
        shift: u32,
        is_identity: bool,
    }

    struct Compose;

    #[device]
    impl Reducer<Affine> for Compose {
        fn identity() -> Affine {
            Affine { scale: "1".parse().unwrap(), shift: 0, is_identity: true }
        }

        fn join(first: Affine, then: Affine) -> Affine {
            if first.is_identity {
                return then;
            }
            let shift = then.scale.wrapping_mul(first.shift).wrapping_add(then.shift);
            Affine { scale: then.scale.wrapping_mul(first.scale), shift, is_identity: false }
        }
    }

    #[kernel]
    fn map(i: usize) -> Affine {
        Affine { scale: 2 * i as u32 + 3, shift: i as u32, is_identity: false }
    }

    let expected = (0..50_000).map(map::call).fold(Compose::identity(), Compose::join);
    assert_eq!(exec.parallel_reduce("", 0..50_000, Compose, map()).unwrap(), expected);
}

//! `parallel_reduce` and `parallel_reduce_into`.

use wakeline::Result;
use wakeline::prelude::*;

use crate::kernels::*;
use crate::support::{LENGTHS, rough};

wakeline_tests::both_spaces!(
    a_sum_counts_each_index_once_at_any_length,
    an_operator_that_does_not_commute_keeps_its_order,
    an_empty_range_gives_the_identity,
    several_reductions_share_one_pass,
    locations_prefer_the_lowest_index,
    a_reduction_writes_elements_in_the_same_pass,
    results_can_stay_in_views,
    a_float_sum_is_close_and_has_the_same_bits_every_time,
    large_values_are_reduced,
);

fn a_sum_counts_each_index_once_at_any_length<E: ExecutionSpace>(exec: &E) -> Result<()> {
    for len in LENGTHS.into_iter().chain([(1 << 20) + 1, (4 << 20) + 1025]) {
        let sum = exec.parallel_reduce("sum", 3..3 + len, Sum, position())?;
        assert_eq!(sum as usize, len * (len + 5) / 2, "at length {len}");
    }
    Ok(())
}

fn an_operator_that_does_not_commute_keeps_its_order<E: ExecutionSpace>(exec: &E) -> Result<()> {
    for len in LENGTHS {
        let expected = (0..len).map(map_at::call).fold(Compose::identity(), Compose::join);
        assert_eq!(
            exec.parallel_reduce("compose", 0..len, Compose, map_at())?,
            expected,
            "at {len}"
        );
    }
    Ok(())
}

fn an_empty_range_gives_the_identity<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let x = exec.view::<f64>("x", 0)?;
    assert_eq!(exec.parallel_reduce("product", 0..0, Product, element(&x))?, 1.0);
    assert_eq!(exec.parallel_reduce("min", 5..5, Min, element(&x))?, f64::INFINITY);
    let result = exec.view_from("result", &[7.0])?;
    exec.parallel_reduce_into("sum", 0..0, Sum, &result, element(&x))?;
    assert_eq!(result.to_vec()?, [0.0]);
    Ok(())
}

#[kernel]
fn four_ways(i: usize, x: &[i32]) -> (i64, i32, f32, f64) {
    (x[i] as i64, x[i], x[i] as f32, if i < 10 { 2.0 } else { 1.0 })
}

fn several_reductions_share_one_pass<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let x = exec.view_from("x", &Vec::from_iter(-2000..3001))?;
    let all = exec.parallel_reduce("all", 0..5001, (Sum, Min, Max, Product), four_ways(&x))?;
    assert_eq!(all, (2_500_500, -2000, 3000.0, 1024.0));
    Ok(())
}

fn locations_prefer_the_lowest_index<E: ExecutionSpace>(exec: &E) -> Result<()> {
    #[kernel]
    fn located(i: usize, x: &[f32]) -> ((f32, usize), (f32, usize)) {
        ((x[i], i), (x[i], i))
    }

    let mut values = vec![0.0_f32; 9000];
    (values[4100], values[8000], values[700], values[701]) = (-1.0, -1.0, 2.0, 2.0);
    let x = exec.view_from("x", &values)?;
    let found = exec.parallel_reduce("ends", 0..9000, (MinLoc, MaxLoc), located(&x))?;
    assert_eq!(found, ((-1.0, 4100), (2.0, 700)));
    Ok(())
}

fn a_reduction_writes_elements_in_the_same_pass<E: ExecutionSpace>(exec: &E) -> Result<()> {
    #[kernel]
    fn bump_and_sum(i: usize, y: &mut u64) -> u64 {
        *y += i as u64;
        *y
    }

    let y = exec.view_from("y", &vec![1; 70_001])?;
    assert_eq!(exec.parallel_reduce("bump", 0..70_001, Sum, bump_and_sum(&y))?, 70_001 * 35_001);
    assert!(y.to_vec()?.into_iter().eq(1..=70_001));
    Ok(())
}

fn results_can_stay_in_views<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let x = exec.view_from("x", &Vec::from_iter(-2000..3001))?;
    let (sum, least) = (exec.view("sum", 1)?, exec.view_from("least", &[5, 5, 5])?);
    let (most, product) = (exec.shared_view("most", 1)?, exec.view("product", 1)?);
    let targets = (&sum, &least.subview(1..2)?, &most, &product);
    exec.parallel_reduce_into("all", 0..5001, (Sum, Min, Max, Product), targets, four_ways(&x))?;
    assert_eq!((sum.to_vec()?, least.to_vec()?), (vec![2_500_500], vec![5, -2000, 5]));
    assert_eq!((most.on_host()?[0], product.to_vec()?[0]), (3000.0, 1024.0));
    Ok(())
}

fn a_float_sum_is_close_and_has_the_same_bits_every_time<E: ExecutionSpace>(
    exec: &E,
) -> Result<()> {
    let values = rough(100_003);
    let x = exec.view_from("x", &values)?;
    let sum = || exec.parallel_reduce("dot", 0..values.len(), Sum, dot(&x, &x));
    let (first, in_order) = (sum()?, values.iter().map(|it| it * it).sum::<f64>());
    assert!((first / in_order - 1.0).abs() < 1e-12, "{first} is not {in_order}");
    for _ in 0..20 {
        assert_eq!(sum()?.to_bits(), first.to_bits());
    }
    Ok(())
}

fn large_values_are_reduced<E: ExecutionSpace>(exec: &E) -> Result<()> {
    #[kernel]
    fn one_hot(i: usize) -> [u64; 24] {
        let mut counts = [0; 24];
        counts[i % 24] = 1;
        counts
    }

    assert_eq!(exec.parallel_reduce("counts", 0..24 * 150, Sum, one_hot())?, [150; 24]);
    Ok(())
}

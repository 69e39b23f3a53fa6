//! `parallel_scan`.

use wakeline::Result;
use wakeline::prelude::*;

use crate::kernels::*;
use crate::support::{LENGTHS, rough};

wakeline_tests::both_spaces!(
    both_kinds_keep_their_order_at_any_length,
    a_tile_takes_several_rounds,
    a_scan_writes_only_its_range,
    instances_scan_side_by_side_with_any_workgroup,
    a_float_scan_is_close_and_has_the_same_bits_every_time,
);

fn both_kinds_keep_their_order_at_any_length<E: ExecutionSpace>(exec: &E) -> Result<()> {
    for len in LENGTHS {
        let mut expected = vec![Compose::identity()];
        (0..len).for_each(|i| expected.push(Compose::join(expected[i], map_at::call(i))));
        let out = exec.view("out", len)?;
        exec.parallel_scan("inclusive", 0..len, Compose, Inclusive(&out), map_at())?;
        assert!(out.to_vec()? == expected[1..], "inclusive, at length {len}");
        exec.parallel_scan("exclusive", 0..len, Compose, Exclusive(&out), map_at())?;
        assert!(out.to_vec()? == expected[..len], "exclusive, at length {len}");
    }
    Ok(())
}

fn a_tile_takes_several_rounds<E: ExecutionSpace>(exec: &E) -> Result<()> {
    // With four threads, a round holds 32 of these values, and from 1,024 rounds on a tile has two.
    for len in [31, 32, 33, 32 * 1024 - 1, 32 * 1024, 32 * 1024 + 1, 32 * 2400 + 5] {
        let out = exec.view::<u64>("out", len)?;
        exec.parallel_scan("scan", 0..len, Sum, Inclusive(&out), position().workgroup_size(4))?;
        assert!(out.to_vec()?.into_iter().eq((0..len as u64).map(|i| i * (i + 1) / 2)), "at {len}");
    }
    Ok(())
}

fn a_scan_writes_only_its_range<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let (x, out) = (exec.view_from("x", &[9, 9, 3, 1, 4, 9])?, exec.view_from("out", &[-1; 7])?);
    exec.parallel_scan("max", 2..5, Max, Inclusive(&out.subview(1..7)?), element(&x))?;
    exec.parallel_scan("nothing", 99..99, Sum, Exclusive(&out), element(&x))?;
    assert_eq!(out.to_vec()?, [-1, -1, -1, 3, 3, 4, -1]);
    Ok(())
}

fn instances_scan_side_by_side_with_any_workgroup<E: ExecutionSpace>(exec: &E) -> Result<()> {
    // With 32 threads, the single pass has more than 32 * 32 tiles, and so three levels of totals.
    let (len, instances) = (600_011, exec.partition::<4>()?);
    let mut expected = vec![Compose::identity()];
    (7..len).for_each(|i| expected.push(Compose::join(expected[i - 7], map_at::call(i))));
    let outputs = instances.iter().map(|it| it.view("out", len)).collect::<Result<Vec<_>>>()?;
    for _ in 0..2 {
        for ((exec, out), threads) in instances.iter().zip(&outputs).zip([32, 96, 100, 1024]) {
            let kernel = map_at().workgroup_size(threads);
            exec.parallel_scan("scan", 7..len, Compose, Inclusive(out), kernel)?;
        }
    }
    for (at, out) in outputs.iter().enumerate() {
        let out = out.to_vec()?;
        assert!(out[..7] == [[0; 2]; 7] && out[7..] == expected[1..], "on instance {at}");
    }
    Ok(())
}

fn a_float_scan_is_close_and_has_the_same_bits_every_time<E: ExecutionSpace>(
    exec: &E,
) -> Result<()> {
    let values = rough(20_011);
    let (x, out) = (exec.view_from("x", &values)?, exec.view("out", values.len())?);
    let scan = || -> Result<Vec<f64>> {
        exec.parallel_scan("scan", 0..values.len(), Sum, Inclusive(&out), dot(&x, &x))?;
        out.to_vec()
    };
    let (first, mut in_order) = (scan()?, 0.0);
    for (value, sum) in values.iter().zip(&first) {
        in_order += value * value;
        assert!((sum - in_order).abs() <= 1e-12 * in_order);
    }
    for _ in 0..100 {
        assert!(scan()? == first);
    }
    Ok(())
}

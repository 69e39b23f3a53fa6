//! A large launch gets code of its own on the GPU, for its extents and its arguments, in which a thread
//! takes several indices. Each index must still run once, with this launch's arguments.

use wakeline::prelude::*;
use wakeline::{ErrorKind, Result};

wakeline_tests::both_spaces!(
    each_index_of_a_box_runs_once,
    a_product_is_exact_for_any_extents_and_alignment,
    each_launch_of_a_sweep_has_its_own_argument_and_range,
    an_index_that_leaves_its_view_in_one_launch_of_many_is_a_fault,
    a_float_after_a_tile_can_change,
    a_large_local_array_fits_in_a_large_launch,
    more_sizes_than_a_kernel_gets_variants_for_are_all_right,
);

fn numbers(len: usize) -> Vec<u32> {
    (0..len as u32).map(|it| it.wrapping_mul(0x9e37_79b1) >> 12).collect()
}

#[kernel]
fn stamp([i, j, k]: [usize; 3], count: &mut u32, weights: &[u32]) {
    *count += weights[i] + weights[j] * 3 + weights[k] * 5 + 1;
}

fn each_index_of_a_box_runs_once<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let weights = numbers(3000);
    let on_device = exec.view_from("weights", &weights)?;
    for (extents, starts) in
        [([5, 211, 190], [1, 3, 2]), ([700, 7, 64], [0; 3]), ([1, 2900, 61], [0, 0, 1])]
    {
        let counts = exec.view_nd("counts", extents)?;
        exec.parallel_for(
            "",
            [0, 1, 2].map(|it| starts[it]..extents[it]),
            stamp(&counts, &on_device),
        )?;
        for (at, count) in counts.to_vec()?.into_iter().enumerate() {
            let [i, j, k] =
                [at / extents[2] / extents[1], at / extents[2] % extents[1], at % extents[2]];
            let is_inside = i >= starts[0] && j >= starts[1] && k >= starts[2];
            let expected = weights[i] + weights[j] * 3 + weights[k] * 5 + 1;
            assert_eq!(
                count,
                if is_inside { expected } else { 0 },
                "{:?} of {extents:?}",
                [i, j, k]
            );
        }
    }
    Ok(())
}

#[kernel]
fn product([i, j]: [usize; 2], c: &mut f32, a: &[f32], b: &[f32], [depth, columns]: [usize; 2]) {
    for k in 0..depth {
        *c += a[i * depth + k] * b[k * columns + j];
    }
}

fn a_product_is_exact_for_any_extents_and_alignment<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let values: Vec<f32> = numbers(30_000).into_iter().map(|it| it as f32 / 7.0).collect();
    let all = exec.view_from("values", &values)?;
    for (rows, depth, columns, skipped) in
        [(1030, 8, 1100, 0), (1030, 8, 1100, 1), (601, 19, 517, 0)]
    {
        let (c, a) = (exec.view_nd("c", [rows, columns])?, all.subview(skipped..values.len())?);
        exec.parallel_for("", [0..rows, 0..columns], product(&c, &a, &all, [depth, columns]))?;
        for (at, found) in c.to_vec()?.into_iter().enumerate() {
            let (i, j) = (at / columns, at % columns);
            let terms =
                (0..depth).map(|k| values[skipped + i * depth + k] * values[k * columns + j]);
            assert_eq!(found, terms.sum::<f32>(), "[{i}, {j}] of {rows} x {columns}");
        }
    }
    Ok(())
}

#[kernel]
fn add_line([i, j]: [usize; 2], sum: &mut u32, table: Grid<u32, 2>, step: usize) {
    *sum += table[[step, j]] ^ table[[i, step]];
}

const SIDE: usize = 600;

fn each_launch_of_a_sweep_has_its_own_argument_and_range<E: ExecutionSpace>(
    exec: &E,
) -> Result<()> {
    let (values, sums) = (numbers(SIDE * SIDE), exec.view_nd("sums", [SIDE; 2])?);
    let table = exec.view_nd("table", [SIDE; 2])?;
    table.copy_from(&values)?;
    let steps = [0, 1, 2, 0, 77, 230, 598, SIDE - 1];
    for step in steps {
        exec.parallel_for("", [step + 1..SIDE, step..SIDE], add_line(&sums, &table, step))?;
    }
    for (at, found) in sums.to_vec()?.into_iter().enumerate() {
        let (i, j) = (at / SIDE, at % SIDE);
        let passed = steps.iter().filter(|&&step| i > step && j >= step);
        assert_eq!(
            found,
            passed.map(|step| values[step * SIDE + j] ^ values[i * SIDE + step]).sum::<u32>()
        );
    }
    Ok(())
}

fn an_index_that_leaves_its_view_in_one_launch_of_many_is_a_fault<E: ExecutionSpace>(
    exec: &E,
) -> Result<()> {
    let table = exec.view_nd("table", [SIDE + 1; 2])?;
    for step in [0, 1, SIDE, SIDE + 1, 2, 1 << 31, 1 << 32, usize::MAX, 3] {
        let sums = exec.view_nd("sums", [SIDE; 2])?;
        let launched = exec.parallel_for("", [0..SIDE, 0..SIDE], add_line(&sums, &table, step));
        let fault = launched.and_then(|()| exec.fence("")).err().map(|error| error.kind());
        assert_eq!(fault, (step > SIDE).then_some(ErrorKind::KernelFault), "step {step}");
    }
    Ok(())
}

#[kernel]
fn window(i: usize, sum: &mut u32, x: &[u32], width: usize) {
    *sum = (0..width).map(|k| x[(i + k) % x.len()]).sum();
}

fn more_sizes_than_a_kernel_gets_variants_for_are_all_right<E: ExecutionSpace>(
    exec: &E,
) -> Result<()> {
    for (len, width) in (1000..1020).zip([3, 3, 3, 3, 3, 3, 3, 4, 40, 700].into_iter().cycle()) {
        let (values, sums) = (numbers(len), exec.view("sums", len)?);
        exec.parallel_for("", 0..len, window(&sums, &exec.view_from("x", &values)?, width))?;
        let expected = (0..len).map(|i| (i..i + width).map(|at| values[at % len]).sum::<u32>());
        assert_eq!(sums.to_vec()?, Vec::from_iter(expected), "{len} by {width}");
    }
    Ok(())
}

fn a_float_after_a_tile_can_change<E: ExecutionSpace>(exec: &E) -> Result<()> {
    #[kernel]
    fn fill(_tile: usize, out: Tile<f32>, scale: f32, n: u32) {
        for k in 0..out.extents()[0] {
            out[k] = scale * n as f32;
        }
    }

    let out = exec.view("out", 4096)?;
    for scale in [1.0, 2.0, 3.0] {
        exec.parallel_for("", out.tiles(4), fill((&out, 4), scale, 5))?;
        assert_eq!(out.to_vec()?, [5.0 * scale; 4096]);
    }
    Ok(())
}

/// Five copies of the array would be more than NVIDIA's driver allows a thread.
fn a_large_local_array_fits_in_a_large_launch<E: ExecutionSpace>(exec: &E) -> Result<()> {
    #[kernel]
    fn pick([i, j]: [usize; 2], out: &mut u32, at: &[u32]) {
        if i == j {
            let table: [u32; 1024] = std::array::from_fn(|k| (k ^ i) as u32);
            *out = table[at[j] as usize % 1024];
        }
    }

    let (at, out) = (numbers(1100), exec.view_nd("out", [1100; 2])?);
    exec.parallel_for("", [0..1100, 0..1100], pick(&out, &exec.view_from("at", &at)?))?;
    let diagonal = out.to_vec()?.into_iter().step_by(1101);
    assert!(diagonal.eq((0..).zip(at).map(|(i, at)| (at % 1024) ^ i)));
    Ok(())
}

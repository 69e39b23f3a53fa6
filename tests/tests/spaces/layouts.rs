//! Views of rank up to 6, column-major views, and rows.

use std::ops::Range;

use wakeline::ErrorKind::{Conflict, InvalidArgument, KernelFault};
use wakeline::prelude::*;
use wakeline::{Indices, Result};

use crate::kernels::Compose;
use crate::support::*;

wakeline_tests::both_spaces!(
    random_copies_and_fills_agree_with_a_row_major_model,
    kernels_of_rank_six_take_any_layout,
    a_reduction_keeps_index_order_in_any_layout,
    rows_are_read_and_written_at_each_rank,
    a_stencil_gives_the_same_in_both_layouts,
    fused_kernels_may_differ_in_layout,
    a_large_column_major_view_crosses_to_and_from_the_host,
    a_transposed_view_shares_its_elements,
    what_needs_row_major_order_is_refused,
    a_fault_spoils_only_the_elements_of_its_launch,
);

fn random_copies_and_fills_agree_with_a_row_major_model<E: ExecutionSpace>(exec: &E) -> Result<()> {
    fn check<const R: usize>(exec: &impl ExecutionSpace) -> Result<()>
    where
        [Range<usize>; R]: Indices,
    {
        let (mut random, host) = (fastrand::Rng::with_seed(R as u64), Cpu::new());
        for _ in 0..12 {
            let extents = [(); R].map(|()| random.usize(1..=24 / R));
            let view = any_layout::<u16, _, R>(exec, &mut random, extents)?;
            let mut model = Vec::from_iter((0..view.len()).map(|_| random.u16(..)));
            view.copy_from(&model)?;
            for round in 0..4 {
                let ranges =
                    extents.map(|it| random.usize(..=it / 2)..it - random.usize(..=(it - 1) / 2));
                let (part, indices) = (view.subview(ranges.clone())?, indices_in(&ranges));
                let mut new = Vec::from_iter(indices.iter().map(|_| random.u16(..)));
                let near = any_layout(exec, &mut random, part.extents())?;
                let far = any_layout(&host, &mut random, part.extents())?;
                near.copy_from(&new)?;
                far.copy_from(&new)?;
                match round {
                    0 => part.copy_from(&new)?,
                    1 => exec.deep_copy(&part, &near)?,
                    2 => exec.deep_copy(&part, &far)?,
                    _ => exec.fill(&part, 7).map(|()| new.fill(7))?,
                }
                indices
                    .iter()
                    .zip(&new)
                    .for_each(|(&at, &it)| model[position_of(at, extents)] = it);
                assert_eq!(view.to_vec()?, model, "round {round} of {view:?} at {ranges:?}");
                host.fill(&far, 0)?;
                exec.deep_copy(&far, &part)?;
                assert_eq!(far.to_vec()?, new);
            }
        }
        Ok(())
    }
    check::<2>(exec)?;
    check::<3>(exec)?;
    check::<4>(exec)?;
    check::<5>(exec)?;
    check::<6>(exec)
}

fn kernels_of_rank_six_take_any_layout<E: ExecutionSpace>(exec: &E) -> Result<()> {
    #[kernel]
    fn mirror([a, b, c, d, e, f]: [usize; 6], out: &mut u32, own: &u32, all: Grid<u32, 6>) {
        *out =
            own + 100_000 * all[[all.extents()[0] - 1 - a, b, c, d, e, all.extents()[5] - 1 - f]];
    }

    let mut random = fastrand::Rng::with_seed(6);
    for _ in 0..10 {
        let extents = [(); 6].map(|()| random.usize(1..6));
        let (out, x) =
            (any_layout(exec, &mut random, extents)?, any_layout(exec, &mut random, extents)?);
        x.copy_from(&Vec::from_iter(0..x.len() as u32))?;
        let ranges = extents.map(|extent| random.usize(..=extent / 3)..extent);
        exec.parallel_for("", ranges.clone(), mirror(&out, &x, &x))?;
        let mut expected = vec![0; x.len()];
        for at @ [a, b, c, d, e, f] in indices_in(&ranges) {
            let other = position_of([extents[0] - 1 - a, b, c, d, e, extents[5] - 1 - f], extents);
            expected[position_of(at, extents)] =
                (position_of(at, extents) + 100_000 * other) as u32;
        }
        assert!(out.to_vec()? == expected, "{out:?}");
    }
    Ok(())
}

fn a_reduction_keeps_index_order_in_any_layout<E: ExecutionSpace>(exec: &E) -> Result<()> {
    #[kernel]
    fn take(_at: [usize; 4], map: &[u32; 2]) -> [u32; 2] {
        *map
    }

    #[kernel]
    fn locate(at: [usize; 4], maps: Grid<[u32; 2], 4>) -> (u32, [usize; 4]) {
        (maps[at][1], at)
    }

    let (mut random, extents) = (fastrand::Rng::with_seed(7), [9, 8, 7, 31]);
    let all = extents.map(|extent| 0..extent);
    let maps =
        Vec::from_iter(indices_in(&all).iter().map(|_| [random.u32(..) | 1, random.u32(..99)]));
    let first_least = indices_in(&all)[maps.iter().position(|map| map[1] == 0).unwrap()];
    for view in [exec.view_nd("rows", extents)?, exec.view_column_major("columns", extents)?] {
        view.copy_from(&maps)?;
        let joined = exec.parallel_reduce("", all.clone(), Compose, take(&view))?;
        assert_eq!(joined, maps.iter().copied().fold(Compose::identity(), Compose::join));
        assert_eq!(exec.parallel_reduce("", all.clone(), MinLoc, locate(&view))?, (0, first_least));
    }
    Ok(())
}

fn rows_are_read_and_written_at_each_rank<E: ExecutionSpace>(exec: &E) -> Result<()> {
    #[kernel]
    fn reverse(_at: [usize; 5], out: &mut [u32], row: Row<u32>) {
        for (to, from) in out.iter_mut().zip(row.iter().rev()) {
            *to = *from;
        }
    }

    #[kernel]
    fn diagonal(i: usize, row: Row<u32>) -> u32 {
        row[i]
    }

    let numbers = Vec::from_iter(0..2 * 3 * 2 * 2 * 3 * 5);
    let x = exec.view_from("x", &numbers)?.reshape([2, 3, 2, 2, 3, 5])?;
    let out = exec.view_nd("out", [2, 3, 2, 2, 3, 3])?;
    let middle = x.subview([0..2, 0..3, 0..2, 0..2, 0..3, 1..4])?;
    exec.parallel_for("", [0..2, 0..3, 0..2, 0..2, 0..3], reverse(&out, &middle))?;
    assert_eq!(
        out.to_vec()?,
        Vec::from_iter(numbers.chunks(5).flat_map(|it| [it[3], it[2], it[1]]))
    );

    let table = x.reshape([72, 5])?;
    assert_eq!(exec.parallel_reduce("", 0..5, Sum, diagonal(&table))?, 6 + 12 + 18 + 24);
    let past_the_row = exec.parallel_reduce("", 0..6, Sum, diagonal(&table));
    assert_fails_with(past_the_row, KernelFault, &["index out of bounds"]);
    let past_the_view = exec.parallel_reduce("", 0..73, Sum, diagonal(&table));
    assert_fails_with(past_the_view, InvalidArgument, &["reaches past view"]);
    Ok(())
}

fn a_stencil_gives_the_same_in_both_layouts<E: ExecutionSpace>(exec: &E) -> Result<()> {
    #[kernel]
    fn slope([i, j, k]: [usize; 3], out: &mut f64, u: Grid<f64, 3>) {
        *out = u[[i + 1, j, k]] - u[[i, j - 1, k]] + 2.0 * u[[i, j, k + 1]];
    }

    let extents = [71, 40, 33];
    let (inner, numbers) = (extents.map(|it| 1..it - 1), rough(extents.iter().product()));
    let mut expected = vec![0.0; numbers.len()];
    for at in indices_in(&inner).into_iter().map(|at| position_of(at, extents)) {
        expected[at] = numbers[at + 40 * 33] - numbers[at - 33] + 2.0 * numbers[at + 1];
    }
    for allocate in [E::view_nd::<f64, 3>, E::view_column_major::<f64, 3>] {
        let (out, u) = (allocate(exec, "out", extents)?, allocate(exec, "u", extents)?);
        u.copy_from(&numbers)?;
        exec.parallel_for("", inner.clone(), slope(&out, &u))?;
        assert!(out.to_vec()? == expected);
    }
    Ok(())
}

#[kernel]
fn add_to(_at: [usize; 2], to: &mut u32, from: &u32) {
    *to += from;
}

fn fused_kernels_may_differ_in_layout<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let (extents, all) = ([300, 170], || [0..300, 0..170]);
    let (rows, columns) =
        (exec.view_nd("rows", extents)?, exec.view_column_major("columns", extents)?);
    let more = exec.view_column_major("more", extents)?;
    rows.copy_from(&Vec::from_iter(0..51_000))?;
    (exec.graph_scheduler().schedule())
        .parallel_for("", all(), add_to(&columns, &rows))
        .parallel_for("", all(), add_to(&more, &columns))
        .parallel_for("", all(), add_to(&rows, &more))
        .parallel_for("", all(), add_to(&columns, &rows))
        .deep_copy(&rows, &columns)
        .sync_wait()?;
    assert!(rows.to_vec()?.into_iter().eq((0..51_000).map(|it| 3 * it)));
    Ok(())
}

fn a_large_column_major_view_crosses_to_and_from_the_host<E: ExecutionSpace>(
    exec: &E,
) -> Result<()> {
    let fences = |extents: [usize; 2]| -> Result<_> {
        let view = exec.view_column_major::<u64, 2>("view", extents)?;
        let numbers = Vec::from_iter(0..view.len() as u64);
        let (outcome, trace) = record_with(|| view.copy_from(&numbers));
        outcome?;
        assert!(view.to_vec()? == numbers);
        assert_eq!(view.transposed().to_vec()?[1], extents[1] as u64);
        Ok(trace.of::<BeginFence>().count())
    };
    assert_eq!([fences([400, 300])?, fences([900, 701])?], [0, 1]);
    Ok(())
}

fn a_transposed_view_shares_its_elements<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let square = exec.view_from("square", &[1, 2, 3, 4, 5, 6, 7, 8, 9])?.reshape([3, 3])?;
    let (corner, turned) = (square.subview([1..3, 0..1])?, square.transposed());
    exec.deep_copy(&turned.subview([1..3, 0..1])?, &corner)?;
    assert_eq!(square.to_vec()?, [1, 4, 7, 4, 5, 6, 7, 8, 9]);
    assert_fails_with(exec.deep_copy(&square, &turned), Conflict, &["\"square\" is written"]);
    Ok(())
}

fn what_needs_row_major_order_is_refused<E: ExecutionSpace>(exec: &E) -> Result<()> {
    #[kernel]
    fn first(_i: usize, row: Row<u32>) -> u32 {
        row[0]
    }

    let columns = exec.shared_view("a", 6)?.reshape([3, 2])?.transposed();
    columns.copy_from(&[1, 2, 3, 4, 5, 6])?;
    let by_row = exec.parallel_reduce("", 0..2, Sum, first(&columns));
    assert_fails_with(by_row, InvalidArgument, &["view \"a\" (`row`) is column-major"]);
    assert_fails_with(columns.reshape([6]), InvalidArgument, &["it is column-major"]);
    assert_fails_with(columns.on_host(), InvalidArgument, &["it is column-major"]);
    assert_eq!(exec.parallel_reduce("", 0..3, Sum, first(&columns.transposed()))?, 6);
    assert_eq!(*columns.subview([0..2, 1..2])?.on_host()?, [2, 5]);
    assert!(exec.view_column_major::<u32, 3>("empty", [0, 4, 2])?.to_vec()?.is_empty());
    Ok(())
}

fn a_fault_spoils_only_the_elements_of_its_launch<E: ExecutionSpace>(exec: &E) -> Result<()> {
    #[kernel]
    fn divide(_at: [usize; 2], cell: &mut u32) {
        *cell = 1 / *cell;
    }

    let view = exec.view_column_major("view", [3, 4])?;
    assert!(
        exec.parallel_for("", [1..2, 1..3], divide(&view)).and_then(|()| exec.fence("")).is_err()
    );
    for [i, j] in indices_in(&[0..3, 0..4]) {
        let is_valid = view.subview([i..i + 1, j..j + 1])?.to_vec().is_ok();
        assert_eq!(is_valid, !matches!([i, j], [1, 1 | 2]), "at {i}, {j}");
    }
    Ok(())
}

//! The CPU runs on the program's own data for the length of a scope.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc;
use std::time::Duration;

use wakeline::ErrorKind::{Conflict, InvalidArgument};
use wakeline::Result;
use wakeline::prelude::*;

use crate::support::{assert_fails_with, holds_only_for};

#[kernel]
fn add(i: usize, y: &mut u32, x: &[u32]) {
    *y += x[i];
}

#[test]
fn a_kernel_runs_on_slices_with_no_allocation_or_copy() {
    let (exec, x, mut y) = (Cpu::new(), Vec::from_iter(0..100_000), vec![1; 100_000]);
    let trace = record(|| {
        exec.borrow_scope(|scope| {
            let (x, y) = (scope.view("x", &x), scope.view_mut("y", &mut y));
            exec.parallel_for("add", 0..x.len(), add(&y, &x)).unwrap();
        })
    });
    assert!(y == Vec::from_iter(1..100_001));
    holds_only_for("add", "copy", |name| {
        contains_exactly!(trace, [BeginParallelFor { name: { name } }, EndParallelFor])
    });
    trace.check().unwrap();
}

#[test]
fn data_that_is_not_mutable_is_never_written() -> Result<()> {
    let (exec, data) = (Cpu::new(), [1_u32, 2]);
    let own = exec.view_from("own", &[5, 5])?;
    exec.borrow_scope(|scope| {
        let x = scope.view("x", &data);
        let words = ["view \"x\" borrows data that is not mutable"];
        assert_fails_with(exec.parallel_for("", 0..2, add(&x, &own)), Conflict, &words);
        assert_fails_with(exec.fill(&x.subview(0..1)?, 0), Conflict, &words);
        assert_fails_with(x.copy_from(&[0, 0]), Conflict, &words);
        assert_fails_with(x.on_host(), InvalidArgument, &["it borrows its data"]);
        assert_eq!(x.to_vec()?, [1, 2]);
        assert!(scope.view::<u8>("empty", &[]).to_vec()?.is_empty());
        Ok(())
    })
}

#[test]
fn a_view_that_outlives_its_scope_is_refused() -> Result<()> {
    let (exec, shared, mut mutable) = (Cpu::new(), [1_u32, 2], [3_u32, 4]);
    let mut kept = Vec::new();
    let scope = || {
        exec.borrow_scope(|scope| {
            kept.extend([scope.view("x", &shared), scope.view_mut("x", &mut mutable)]);
            panic!("the scope ends early");
        })
    };
    catch_unwind(AssertUnwindSafe(scope)).unwrap_err();
    let own = exec.view("own", 2)?;
    let words = ["view \"x\" borrowed its data for a scope that has ended"];
    for x in kept {
        assert_fails_with(x.to_vec(), Conflict, &words);
        assert_fails_with(exec.fill(&x.subview(1..2)?, 0), Conflict, &words);
        assert_fails_with(exec.deep_copy(&own, &x), Conflict, &words);
        assert_fails_with(exec.parallel_for("", 0..2, add(&own, &x)), Conflict, &words);
    }
    assert_eq!(mutable, [3, 4]);
    Ok(())
}

#[test]
fn the_end_of_a_scope_waits_for_another_thread_s_launch() {
    if wakeline_tests::ran_alone() {
        return;
    }
    let (exec, mut data, (started, has_started)) = (Cpu::new(), [0_u32; 2], mpsc::channel());
    let thread = exec.borrow_scope(|scope| {
        let last = scope.view_mut("data", &mut data).subview(1..2).unwrap();
        let slowly = move |_, element: &mut u32| {
            started.send(()).unwrap();
            std::thread::sleep(Duration::from_millis(50));
            *element = 7;
        };
        let launch = move || Cpu::new().parallel_for("", 0..1, writing(&last, slowly));
        let thread = std::thread::spawn(launch);
        has_started.recv().unwrap();
        thread
    });
    assert_eq!(data, [0, 7]);
    thread.join().unwrap().unwrap();
}

#[test]
fn a_kernel_runs_on_arrays_of_either_order_and_on_their_blocks() -> Result<()> {
    use ndarray::{Array2, Array3, ShapeBuilder, s};

    #[kernel]
    fn gather([i, j]: [usize; 2], out: &mut u32, x: Grid<u32, 2>) {
        *out += x[[i, j]];
    }

    let (exec, value) = (Cpu::new(), |(i, j)| (10 * i + j) as u32);
    let orders = [Array2::from_shape_fn((5, 7), value), Array2::from_shape_fn((5, 7).f(), value)];
    for (x, y) in orders.iter().flat_map(|x| orders.iter().map(move |y| (x, y))) {
        for (from, to) in [
            (s![0..5, 0..7], s![0..5, 0..7]),
            (s![1..4, 2..4], s![2..5, 0..2]),
            (s![0..5, 6..7], s![0..5, 1..2]),
            (s![2..3, 0..7], s![4..5, 0..7]),
        ] {
            let (mut y, mut expected, x) = (y.clone(), y.clone(), x.slice(from));
            expected.slice_mut(to).zip_mut_with(&x, |y, x| *y += x);
            exec.borrow_scope(|scope| {
                let (out, input) = (scope.array_mut("y", y.slice_mut(to))?, scope.array("x", x)?);
                assert_eq!(input.to_vec()?, Vec::from_iter(x.iter().copied()));
                exec.parallel_for("", out.extents().map(|len| 0..len), gather(&out, &input))
            })?;
            assert_eq!(y, expected);
        }
    }

    let (x, cube) = (&orders[0], Array3::<u32>::zeros((2, 3, 4)));
    let (row, words) = (x.row(0), ["neither row-major nor column-major"]);
    exec.borrow_scope(|scope| {
        for array in [x.slice(s![.., ..;2]), x.slice(s![..;-1, ..]), row.broadcast((3, 7)).unwrap()]
        {
            assert_fails_with(scope.array("x", array), InvalidArgument, &words);
        }
        assert_fails_with(scope.array("x", x.column(1)), InvalidArgument, &words);
        assert_fails_with(
            scope.array("x", cube.view().permuted_axes([1, 0, 2])),
            InvalidArgument,
            &words,
        );
    });
    Ok(())
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn borrowed_data_is_copied_to_and_from_the_gpu() -> Result<()> {
    let (gpu, x, mut y) = (Gpu::new()?, [1_u8, 2, 3], [0; 3]);
    let there = gpu.view("there", 3)?;
    Cpu::new().borrow_scope(|scope| {
        gpu.deep_copy(&there, &scope.view("x", &x))?;
        gpu.deep_copy(&scope.view_mut("y", &mut y), &there)
    })?;
    assert_eq!(y, x);
    Ok(())
}

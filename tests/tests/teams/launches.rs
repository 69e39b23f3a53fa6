//! Team kernels in each kind of launch.

use wakeline::ErrorKind::{InvalidArgument, Unsupported};
use wakeline::Result;
use wakeline::prelude::*;

use crate::support::*;
use crate::{SIZES, sized};

wakeline_tests::both_spaces!(
    each_team_gives_one_value_to_a_reduction_or_a_scan,
    a_functor_takes_a_team_and_tiles,
    a_bad_team_size_is_refused,
);

#[kernel]
fn triangle(i: usize, team: Team) -> u64 {
    team.reduce(0..i % 50, Sum, |k| k as u64)
}

fn each_team_gives_one_value_to_a_reduction_or_a_scan<E: ExecutionSpace>(exec: &E) -> Result<()> {
    for size in SIZES {
        for len in [0, 1, 129, 2100] {
            let values = (3..3 + len as u64).map(|i| (0..i % 50).sum::<u64>());
            let total = exec.parallel_reduce("", 3..3 + len, Sum, sized(triangle(), size))?;
            assert_eq!(total, values.clone().sum::<u64>(), "{len} on {size:?}");
            let sums = exec.view("sums", 3 + len)?;
            exec.parallel_scan("", 3..3 + len, Sum, Inclusive(&sums), sized(triangle(), size))?;
            let expected = values.scan(0, |sum, value| {
                *sum += value;
                Some(*sum)
            });
            assert_eq!(sums.to_vec()?[3..], Vec::from_iter(expected), "{len} on {size:?}");
        }
    }
    Ok(())
}

struct Painter<E: ExecutionSpace> {
    canvas: (View<u32, E>, usize),
    colour: u32,
}

struct Paint;

#[kernel]
impl<E: ExecutionSpace> Painter<E> {
    fn paint(_: Paint, tile: usize, team: Team, canvas: Tile<u32>, colour: u32) {
        team.inclusive_scan(canvas, Sum, |_, _| colour + tile as u32);
    }
}

fn a_functor_takes_a_team_and_tiles<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let painter = Painter { canvas: (exec.view("canvas", 5)?, 3), colour: 10 };
    exec.parallel_for("", 0..2, painter.kernel(Paint))?;
    assert_eq!(painter.canvas.0.to_vec()?, [10, 20, 30, 11, 22]);
    Ok(())
}

fn a_bad_team_size_is_refused<E: ExecutionSpace>(exec: &E) -> Result<()> {
    #[kernel]
    fn alone(_i: usize) {}

    for lanes in [0, 48] {
        let outcome = exec.parallel_reduce("", 0..1, Sum, triangle().team_size(lanes));
        assert_fails_with(outcome, InvalidArgument, &[&format!("a power of two, not {lanes}")]);
    }
    assert_fails_with(
        exec.parallel_for("", 0..1, alone().team_size(4)),
        InvalidArgument,
        &["`alone` takes no `Team`"],
    );
    Ok(())
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn a_team_that_is_larger_than_a_workgroup_is_refused() -> Result<()> {
    let outcome = Gpu::new()?.parallel_reduce("", 0..1, Sum, triangle().team_size(1 << 20));
    assert_fails_with(outcome, Unsupported, &["lanes on this device, not 1048576"]);
    Ok(())
}

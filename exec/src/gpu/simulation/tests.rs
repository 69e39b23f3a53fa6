//! Team kernels have the barriers that they need and no others, and their threads stay together.

use rspirv::spirv::Op;
use wakeline_core::Result;
use wakeline_kernel::ir::{Block, Operation, Scope, Statement};
use wakeline_kernel::prelude::*;
use wakeline_test_kernels::teams::{Line, Plane, Visitor, visit_all};

use super::Flaw;
use super::launch::Simulation;
use super::operands::{Case, LINE, Operands, PLANE};
use crate::gpu::limits::{Features, Limits};
use crate::gpu::spirv::lower;
use crate::gpu::spirv::tests::{EVERYTHING, complaints, least_limits};
use crate::launch::TypedLaunch;
use crate::prelude::*;

/// A device whose subgroups have this many lanes. With one lane it has no subgroup operations.
fn device(lanes: u32) -> Limits {
    Limits { lanes, has_subgroups: lanes > 1, push_words: 64, ..least_limits(EVERYTHING) }
}

/// Makes a [`Simulation`]. It is a macro because the bounds of a launch are long.
macro_rules! simulation {
    ($lanes:expr, $indices:expr, $kernel:expr) => {{
        let (cpu, kernel) = (Cpu::new(), $kernel);
        let launch = TypedLaunch::each("", &$indices, kernel())?.boxed();
        Simulation::new(&device($lanes), launch, || cpu.parallel_for("", $indices, kernel()))?
    }};
}

/// The simulation's outcome once `change` has replaced a statement, for each statement that it takes.
fn mutants(
    simulation: &mut Simulation,
    change: impl Fn(&Statement) -> Option<Statement>,
) -> Vec<Result<u64, Flaw>> {
    fn replace(block: &mut Block, new: &mut dyn FnMut(&Statement) -> Option<Statement>) {
        for statement in block {
            match statement {
                Statement::If { then, otherwise, .. } => {
                    [then, otherwise].into_iter().for_each(|it| replace(it, new))
                }
                Statement::Loop(body) => replace(body, new),
                _ => *statement = new(statement).unwrap_or_else(|| statement.clone()),
            }
        }
    }

    let original = simulation.shader().body.clone();
    let mutant = |position| {
        let mut seen = 0;
        replace(&mut simulation.shader().body, &mut |statement| {
            change(statement).inspect(|_| seen += 1).filter(|_| seen == position)
        });
        let outcome = (position <= seen).then(|| simulation.run());
        simulation.shader().body = original.clone();
        outcome
    };
    (1..).map_while(mutant).collect()
}

/// Asserts that a workgroup runs this many barriers, and that the shader races without any one of them.
#[track_caller]
fn assert_needs_barriers(mut simulation: Simulation, count: u64) {
    assert_eq!(simulation.run(), Ok(count));
    let nothing = || Statement::Loop(vec![Statement::Break]);
    let outcomes =
        mutants(&mut simulation, |it| matches!(it, Statement::Barrier { .. }).then(nothing));
    assert_eq!(outcomes.contains(&Err(Flaw::Race)), count > 0);
    // The count stays the same without a barrier that never ran, such as one of a poll for faults.
    assert!(outcomes.iter().all(|it| [Err(Flaw::Race), Ok(count)].contains(it)), "{outcomes:?}");
}

fn ramp<const R: usize>(extents: [usize; R]) -> Result<View<u32, Cpu, R>> {
    let len = extents.iter().product::<usize>() as u32;
    Cpu::new().view_from("ramp", &Vec::from_iter(0..len))?.reshape(extents)
}

#[kernel]
fn twice(_i: usize, team: Team, row: &mut [u32]) {
    team.each(row, |k, x| *x += k as u32);
    team.each(row, |_, x| *x *= 3);
}

#[kernel]
fn mirror(_i: usize, team: Team, a: &mut [u32], b: &mut [u32]) {
    team.each(a, |k, a| *a += k as u32);
    team.each(b, |k, b| *b = a[a.len() - 1 - k]);
}

#[kernel]
fn transpose(_tile: [usize; 2], team: Team, out: Tile<u32, 2>, x: Grid<u32, 2>) {
    let [top, left] = out.origin();
    let block = team.scratch([8, 8], |[i, j]| *x.get([left + i, top + j]).unwrap_or(&0));
    team.each(out, |[i, j], out| *out = block[[j, i]]);
}

#[kernel]
fn product(_tile: [usize; 2], team: Team, c: Tile<u32, 2>, a: Grid<u32, 2>, b: Grid<u32, 2>) {
    let [top, left] = c.origin();
    let mut sums = team.scratch([8, 8], |_| 0);
    for round in 0..3 {
        let a = team.scratch([8, 4], |[i, k]| a[[top + i, 4 * round + k]]);
        let b = team.scratch([4, 8], |[k, j]| b[[4 * round + k, left + j]]);
        for k in 0..4 {
            team.each(&mut sums, |[i, j], sum| *sum += a[[i, k]] * b[[k, j]]);
        }
    }
    team.each(c, |at, c| *c = sums[at]);
}

#[kernel]
fn normalise(_i: usize, team: Team, out: &mut [u32], x: Row<u32>) {
    let peak = team.reduce(0..x.len(), Max, |k| x[k]);
    let total = team.reduce(0..x.len(), std::num::Wrapping(Sum), |k| peak - x[k]);
    team.each(out, |k, out| *out = total / (1 + peak - x[k]));
}

#[kernel]
fn halve_until_small(i: usize, team: Team, row: &mut [u32]) {
    while team.reduce(0..row.len(), Max, |k| row[k]) > 3 {
        team.each(row, |_, x| *x >>= 1 + i % 3);
    }
}

#[test]
fn phases_that_give_a_lane_the_same_elements_need_no_barrier() -> Result<()> {
    let rows = ramp([3, 70])?;
    assert_needs_barriers(simulation!(8, 0..3, || twice(&rows).team_size(32)), 0);
    Ok(())
}

#[test]
fn short_and_long_phases_share_out_a_ragged_tile_alike() -> Result<()> {
    #[kernel]
    fn short_then_long(_tile: [usize; 2], team: Team, tile: Tile<u32, 2>) {
        // Nothing here can fault, so the team does not stop to ask before the loops.
        team.each(tile, |_, x| *x ^= 1);
        team.each(tile, |_, x| {
            while *x > 3 {
                *x /= 2;
            }
        });
    }

    let x = ramp([3, 5])?;
    let kernel = || short_then_long((&x, [4, 6])).team_size(4);
    assert_needs_barriers(simulation!(1, x.tiles([4, 6]), kernel), 0);
    Ok(())
}

#[test]
fn a_transpose_needs_one_barrier() -> Result<()> {
    let (out, x) = (ramp([13, 9])?, ramp([9, 13])?);
    for (lanes, size) in [(1, 16), (8, 32), (32, 32), (32, 8)] {
        let kernel = || transpose((&out, [8, 8]), &x).team_size(size);
        assert_needs_barriers(simulation!(lanes, out.tiles([8, 8]), kernel), 1);
    }
    Ok(())
}

#[test]
fn a_tiled_product_needs_two_barriers_in_each_round() -> Result<()> {
    let (c, a, b) = (ramp([8, 16])?, ramp([8, 12])?, ramp([12, 16])?);
    let kernel = || product((&c, [8, 8]), &a, &b).team_size(32);
    assert_needs_barriers(simulation!(8, c.tiles([8, 8]), kernel), 2 * 3 - 1);
    Ok(())
}

#[test]
fn a_reduction_needs_one_barrier_unless_its_team_fits_a_subgroup() -> Result<()> {
    let (out, x) = (ramp([2, 70])?, ramp([2, 70])?);
    for (size, barriers) in [(4, 0), (8, 0), (64, 2)] {
        assert_needs_barriers(
            simulation!(8, 0..2, || normalise(&out, &x).team_size(size)),
            barriers,
        );
    }
    Ok(())
}

#[test]
fn a_barrier_that_is_too_weak_is_a_race() -> Result<()> {
    let (a, b) = (ramp([2, 40])?, ramp([2, 40])?);
    let mut simulation = simulation!(8, 0..2, || mirror(&a, &b).team_size(32));
    assert_eq!(simulation.run(), Ok(1));
    for (scope, orders_views) in [(Scope::Subgroup, true), (Scope::Workgroup, false)] {
        let weaker = Statement::Barrier { scope, orders_views };
        let change =
            |it: &Statement| matches!(it, Statement::Barrier { .. }).then(|| weaker.clone());
        assert_eq!(mutants(&mut simulation, change), [Err(Flaw::Race)]);
    }
    Ok(())
}

#[test]
fn teams_that_share_a_subgroup_diverge_unless_they_vote() -> Result<()> {
    let rows = ramp([7, 9])?;
    let mut simulation = simulation!(16, 0..7, || halve_until_small(&rows).team_size(4));
    assert!(simulation.run().is_ok());
    let outcomes = mutants(&mut simulation, |statement| match *statement {
        Statement::Define(any, Operation::SubgroupAny(own)) => {
            Some(Statement::Define(any, Operation::copy(own)))
        }
        _ => None,
    });
    assert!(outcomes.contains(&Err(Flaw::Divergence)), "{outcomes:?}");
    Ok(())
}

/// The lanes of a subgroup, and of a team: one, part of a subgroup, a whole one, a few, and many.
const SHAPES: [(u32, u32); 11] = [
    (4, 64),
    (32, 4),
    (1, 16),
    (8, 8),
    (16, 2),
    (8, 32),
    (64, 16),
    (8, 1),
    (1, 2),
    (32, 64),
    (4, 128),
];

/// Checks the simulations of each random program.
struct Programs<F> {
    /// In how many shapes each runs.
    shapes: usize,
    check: F,
}

impl<F: FnMut(Simulation) -> Result<(), String>> Programs<F> {
    fn visit(
        &mut self,
        program: u64,
        source: &str,
        simulate: impl Fn(u32, &mut Operands<Cpu>) -> Result<Simulation>,
    ) {
        for turn in (program as usize * self.shapes..).take(self.shapes) {
            let (lanes, size) = SHAPES[turn % SHAPES.len()];
            let (len, trap) =
                ([37, 5, 150, 64][turn % 4], if turn % 3 == 0 { turn % 5 } else { 6 });
            let case = Case {
                seed: turn as u64,
                len,
                trap,
                team_size: Some(size),
                is_column_major: turn % 7 < 3,
            };
            let simulation = simulate(lanes, &mut Operands::new(&Cpu::new(), case)).unwrap();
            assert!(trap < 6 || !simulation.should_fault(), "program {program} faults:\n{source}");
            if let Err(problem) = (self.check)(simulation) {
                panic!("program {program}, {lanes} lanes, {case:?}: {problem}\n{source}");
            }
        }
    }
}

impl<F: FnMut(Simulation) -> Result<(), String>> Visitor for Programs<F> {
    fn line<B: Line>(&mut self, seed: u64, source: &'static str, tile: [usize; 1]) {
        self.visit(seed, source, |lanes, operands| {
            Ok(simulation!(lanes, LINE, operands.line::<B>(tile)?))
        });
    }

    fn plane<B: Plane>(&mut self, seed: u64, source: &'static str, tile: [usize; 2]) {
        self.visit(seed, source, |lanes, operands| {
            Ok(simulation!(lanes, PLANE, operands.plane::<B>(tile)?))
        });
    }
}

/// `WAKELINE_TEAM_SIZES=11` runs each program in every shape.
#[test]
fn random_programs_neither_race_nor_diverge() {
    let shapes = std::env::var("WAKELINE_TEAM_SIZES").map_or(6, |it| it.parse().unwrap());
    let check =
        |simulation: Simulation| simulation.run().map(drop).map_err(|flaw| format!("{flaw:?}"));
    visit_all(&mut Programs { shapes, check });
}

#[test]
#[ignore = "needs spirv-val"]
fn random_programs_have_valid_shaders() {
    let check = |mut simulation: Simulation| {
        let words = lower(simulation.shader(), &EVERYTHING).unwrap();
        complaints(&words).map_or(Ok(()), Err)
    };
    visit_all(&mut Programs { shapes: 1, check });
}

#[test]
#[ignore = "needs spirv-val"]
fn a_subgroup_that_runs_in_step_never_waits() -> Result<()> {
    let (a, b) = (ramp([2, 40])?, ramp([2, 40])?);
    for (size, runs_in_step, waits) in [(8, true, false), (8, false, true), (16, true, true)] {
        let mut simulation = simulation!(8, 0..2, || mirror(&a, &b).team_size(size));
        let words = lower(simulation.shader(), &Features { runs_in_step, ..EVERYTHING })?;
        assert_eq!(complaints(&words), None);
        assert_eq!(words.contains(&(4 << 16 | Op::ControlBarrier as u32)), waits);
    }
    Ok(())
}

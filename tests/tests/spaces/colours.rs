//! Launches over one colour, and updates in place.

use std::ops::Range;

use wakeline::ErrorKind::{Conflict, InvalidArgument, KernelFault};
use wakeline::prelude::*;
use wakeline::{Indices, Result};

use crate::kernels::{Compose, gather, map_at};
use crate::support::*;

wakeline_tests::both_spaces!(
    random_colours_visit_each_of_their_indices_once,
    a_reduction_joins_a_colour_in_order,
    random_sweeps_in_place_agree_with_a_sequential_one,
    a_long_sweep_is_shared_between_threads,
    a_read_faults_exactly_if_it_is_of_another_cell_of_the_colour,
    the_own_cell_shows_each_write,
    graphs_and_functors_take_colours,
    misuse_is_refused,
    a_colour_does_not_repair_the_other_colours,
);

/// A colour of some ranges, with a test for its indices.
struct Palette<const R: usize> {
    ranges: [Range<usize>; R],
    /// The steps and the colour, or else `parity` counts.
    stride: Option<([usize; R], [usize; R])>,
    parity: usize,
}

impl<const R: usize> Palette<R>
where
    [Range<usize>; R]: Indices<Index = [usize; R]>,
{
    fn random(random: &mut fastrand::Rng, ranges: [Range<usize>; R], steps: Range<usize>) -> Self {
        let steps = [(); R].map(|()| random.usize(steps.clone()));
        let stride = random.bool().then(|| (steps, steps.map(|step| random.usize(..step))));
        Self { ranges, stride, parity: random.usize(..2) }
    }

    fn coloured(&self) -> Coloured<[Range<usize>; R]> {
        match (self.stride, self.parity) {
            (Some((steps, colour)), _) => Coloured::stride(self.ranges.clone(), steps, colour),
            (None, 0) => Coloured::red(self.ranges.clone()),
            (None, _) => Coloured::black(self.ranges.clone()),
        }
    }

    fn has(&self, index: &[usize; R]) -> bool {
        match self.stride {
            Some((steps, colour)) => (0..R).all(|axis| index[axis] % steps[axis] == colour[axis]),
            None => index.iter().sum::<usize>() % 2 == self.parity,
        }
    }

    fn indices(&self) -> impl Iterator<Item = [usize; R]> {
        indices_in(&self.ranges).into_iter().filter(|index| self.has(index))
    }
}

#[kernel]
fn visit_3(at: [usize; 3], visits: &mut [usize; 4]) {
    *visits = [visits[0] + 1, at[0], at[1], at[2]];
}

fn random_colours_visit_each_of_their_indices_once<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..150 {
        let extents = [(); 3].map(|()| random.usize(1..9));
        let ranges = extents
            .map(|extent| random.usize(..=extent / 2)..extent - random.usize(..2).min(extent / 2));
        let (visits, palette) =
            (any_layout(exec, &mut random, extents)?, Palette::random(&mut random, ranges, 1..4));
        exec.parallel_for("", palette.coloured(), visit_3(&visits))?;
        let mut expected = vec![[0; 4]; visits.len()];
        palette
            .indices()
            .for_each(|at| expected[position_of(at, extents)] = [1, at[0], at[1], at[2]]);
        assert_eq!(visits.to_vec()?, expected, "{:?}", palette.coloured());
    }
    Ok(())
}

fn a_reduction_joins_a_colour_in_order<E: ExecutionSpace>(exec: &E) -> Result<()> {
    #[kernel]
    fn map_of([i, j, k, l]: [usize; 4]) -> [u32; 2] {
        let key = (((i * 100 + j) * 100 + k) * 100 + l) as u32;
        [key.wrapping_mul(2_654_435_761) | 1, key]
    }

    let join_all =
        |maps: &mut dyn Iterator<Item = _>| maps.fold(Compose::identity(), Compose::join);
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..20 {
        let ranges = [(); 4].map(|()| random.usize(..3)..random.usize(3..14));
        let palette = Palette::random(&mut random, ranges, 1..3);
        let found = exec.parallel_reduce("", palette.coloured(), Compose, map_of())?;
        assert_eq!(found, join_all(&mut palette.indices().map(map_of::call)));
    }
    // The last is too far out for 32-bit arithmetic.
    for (start, step) in [(0, 2), (5, 7), (1 << 40, 3), (0, 1 << 33)] {
        let range = start..start + 5000;
        let indices = range.clone().filter(|i| i % step == 1);
        let found =
            exec.parallel_reduce("", Coloured::stride(range.clone(), step, 1), Compose, map_at())?;
        assert_eq!(found, join_all(&mut indices.map(map_at::call)));
        let found = exec.parallel_reduce("", Coloured::red(range.clone()), Compose, map_at())?;
        assert_eq!(found, join_all(&mut range.filter(|i| i % 2 == 0).map(map_at::call)));
    }
    Ok(())
}

#[kernel]
fn five_points([i, j]: [usize; 2], u: InPlace<f64, 2>, f: Grid<f64, 2>) {
    let around = u[[i - 1, j]] + u[[i + 1, j]] + u[[i, j - 1]] + u[[i, j + 1]];
    u.set(0.5 * u[[i, j]] + 0.125 * (around + f[[i, j]]));
}

/// Sweeps on a space and in a plain loop, and compares.
fn sweep<E: ExecutionSpace>(
    exec: &E,
    u: &View<f64, E, 2>,
    f: &View<f64, E, 2>,
    palettes: &[Palette<2>],
) -> Result<()> {
    let (mut expected, width) = (rough(u.len()), u.extents()[1]);
    let sources = Vec::from_iter(expected.iter().rev().copied());
    u.copy_from(&expected)?;
    f.copy_from(&sources)?;
    for palette in palettes {
        exec.parallel_for("", palette.coloured(), five_points(u, f))?;
        for at in palette.indices().map(|[i, j]| i * width + j) {
            let around =
                expected[at - width] + expected[at + width] + expected[at - 1] + expected[at + 1];
            expected[at] = 0.5 * expected[at] + 0.125 * (around + sources[at]);
        }
    }
    assert!(u.to_vec()? == expected, "{u:?}");
    Ok(())
}

fn random_sweeps_in_place_agree_with_a_sequential_one<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(4);
    for _ in 0..40 {
        let extents = [(); 2].map(|()| random.usize(2..30));
        let (u, f) =
            (any_layout(exec, &mut random, extents)?, any_layout(exec, &mut random, extents)?);
        let palettes =
            [(); 6].map(|()| Palette::random(&mut random, extents.map(|it| 1..it - 1), 2..4));
        sweep(exec, &u, &f, &palettes)?;
    }
    Ok(())
}

fn a_long_sweep_is_shared_between_threads<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let extents = [1101, 1003];
    let colours = [(None, 0), (None, 1), (Some(([2, 2], [1, 0])), 0)];
    let palettes = colours.map(|(stride, parity)| Palette {
        ranges: extents.map(|it| 1..it - 1),
        stride,
        parity,
    });
    sweep(exec, &exec.view_nd("u", extents)?, &exec.view_nd("f", extents)?, &palettes)?;
    sweep(exec, &exec.view_column_major("u", extents)?, &exec.view_nd("f", extents)?, &palettes)
}

fn a_read_faults_exactly_if_it_is_of_another_cell_of_the_colour<E: ExecutionSpace>(
    exec: &E,
) -> Result<()> {
    #[kernel]
    fn peek(_at: [usize; 2], u: InPlace<usize, 2>, at: [usize; 2]) -> usize {
        u[at]
    }

    let (extents, own) = ([5, 7], [2, 3]);
    let u = exec.view_nd("u", extents)?;
    for stride in [None, Some(([2, 3], [0, 0])), Some(([1, 2], [0, 1]))] {
        let palette = Palette { ranges: own.map(|at| at..at + 1), stride, parity: 1 };
        for at in indices_in(&[0..6, 0..7]) {
            u.copy_from(&Vec::from_iter(0..35))?;
            let outcome = exec.parallel_reduce("", palette.coloured(), Sum, peek(&u, at));
            if at[0] == 5 {
                assert_fails_with(outcome, KernelFault, &["index out of bounds"]);
            } else if at != own && palette.has(&at) {
                assert_fails_with(
                    outcome,
                    KernelFault,
                    &["peek", "another cell of the same colour"],
                );
            } else {
                assert_eq!(outcome?, position_of(at, extents));
            }
        }
    }
    Ok(())
}

fn the_own_cell_shows_each_write<E: ExecutionSpace>(exec: &E) -> Result<()> {
    #[device]
    fn bump(u: InPlace<[u8; 3]>, at: usize) {
        let [a, b, c] = u[at];
        u.set([a + 1, b + c, c]);
    }

    #[kernel]
    fn twice(i: usize, u: InPlace<[u8; 3]>, same: &[usize]) {
        if i + 1 < u.extents()[0] {
            u.set([u[i][0], 0, u[i + 1][0]]);
            bump(u, i);
            bump(u, same[i]);
        }
    }

    let u = exec.view_from("u", &[[1; 3], [2; 3], [3; 3], [4; 3], [5; 3]])?;
    exec.parallel_for(
        "",
        Coloured::red(0..5),
        twice(&u, &exec.view_from("same", &[0, 1, 2, 3, 4])?),
    )?;
    assert_eq!(u.to_vec()?, [[3, 4, 2], [2; 3], [5, 8, 4], [4; 3], [5; 3]]);
    Ok(())
}

struct Chain<E: ExecutionSpace> {
    u: View<u64, E>,
    copy: View<u64, E>,
}

struct Pull;
struct Keep;

#[kernel]
impl<E: ExecutionSpace> Chain<E> {
    fn pull(_: Pull, i: usize, u: InPlace<u64>) {
        u.set(u[i] + u[i - 1] + u[i + 1]);
    }

    fn keep(_: Keep, i: usize, copy: &mut u64, u: &[u64]) {
        *copy += u[i];
    }
}

fn graphs_and_functors_take_colours<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let chain = Chain { u: exec.view_from("u", &[1; 6])?, copy: exec.view("copy", 6)? };
    let (red, black) = (|| Coloured::red(1..5), || Coloured::black(1..5));
    let trace = record(|| {
        (exec.graph_scheduler().schedule())
            .parallel_for("red", red(), chain.kernel(Pull))
            .parallel_for("keep red", red(), chain.kernel(Keep))
            .parallel_for("again", red(), chain.kernel(Keep))
            .parallel_for("black", black(), chain.kernel(Pull))
            .parallel_for("keep black", black(), chain.kernel(Keep))
            .sync_wait()
            .unwrap();
        exec.parallel_for("direct", red(), chain.kernel(Pull)).unwrap();
    });
    assert_eq!(chain.copy.to_vec()?, [0, 5, 6, 7, 6, 0]);
    assert_eq!(chain.u.to_vec()?, [1, 5, 15, 7, 11, 1]);
    holds_only_for("direct", "black", |name| {
        contains_in_order!(
            trace,
            [GraphSubmit, EndFence, BeginParallelFor { name: name }, EndParallelFor]
        )
    });
    Ok(())
}

fn misuse_is_refused<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let (u, f) = (exec.view_nd("u", [4, 4])?, exec.view_nd("f", [4, 4])?);
    let inner = || [1..3, 1..3];
    let trace = record(|| {
        assert_fails(
            exec.parallel_for("plain", inner(), five_points(&u, &f)),
            InvalidArgument,
            "cannot launch \"plain\": view \"u\" (`u`) is updated in place, which needs `Coloured` indices",
        );
        let too_far = exec.parallel_for("", Coloured::red([1..3, 1..5]), five_points(&u, &f));
        assert_fails_with(too_far, InvalidArgument, &["reaches past view \"u\""]);
        let twice = exec.parallel_for("", Coloured::red(inner()), five_points(&u, &u));
        assert_fails_with(twice, Conflict, &["written as `u` and also passed as `f`"]);
        for (steps, colour, cause) in
            [([2, 0], [0, 0], "0 has no colour 0"), ([2, 2], [2, 0], "2 has no colour 2")]
        {
            let outcome = exec.parallel_for(
                "",
                Coloured::stride(inner(), steps, colour),
                five_points(&u, &f),
            );
            assert_fails_with(outcome, InvalidArgument, &[cause]);
        }
        assert_fails_with(u.subview(Coloured::red(inner())), InvalidArgument, &["only a launch"]);
    });
    assert!(trace.is_empty(), "{trace}");
    Ok(())
}

fn a_colour_does_not_repair_the_other_colours<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let (x, y) = (exec.view_from("x", &[7])?, exec.view::<u64>("y", 4)?);
    assert!(exec.parallel_for("", 0..4, gather(&y, &x, 1)).and_then(|()| exec.fence("")).is_err());
    let half = exec.parallel_for("", Coloured::red(0..4), gather(&y, &x, 0));
    assert_fails_with(half.and_then(|()| y.to_vec()), KernelFault, &["is invalid"]);
    Ok(())
}

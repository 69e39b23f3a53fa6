//! The code that the GPU compiles for large launches gives the same results and the same faults.

use wakeline::prelude::*;
use wakeline::{ErrorKind, Result};
use wakeline_test_kernels::grids::{Arguments, Program, Visitor, visit_all};

use crate::oracle::run_again;

wakeline_tests::both_spaces!(
    a_fused_kernel_reads_the_row_that_an_earlier_one_wrote,
    a_check_that_shares_the_test_of_its_loop_does_not_replace_it,
    a_phase_in_a_branch_that_is_never_taken_compiles,
    a_power_has_the_same_bits_in_a_small_and_a_large_launch,
    a_reference_to_casts_of_constants_outlives_its_statement,
);

fn a_fused_kernel_reads_the_row_that_an_earlier_one_wrote<E: ExecutionSpace>(
    exec: &E,
) -> Result<()> {
    #[kernel]
    fn first(_i: usize, out: &mut u32, row: Row<u32>) {
        *out = row[0];
    }

    #[kernel]
    fn raise(_i: usize, row: &mut [u32]) {
        row[0] += 5;
    }

    let rows = exec.view_from("rows", &[1, 2, 3, 4])?.reshape([2, 2])?;
    let (before, after) = (exec.view("before", 2)?, exec.view("after", 2)?);
    (exec.graph_scheduler().schedule())
        .parallel_for("", 0..2, first(&before, &rows))
        .parallel_for("", 0..2, raise(&rows))
        .parallel_for("", 0..2, first(&after, &rows))
        .sync_wait()?;
    assert_eq!([before.to_vec()?, after.to_vec()?], [[1, 3], [6, 8]]);
    Ok(())
}

fn a_check_that_shares_the_test_of_its_loop_does_not_replace_it<E: ExecutionSpace>(
    exec: &E,
) -> Result<()> {
    #[kernel]
    fn count(_i: usize, sum: &mut u32, end: &u32, limit: u32) {
        let mut k = 0;
        loop {
            let goes_on = k < *end;
            let is_valid = goes_on & (k < limit);
            if !goes_on {
                break;
            }
            assert!(is_valid);
            *sum += k;
            k += 1;
        }
    }

    let (sums, ends) = (exec.view("sums", 2)?, exec.view_from("ends", &[3, 5])?);
    exec.parallel_for("", 0..2, count(&sums, &ends, 20))?;
    assert_eq!(sums.to_vec()?, [3, 10]);
    Ok(())
}

fn a_phase_in_a_branch_that_is_never_taken_compiles<E: ExecutionSpace>(exec: &E) -> Result<()> {
    #[kernel]
    fn twice(_i: usize, team: Team, out: &mut u32, row: Row<u32>) {
        for step in 0..3 {
            if step > 0 {
                *out += team.reduce(0..2, Sum, |k| row[k]);
            }
        }
    }

    let (rows, out) =
        (exec.view_from("rows", &[1, 2, 3, 4])?.reshape([2, 2])?, exec.view("out", 2)?);
    exec.parallel_for("", 0..2, twice(&out, &rows).team_size(2))?;
    assert_eq!(out.to_vec()?, [6, 14]);
    Ok(())
}

fn a_power_has_the_same_bits_in_a_small_and_a_large_launch<E: ExecutionSpace>(
    exec: &E,
) -> Result<()> {
    #[kernel]
    fn power(i: usize, out: &mut f64, n: u32) {
        *out = (i as f64 / 7.0).powf(n as f64);
    }

    let (small, large) = (exec.view("small", 1000)?, exec.view("large", 1 << 17)?);
    exec.parallel_for("", 0..1000, power(&small, 2))?;
    exec.parallel_for("", 0..1 << 17, power(&large, 2))?;
    assert!(small.to_vec()? == large.to_vec()?[..1000]);
    Ok(())
}

fn a_reference_to_casts_of_constants_outlives_its_statement<E: ExecutionSpace>(
    exec: &E,
) -> Result<()> {
    const FIRST: u32 = 1;

    #[kernel]
    fn picked(_i: usize, x: &[u32]) -> u32 {
        let places = [FIRST as usize, (FIRST + 1) as usize].iter();
        places.map(|&k| x[k]).sum()
    }

    assert_eq!(exec.parallel_reduce("", 0..1, Sum, picked(&exec.view_from("x", &[1, 2, 4])?))?, 6);
    Ok(())
}

/// The extents of both grids, the slice's length, and the two arguments.
#[derive(Debug, Clone, Copy)]
struct Case {
    sizes: [usize; 5],
    n: usize,
    d: i32,
}

/// No program needs more.
const AMPLE: [usize; 5] = [300, 300, 300, 300, 12_000];

/// These leave room for blocks of indices, and for rows and columns that no block takes.
const INDICES: [usize; 2] = [27, 135];

/// The output, or `None` if the kernel has a fault.
fn outcome<P: Program, E: ExecutionSpace>(
    exec: &E,
    Case { sizes, n, d }: Case,
) -> Option<Vec<u32>> {
    #[kernel]
    fn scramble([i, j]: [usize; 2], element: &mut u32, salt: u32) {
        *element = (i as u32 * 1000 + j as u32 + salt).wrapping_mul(0x9e37_79b1) >> 7;
    }

    let run = || -> Result<Vec<u32>> {
        let grid = |extents: [usize; 2], salt: u32| -> Result<View<u32, E, 2>> {
            let view = exec.view_nd("", extents)?;
            exec.parallel_for("", extents.map(|it| 0..it), scramble(&view, salt))?;
            Ok(view)
        };
        let grids = [grid([sizes[0], sizes[1]], 1)?, grid([sizes[2], sizes[3]], 2)?];
        let x = exec.view_from("x", &Vec::from_iter((0..sizes[4] as u32).map(|it| it * it / 3)))?;
        let arguments = Arguments { out: grid(INDICES, 3)?, grids, x, n, d };
        P::launch(exec, &arguments)?;
        exec.fence("")?;
        arguments.out.to_vec()
    };
    run().inspect_err(|error| assert_eq!(error.kind(), ErrorKind::KernelFault, "{error}")).ok()
}

struct Comparison {
    cpu: Cpu,
    gpu: Gpu,
    /// How many cases had no fault, and how many had one.
    counts: [usize; 2],
}

impl Visitor for Comparison {
    fn visit<P: Program>(&mut self) {
        let mut tight = Case { sizes: AMPLE, n: 20, d: -2 };
        let mut smaller = Vec::new();
        for (axis, ample) in AMPLE.into_iter().enumerate() {
            let with = |size| {
                let mut case = tight;
                case.sizes[axis] = size;
                case
            };
            let faults = |&size: &usize| outcome::<P, _>(&self.cpu, with(size)).is_none();
            tight = with(Vec::from_iter(0..ample).partition_point(faults));
            smaller.extend((tight.sizes[axis] > 0).then_some(axis));
        }
        let one_short = smaller.into_iter().map(|axis| {
            let mut case = tight;
            case.sizes[axis] -= 1;
            case
        });
        // The first launch assumes all of these, and later ones less and less.
        let arguments =
            [(20, -2), (19, -2), (21, -2), (20, -3), (0, 0)].map(|(n, d)| Case { n, d, ..tight });
        for case in
            arguments.into_iter().chain(one_short).chain([Case { sizes: AMPLE, n: 31, d: 1 }])
        {
            let expected = outcome::<P, _>(&self.cpu, case);
            let found = outcome::<P, _>(&self.gpu, case);
            let faults = [&found, &expected].map(Option::is_none);
            assert!(found == expected, "{case:?}, with faults {faults:?}, in\n{}", P::SOURCE);
            self.counts[usize::from(expected.is_none())] += 1;
        }
    }
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn random_loops_over_grids_match_the_cpu_in_views_that_just_fit_or_just_do_not() {
    if std::env::var_os("WAKELINE_HIDE").is_none() {
        return run_again(&["optimised::random_loops"], &[("WAKELINE_HIDE", "sizes")]);
    }
    let mut comparison = Comparison { cpu: Cpu::new(), gpu: Gpu::new().unwrap(), counts: [0; 2] };
    visit_all(&mut comparison);
    assert!(comparison.counts.iter().all(|&count| count > 5), "{:?}", comparison.counts);
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn small_launches_give_the_same_when_they_are_compiled_as_large_ones() {
    let tests = ["bounds", "control", "faults", "generated", "iterators", "parameters", "stencils"];
    let tests = tests.map(|module| format!("{module}::gpu::"));
    run_again(&tests.each_ref().map(String::as_str), &[("WAKELINE_HIDE", "sizes")]);
}

//! The segment of each index, and the checks of its offsets.

use wakeline::ErrorKind::{Conflict, InvalidArgument, KernelFault};
use wakeline::Result;
use wakeline::kernel::Offset;
use wakeline::prelude::*;

use crate::support::*;

wakeline_tests::both_spaces!(
    random_segments_are_read_and_written,
    random_offsets_fault_exactly_if_they_are_bad,
    overlapping_segments_are_never_handed_out,
    a_graph_checks_the_offsets_that_it_has_just_computed,
    a_functor_takes_segments_in_a_coloured_launch,
    an_empty_view_can_be_both_read_and_written,
    misuse_is_refused,
);

#[kernel]
fn accumulate(i: usize, sums: SegmentMut<u16>) -> usize {
    let mut sum = i as u16;
    for item in sums.iter_mut() {
        sum = sum.wrapping_add(*item);
        *item = sum;
    }
    sums.len()
}

#[kernel]
fn total(_i: usize, out: &mut u64, items: Segment<u16>) {
    *out = 0;
    for &item in items {
        *out += item as u64;
    }
}

fn random_segments_are_read_and_written<E: ExecutionSpace>(exec: &E) -> Result<()> {
    fn check<O: Offset + Integer>(exec: &impl ExecutionSpace, len: usize) -> Result<()> {
        let mut random = fastrand::Rng::with_seed(len as u64);
        let mut offsets = vec![random.usize(..3)];
        (0..len).for_each(|at| offsets.push(offsets[at] + random.usize(..5)));
        let mut expected = Vec::from_iter((0..offsets[len] + len % 2).map(|_| random.u16(..)));
        let (values, totals) = (exec.view_from("values", &expected)?, exec.view("totals", len)?);
        let typed =
            exec.view_from("offsets", &Vec::from_iter(offsets.iter().map(|it| it.cast::<O>())))?;
        let start = len / 3;
        let covered = exec.parallel_reduce("", start..len, Sum, accumulate((&values, &typed)))?;
        exec.parallel_for("", 0..len, total(&totals, (&values, &typed)))?;

        for i in start..len {
            accumulate::call(i, &mut expected[offsets[i]..offsets[i + 1]]);
        }
        let sum = |ends: &[usize]| {
            expected[ends[0]..ends[1]].iter().map(|&it| u64::from(it)).sum::<u64>()
        };
        assert_eq!(covered, offsets[len] - offsets[start]);
        assert!(values.to_vec()? == expected, "at length {len}");
        assert!(totals.to_vec()?.into_iter().eq(offsets.windows(2).map(sum)), "at length {len}");
        Ok(())
    }
    for len in [0, 1, 2, 257, 4097, 300_007] {
        check::<u32>(exec, len)?;
        check::<usize>(exec, len)?;
    }
    Ok(())
}

fn random_offsets_fault_exactly_if_they_are_bad<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let (mut random, mut faults) = (fastrand::Rng::with_seed(5), 0);
    for _ in 0..100 {
        let mut offsets = Vec::from_iter((0..8).map(|_| random.u64(..=10)));
        offsets.sort_unstable();
        offsets[random.usize(..8)] =
            random.choice([0, 5, 10, 11, (1 << 32) + 5, u64::MAX]).unwrap();
        let range = random.usize(..4)..random.usize(4..8);
        let used = &offsets[range.start..=range.end];
        let is_good = used.is_sorted() && used.iter().all(|&offset| offset <= 10);
        faults += usize::from(!is_good);

        let (values, totals) = (exec.view("values", 10)?, exec.view("totals", 7)?);
        let offsets = exec.view_from("offsets", &offsets)?;
        let read = exec.parallel_for("sum", range.clone(), total(&totals, (&values, &offsets)));
        let read = read.and_then(|()| exec.fence(""));
        let written = exec.parallel_reduce("sum", range, Sum, accumulate((&values, &offsets)));
        for outcome in [read, written.map(drop), values.to_vec().map(drop)] {
            match is_good {
                true => outcome?,
                false => assert_fails_with(
                    outcome,
                    KernelFault,
                    &["\"sum\" failed: offsets run backwards or past the end"],
                ),
            }
        }
    }
    assert!((20..80).contains(&faults), "{faults} of 100 were bad");
    Ok(())
}

fn overlapping_segments_are_never_handed_out<E: ExecutionSpace>(exec: &E) -> Result<()> {
    /// Any index that got an element would fault with another message.
    #[kernel]
    fn refuse(_i: usize, items: SegmentMut<u32>) {
        assert!(items.is_empty(), "it got elements");
    }

    // All segments but one are good by themselves, and the last has the elements of the first.
    let len = 400_000;
    let offsets = Vec::from_iter((0..len as u32 - 1).chain([0, 1]));
    let (values, offsets) = (exec.view("values", len)?, exec.view_from("offsets", &offsets)?);
    let outcome = exec.parallel_for("", 0..len, refuse((&values, &offsets)));
    assert_fails_with(
        outcome.and_then(|()| exec.fence("")),
        KernelFault,
        &["offsets run backwards"],
    );
    Ok(())
}

fn a_graph_checks_the_offsets_that_it_has_just_computed<E: ExecutionSpace>(exec: &E) -> Result<()> {
    #[kernel]
    fn space_out(i: usize, offset: &mut u32, step: u32) {
        *offset = i as u32 * step;
    }

    #[kernel]
    fn label(i: usize, even: SegmentMut<usize>, ragged: SegmentMut<usize>) {
        even.fill(i + 1);
        ragged.fill(even.len());
    }

    let (even, ragged) = (exec.view("even", 6)?, exec.view("ragged", 3)?);
    let (offsets, fixed) = (exec.view("offsets", 4)?, exec.view_from("fixed", &[0_u64, 0, 2, 3])?);
    let mut graph = (exec.graph_scheduler().schedule().fill(&even, 0).fill(&ragged, 0))
        .parallel_for("offsets", 0..3, space_out(&offsets.subview(1..4)?, 0))
        .parallel_for("label", 0..3, label((&even, &offsets), (&ragged, &fixed)))
        .instantiate()?;
    for (step, expected) in
        [(2, Some([2, 2, 3, 3, 0, 0])), (4, None), (3, Some([2, 2, 2, 3, 3, 3]))]
    {
        graph.set_argument("offsets", "step", step as u32)?;
        let outcome = graph.submit().and_then(|()| exec.fence(""));
        match expected {
            Some(expected) => {
                outcome?;
                assert_eq!((even.to_vec()?, ragged.to_vec()?), (expected.into(), vec![step; 3]));
            }
            None => assert_fails_with(outcome, KernelFault, &["\"label\" failed: offsets run"]),
        }
    }
    Ok(())
}

/// A graph whose edges each join an even node to an odd one.
struct Bipartite<E: ExecutionSpace> {
    marks: View<u32, E>,
    neighbours: (View<usize, E>, View<u32, E>),
}

struct Gather;

#[kernel]
impl<E: ExecutionSpace> Bipartite<E> {
    fn gather(_: Gather, node: usize, marks: InPlace<u32>, neighbours: Segment<usize>) {
        for &other in neighbours {
            marks.set(marks[node] + marks[other]);
        }
    }
}

fn a_functor_takes_segments_in_a_coloured_launch<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let graph = Bipartite {
        marks: exec.view_from("marks", &[1, 10, 100, 1000])?,
        neighbours: (
            exec.view_from("edges", &[1, 3, 0, 3, 0, 2])?,
            exec.view_from("starts", &[0, 2, 3, 4, 6])?,
        ),
    };
    exec.parallel_for("", Coloured::red(0..4), graph.kernel(Gather))?;
    exec.parallel_for("", Coloured::black(0..4), graph.kernel(Gather))?;
    assert_eq!(graph.marks.to_vec()?, [1011, 1021, 1100, 3111]);
    Ok(())
}

fn an_empty_view_can_be_both_read_and_written<E: ExecutionSpace>(exec: &E) -> Result<()> {
    #[kernel]
    fn count(_i: usize, read: Segment<u32>, written: SegmentMut<u32>) -> usize {
        1 + read.len() + written.len()
    }

    let empty = (&exec.view("empty", 0)?, &exec.view::<u32>("offsets", 4)?);
    assert_eq!(exec.parallel_reduce("", 0..3, Sum, count(empty, empty))?, 3);
    Ok(())
}

fn misuse_is_refused<E: ExecutionSpace>(exec: &E) -> Result<()> {
    #[kernel]
    fn clear(_i: usize, items: SegmentMut<u32>) {
        items.fill(0);
    }

    let (values, offsets) = (exec.view("values", 4)?, exec.view_from("offsets", &[0_u32, 2, 4])?);
    assert_fails(
        exec.parallel_for("", 0..3, clear((&values, &offsets))),
        InvalidArgument,
        "cannot launch \"clear\": the range 0..3 needs an offset at 3, and view \"offsets\" (the offsets of `items`) has 3 in all",
    );
    let own_offsets = exec.parallel_for("", 0..2, clear((&offsets, &offsets)));
    assert_fails_with(
        own_offsets,
        Conflict,
        &["as `items` and also passed as the offsets of `items`"],
    );
    exec.parallel_for("", 0..0, clear((&values, &offsets.subview(0..0)?)))?;
    exec.fence("")
}

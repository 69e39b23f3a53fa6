//! A scan whose kernel reads the output, at its own index.

use wakeline::prelude::*;
use wakeline::{ErrorKind, Result};

use crate::support::{LENGTHS, assert_fails_with};

wakeline_tests::both_spaces!(a_view_is_scanned_in_place, other_reads_of_the_output_are_refused);

#[kernel]
fn by_element(_i: usize, x: &u32) -> u32 {
    *x
}

#[kernel]
fn by_index(i: usize, x: &[u32]) -> u32 {
    x[i] % 3
}

fn a_view_is_scanned_in_place<E: ExecutionSpace>(exec: &E) -> Result<()> {
    for len in LENGTHS {
        let mut expected: Vec<_> = (0..len as u32 + 2).map(|i| i * 7 % 11).collect();
        let x = exec.view_from("x", &expected)?;
        exec.parallel_scan("", 1..len + 1, Sum, Exclusive(&x), by_element(&x))?;
        exec.parallel_scan("", 1..len + 1, std::num::Wrapping(Sum), Inclusive(&x), by_index(&x))?;
        let (mut first, mut second) = (0, 0);
        for element in &mut expected[1..len + 1] {
            second += first % 3;
            first += std::mem::replace(element, second);
        }
        assert!(x.to_vec()? == expected, "{len}");
    }
    Ok(())
}

fn other_reads_of_the_output_are_refused<E: ExecutionSpace>(exec: &E) -> Result<()> {
    #[kernel]
    fn next(i: usize, x: &[u32]) -> u32 {
        x[i + 1]
    }

    let x = exec.view_from("x", &[1, 2, 3])?;
    let words = ["is written as the output and also passed as `x`", "take the same view as `&T`"];
    let outcome = exec.parallel_scan("", 0..2, Sum, Inclusive(&x), next(&x));
    assert_fails_with(outcome, ErrorKind::Conflict, &words);
    let outcome = exec.parallel_scan("", 0..2, Sum, Inclusive(&x), by_element(&x.subview(1..3)?));
    assert_fails_with(outcome, ErrorKind::Conflict, &words);
    assert_eq!(x.to_vec()?, [1, 2, 3]);
    Ok(())
}

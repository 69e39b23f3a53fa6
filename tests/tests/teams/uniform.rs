//! The code outside the phases, which must behave as if one thread ran it.

use wakeline::Result;
use wakeline::prelude::*;

use crate::{SIZES, sized};

wakeline_tests::both_spaces!(
    each_write_and_atomic_update_happens_once,
    a_local_array_can_be_the_target_of_a_phase,
    a_coloured_launch_updates_in_place,
);

#[kernel]
fn once(
    _i: usize,
    team: Team,
    own: &mut u32,
    row: &mut [u32],
    tickets: Atomic<u32>,
    seen: Atomic<u32>,
) {
    *own += 1;
    row[1] += 5;
    let (ticket, step) = (tickets.fetch_add(0, 1), row[1]);
    tickets.add(1, 2);
    let mut cells = team.scratch(4, |k| k as u32);
    cells[3] += 10;
    team.each(row, |k, x| *x += step * k as u32 + cells[3] + *own);
    team.for_each(0..3, |_| seen.add(ticket as usize, 1));
    row[0] += row[39];
    *own += row[0];
}

fn each_write_and_atomic_update_happens_once<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let mut row = Vec::from_iter((0..40).map(|k| 5 * k + 14));
    (row[0], row[1]) = (14 + row[39], row[1] + 5);
    for size in SIZES {
        let (own, rows) = (exec.view("own", 37)?, exec.view_nd("rows", [37, 40])?);
        let (tickets, seen) = (exec.view("tickets", 2)?, exec.view("seen", 37)?);
        exec.parallel_for("", 0..37, sized(once(&own, &rows, &tickets, &seen), size))?;
        assert_eq!(rows.to_vec()?, row.repeat(37), "{size:?}");
        assert_eq!(own.to_vec()?, [1 + row[0]; 37], "{size:?}");
        assert_eq!((tickets.to_vec()?, seen.to_vec()?), (vec![37, 74], vec![3; 37]), "{size:?}");
    }
    Ok(())
}

#[kernel]
fn local(i: usize, team: Team, out: &mut [u32], calls: Atomic<u32>) {
    let mut table = [1_u32; 12];
    team.each(&mut table[2..], |k, x| {
        calls.add(0, 1);
        *x += (i + k) as u32;
    });
    let total = team.scan(&mut table[..], Sum, |_, x| x);
    team.each(out, |k, out| *out = total - table[k]);
}

fn a_local_array_can_be_the_target_of_a_phase<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let from =
        |i: u32, first: u32| (first..12).map(|k| if k < 2 { 1 } else { i + k - 1 }).sum::<u32>();
    let expected = Vec::from_iter((0..36).map(|at| from(at / 12, at % 12)));
    for size in SIZES {
        let (out, calls) = (exec.view_nd("out", [3, 12])?, exec.view("calls", 1)?);
        exec.parallel_for("", 0..3, sized(local(&out, &calls), size))?;
        assert_eq!((&out.to_vec()?, calls.to_vec()?), (&expected, vec![30]), "{size:?}");
    }
    Ok(())
}

#[kernel]
fn add_odd_cells(i: usize, team: Team, u: InPlace<u32>) {
    let others = team.reduce(0..4, Sum, |k| u[2 * k + 1]);
    u.set(u[i] + others);
}

fn a_coloured_launch_updates_in_place<E: ExecutionSpace>(exec: &E) -> Result<()> {
    for size in SIZES {
        let u = exec.view_from("u", &[0, 1, 2, 3, 4, 5, 6, 7])?;
        exec.parallel_for("", Coloured::red(0..8), sized(add_odd_cells(&u), size))?;
        assert_eq!(u.to_vec()?, [16, 1, 18, 3, 20, 5, 22, 7], "{size:?}");
    }
    Ok(())
}

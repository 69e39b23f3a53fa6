//! Arrays, tuples, structs and references to them.

use wakeline::prelude::*;

use crate::oracle::{agree, combinations};

wakeline_tests::both_spaces!(
    arrays_are_indexed_at_run_time,
    a_copy_is_independent,
    structs_nest_and_come_apart,
    references_reach_into_arrays_and_structs,
    a_struct_is_passed_by_value,
);

#[device]
#[derive(Debug, Clone, Copy, Default, PartialEq)]
struct Meters(f64);

/// Rust reorders these fields.
#[device]
#[derive(Debug, Clone, Copy, Default, PartialEq)]
struct Particle {
    alive: bool,
    position: [Meters; 3],
    id: u32,
    spin: (i64, f32),
}

#[device]
impl Particle {
    fn digest(&self) -> f64 {
        let Particle { alive, position: [Meters(x), rest @ ..], spin: (turns, rate), .. } = *self;
        let place = x + 10.0 * rest[0].0 + 100.0 * rest[1].0;
        if alive { place * f64::from(self.id) + turns as f64 + f64::from(rate) } else { -place }
    }
}

fn arrays_are_indexed_at_run_time<E: ExecutionSpace>(exec: &E) {
    const SQUARES: [u32; 12] = [0, 1, 4, 9, 16, 25, 36, 49, 64, 81, 100, 121];
    static SHORT: [u32; 2] = [7, 8];
    let function = function!(|[i, j]: [usize; 2]| -> [[u32; 4]; 3] {
        let mut grid = [[0; 4]; 3];
        let mut small = [[1, 2], [3, 4]];
        small[i % 2][j % 2] += SHORT[j % 2];
        grid[i][j] = SQUARES[i * 4 + j] + small[j % 2][i % 2];
        grid[(i + 1) % 3].fill(small[0][0]);
        grid[i].swap(j, 0);
        grid[2][grid.len()] += SQUARES.len() as u32;
        grid
    });
    agree(exec, combinations(&[0, 1, 2, 3, 4, 1 << 32]), function);
}

fn a_copy_is_independent<E: ExecutionSpace>(exec: &E) {
    #[device]
    fn spoil(mut items: [u32; 10], at: usize) -> u32 {
        items[at] = 99;
        items[0]
    }

    let function = function!(|at: usize| -> [u32; 5] {
        let mut items = [1; 10];
        let (before, mut sum) = (items, 0);
        items[at] = 5;
        for item in items {
            items[9] += 1;
            sum += item;
        }
        [before[at], spoil(items, at), items[at], items[9], sum]
    });
    agree(exec, 0..10, function);
}

fn structs_nest_and_come_apart<E: ExecutionSpace>(exec: &E) {
    let function = function!(|n: usize| -> [f64; 3] {
        let id = n as u32 + 1;
        let first = Particle { spin: (-4, 0.5), id, alive: n > 1, position: [Meters(1.5); 3] };
        let mut all =
            [first, Particle { id: 7, ..first }, Particle { alive: true, ..Default::default() }];
        all[n % 3].position[n / 3].0 += 2.0;
        all[n / 3].spin.0 *= 3;
        all[(n + 1) % 3].alive ^= true;
        [all[0].digest(), all[1].digest(), all[n % 3].digest()]
    });
    agree(exec, 0..10, function);
}

fn references_reach_into_arrays_and_structs<E: ExecutionSpace>(exec: &E) {
    #[device]
    fn sort(items: &mut [i32]) {
        for end in 1..items.len() {
            let mut at = end;
            while at > 0 && items[at - 1] > items[at] {
                items.swap(at - 1, at);
                at -= 1;
            }
        }
    }

    #[device]
    fn last(items: &[i32]) -> i32 {
        if items.is_empty() { -1 } else { items[items.len() - 1] }
    }

    let function = function!(|[from, to]: [usize; 2]| -> [i32; 6] {
        let mut pair = (0, [5, -2, 9, 0, 3, -7]);
        let items = &mut pair.1;
        sort(&mut items[from..to]);
        let chosen = &mut items[from % 6];
        *chosen *= 2;
        let whole: &[i32] = items;
        pair.0 = last(whole) + last(&whole[from..][..to - from]) + last(&whole[..=to]);
        let (temporary, one) = (&mut [9, 4, 6][1..], &1);
        temporary[from % 2] += pair.0 + one;
        pair.1[0] += temporary[0] * 3 + temporary[1];
        pair.1
    });
    agree(exec, combinations(&[0, 1, 3, 5, 6, 7, usize::MAX]), function);
}

fn a_struct_is_passed_by_value<E: ExecutionSpace>(exec: &E) {
    #[kernel]
    fn push(i: usize, out: &mut f64, mut particle: Particle, (by, flip): (f64, bool)) {
        particle.position[i].0 += by;
        particle.alive ^= flip && i == 1;
        *out = particle.digest();
    }

    let position = [Meters(1.0), Meters(2.0), Meters(3.0)];
    let particle = Particle { alive: true, position, id: 2, spin: (-5, 0.25) };
    let out = exec.view("out", 3).unwrap();
    exec.parallel_for("", 0..3, push(&out, particle, (0.5, true))).unwrap();
    assert_eq!(out.to_vec().unwrap(), [638.25, -326.0, 737.25]);
}

//! What tracing learns about a kernel. Fusion trusts it, so it must never claim too much.

use wakeline_kernel::prelude::*;
use wakeline_kernel::{Body, Program, Usage};

fn usage<B: Body>(flag: fn(&Usage) -> bool) -> Vec<bool> {
    Program::of::<B>().analysis().usage.iter().map(flag).collect()
}

#[test]
#[allow(dead_code)]
fn a_slice_is_read_only_at_the_index_if_every_read_is() {
    #[device]
    fn get(x: &[f64], at: usize) -> f64 {
        x[at]
    }

    #[kernel]
    fn own(i: usize, direct: &[f64], by_helper: &[f64], measured: &[f64]) -> f64 {
        let same = i;
        direct[i] + get(by_helper, same) + measured.len() as f64
    }

    #[kernel]
    fn others(
        i: usize,
        next: &[f64],
        tail: &[f64],
        all: &[f64],
        shadowed: &[f64],
        moved: &[f64],
    ) -> f64 {
        let mut sum = next[i] + next[i + 1] + tail[1..][i];
        for item in all {
            sum += item;
        }
        for i in 0..1 {
            sum += get(shadowed, i);
        }
        let mut at = i;
        at /= 2;
        sum + moved[at]
    }

    #[kernel]
    fn grids([i, j]: [usize; 2], same: Grid<f64, 2>, turned: Grid<f64, 2>, flat: &[f64]) -> f64 {
        same[[i, j]] + turned[[j, i]] + flat[i]
    }

    assert_eq!(usage::<own>(|usage| usage.only_at_index), [true; 3]);
    assert_eq!(usage::<others>(|usage| usage.only_at_index), [false; 5]);
    assert_eq!(usage::<grids>(|usage| usage.only_at_index), [true, false, false]);
    assert!(!Program::of::<own>().analysis().has_loops);
    assert!(Program::of::<others>().analysis().has_loops);
}

#[test]
#[allow(dead_code)]
fn a_grids_reach_is_its_farthest_read_near_the_index() {
    #[kernel]
    fn reads(
        [i, j]: [usize; 2],
        own: Grid<f32, 2>,
        near: Grid<f32, 2>,
        looped: Grid<f32, 2>,
        far: Grid<f32, 2>,
    ) -> f32 {
        let row: f32 = (0..6).map(|k| looped[[i, j + k - 2]]).sum();
        own[[i, j]] + near[[i - 2, j + 1]] + near[[0, j + 9]] + row + far[[j, i]] + far[[i, 2 * j]]
    }

    let analysis = Program::of::<reads>().analysis();
    assert!(analysis.usage.iter().map(|it| it.reach).eq([Some(0), Some(2), Some(3), None]));
    assert!(!analysis.has_loops);
}

#[test]
#[allow(dead_code)]
fn an_atomic_is_only_added_to_if_nothing_else_is_done_with_it() {
    #[kernel]
    fn update(i: usize, added: Atomic<u32>, fetched: Atomic<u32>, lowered: Atomic<u32>) {
        added.add(i % added.len(), fetched.fetch_add(0, 1));
        lowered.min(0, 1);
        lowered.add(0, 1);
    }

    #[kernel]
    fn others(_i: usize, loaded: Atomic<u32>, stored: Atomic<u32>, exchanged: Atomic<u32>) {
        stored.store(0, loaded.load(0));
        let _ = exchanged.compare_exchange(0, 0, 1);
    }

    assert_eq!(usage::<others>(|usage| usage.only_adds), [false; 3]);
    assert_eq!(usage::<update>(|usage| usage.only_adds), [true, false, false]);
    assert_eq!(usage::<update>(|usage| usage.only_at_index), [false; 3]);
}

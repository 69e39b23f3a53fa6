//! Runs the CPU space's own `board.rs` and `split.rs` under loom, which reports any access to a job's
//! elements that the board does not order.

#[path = "../../../../../exec/src/cpu/scheduler/board.rs"]
mod board;
#[path = "../../../../../exec/src/cpu/scheduler/split.rs"]
mod split;

mod sync {
    pub use loom::hint::spin_loop;
    pub use loom::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, AtomicUsize};

    #[derive(Default)]
    pub struct Backoff(());

    impl Backoff {
        pub fn pause(&mut self) {
            loom::thread::yield_now();
        }
    }
}

use std::collections::BTreeSet;
use std::sync::Mutex;

use board::{JobBoard, Workers};
use loom::cell::Cell;
use loom::sync::Arc;
use loom::{model, thread};
use split::{Pieces, Split};

/// The tests start their workers themselves.
struct NoWakeUps;

impl Workers for NoWakeUps {
    fn wake(&self, _: usize) {}

    fn polls_to_wait(&self) -> u32 {
        0
    }
}

/// Plain counters, so that loom reports any access that the board does not order.
struct Counts(Vec<Cell<u32>>);

// SAFETY: loom runs one thread at a time, and panics at an access that races.
unsafe impl Sync for Counts {}

impl Counts {
    fn new(len: usize) -> Self {
        Self((0..len).map(|_| Cell::new(0)).collect())
    }

    fn bump(&self, at: usize) {
        self.0[at].set(self.0[at].get() + 1);
    }

    fn are_all_one(&self) -> bool {
        self.0.iter().all(|count| count.get() == 1)
    }
}

fn launch(board: &JobBoard, len: usize, split: Split) {
    let (elements, shares) = (Counts::new(len), Counts::new(split.shares()));
    let work = |pieces: &mut Pieces<'_>| {
        shares.bump(pieces.share());
        pieces.flatten().for_each(|at| elements.bump(at));
    };
    board.share(split, &work, &NoWakeUps);
    assert!(elements.are_all_one() && shares.are_all_one());
}

/// Runs `main` beside a worker for each slot, which looks at the board `polls` times.
fn check(threads: usize, polls: usize, preemptions: usize, main: fn(&Arc<JobBoard>)) {
    let mut builder = model::Builder::new();
    builder.preemption_bound = builder.preemption_bound.or(Some(preemptions));
    builder.check(move || {
        let board = Arc::new(JobBoard::new(threads));
        let start = |slot| {
            let (board, mut seen) = (Arc::clone(&board), 0);
            thread::spawn(move || (0..polls).for_each(|_| _ = board.help(slot, &mut seen)))
        };
        let workers: Vec<_> = (0..board.slots()).map(start).collect();
        main(&board);
        workers.into_iter().for_each(|worker| worker.join().unwrap());
    });
}

#[test]
fn each_piece_is_done_once_though_threads_steal() {
    check(2, 1, 3, |board| launch(board, 4, Split::new(4, 2, 1, 1)));
}

#[test]
fn a_late_worker_leaves_a_finished_job_alone() {
    check(2, 2, 3, |board| (0..2).for_each(|_| launch(board, 2, Split::fixed(2, 2))));
}

#[test]
fn a_slot_may_sit_out_a_narrower_job() {
    check(3, 1, 2, |board| {
        [2, 3].into_iter().for_each(|threads| launch(board, 3, Split::fixed(3, threads)));
    });
}

#[test]
fn two_callers_share_one_board() {
    check(2, 1, 2, |board| {
        let theirs = Arc::clone(board);
        let other = thread::spawn(move || launch(&theirs, 2, Split::fixed(2, 2)));
        launch(board, 2, Split::fixed(2, 2));
        other.join().unwrap();
    });
}

/// If the model reached only one of the two outcomes, the tests above would prove little.
#[test]
fn the_model_gives_a_share_to_the_worker_and_to_the_caller() {
    static DONE_BY_CALLER: Mutex<BTreeSet<bool>> = Mutex::new(BTreeSet::new());
    check(2, 1, 2, |board| {
        let caller = thread::current().id();
        let work = |pieces: &mut Pieces<'_>| {
            if pieces.share() == 1 {
                DONE_BY_CALLER.lock().unwrap().insert(thread::current().id() == caller);
            }
        };
        board.share(Split::fixed(2, 2), &work, &NoWakeUps);
    });
    assert_eq!(DONE_BY_CALLER.lock().unwrap().len(), 2);
}

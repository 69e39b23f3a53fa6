//! Runs the CPU space's own `board.rs` and `split.rs` under loom, which reports any access to a job's
//! elements that the board does not order.

#[path = "../../../../../exec/src/cpu/board.rs"]
mod board;
#[path = "../../../../../exec/src/cpu/split.rs"]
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

use board::{Board, Helpers};
use loom::cell::Cell;
use loom::sync::Arc;
use loom::{model, thread};
use split::{Pieces, Split};

/// The tests start their helpers themselves.
struct Unsummoned;

impl Helpers for Unsummoned {
    fn summon(&self, _: usize) {}

    fn patience(&self) -> u32 {
        0
    }
}

/// Counts that are not atomic.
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

fn launch(board: &Board, len: usize, split: Split) {
    let (elements, shares) = (Counts::new(len), Counts::new(split.shares()));
    let work = |pieces: &mut Pieces<'_>| {
        shares.bump(pieces.share());
        pieces.flatten().for_each(|at| elements.bump(at));
    };
    board.share(split, &work, &Unsummoned);
    assert!(elements.are_all_one() && shares.are_all_one());
}

/// Runs `main` beside a helper for each seat, which looks at the board `polls` times.
fn check(threads: usize, polls: usize, preemptions: usize, main: fn(&Arc<Board>)) {
    let mut builder = model::Builder::new();
    builder.preemption_bound = builder.preemption_bound.or(Some(preemptions));
    builder.check(move || {
        let board = Arc::new(Board::new(threads));
        let start = |seat| {
            let (board, mut seen) = (Arc::clone(&board), 0);
            thread::spawn(move || (0..polls).for_each(|_| _ = board.help(seat, &mut seen)))
        };
        let helpers: Vec<_> = (0..board.seats()).map(start).collect();
        main(&board);
        helpers.into_iter().for_each(|helper| helper.join().unwrap());
    });
}

#[test]
fn each_piece_is_done_once_though_threads_steal() {
    check(2, 1, 3, |board| launch(board, 4, Split::new(4, 2, 1, 1)));
}

#[test]
fn a_late_helper_leaves_a_finished_job_alone() {
    check(2, 2, 3, |board| (0..2).for_each(|_| launch(board, 2, Split::fixed(2, 2))));
}

#[test]
fn a_seat_may_sit_out_a_narrower_job() {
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

/// Otherwise the tests above would show nothing.
#[test]
fn the_model_gives_a_share_to_the_helper_and_to_the_caller() {
    static DONE_BY_CALLER: Mutex<BTreeSet<bool>> = Mutex::new(BTreeSet::new());
    check(2, 1, 2, |board| {
        let caller = thread::current().id();
        let work = |pieces: &mut Pieces<'_>| {
            if pieces.share() == 1 {
                DONE_BY_CALLER.lock().unwrap().insert(thread::current().id() == caller);
            }
        };
        board.share(Split::fixed(2, 2), &work, &Unsummoned);
    });
    assert_eq!(DONE_BY_CALLER.lock().unwrap().len(), 2);
}

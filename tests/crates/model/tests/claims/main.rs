//! Runs the views' own `holders.rs` under loom, which reports any access to an element that the claims
//! do not order.

#[path = "../../../../../exec/src/claims/holders.rs"]
mod holders;
mod sync;

mod layout {
    /// Stands in for a subview's layout, with a bit for each element.
    #[derive(Clone, Copy)]
    pub struct Layout(pub u8);

    impl Layout {
        pub fn overlaps(&self, other: &Self) -> bool {
            self.0 & other.0 != 0
        }
    }
}

use std::sync::Arc;

use holders::Access::{self, Read, Write};
use holders::HolderKind::{self, HostSlice, Launch};
use holders::{HOST_SLICES, Holders};
use layout::Layout;
use loom::cell::UnsafeCell;
use loom::{model, thread};

const LEFT: Option<Layout> = Some(Layout(0b01));
const RIGHT: Option<Layout> = Some(Layout(0b10));
const WHOLE: Option<Layout> = None;

type User = (HolderKind, Access, Option<Layout>);

const USERS: [User; 8] = [
    (Launch, Read, WHOLE),
    (Launch, Write, WHOLE),
    (HostSlice, Read, WHOLE),
    (HostSlice, Write, WHOLE),
    (Launch, Read, LEFT),
    (Launch, Write, LEFT),
    (Launch, Read, RIGHT),
    (Launch, Write, RIGHT),
];

fn elements(part: Option<Layout>) -> Layout {
    part.unwrap_or(Layout(0b11))
}

fn conflict((_, a, ours): User, (_, b, theirs): User) -> bool {
    a.max(b) == Write && elements(ours).overlaps(&elements(theirs))
}

#[derive(Default)]
struct Allocation {
    holders: Holders,
    elements: [UnsafeCell<()>; 2],
}

// SAFETY: loom runs one thread at a time, and panics at an access that races.
unsafe impl Sync for Allocation {}

impl Allocation {
    /// Returns whether it got the claim. If so, it uses the elements as `actual` says.
    fn try_use(&self, (holder, access, part): User, ticket: usize, actual: User) -> bool {
        let acquired = match &part {
            Some(part) => self.holders.try_acquire_part(part, access, ticket),
            None => self.holders.try_acquire(holder, access, ticket),
        };
        if acquired.is_err() {
            return false;
        }
        for at in (0..2).filter(|at| elements(actual.2).overlaps(&Layout(1 << at))) {
            match actual.1 {
                Read => self.elements[at].with(|_| ()),
                Write => self.elements[at].with_mut(|_| ()),
            }
        }
        self.holders.release(holder, access, part.is_some(), ticket);
        true
    }
}

/// Each user tries once, on a thread of its own, and touches the elements as `actual` says.
fn race(users: Vec<User>, preemptions: Option<usize>, actual: fn(User) -> User) {
    let mut builder = model::Builder::new();
    builder.preemption_bound = preemptions;
    builder.check(move || {
        let allocation = Arc::new(Allocation::default());
        let start = |(at, &user): (usize, &User)| {
            let allocation = Arc::clone(&allocation);
            thread::spawn(move || allocation.try_use(user, 4 * at + 4, actual(user)))
        };
        let threads: Vec<_> = users.iter().enumerate().map(start).collect();
        for (at, thread) in threads.into_iter().enumerate() {
            let is_rival = |other: usize| other != at && conflict(users[at], users[other]);
            let is_admitted = thread.join().unwrap();
            assert!(is_admitted || (0..users.len()).any(is_rival), "it was kept out for no reason");
        }
        assert!(allocation.try_use(USERS[1], 100, USERS[1]), "a claim was left behind");
    });
}

#[test]
fn no_two_holders_race() {
    for (at, &first) in USERS.iter().enumerate() {
        USERS[at..].iter().for_each(|&second| race(vec![first, second], None, |user| user));
    }
}

/// With `first` taken, the other two meet in `others`.
#[test]
fn no_three_holders_race() {
    for last in [(Launch, Read, WHOLE), (Launch, Write, WHOLE), (HostSlice, Read, WHOLE)] {
        race(vec![(Launch, Read, WHOLE), (Launch, Write, WHOLE), last], Some(2), |user| user);
    }
}

/// The third may replace the part in `first` while another reads it, or meet one in the list.
#[test]
fn no_three_holders_race_when_two_have_parts() {
    for second in [(Launch, Write, RIGHT), (Launch, Read, RIGHT)] {
        for last in [USERS[0], USERS[1], USERS[4], USERS[7]] {
            race(vec![(Launch, Write, LEFT), second, last], Some(2), |user| user);
        }
    }
}

#[test]
#[should_panic = "Causality violation"]
fn the_model_sees_readers_that_write() {
    race(vec![(Launch, Read, WHOLE); 2], None, |_| (Launch, Write, WHOLE));
}

#[test]
#[should_panic = "Causality violation"]
fn the_model_sees_writers_that_leave_their_parts() {
    race(vec![(Launch, Write, LEFT), (Launch, Write, RIGHT)], None, |_| (Launch, Write, WHOLE));
}

/// Otherwise a launch would wait for a slice that its own thread holds.
#[test]
fn a_launch_is_told_of_a_host_slice_in_its_way() {
    for part in [WHOLE, LEFT] {
        model(move || {
            let allocation = Arc::new(Allocation::default());
            allocation.holders.try_acquire(HostSlice, Read, 4).unwrap();
            let theirs = Arc::clone(&allocation);
            let reader = thread::spawn(move || theirs.try_use(USERS[0], 8, USERS[0]));
            let acquired = match &part {
                Some(part) => allocation.holders.try_acquire_part(part, Write, 12),
                None => allocation.holders.try_acquire(Launch, Write, 12),
            };
            assert_ne!(acquired.unwrap_err() & HOST_SLICES, 0);
            reader.join().unwrap();
        });
    }
}

/// The program has its data back as soon as `close` says so.
#[test]
fn no_launch_races_with_the_end_of_a_borrow() {
    for users in [[USERS[0], USERS[0]], [USERS[1], USERS[4]], [USERS[5], USERS[7]]] {
        let mut builder = model::Builder::new();
        builder.preemption_bound = Some(2);
        builder.check(move || {
            let allocation = Arc::new(Allocation::default());
            let threads = [0, 1].map(|at| {
                let allocation = Arc::clone(&allocation);
                thread::spawn(move || allocation.try_use(users[at], 4 * at + 4, users[at]))
            });
            if allocation.holders.close() {
                allocation.elements.iter().for_each(|element| element.with_mut(|_| ()));
            }
            threads.into_iter().for_each(|thread| _ = thread.join().unwrap());
            assert!(allocation.holders.close() && !allocation.try_use(USERS[0], 100, USERS[0]));
        });
    }
}

//! Runs the views' own `holders.rs` under loom, which reports any access to the element that the holds
//! do not order.

#[path = "../../../../../exec/src/common/holders.rs"]
mod holders;
mod sync;

use std::sync::Arc;

use holders::Access::{self, Read, Write};
use holders::Holder::{self, HostSlice, Launch};
use holders::{HOST_SLICES, Holders};
use loom::cell::UnsafeCell;
use loom::{model, thread};

type User = (Holder, Access);

const USERS: [User; 4] = [(Launch, Read), (Launch, Write), (HostSlice, Read), (HostSlice, Write)];

#[derive(Default)]
struct Allocation {
    holders: Holders,
    element: UnsafeCell<()>,
}

// SAFETY: loom runs one thread at a time, and panics at an access that races.
unsafe impl Sync for Allocation {}

impl Allocation {
    /// Says whether it got the hold.
    fn try_use(&self, (holder, access): User, ticket: usize, touch: Access) -> bool {
        if self.holders.join(holder, access, ticket).is_err() {
            return false;
        }
        match touch {
            Read => self.element.with(|_| ()),
            Write => self.element.with_mut(|_| ()),
        }
        self.holders.leave_with(holder, access, ticket);
        true
    }
}

/// Each user tries once, on a thread of its own, and touches the element as `touch` says.
fn race(users: Vec<User>, preemptions: Option<usize>, touch: fn(Access) -> Access) {
    let mut builder = model::Builder::new();
    builder.preemption_bound = preemptions;
    builder.check(move || {
        let allocation = Arc::new(Allocation::default());
        let start = |(at, &user): (usize, &User)| {
            let allocation = Arc::clone(&allocation);
            thread::spawn(move || allocation.try_use(user, 2 * at + 2, touch(user.1)))
        };
        let threads: Vec<_> = users.iter().enumerate().map(start).collect();
        let admitted: Vec<_> = threads.into_iter().map(|thread| thread.join().unwrap()).collect();
        let only_read = users.iter().all(|(_, access)| *access == Read);
        assert!(!only_read || !admitted.contains(&false), "a reader kept a reader out");
        assert!(allocation.try_use((Launch, Write), 100, Write), "a hold was left behind");
    });
}

#[test]
fn no_two_holders_race() {
    for (at, &first) in USERS.iter().enumerate() {
        USERS[at..].iter().for_each(|&second| race(vec![first, second], None, |access| access));
    }
}

/// With `first` taken, the other two meet in `others`.
#[test]
fn no_three_holders_race() {
    for last in [(Launch, Read), (Launch, Write), (HostSlice, Read)] {
        race(vec![(Launch, Read), (Launch, Write), last], Some(2), |access| access);
    }
}

#[test]
#[should_panic = "Causality violation"]
fn the_model_sees_readers_that_write() {
    race(vec![(Launch, Read); 2], None, |_| Write);
}

/// Otherwise a launch would wait for a slice that its own thread holds.
#[test]
fn a_launch_is_told_of_a_host_slice_in_its_way() {
    model(|| {
        let allocation = Arc::new(Allocation::default());
        allocation.holders.join(HostSlice, Read, 2).unwrap();
        let theirs = Arc::clone(&allocation);
        let reader = thread::spawn(move || theirs.try_use((Launch, Read), 4, Read));
        let in_the_way = allocation.holders.join(Launch, Write, 6).unwrap_err();
        assert_ne!(in_the_way & HOST_SLICES, 0);
        reader.join().unwrap();
    });
}

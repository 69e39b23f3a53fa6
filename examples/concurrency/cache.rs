//! A lost update in a cache: `shake` finds it, and `force_order!` makes it happen every time.
//!
//! Each test runs twice. It must fail on the planted bug, and pass on the fix.

use std::collections::HashMap;
use std::sync::Mutex;
use std::thread;

use wakeline::prelude::*;

#[derive(Event, Debug, Clone)]
enum Access {
    Read { node: u32 },
    Write { node: u32 },
}

#[derive(Clone, Copy, PartialEq)]
enum Version {
    /// Writes the new value whether or not the old one is still there.
    Buggy,
    /// Tries again if the value has changed since it was read.
    Fixed,
}

struct Cache {
    version: Version,
    counts: Mutex<HashMap<&'static str, u64>>,
}

impl Cache {
    fn get(&self, key: &str) -> u64 {
        self.counts.lock().unwrap().get(key).copied().unwrap_or(0)
    }

    /// `compute` may be slow, so it runs with no lock held.
    fn update(&self, node: u32, key: &'static str, compute: impl Fn(u64) -> u64) {
        loop {
            let old = self.get(key);
            emit(Access::Read { node });
            let new = compute(old);
            emit(Access::Write { node });
            let mut counts = self.counts.lock().unwrap();
            let count = counts.entry(key).or_default();
            if self.version == Version::Buggy || *count == old {
                *count = new;
                return;
            }
        }
    }
}

fn count_two_visits(version: Version) {
    let cache = &Cache { version, counts: Mutex::default() };
    thread::scope(|threads| {
        for node in [1, 2] {
            threads.spawn(move || cache.update(node, "visits", |count| count + 1));
        }
    });
    assert_eq!(cache.get("visits"), 2, "an update was lost");
}

fn both_read_before_either_writes(version: Version) {
    let _order = force_order!([Access::Read { node: ?a }, Access::Read { node: ?b } if b != a, Access::Write]);
    count_two_visits(version);
}

#[wakeline::test]
#[should_panic = "an update was lost"]
fn the_forced_race_shows_the_bug() {
    both_read_before_either_writes(Version::Buggy);
}

#[wakeline::test]
fn the_fix_survives_the_forced_race(events: Recording) {
    both_read_before_either_writes(Version::Fixed);
    contains_times!(events.finish(), Access::Read, 3, "one node should have tried again");
}

#[wakeline::test]
#[should_panic = "let _order = force_order!(["]
fn shake_finds_the_bug_and_prints_an_order_for_it() {
    shake(100, || count_two_visits(Version::Buggy));
}

#[wakeline::test]
fn the_fix_survives_shaking() {
    shake(100, || count_two_visits(Version::Fixed));
}

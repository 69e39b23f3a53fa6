//! Five planted races, and their fixes. A plain loop seldom hits one, since each thread is usually done before
//! the next has started.

use std::collections::HashMap;
use std::sync::Mutex;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::thread;

use wakeline::prelude::*;

/// It takes whether its bug is fixed.
type Race = fn(bool);

pub const ALL: [(&str, Race); 5] = [
    ("lost update", lost_update),
    ("use after close", use_after_close),
    ("stale cache", stale_cache),
    ("torn read among many", torn_read_among_many),
    ("reused slot", reused_slot),
];

/// Starts the threads one after another, with some unrelated work in between, as a real program does.
fn run_together(work: &[&(dyn Fn() + Sync)]) {
    let scope = &current_scope();
    thread::scope(|threads| {
        for work in work {
            threads.spawn(move || scope.enter(work));
            let start = std::time::Instant::now();
            while start.elapsed().as_micros() < 200 {}
        }
    });
}

#[derive(Event, Debug, Clone)]
pub struct Loaded;

/// One event in the window, and two threads that cannot be told apart.
pub fn lost_update(is_fixed: bool) {
    let (count, lock) = (AtomicU32::new(0), Mutex::new(()));
    let add_one = || {
        let _guard = is_fixed.then(|| lock.lock().unwrap());
        let seen = count.load(SeqCst);
        emit(Loaded);
        count.store(seen + 1, SeqCst);
    };
    run_together(&[&add_one, &add_one]);
    assert_eq!(count.into_inner(), 2, "an update was lost");
}

#[derive(Event, Debug, Clone)]
pub enum Connection {
    Checked,
    Closing,
}

/// No event follows the close.
pub fn use_after_close(is_fixed: bool) {
    let (socket, is_broken) = (Mutex::new(Some(())), AtomicBool::new(false));
    let send = || {
        if socket.lock().unwrap().is_some() {
            emit(Connection::Checked);
            is_broken.store(socket.lock().unwrap().is_none() && !is_fixed, SeqCst);
        }
    };
    let close = || {
        emit(Connection::Closing);
        *socket.lock().unwrap() = None;
    };
    run_together(&[&send, &close]);
    assert!(!is_broken.into_inner(), "a closed socket was used");
}

/// Code that only logs. The reader caches what it fetched before the writer's invalidation.
pub fn stale_cache(is_fixed: bool) {
    let (store, cache) = (AtomicU32::new(1), Mutex::new(HashMap::new()));
    let read = || {
        tracing::debug!(key = "a", "cache miss");
        let value = store.load(SeqCst);
        tracing::debug!(key = "a", "fetched");
        let mut cache = cache.lock().unwrap();
        if !is_fixed || store.load(SeqCst) == value {
            cache.insert("a", value);
        }
    };
    let write = || {
        tracing::debug!(key = "a", "storing");
        store.store(2, SeqCst);
        cache.lock().unwrap().remove("a");
    };
    run_together(&[&read, &write]);
    assert_ne!(cache.into_inner().unwrap().get("a"), Some(&1), "the cache is stale");
}

#[derive(Event, Debug, Clone)]
pub enum Bank {
    Deposited { account: u32, address: usize },
    Debited,
    Auditing,
}

/// One event in 200 is in the window, and the others have a field that differs between runs.
pub fn torn_read_among_many(is_fixed: bool) {
    static NEXT_ADDRESS: AtomicU32 = AtomicU32::new(0);
    let (accounts, total) = (Mutex::new([5, 5]), AtomicU32::new(10));
    let transfer = || {
        for account in 0..200 {
            emit(Bank::Deposited { account, address: NEXT_ADDRESS.fetch_add(1, SeqCst) as usize });
        }
        let mut both = accounts.lock().unwrap();
        both[0] -= 1;
        let held = is_fixed.then_some(both);
        emit(Bank::Debited);
        held.unwrap_or_else(|| accounts.lock().unwrap())[1] += 1;
    };
    let audit = || {
        emit(Bank::Auditing);
        total.store(accounts.lock().unwrap().iter().sum(), SeqCst);
    };
    run_together(&[&audit, &transfer]);
    assert_eq!(total.into_inner(), 10, "money is missing");
}

#[derive(Event, Debug, Clone)]
pub enum Slot {
    Seen(u32),
    Freed(u32),
    Reused(u32),
}

/// The ABA problem, which needs three threads in the right order.
pub fn reused_slot(is_fixed: bool) {
    let (slot, is_wrong) = (Mutex::new((1, "old")), AtomicBool::new(false));
    let claim = || {
        let seen = *slot.lock().unwrap();
        emit(Slot::Seen(seen.0));
        let now = *slot.lock().unwrap();
        let is_unchanged = if is_fixed { now == seen } else { now.0 == seen.0 };
        is_wrong.store(is_unchanged && now.1 != seen.1, SeqCst);
    };
    let free = || {
        emit(Slot::Freed(1));
        slot.lock().unwrap().0 = 0;
    };
    let reuse = || {
        emit(Slot::Reused(1));
        let mut slot = slot.lock().unwrap();
        if slot.0 == 0 {
            *slot = (1, "new");
        }
    };
    run_together(&[&claim, &free, &reuse]);
    assert!(!is_wrong.into_inner(), "a reused slot was taken for the old one");
}

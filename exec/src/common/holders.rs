//! The readers and the writer of one allocation: a reader-writer lock that never blocks.
//!
//! A launch first tries to put its ticket in `first`, and otherwise counts itself in `others`, as a
//! host slice always does. It then reads the other field, and withdraws if a holder there conflicts.
//! These four steps are sequentially consistent, so two newcomers cannot both miss each other. Both
//! may withdraw; they then try again. Leaving is a release, which the next holder's reads acquire.
//!
//! The loom model compiles this file too, so it imports only std and `super::sync`.

use std::sync::atomic::Ordering::{Relaxed, Release, SeqCst};

use super::sync::{AtomicU64, AtomicUsize};

/// How something uses an allocation. Atomic updates count as writes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Access {
    Read,
    Write,
}

/// Who holds an allocation.
#[derive(Default)]
pub(crate) struct Holders {
    /// The ticket of one launch, plus one if it writes, or else 0. It can leave with a plain store,
    /// which costs far less than an atomic update.
    first: AtomicUsize,
    /// More launches in the low half of the word, and host slices in the high half. In each half
    /// the top bit is a writer, and the rest counts readers.
    others: AtomicU64,
}

#[derive(Clone, Copy)]
pub(crate) enum Holder {
    Launch = 0,
    HostSlice = 32,
}

/// Stands for `first` among the holders that are in the way.
const A_LAUNCH: u64 = 1;
const WRITERS: u64 = 1 << 31 | 1 << 63;
pub const HOST_SLICES: u64 = !0 << 32;

impl Holder {
    #[inline]
    fn weight(self, access: Access) -> u64 {
        (if access == Access::Write { 1 << 31 } else { 1 }) << self as u32
    }
}

impl Holders {
    /// `ticket` is even, not 0, and no other holder's. On failure, gives the holders that are in the way.
    #[inline(always)]
    pub fn join(&self, holder: Holder, access: Access, ticket: usize) -> Result<(), u64> {
        let excluded = if access == Access::Write { !0 } else { WRITERS };
        let entry = ticket + usize::from(access == Access::Write);
        let is_launch = matches!(holder, Holder::Launch);
        if !(is_launch && self.first.compare_exchange(0, entry, SeqCst, Relaxed).is_ok()) {
            return self.join_others(holder, access, excluded);
        }
        let in_the_way = self.others.load(SeqCst) & excluded;
        if in_the_way != 0 {
            self.first.store(0, Release);
            return Err(in_the_way);
        }
        Ok(())
    }

    #[inline(never)]
    fn join_others(&self, holder: Holder, access: Access, excluded: u64) -> Result<(), u64> {
        let is_first_in_the_way = || match (self.first.load(SeqCst), access) {
            (first, Access::Write) => first != 0,
            (first, Access::Read) => first % 2 == 1,
        };
        // Looking first too keeps a holder that must wait from getting in the way of others.
        if is_first_in_the_way() {
            return Err(A_LAUNCH | self.others.load(Relaxed) & excluded);
        }
        let joined = |now| (now & excluded == 0).then(|| now + holder.weight(access));
        self.others.fetch_update(SeqCst, Relaxed, joined).map_err(|now| now & excluded)?;
        if is_first_in_the_way() {
            self.leave(holder, access);
            return Err(A_LAUNCH);
        }
        Ok(())
    }

    /// For a holder that is not `first`, which a host slice never is.
    #[inline]
    pub fn leave(&self, holder: Holder, access: Access) {
        self.others.fetch_sub(holder.weight(access), Release);
    }

    #[inline(always)]
    pub fn leave_with(&self, holder: Holder, access: Access, ticket: usize) {
        if self.first.load(Relaxed) & !1 == ticket {
            self.first.store(0, Release);
        } else {
            self.leave(holder, access);
        }
    }
}

//! The readers and writers of one allocation: a reader-writer lock that never waits for a holder.
//!
//! A launch first tries to put its ticket in `first`, and otherwise counts itself in `others`, as a
//! host slice always does. It then reads the other field, and withdraws if a holder there conflicts.
//! These four steps are sequentially consistent, so two newcomers cannot both miss each other. Both
//! may withdraw; they then try again. Leaving is a release, which the next holder's reads acquire.
//!
//! A launch on a subview holds only that part, and conflicts with another part only if they overlap.
//! In `first` it starts as pending. If `others` then shows no parts, it writes its layout to
//! `first_part` and publishes its ticket. Otherwise it goes to the list `parts`, under a lock, and a
//! flag in `others` stands for it. It sets that flag before it reads `first`, so either it sees the
//! holder there, or that holder sees the flag. While the flag is set nobody writes `first_part`.
//!
//! The loom model compiles this file too, so it imports only std, `super::sync` and `super::Layout`.

use std::panic::RefUnwindSafe;
use std::sync::PoisonError;
use std::sync::atomic::Ordering::{Relaxed, Release, SeqCst};

use super::Layout;
use super::sync::{AtomicU64, AtomicUsize, Mutex, UnsafeCell, yield_now};

/// How something uses an allocation. Atomic updates count as writes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Access {
    Read,
    Write,
}

/// Who holds an allocation.
#[derive(Default)]
pub(crate) struct Holders {
    /// The ticket of one launch, plus [`WRITES`] and [`IS_PART`], or else 0. It can leave with a plain
    /// store, which costs far less than an atomic update.
    first: AtomicUsize,
    /// More launches in the low half of the word, and host slices in the high half. In each half
    /// the top bit is a writer of the whole. Two more bits are [`PARTS`], and the rest counts readers.
    others: AtomicU64,
    /// The part that `first` holds, if it has both a ticket and [`IS_PART`].
    first_part: UnsafeCell<Option<Layout>>,
    /// The other launches that hold a part.
    parts: Mutex<Vec<PartHolder>>,
}

// SAFETY: only `first_part` is not `Sync`. It is written by the holder of `first` while no flag of
// `PARTS` is set, and read only by a thread that has set one and then seen that write published.
unsafe impl Sync for Holders {}

/// No code that can panic runs while `first_part` is written.
impl RefUnwindSafe for Holders {}

struct PartHolder {
    ticket: usize,
    access: Access,
    part: Layout,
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
/// Whether `parts` has a reader, and whether it has a writer. They change only under its lock.
const PART_READERS: u64 = 1 << 29;
const PART_WRITERS: u64 = 1 << 30;
const PARTS: u64 = PART_READERS | PART_WRITERS;

/// The flags of `first`. With `IS_PART` and no ticket, the holder is pending.
const WRITES: usize = 1;
const IS_PART: usize = 2;
const FLAGS: usize = WRITES | IS_PART;

impl Access {
    /// The bits of `others` that conflict with this use of the whole.
    #[inline(always)]
    fn excluded(self) -> u64 {
        if self == Self::Write { !0 } else { WRITERS | PART_WRITERS }
    }

    #[inline(always)]
    fn first_flag(self) -> usize {
        if self == Self::Write { WRITES } else { 0 }
    }

    fn part_flag(self) -> u64 {
        if self == Self::Write { PART_WRITERS } else { PART_READERS }
    }

    /// Whether it conflicts with this value of `first`, if they share an element.
    fn conflicts_with(self, first: usize) -> bool {
        first != 0 && (self == Self::Write || first & WRITES != 0)
    }
}

impl Holder {
    #[inline]
    fn weight(self, access: Access) -> u64 {
        (if access == Access::Write { 1 << 31 } else { 1 }) << self as u32
    }
}

impl Holders {
    /// Takes a hold on the whole. `ticket` is a multiple of 4, not 0, and no other holder's. On failure,
    /// gives the holders that are in the way.
    #[inline(always)]
    pub fn join(&self, holder: Holder, access: Access, ticket: usize) -> Result<(), u64> {
        let (excluded, entry) = (access.excluded(), ticket | access.first_flag());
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
        let is_first_in_the_way = || access.conflicts_with(self.first.load(SeqCst));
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

    /// Like [`join`](Self::join), for a launch that uses only the elements of `part`.
    #[inline(always)]
    pub fn join_part(&self, part: &Layout, access: Access, ticket: usize) -> Result<(), u64> {
        let pending = IS_PART | access.first_flag();
        if self.first.compare_exchange(0, pending, SeqCst, Relaxed).is_ok() {
            if self.others.load(SeqCst) & (access.excluded() | PARTS) == 0 {
                // SAFETY: this thread holds `first`, so no other writes. Earlier readers have cleared
                // their flags, which the load acquired, and later ones wait while `first` is pending.
                self.first_part.with_mut(|first_part| unsafe { *first_part = Some(*part) });
                self.first.store(ticket | pending, Release);
                return Ok(());
            }
            self.first.store(0, Release);
        }
        self.join_parts(part, access, ticket)
    }

    #[inline(never)]
    fn join_parts(&self, part: &Layout, access: Access, ticket: usize) -> Result<(), u64> {
        let excluded = access.excluded() & !PARTS;
        let mut parts = self.parts.lock().unwrap_or_else(PoisonError::into_inner);
        let conflicts =
            |it: &PartHolder| access.max(it.access) == Access::Write && it.part.overlaps(part);
        // As in `join_others`, looking first keeps a holder that must wait out of the way of others.
        let first = self.first.load(SeqCst);
        if first & IS_PART == 0 && access.conflicts_with(first) || parts.iter().any(conflicts) {
            return Err(A_LAUNCH | self.others.load(Relaxed) & excluded);
        }
        let joined = |now| (now & excluded == 0).then(|| now | access.part_flag());
        self.others.fetch_update(SeqCst, Relaxed, joined).map_err(|now| now & excluded)?;
        // A pending holder publishes or withdraws within a few steps, and takes no lock before that.
        let mut first = self.first.load(SeqCst);
        while first & !WRITES == IS_PART {
            yield_now();
            first = self.first.load(SeqCst);
        }
        // SAFETY: it is called only if `first` showed a published part, whose write the load acquired.
        // Any later holder of `first` sees this thread's flag, and so does not write.
        let first_part = || self.first_part.with(|first_part| unsafe { *first_part });
        if access.conflicts_with(first)
            && (first & IS_PART == 0 || first_part().is_none_or(|it| it.overlaps(part)))
        {
            self.clear_part_flags(&parts);
            return Err(A_LAUNCH);
        }
        parts.push(PartHolder { ticket, access, part: *part });
        Ok(())
    }

    /// Clears the flags that stand for none of `parts`, whose lock the caller holds.
    fn clear_part_flags(&self, parts: &[PartHolder]) {
        let needed = parts.iter().fold(0, |flags, it| flags | it.access.part_flag());
        self.others.fetch_and(!PARTS | needed, Release);
    }

    /// Whether the holder with this ticket is the one in `first`. That stays so until it leaves.
    #[inline(always)]
    pub fn is_first(&self, ticket: usize) -> bool {
        self.first.load(Relaxed) & !FLAGS == ticket
    }

    /// For a holder of the whole that is not `first`, which a host slice never is.
    #[inline]
    pub fn leave(&self, holder: Holder, access: Access) {
        self.others.fetch_sub(holder.weight(access), Release);
    }

    #[inline(always)]
    pub fn leave_with(&self, holder: Holder, access: Access, is_part: bool, ticket: usize) {
        if self.is_first(ticket) {
            self.first.store(0, Release);
        } else if is_part {
            self.leave_parts(ticket);
        } else {
            self.leave(holder, access);
        }
    }

    #[inline(never)]
    fn leave_parts(&self, ticket: usize) {
        let mut parts = self.parts.lock().unwrap_or_else(PoisonError::into_inner);
        parts.retain(|it| it.ticket != ticket);
        self.clear_part_flags(&parts);
    }
}

//! The readers and writers of one allocation: a reader-writer lock that never waits for a holder.
//! `README.md` in this folder explains why it is correct.
//!
//! The loom model compiles this file too, so it imports only std, `super::sync` and `Layout`.

use std::panic::RefUnwindSafe;
use std::sync::PoisonError;
use std::sync::atomic::Ordering::{Relaxed, Release, SeqCst};

use super::sync::{AtomicU64, AtomicUsize, Mutex, UnsafeCell, yield_now};
use crate::layout::Layout;

/// How something uses an allocation. Atomic updates count as writes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Access {
    Read,
    Write,
}

/// Who holds an allocation.
#[derive(Default)]
pub(crate) struct Holders {
    /// The ticket of one launch with the flags [`WRITES`] and [`IS_PART`], or 0 for nobody. That
    /// launch releases it with a plain store, which costs far less than an atomic update.
    first: AtomicUsize,
    /// Counts the other holders: launches in the low half, and host slices in the high half. The
    /// top bit of each half is a writer of the whole allocation. Two more bits are [`PARTS`], and
    /// the rest count readers.
    others: AtomicU64,
    /// The subview that `first` holds. It is valid while `first` has both a ticket and [`IS_PART`].
    first_part: UnsafeCell<Option<Layout>>,
    /// The launches, other than `first`, that hold a subview.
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
pub(crate) enum HolderKind {
    Launch = 0,
    HostSlice = 32,
}

/// Among the blockers that an error lists, stands for a launch that `others` does not count.
const A_LAUNCH: u64 = 1;
pub const WRITERS: u64 = 1 << 31 | 1 << 63;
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
    /// The bits of `others` that conflict with this access to the whole allocation.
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

    /// Whether this access conflicts with the holder in `first`, supposing that they share an
    /// element.
    fn conflicts_with(self, first: usize) -> bool {
        first != 0 && (self == Self::Write || first & WRITES != 0)
    }
}

impl HolderKind {
    /// What one such holder adds to `others`.
    #[inline]
    fn weight(self, access: Access) -> u64 {
        (if access == Access::Write { 1 << 31 } else { 1 }) << self as u32
    }
}

impl Holders {
    /// Tries to claim the whole allocation. `ticket` must be a nonzero multiple of 4 that no other
    /// holder has. An error lists the holders that block the claim, as bits of `others`.
    #[inline(always)]
    pub fn try_acquire(
        &self,
        holder: HolderKind,
        access: Access,
        ticket: usize,
    ) -> Result<(), u64> {
        let (excluded, entry) = (access.excluded(), ticket | access.first_flag());
        let is_launch = matches!(holder, HolderKind::Launch);
        if !(is_launch && self.first.compare_exchange(0, entry, SeqCst, Relaxed).is_ok()) {
            return self.try_acquire_counted(holder, access, excluded);
        }
        let blockers = self.others.load(SeqCst) & excluded;
        if blockers != 0 {
            self.first.store(0, Release);
            return Err(blockers);
        }
        Ok(())
    }

    #[inline(never)]
    fn try_acquire_counted(
        &self,
        holder: HolderKind,
        access: Access,
        excluded: u64,
    ) -> Result<(), u64> {
        let is_blocked_by_first = || access.conflicts_with(self.first.load(SeqCst));
        // Checking before the update too keeps a thread that must wait from blocking others.
        if is_blocked_by_first() {
            return Err(A_LAUNCH | self.others.load(Relaxed) & excluded);
        }
        let acquired = |now| (now & excluded == 0).then(|| now + holder.weight(access));
        self.others.fetch_update(SeqCst, Relaxed, acquired).map_err(|now| now & excluded)?;
        if is_blocked_by_first() {
            self.release_counted(holder, access);
            return Err(A_LAUNCH);
        }
        Ok(())
    }

    /// Like [`try_acquire`](Self::try_acquire), for a launch that uses only the elements of `part`.
    #[inline(always)]
    pub fn try_acquire_part(
        &self,
        part: &Layout,
        access: Access,
        ticket: usize,
    ) -> Result<(), u64> {
        let pending = IS_PART | access.first_flag();
        if self.first.compare_exchange(0, pending, SeqCst, Relaxed).is_ok() {
            if self.others.load(SeqCst) & (access.excluded() | PARTS) == 0 {
                // SAFETY: this thread holds `first`, so no other thread writes `first_part`.
                // Earlier readers have cleared their flags, which the load acquired, and later ones
                // wait while `first` is pending.
                self.first_part.with_mut(|first_part| unsafe { *first_part = Some(*part) });
                self.first.store(ticket | pending, Release);
                return Ok(());
            }
            self.first.store(0, Release);
        }
        self.try_acquire_listed(part, access, ticket)
    }

    #[inline(never)]
    fn try_acquire_listed(&self, part: &Layout, access: Access, ticket: usize) -> Result<(), u64> {
        let excluded = access.excluded() & !PARTS;
        let mut parts = self.parts.lock().unwrap_or_else(PoisonError::into_inner);
        let conflicts =
            |it: &PartHolder| access.max(it.access) == Access::Write && it.part.overlaps(part);
        // As in `try_acquire_counted`, this early check keeps a thread that must wait from blocking
        // others.
        let first = self.first.load(SeqCst);
        if first & IS_PART == 0 && access.conflicts_with(first) || parts.iter().any(conflicts) {
            return Err(A_LAUNCH | self.others.load(Relaxed) & excluded);
        }
        let acquired = |now| (now & excluded == 0).then(|| now | access.part_flag());
        self.others.fetch_update(SeqCst, Relaxed, acquired).map_err(|now| now & excluded)?;
        // A pending holder publishes or withdraws within a few steps, and takes no lock before that.
        let mut first = self.first.load(SeqCst);
        while first & !WRITES == IS_PART {
            yield_now();
            first = self.first.load(SeqCst);
        }
        // SAFETY: this is called only if `first` showed a published part, whose write the load
        // acquired. Any later holder of `first` sees this thread's flag, and so does not write.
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

    /// Clears each flag of [`PARTS`] that no entry of `parts` needs. The caller holds the list's
    /// lock.
    fn clear_part_flags(&self, parts: &[PartHolder]) {
        let needed = parts.iter().fold(0, |flags, it| flags | it.access.part_flag());
        self.others.fetch_and(!PARTS | needed, Release);
    }

    /// Refuses every later claim, as a mutable host slice does, and returns whether the launches that
    /// held one have all finished. Call it until they have.
    pub fn close(&self) -> bool {
        let others = self.others.fetch_or(HolderKind::HostSlice.weight(Access::Write), SeqCst);
        others & !HOST_SLICES == 0 && self.first.load(SeqCst) == 0
    }

    /// Whether the holder with this ticket is the one in `first`. That stays so until it leaves.
    #[inline(always)]
    pub fn is_first(&self, ticket: usize) -> bool {
        self.first.load(Relaxed) & !FLAGS == ticket
    }

    /// Releases a claim on the whole that is counted in `others`, as a host slice's always is.
    #[inline]
    pub fn release_counted(&self, holder: HolderKind, access: Access) {
        self.others.fetch_sub(holder.weight(access), Release);
    }

    /// Releases a claim, wherever it is recorded.
    #[inline(always)]
    pub fn release(&self, holder: HolderKind, access: Access, is_part: bool, ticket: usize) {
        if self.is_first(ticket) {
            self.first.store(0, Release);
        } else if is_part {
            self.release_listed(ticket);
        } else {
            self.release_counted(holder, access);
        }
    }

    #[inline(never)]
    fn release_listed(&self, ticket: usize) {
        let mut parts = self.parts.lock().unwrap_or_else(PoisonError::into_inner);
        parts.retain(|it| it.ticket != ticket);
        self.clear_part_flags(&parts);
    }
}

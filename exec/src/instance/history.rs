//! Which instances have used an allocation, so that a later use knows whom to wait for.
//!
//! A use of the whole allocation conflicts with every other, unless both only read. A use of a
//! subview conflicts only with those that share an element with it.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::sync::{Mutex, PoisonError};
use std::{iter, mem};

use wakeline_core::internal::lock;

use super::backend::Backend;
use super::epochs::Instance;
use crate::claims::Access;
use crate::faults::Fault;
use crate::layout::{Layout, LayoutMap};
use crate::tuning;

/// No instance has these ids.
const NOBODY: u32 = 0;
const SEVERAL: u32 = u32::MAX;

/// The last write to a whole allocation, and all uses since. The atomics let the instance that made
/// that write go on using the whole allocation without taking the lock.
pub(crate) struct UseHistory<E> {
    writer_id: AtomicU32,
    /// The epoch of that write. `used` is the epoch of the writer's last read or write of the
    /// whole.
    written: AtomicU64,
    used: AtomicU64,
    /// The id of the latest other instance to read the whole, or [`NOBODY`].
    reader_id: AtomicU32,
    /// The id of the instance that has used subviews, or [`NOBODY`] or [`SEVERAL`].
    part_user_id: AtomicU32,
    users: Mutex<Users<E>>,
    /// Instances that [`release`](Self::release) could not drop yet, by id.
    retired: Mutex<BTreeMap<u32, E>>,
}

/// The part of a [`UseHistory`] that needs its lock.
struct Users<E> {
    writer: E,
    /// The last instance to write a subview.
    part_writer: Option<E>,
    /// The other instances that have read the whole allocation, by id.
    readers: Epochs<E>,
    /// The instances that have read subviews, and those that have written some. [`Access`] is the
    /// index.
    part_users: [Epochs<E>; 2],
    /// For each subview that was read, and each that was written: the ids of those instances, with
    /// their epochs.
    parts: [LayoutMap<BTreeMap<u32, u64>>; 2],
    notes_until_pruning: usize,
}

type Epochs<E> = BTreeMap<u32, Use<E>>;

/// A use of an allocation by an instance, in one of its epochs.
#[derive(Clone)]
pub(crate) struct Use<E> {
    pub by: E,
    pub epoch: u64,
}

impl<E: Backend> Use<E> {
    fn has_finished(&self) -> bool {
        self.by.instance().has_finished(self.epoch)
    }
}

impl<E: Backend> Users<E> {
    fn new(writer: &E) -> Self {
        Self {
            writer: writer.detached(),
            part_writer: None,
            readers: Epochs::new(),
            part_users: [Epochs::new(), Epochs::new()],
            parts: Default::default(),
            notes_until_pruning: tuning::MIN_USES_BETWEEN_PRUNING,
        }
    }

    fn into_instances(self) -> impl Iterator<Item = E> {
        let lists = self.part_users.into_iter().chain([self.readers]);
        let others = lists.flat_map(Epochs::into_values).map(|it| it.by);
        others.chain(self.part_writer).chain([self.writer])
    }

    /// The unfinished uses of this kind that overlap `part`, or all of them.
    fn part_uses(&self, access: Access, part: Option<&Layout>) -> Vec<(&E, u64)> {
        let users = &self.part_users[access as usize];
        let Some(part) = part else {
            return users.values().map(|it| (&it.by, it.epoch)).collect();
        };
        let uses = self.parts[access as usize].overlapping(part).flatten();
        uses.filter_map(|(id, &epoch)| Some((&users.get(id)?.by, epoch))).collect()
    }

    /// Forgets the instances whose uses have all finished. The caller must pass them to
    /// [`UseHistory::release`].
    fn prune_users(&mut self, access: Access) -> Vec<E> {
        let [part_readers, part_writers] = &mut self.part_users;
        let readers = [&mut self.readers, part_readers];
        let lists =
            iter::once(part_writers).chain(readers.into_iter().filter(|_| access == Access::Write));
        let finished = lists.flat_map(|list| list.extract_if(.., |_, it| it.has_finished()));
        finished.map(|(_, it)| it.by).collect()
    }

    /// Counts a new record, and now and then forgets all finished ones, as `prune_users` does.
    fn prune_when_due(&mut self) -> Vec<E> {
        self.notes_until_pruning -= 1;
        if self.notes_until_pruning > 0 {
            return Vec::new();
        }
        let finished = self.prune_users(Access::Write);
        self.notes_until_pruning = tuning::MIN_USES_BETWEEN_PRUNING + self.readers.len();
        for (parts, users) in iter::zip(&mut self.parts, &self.part_users) {
            parts.retain(|epochs| {
                epochs.retain(|id, epoch| {
                    users.get(id).is_some_and(|it| !it.by.instance().has_finished(*epoch))
                });
                !epochs.is_empty()
            });
            self.notes_until_pruning += parts.len() + users.len();
        }
        finished
    }
}

fn note_epoch<E: Backend>(epochs: &mut Epochs<E>, exec: &E, epoch: u64) {
    let known = epochs.entry(exec.instance().id);
    let known = known.or_insert_with(|| Use { by: exec.detached(), epoch });
    known.epoch = known.epoch.max(epoch);
}

/// In these methods `part` is a subview's layout, or `None` for the whole allocation.
impl<E: Backend> UseHistory<E> {
    pub fn written_by(exec: &E) -> Self {
        let (id, epoch) = (exec.instance().id, exec.instance().epoch());
        Self {
            writer_id: id.into(),
            written: epoch.into(),
            used: epoch.into(),
            reader_id: NOBODY.into(),
            part_user_id: NOBODY.into(),
            users: Mutex::new(Users::new(exec)),
            retired: Mutex::default(),
        }
    }

    /// Drops handles that are no longer needed. The lock of `users` must not be held.
    ///
    /// The last handle of an instance panics if the instance has a fault that was never reported. That
    /// must not strike a launch on another instance, so while there is any such fault the handles are
    /// kept, at the latest until the allocation is dropped.
    fn release(&self, handles: impl IntoIterator<Item = E>) {
        let mut handles = handles.into_iter().peekable();
        if E::IS_HOST || handles.peek().is_none() {
            return;
        }
        let mut retired = lock(&self.retired);
        retired.extend(handles.map(|it| (it.instance().id, it)));
        let _released = (!Fault::is_any_unreported()).then(|| mem::take(&mut *retired));
        drop(retired);
    }

    /// An instance whose write to `part` has not been fenced, or else the last one to write any
    /// element.
    pub fn last_writer(&self, part: Option<&Layout>) -> E {
        let users = lock(&self.users);
        let is_shared = self.part_user_id.load(Relaxed) == SEVERAL;
        let writes = part.filter(|_| is_shared).map(|_| users.part_uses(Access::Write, part));
        let mut writes = writes.into_iter().flatten();
        let unfenced = writes.find(|(by, epoch)| !by.instance().has_finished(*epoch));
        unfenced.map(|(by, _)| by).or(users.part_writer.as_ref()).unwrap_or(&users.writer).clone()
    }

    /// Counts a dropped allocation towards the backpressure of each instance that has not been
    /// fenced since it used the allocation. Whether the device really still holds the memory
    /// depends on timing, and a trace must not.
    pub fn charge(&mut self, bytes: usize) {
        let users = self.users.get_mut().unwrap_or_else(PoisonError::into_inner);
        let others = users.part_users.iter().chain([&users.readers]).flat_map(Epochs::values);
        let mut holders: smallvec::SmallVec<[&Instance; 2]> =
            iter::once((&users.writer, *self.used.get_mut()))
                .chain(others.map(|it| (&it.by, it.epoch)))
                .filter(|(by, epoch)| !by.instance().has_finished(*epoch))
                .map(|(by, _)| by.instance())
                .collect();
        holders.sort_unstable_by_key(|it| it.id);
        holders.dedup_by_key(|it| it.id);
        holders.iter().for_each(|it| it.add_memory_load(bytes));
    }

    /// A quick test, with no lock, that all conflicting uses come before `user`'s next work. If it
    /// fails, ask [`conflicting`](Self::conflicting).
    #[inline]
    pub fn is_before(&self, user: &Instance, access: Access) -> bool {
        let is_writer = self.writer_id.load(Relaxed) == user.id;
        let (reader_id, part_user_id) =
            (self.reader_id.load(Relaxed), self.part_user_id.load(Relaxed));
        (part_user_id == NOBODY || part_user_id == user.id)
            && match access {
                Access::Read => is_writer || reader_id == user.id,
                Access::Write => is_writer && reader_id == NOBODY,
            }
    }

    /// The unfinished uses that conflict with this one and for which `is_settled` does not hold,
    /// writes first.
    pub(crate) fn conflicting(
        &self,
        part: Option<&Layout>,
        access: Access,
        is_settled: impl Fn(&E, u64) -> bool,
    ) -> Vec<Use<E>> {
        if part.is_some_and(|part| part.len() == 0) {
            return Vec::new();
        }
        let mut users = lock(&self.users);
        // A use of the whole looks at every user anyway, so pruning them adds little.
        let finished = if part.is_none() { users.prune_users(access) } else { Vec::new() };
        let epoch = if access == Access::Write { &self.used } else { &self.written };
        let mut uses = vec![(&users.writer, epoch.load(Relaxed))];
        uses.extend(users.part_uses(Access::Write, part));
        if access == Access::Write {
            uses.extend(users.readers.values().map(|it| (&it.by, it.epoch)));
            uses.extend(users.part_uses(Access::Read, part));
        }
        uses.retain(|&(by, epoch)| !by.instance().has_finished(epoch) && !is_settled(by, epoch));
        let uses = uses.into_iter().map(|(by, epoch)| Use { by: by.clone(), epoch }).collect();
        drop(users);
        self.release(finished);
        uses
    }

    /// Records a use by `exec`. The elements must be claimed for `access`, so no other call runs at
    /// the same time as a write of the whole.
    #[inline]
    pub(crate) fn note(&self, exec: &E, part: Option<&Layout>, access: Access) {
        let (id, epoch) = (exec.instance().id, exec.instance().epoch());
        let is_writer = self.writer_id.load(Relaxed) == id;
        if let Some(part) = part {
            self.note_part(exec, part, access, epoch);
        } else if access == Access::Write {
            let has_company = self.reader_id.load(Relaxed) | self.part_user_id.load(Relaxed);
            if !is_writer || has_company != NOBODY {
                self.change_writer(exec, epoch);
            }
            self.written.store(epoch, Relaxed);
            self.used.store(epoch, Relaxed);
        } else if !is_writer {
            self.note_reader(exec, epoch);
        } else if E::IS_HOST {
            // This may overwrite another thread's later epoch, which is harmless: on the host, that
            // thread's work has finished.
            self.used.store(epoch, Relaxed);
        } else if self.used.load(Relaxed) < epoch {
            self.used.fetch_max(epoch, Relaxed);
        }
    }

    #[cold]
    fn change_writer(&self, exec: &E, epoch: u64) {
        let mut users = lock(&self.users);
        let earlier = mem::replace(&mut *users, Users::new(exec));
        self.writer_id.store(exec.instance().id, Relaxed);
        self.reader_id.store(NOBODY, Relaxed);
        self.part_user_id.store(NOBODY, Relaxed);
        self.written.store(epoch, Relaxed);
        self.used.store(epoch, Relaxed);
        drop(users);
        self.release(earlier.into_instances());
    }

    #[inline(never)]
    fn note_reader(&self, exec: &E, epoch: u64) {
        let mut users = lock(&self.users);
        self.reader_id.store(exec.instance().id, Relaxed);
        note_epoch(&mut users.readers, exec, epoch);
        let finished = users.prune_when_due();
        drop(users);
        self.release(finished);
    }

    #[inline(never)]
    fn note_part(&self, exec: &E, part: &Layout, access: Access, epoch: u64) {
        if part.len() == 0 {
            return;
        }
        let (id, mut users) = (exec.instance().id, lock(&self.users));
        let is_alone = [NOBODY, id].contains(&self.part_user_id.load(Relaxed));
        self.part_user_id.store(if is_alone { id } else { SEVERAL }, Relaxed);
        note_epoch(&mut users.part_users[access as usize], exec, epoch);
        let epochs = users.parts[access as usize].entry(part, BTreeMap::new);
        if access == Access::Write {
            // This write comes after the earlier ones, so a wait for it covers them.
            epochs.retain(|writer, _| *writer == id);
        }
        let known = epochs.entry(id).or_default();
        *known = epoch.max(*known);
        let is_new_writer = access == Access::Write
            && users.part_writer.as_ref().is_none_or(|it| it.instance().id != id);
        let earlier = is_new_writer.then(|| users.part_writer.replace(exec.detached())).flatten();
        let finished = users.prune_when_due();
        drop(users);
        if earlier.is_some() || !finished.is_empty() {
            self.release(finished.into_iter().chain(earlier));
        }
    }
}

//! An event log: a column for each event type, and an index that gives the order.
//!
//! With columns, recording neither boxes nor pads an event, and a search for one type reads neither the
//! other types nor the order.

use std::any::TypeId;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::context::strand::{Strand, Strands};
use crate::event::traits::{AnyEvent, Event};
use crate::tuning::MIN_EVENTS_TO_TRIM;
use crate::util::growth;

/// Where one event is stored.
#[derive(Clone, Copy)]
pub struct Entry {
    /// An index into [`EventLog::columns`].
    pub column: u32,
    /// An index into that column.
    pub row: u32,
}

/// The entries in order. While all events are of one type, none is stored.
#[derive(Clone, Default)]
pub struct Order {
    pub entries: Vec<Entry>,
    pub len: usize,
}

impl Order {
    #[inline]
    pub fn get(&self, position: usize) -> Entry {
        match self.entries.as_slice() {
            entries if position < entries.len() => entries[position],
            _ => Entry { column: 0, row: position as u32 },
        }
    }

    #[inline(always)]
    fn push(&mut self, entry: Entry) {
        if !self.entries.is_empty() {
            growth::push(&mut self.entries, entry);
        } else if entry.column != 0 {
            self.push_unlike_first(entry);
        }
        self.len += 1;
    }

    #[cold]
    fn push_unlike_first(&mut self, entry: Entry) {
        self.entries.extend((0..self.len as u32).map(|row| Entry { column: 0, row }));
        self.entries.push(entry);
    }
}

/// The [emitter](EventLog::strands) of each row of a column. While all are the same, only the first is stored.
#[derive(Clone)]
struct Emitters {
    first: u32,
    all: Vec<u32>,
}

impl Emitters {
    #[inline(always)]
    fn push(&mut self, row: usize, emitter: u32) {
        if emitter != self.first || !self.all.is_empty() {
            self.all.resize(row, self.first);
            growth::push(&mut self.all, emitter);
        }
    }
}

trait Rows: Send + Sync {
    fn get(&self, row: usize) -> &dyn AnyEvent;
    fn len(&self) -> usize;
    fn shrink(&mut self);
}

impl<E: Event> Rows for Vec<E> {
    fn get(&self, row: usize) -> &dyn AnyEvent {
        &self[row]
    }

    fn len(&self) -> usize {
        Vec::len(self)
    }

    fn shrink(&mut self) {
        self.shrink_to_fit();
    }
}

/// Events of one type. `rows` is always a `Vec` of the type that `event_type` names.
#[derive(Clone)]
pub struct Column {
    /// The type of its events.
    pub event_type: TypeId,
    /// The `type_name` of that type.
    pub path: &'static str,
    /// A merged log has a column of this type for each thread. This is the index of the first.
    pub kind: u32,
    /// Whether there are other columns of this type.
    pub has_siblings: bool,
    /// Clones of a finished log share these.
    rows: Arc<dyn Rows>,
    emitters: Emitters,
}

impl Column {
    /// Returns the new column's index.
    #[cold]
    fn add<E: Event>(columns: &mut Vec<Self>, emitter: u32) -> usize {
        let (rows, emitters) =
            (Arc::new(Vec::<E>::new()), Emitters { first: emitter, all: Vec::new() });
        let (event_type, kind) = (TypeId::of::<E>(), columns.len() as u32);
        let path = std::any::type_name::<E>();
        columns.push(Self { event_type, path, kind, has_siblings: false, rows, emitters });
        columns.len() - 1
    }

    /// The event in this row.
    #[inline]
    pub fn get(&self, row: u32) -> &dyn AnyEvent {
        self.rows.get(row as usize)
    }

    // `Any` would ask for the type through a virtual call, for each event pushed or searched.
    /// All its events, if their type is `E`.
    #[inline]
    pub fn typed<E: Event>(&self) -> Option<&[E]> {
        let rows = (&raw const *self.rows).cast::<Vec<E>>();
        // SAFETY: `add` sets both fields from one type, and the test shows that it is `E`.
        (self.event_type == TypeId::of::<E>()).then(|| unsafe { (*rows).as_slice() })
    }

    /// # Safety
    /// The column has never been cloned.
    #[inline]
    unsafe fn typed_mut<E: Event>(&mut self) -> Option<&mut Vec<E>> {
        let rows = Arc::as_ptr(&self.rows).cast::<Vec<E>>().cast_mut();
        // SAFETY: `add` sets both fields from one type, and the test shows that it is `E`. With no clone,
        // `&mut self` is the only way to the rows.
        (self.event_type == TypeId::of::<E>()).then(|| unsafe { &mut *rows })
    }
}

/// The events of a finished recording. A clone shares the events, and copies only their order.
#[derive(Clone, Default)]
pub struct EventLog {
    /// The events, by type.
    pub columns: Vec<Column>,
    /// Where the event at each position is stored.
    pub order: Order,
    /// An event's *emitter* is an index into these. In a log with no strands, it is a thread's number.
    pub strands: Vec<Strand>,
    /// Nanoseconds since `origin`, one for each entry; or empty.
    times: Vec<i64>,
    origin: Option<Instant>,
}

impl EventLog {
    /// The [emitter](Self::strands) of the event at an entry.
    #[inline]
    pub fn emitter(&self, Entry { column, row }: Entry) -> u32 {
        let Emitters { first, all } = &self.columns[column as usize].emitters;
        *all.get(row as usize).unwrap_or(first)
    }

    /// Gives back spare room, unless the whole recording is so short that this would cost more.
    fn trim(&mut self, recorded: usize) {
        if recorded >= MIN_EVENTS_TO_TRIM {
            self.order.entries.shrink_to_fit();
            self.times.shrink_to_fit();
            for column in &mut self.columns {
                Arc::get_mut(&mut column.rows).into_iter().for_each(|rows| rows.shrink());
                column.emitters.all.shrink_to_fit();
            }
        }
    }

    /// Like [`time`](Self::time), in nanoseconds from an origin that the whole log has in common.
    #[inline]
    pub fn nanos(&self, position: usize) -> Option<i64> {
        self.times.get(position).copied()
    }

    /// The time of the event at `position`, if the log has times.
    pub fn time(&self, position: usize) -> Option<Instant> {
        let nanos = *self.times.get(position)?;
        let distance = Duration::from_nanos(nanos.unsigned_abs());
        Some(if nanos < 0 { self.origin? - distance } else { self.origin? + distance })
    }

    /// Joins logs without moving an event. `turns` calls its argument once for each run of events,
    /// in order, with the index of the run's part and the run's length.
    pub(crate) fn interleave(
        parts: Vec<Self>,
        turns: impl FnOnce(&mut dyn FnMut(usize, usize)),
    ) -> Self {
        let (mut all, len) = (Self::default(), parts.iter().map(|part| part.order.len).sum());
        let mut cursors = Vec::new();
        for mut log in parts {
            log.trim(len);
            let (first_column, first_strand) = (all.columns.len() as u32, all.strands.len() as u32);
            for Column { emitters: Emitters { first, all }, .. } in &mut log.columns {
                all.iter_mut().chain([first]).for_each(|emitter| *emitter += first_strand);
            }
            all.columns.append(&mut log.columns);
            all.strands.append(&mut log.strands);
            cursors.push((log, first_column, 0));
        }
        all.find_siblings();
        growth::reserve(&mut all.order.entries, len);
        let cursors = cursors.as_mut_slice();
        turns(&mut |index, count| {
            let (part, first_column, next) = &mut cursors[index];
            let end = *next + count;
            while *next < end {
                let entry = part.order.get(*next);
                all.order.entries.push(Entry { column: entry.column + *first_column, ..entry });
                if part.origin.is_some() {
                    all.push_time(part.time(*next).expect("every event has a time, or none"));
                }
                *next += 1;
            }
        });
        all.order.len = all.order.entries.len();
        all.trim(len);
        all
    }

    /// Joins the logs of several processes without moving an event. `order` yields `len` events, each as the
    /// index of its part, its position there, and its nanoseconds after `origin`. The columns are those of the
    /// parts in turn, and the emitters are the numbers of threads.
    pub fn merge(
        parts: &[&Self],
        origin: Option<Instant>,
        order: impl Iterator<Item = (usize, usize, i64)>,
        len: usize,
    ) -> Self {
        let (mut all, mut first_columns) = (Self { origin, ..Self::default() }, Vec::new());
        for part in parts {
            first_columns.push(all.columns.len() as u32);
            for mut column in part.columns.iter().cloned() {
                let Emitters { first, all: rest } = &mut column.emitters;
                for emitter in rest.iter_mut().chain([first]) {
                    *emitter = part.strands.get(*emitter as usize).map_or(*emitter, |it| it.thread);
                }
                all.columns.push(column);
            }
        }
        all.find_siblings();
        growth::reserve(&mut all.order.entries, len);
        growth::reserve(&mut all.times, if origin.is_some() { len } else { 0 });
        for (part, position, nanos) in order {
            let entry = parts[part].order.get(position);
            all.order.entries.push(Entry { column: entry.column + first_columns[part], ..entry });
            all.times.extend(origin.map(|_| nanos));
        }
        all.order.len = all.order.entries.len();
        all
    }

    /// Sets `kind` and `has_siblings` in each column.
    fn find_siblings(&mut self) {
        let mut kinds = Vec::new();
        for index in 0..self.columns.len() {
            let is_alike =
                |&it: &usize| self.columns[it].event_type == self.columns[index].event_type;
            let first = kinds.iter().copied().find(is_alike).unwrap_or(index);
            if first == index {
                kinds.push(index);
            }
            self.columns[index].kind = first as u32;
            [first, index]
                .into_iter()
                .for_each(|it| self.columns[it].has_siblings = first != index);
        }
    }

    fn push_time(&mut self, time: Instant) {
        let origin = *self.origin.get_or_insert(time);
        let since = time.checked_duration_since(origin).map(|it| it.as_nanos() as i64);
        growth::push(
            &mut self.times,
            since.unwrap_or_else(|| -((origin - time).as_nanos() as i64)),
        );
    }
}

/// Collects events in order. Either every event has a time, or none has.
#[derive(Default)]
pub struct LogBuilder {
    log: EventLog,
    strands: Strands,
}

impl LogBuilder {
    /// How many events it has.
    #[inline]
    pub fn len(&self) -> usize {
        self.log.order.len
    }

    /// Whether it has no events.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The emitter to push the events of `strand` with.
    pub fn emitter(&mut self, strand: &Strand) -> u32 {
        self.strands.number(strand)
    }

    /// Appends an event. In one log, either every `emitter` comes from [`emitter`](Self::emitter), or
    /// every one is the number of a thread.
    #[inline(always)]
    pub fn push<E: Event>(&mut self, event: E, emitter: u32) {
        let known = self.column_of(TypeId::of::<E>());
        let EventLog { columns, order, .. } = &mut self.log;
        assert!(order.len < u32::MAX as usize, "a trace holds fewer than 2^32 events");
        let index = known.unwrap_or_else(|| Column::add::<E>(columns, emitter));
        let column = &mut columns[index];
        // SAFETY: a builder makes its own columns, and lends none out until `finish` consumes it.
        let rows = unsafe { column.typed_mut() }.expect("the column was chosen by its type");
        let row = rows.len();
        growth::push(rows, event);
        column.emitters.push(row, emitter);
        order.push(Entry { column: index as u32, row: row as u32 });
    }

    /// Gives the event just pushed its time.
    pub fn stamp(&mut self, time: Instant) {
        self.log.push_time(time);
    }

    /// Like `stamp`, for a time in nanoseconds after `origin`, which must be the same for all events.
    #[inline]
    pub fn stamp_after(&mut self, origin: Instant, nanos: i64) {
        self.log.origin = Some(origin);
        growth::push(&mut self.log.times, nanos);
    }

    /// How many events of this type it has.
    #[inline]
    pub fn count_of(&self, event_type: TypeId) -> usize {
        self.column_of(event_type).map_or(0, |index| self.log.columns[index].rows.len())
    }

    #[inline(always)]
    fn column_of(&self, event_type: TypeId) -> Option<usize> {
        self.log.columns.iter().position(|column| column.event_type == event_type)
    }

    /// The log of all that was pushed.
    pub fn finish(self) -> EventLog {
        let mut log = self.untrimmed();
        log.trim(log.order.len);
        log
    }

    /// The same, with its spare room.
    pub(super) fn untrimmed(self) -> EventLog {
        let Self { mut log, strands } = self;
        assert!(log.times.is_empty() || log.times.len() == log.order.len);
        log.strands = strands.into_list();
        log
    }
}

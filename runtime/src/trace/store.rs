//! The storage behind a trace: a column for each event type, and an index that gives the order.

use std::any::{Any, TypeId};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use super::strand::{Strand, Strands};
use super::{Map, Saved, Trace, growth};
use crate::event::{AnyEvent, Event, EventSet};

/// Where one event is.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub column: u32,
    pub row: u32,
}

/// The entries in order. While all events are of one type, none is stored.
#[derive(Default)]
pub(super) struct Order {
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

/// A number for each row of a column. While all are the same, only the first is stored.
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
    fn shrink(&mut self);
}

impl<E: Event> Rows for Vec<E> {
    fn get(&self, row: usize) -> &dyn AnyEvent {
        &self[row]
    }

    fn shrink(&mut self) {
        self.shrink_to_fit();
    }
}

/// Events of one type. `rows` is always a `Vec` of the type that `event_type` names.
pub(super) struct Column {
    pub event_type: TypeId,
    pub path: &'static str,
    /// The same for all columns of one type, of which each thread has had its own.
    pub kind: u32,
    pub has_siblings: bool,
    rows: Box<dyn Rows>,
    emitters: Emitters,
}

impl Column {
    /// Returns the new column's index.
    #[cold]
    fn add<E: Event>(columns: &mut Vec<Self>, emitter: u32) -> usize {
        let (rows, emitters) =
            (Box::new(Vec::<E>::new()), Emitters { first: emitter, all: Vec::new() });
        let (event_type, kind) = (TypeId::of::<E>(), columns.len() as u32);
        let path = std::any::type_name::<E>();
        columns.push(Self { event_type, path, kind, has_siblings: false, rows, emitters });
        columns.len() - 1
    }

    #[inline]
    pub fn get(&self, row: u32) -> &dyn AnyEvent {
        self.rows.get(row as usize)
    }

    // `Any` would ask for the type through a virtual call, for each event pushed or searched.
    #[inline]
    pub fn typed<E: Event>(&self) -> Option<&[E]> {
        let rows = (&raw const *self.rows).cast::<Vec<E>>();
        // SAFETY: `add` sets both fields from one type, and this is that type.
        (self.event_type == TypeId::of::<E>()).then(|| unsafe { (*rows).as_slice() })
    }

    #[inline]
    fn typed_mut<E: Event>(&mut self) -> Option<&mut Vec<E>> {
        let rows = (&raw mut *self.rows).cast::<Vec<E>>();
        // SAFETY: as in `typed`.
        (self.event_type == TypeId::of::<E>()).then(|| unsafe { &mut *rows })
    }
}

/// What all parts of one recording share.
#[derive(Default)]
pub(super) struct Store {
    pub columns: Vec<Column>,
    pub order: Order,
    /// What emitters are indices into. Without any, an emitter is a thread.
    pub strands: Vec<Strand>,
    /// Nanoseconds since `origin`, one for each entry; or empty.
    times: Vec<i64>,
    origin: Option<Instant>,
    /// The thread or task that started the recording, where that is known.
    pub recording_thread: Option<u32>,
    /// What a higher floor has worked out from the events.
    pub digest: OnceLock<Box<dyn Any + Send + Sync>>,
    pub saved: Option<Box<Saved>>,
}

impl Store {
    #[inline]
    pub fn emitter(&self, Entry { column, row }: Entry) -> u32 {
        let Emitters { first, all } = &self.columns[column as usize].emitters;
        *all.get(row as usize).unwrap_or(first)
    }

    /// Gives back spare room, unless the whole recording is so short that this would cost more.
    fn trim(&mut self, recorded: usize) {
        if recorded >= 1 << 19 {
            self.order.entries.shrink_to_fit();
            self.times.shrink_to_fit();
            for column in &mut self.columns {
                column.rows.shrink();
                column.emitters.all.shrink_to_fit();
            }
        }
    }

    pub fn time(&self, position: usize) -> Option<Instant> {
        let nanos = *self.times.get(position)?;
        let distance = Duration::from_nanos(nanos.unsigned_abs());
        Some(if nanos < 0 { self.origin? - distance } else { self.origin? + distance })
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
pub(crate) struct TraceBuilder {
    store: Store,
    strands: Strands,
}

impl TraceBuilder {
    #[inline]
    pub fn len(&self) -> usize {
        self.store.order.len
    }

    /// The emitter to push the events of `strand` with.
    pub fn emitter(&mut self, strand: &Strand) -> u32 {
        self.strands.number(strand)
    }

    /// Either every `emitter` comes from [`emitter`](Self::emitter), or each is any number that
    /// tells the recording's threads apart.
    #[inline(always)]
    pub fn push<E: Event>(&mut self, event: E, emitter: u32) {
        let Store { columns, order, .. } = &mut self.store;
        assert!(order.len < u32::MAX as usize, "a trace holds fewer than 2^32 events");
        let known = columns.iter().position(|column| column.event_type == TypeId::of::<E>());
        let index = known.unwrap_or_else(|| Column::add::<E>(columns, emitter));
        let column = &mut columns[index];
        let rows = column.typed_mut().expect("the column was chosen by its type");
        let row = rows.len();
        growth::push(rows, event);
        column.emitters.push(row, emitter);
        order.push(Entry { column: index as u32, row: row as u32 });
    }

    /// Gives the event just pushed its time.
    pub fn stamp(&mut self, time: Instant) {
        self.store.push_time(time);
    }

    #[inline(never)]
    pub fn stamp_now(&mut self) {
        self.stamp(Instant::now());
    }

    /// Like `stamp`, where `origin` is the same for all events.
    #[cfg(feature = "files")]
    #[inline]
    pub fn stamp_after(&mut self, origin: Instant, nanos: i64) {
        self.store.origin = Some(origin);
        growth::push(&mut self.store.times, nanos);
    }

    /// How many events of this type it has.
    #[inline]
    pub fn count_of<E: Event>(&self) -> usize {
        self.store.columns.iter().find_map(Column::typed::<E>).map_or(0, <[E]>::len)
    }

    #[cfg(feature = "files")]
    pub fn set_saved(&mut self, saved: Saved) {
        self.store.saved = Some(Box::new(saved));
    }

    /// Joins builders without moving an event. `turns` says, again and again, which part's events
    /// come next and how many.
    pub fn interleave(parts: Vec<Self>, turns: impl FnOnce(&mut dyn FnMut(usize, usize))) -> Self {
        let (mut all, len) = (Store::default(), parts.iter().map(Self::len).sum());
        let mut cursors = Vec::new();
        for Self { mut store, strands } in parts {
            store.trim(len);
            let (first_column, first_strand) = (all.columns.len() as u32, all.strands.len() as u32);
            for Column { emitters: Emitters { first, all }, .. } in &mut store.columns {
                all.iter_mut().chain([first]).for_each(|emitter| *emitter += first_strand);
            }
            all.columns.append(&mut store.columns);
            strands.move_to(&mut all.strands);
            cursors.push((store, first_column, 0));
        }
        let mut kinds = Map::default();
        for index in 0..all.columns.len() {
            let eldest = *kinds.entry(all.columns[index].event_type).or_insert(index);
            all.columns[index].kind = eldest as u32;
            [eldest, index]
                .into_iter()
                .for_each(|it| all.columns[it].has_siblings = eldest != index);
        }
        growth::reserve(&mut all.order.entries, len);
        let cursors = cursors.as_mut_slice();
        turns(&mut |turn, count| {
            let (part, first_column, next) = &mut cursors[turn];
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
        Self { store: all, strands: Strands::default() }
    }

    pub fn finish<S: EventSet + ?Sized>(self, recording_thread: Option<u32>) -> Trace<S> {
        let mut store = Store { recording_thread, ..self.store };
        assert!(store.times.is_empty() || store.times.len() == store.order.len);
        self.strands.move_to(&mut store.strands);
        store.trim(store.order.len);
        Trace::whole(store)
    }
}

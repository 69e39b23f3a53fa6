//! Some of the events of a recording, with no knowledge of those that are missing.

use std::any::TypeId;
use std::ops::Range;
use std::sync::Arc;

use wakeline_core::internal::{Entry, EventLog};
use wakeline_core::{AnyEvent, Event};

/// The events of a trace or a part, or those that are known of a gap.
#[derive(Clone)]
pub struct Selection {
    pub(super) log: Arc<EventLog>,
    /// The positions of the selected events, unless they are consecutive.
    pub(super) picked: Option<Arc<[u32]>>,
    /// The selected stretch of `picked`, or of the whole log if there is no `picked`.
    pub(super) range: Range<usize>,
}

impl Selection {
    /// Made-up events that stand for missing ones, as `GapContents::Like` holds them.
    #[cfg(feature = "dynamic")]
    pub fn of_samples(samples: wakeline_core::internal::LogBuilder) -> Self {
        Self::whole(samples.finish().into())
    }

    pub fn whole(log: Arc<EventLog>) -> Self {
        Self { range: 0..log.order.len, picked: None, log }
    }

    /// The events at these indices, which must ascend.
    pub fn pick(&self, indices: &[usize]) -> Self {
        self.at_positions(indices.iter().map(|&index| self.position(index) as u32).collect())
    }

    /// The events of the types that pass `includes`.
    pub(super) fn only(&self, includes: fn(TypeId) -> bool) -> Self {
        let is_kept: Vec<_> = self.log.columns.iter().map(|it| includes(it.event_type)).collect();
        let indices = (0..self.len()).filter(|&index| is_kept[self.entry(index).column as usize]);
        self.at_positions(indices.map(|index| self.position(index) as u32).collect())
    }

    fn at_positions(&self, positions: Vec<u32>) -> Self {
        let (log, start) = (Arc::clone(&self.log), positions.first().map_or(0, |&it| it as usize));
        // Consecutive events need no list, and are searched faster without one.
        if positions.last().is_none_or(|&last| last as usize + 1 == start + positions.len()) {
            return Self { log, range: start..start + positions.len(), picked: None };
        }
        Self { log, range: 0..positions.len(), picked: Some(positions.into()) }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.range.end - self.range.start
    }

    /// Whether the recording has other events too.
    pub fn is_part(&self) -> bool {
        self.len() < self.log.order.len
    }

    #[cfg(feature = "files")]
    pub fn log(&self) -> &EventLog {
        &self.log
    }

    /// The number of the event's strand. In a log with no strands, that of its thread.
    #[inline]
    pub(super) fn emitter(&self, index: usize) -> u32 {
        self.log.emitter(self.entry(index))
    }

    #[inline]
    pub fn nanos(&self, index: usize) -> Option<i64> {
        self.log.nanos(self.position(index))
    }

    /// The index of the first event whose position in the recording is at least `position`.
    pub fn index_at(&self, position: usize) -> usize {
        match &self.picked {
            Some(picked) => {
                picked[self.range.clone()].partition_point(|&it| (it as usize) < position)
            }
            None => position.clamp(self.range.start, self.range.end) - self.range.start,
        }
    }

    /// The position in the recording of the event at `index`.
    #[inline]
    #[track_caller]
    pub fn position(&self, index: usize) -> usize {
        assert!(index < self.len(), "no event {index} in a trace of {}", self.len());
        match &self.picked {
            Some(picked) => picked[self.range.start + index] as usize,
            None => self.range.start + index,
        }
    }

    #[inline]
    #[track_caller]
    pub(super) fn entry(&self, index: usize) -> Entry {
        self.log.order.get(self.position(index))
    }

    #[inline]
    #[track_caller]
    pub fn event(&self, index: usize) -> &dyn AnyEvent {
        let entry = self.entry(index);
        self.log.columns[entry.column as usize].get(entry.row)
    }

    #[inline]
    pub fn typed<E: Event>(&self, index: usize) -> Option<&E> {
        let entry = self.entry(index);
        Some(&self.log.columns[entry.column as usize].typed()?[entry.row as usize])
    }

    /// Whether the recording, selected or not, has an event of the type with this path.
    pub fn has_type(&self, path: &str) -> bool {
        self.log.columns.iter().any(|column| column.path == path)
    }

    pub fn type_path(&self, index: usize) -> &'static str {
        self.log.columns[self.entry(index).column as usize].path
    }
}

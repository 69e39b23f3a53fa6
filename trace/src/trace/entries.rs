//! A trace's events with their threads and times, as profiles and exports read them.

use wakeline_core::internal::DeviceRun;

use super::base::Trace;
use super::saved::EventInContext;

impl<S: ?Sized> Trace<S> {
    /// When a device ran the operation with this id. Only a trace from a file knows.
    pub(crate) fn device_run(&self, event_id: u64) -> Option<DeviceRun> {
        self.saved()?.device_runs.get(&event_id).copied()
    }

    /// The events in order, with a file's [hidden](super::saved::Hidden) events in their places.
    pub(crate) fn entries(&self) -> impl Iterator<Item = EventInContext<'_>> {
        let mut hidden = self.saved().map_or(&[][..], |saved| &saved.hidden);
        let (mut indices, mut position) = (0..self.len(), None);
        std::iter::from_fn(move || {
            while let Some(next) = hidden.first().filter(|next| Some(next.after) <= position) {
                hidden = &hidden[1..];
                if Some(next.after) == position {
                    let (event, thread, time) = (&*next.event, next.thread, next.time);
                    return Some(EventInContext {
                        event,
                        thread,
                        strand: None,
                        time,
                        is_hidden: true,
                    });
                }
            }
            let index = indices.next()?;
            position = Some(self.selection.position(index));
            let (event, thread, time) = (self.event(index), self.thread(index), self.time(index));
            Some(EventInContext {
                event,
                thread,
                strand: self.strand(index),
                time,
                is_hidden: false,
            })
        })
    }
}

//! Waits for other streams, whose faults then count as this one's.

use std::sync::{Arc, Weak};

use super::{State, Stream, Timeline};
use crate::Result;

#[derive(Clone)]
pub(super) struct Upstream {
    stream: Weak<Stream>,
    timeline: Arc<Timeline>,
    /// The last one that was waited for.
    batch: u64,
}

impl Stream {
    /// Makes later work wait for all that `producer` holds now.
    pub fn follow(&self, producer: &Arc<Stream>) -> Result<()> {
        // Submitted first: on a shared queue, a wait would block its own signal.
        let batch = producer.submit()?;
        let sources = producer.sources(batch);

        let mut state = self.lock();
        // Earlier work need not wait.
        if state.open.as_ref().is_some_and(|open| open.commands > 0) {
            self.submit_open(&mut state)?;
        }
        self.open(&mut state)?.waits.push((Arc::clone(&producer.timeline), batch));
        self.add_upstream(&mut state, sources);
        Ok(())
    }

    /// Takes on the faults of `producer` that a fence has reported, but not to their launchers.
    pub fn inherit_faults(&self, producer: &Arc<Stream>) {
        let reported =
            |it: Upstream| it.timeline.faults.last_reported().map(|batch| Upstream { batch, ..it });
        let sources = Vec::from_iter(producer.sources(0).filter_map(reported));
        if !sources.is_empty() {
            self.add_upstream(&mut self.lock(), sources);
        }
    }

    /// This stream up to `batch`, after those that it has waited for.
    fn sources(self: &Arc<Self>, batch: u64) -> impl Iterator<Item = Upstream> + use<> {
        let (stream, timeline) = (Arc::downgrade(self), Arc::clone(&self.timeline));
        self.lock().upstream.clone().into_iter().chain([Upstream { stream, timeline, batch }])
    }

    fn add_upstream(&self, state: &mut State, sources: impl IntoIterator<Item = Upstream>) {
        for source in sources.into_iter().filter(|it| !Arc::ptr_eq(&it.timeline, &self.timeline)) {
            match state.upstream.iter_mut().find(|it| Arc::ptr_eq(&it.timeline, &source.timeline)) {
                Some(known) => known.batch = known.batch.max(source.batch),
                None => state.upstream.push(source),
            }
        }
    }

    /// Waits for all the work so far, and reports the first fault in it or in work that it used.
    pub fn finish(&self) -> Result<()> {
        let upstream = self.lock().upstream.clone();
        let last_batch = self.submit()?;
        self.wait(last_batch)?;
        let mut outcome = Ok(());
        for Upstream { stream, timeline, batch } in &upstream {
            let retired = stream.upgrade().map_or(Ok(()), |it| it.retire(&mut it.lock()));
            outcome = outcome.and(retired).and(timeline.faults.report(*batch));
        }
        if !upstream.is_empty() {
            self.lock().upstream.retain(|now| {
                let is_same = |it: &Upstream| {
                    it.batch == now.batch && Arc::ptr_eq(&it.timeline, &now.timeline)
                };
                !(now.timeline.faults.is_empty() && upstream.iter().any(is_same))
            });
        }
        outcome.and(self.timeline.faults.report(last_batch))
    }

    /// Reports a fault of this thread's, if another thread's `finish` came to it first.
    pub fn remind(&self) -> Result<()> {
        let upstream = self.lock().upstream.clone();
        let timelines = upstream.iter().map(|it| &it.timeline).chain([&self.timeline]);
        timelines.map(|timeline| timeline.faults.remind()).fold(Ok(()), Result::and)
    }
}

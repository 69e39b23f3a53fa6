//! The instances whose work the next stage must come after.

use std::any::Any;
use std::collections::HashMap;
use std::sync::Arc;

use smallvec::SmallVec;
use wakeline_core::Result;
use wakeline_core::events::FenceCause;

use crate::common::{self, Backend, Instance};

/// An instance of any space.
pub(super) trait Queue: Any + Send + Sync {
    fn state(&self) -> &Instance;
    fn fence(&self, name: &str) -> Result<()>;
    /// Reports a fault of this thread's that another thread's fence has met.
    fn fault(&self) -> Result<()>;
    /// Makes this instance's later work come after what `producer` holds now.
    fn come_after(&self, producer: &dyn Queue) -> Result<()>;
}

impl<E: Backend> Queue for E {
    fn state(&self) -> &Instance {
        self.instance()
    }

    fn fence(&self, name: &str) -> Result<()> {
        common::fence(self, name, FenceCause::Pipeline)
    }

    fn fault(&self) -> Result<()> {
        Backend::fault(self)
    }

    fn come_after(&self, producer: &dyn Queue) -> Result<()> {
        match (producer as &dyn Any).downcast_ref::<E>() {
            Some(it) => common::hand_over(it.instance(), self.instance(), || self.follow(it)),
            None => producer.fence("dependency"),
        }
    }
}

/// Each instance with the epoch of the pipeline's last work on it.
#[derive(Clone, Default)]
pub(super) struct Frontier(SmallVec<[(Arc<dyn Queue>, u64); 2]>);

impl Frontier {
    /// Puts its work before the later work of `queue`. What is there already needs no wait.
    pub fn precede(&self, queue: &dyn Queue) -> Result<()> {
        for (producer, epoch) in &self.0 {
            if !queue.state().comes_after(producer.state(), *epoch) {
                queue.come_after(&**producer)?;
            } else if producer.state().has_finished(*epoch) {
                producer.fault()?;
            }
        }
        Ok(())
    }

    /// Runs `work` on `queue` after the frontier, which that work then replaces.
    pub fn advance(
        &mut self,
        queue: &Arc<dyn Queue>,
        work: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        self.precede(&**queue)?;
        // After a failure, the earlier work must still be fenced where it ran.
        work()?;
        match &mut self.0[..] {
            [(only, epoch)] if Arc::ptr_eq(only, queue) => *epoch = queue.state().epoch(),
            _ => self.0 = [(Arc::clone(queue), queue.state().epoch())].into_iter().collect(),
        }
        Ok(())
    }

    /// The work of all these, with each instance once.
    pub fn union(all: Vec<Self>) -> Self {
        let mut union = Self::default();
        let mut places = HashMap::<_, _, foldhash::fast::FixedState>::default();
        for (queue, epoch) in all.into_iter().flat_map(|frontier| frontier.0) {
            let at = *places.entry(queue.state().id).or_insert_with(|| {
                union.0.push((queue, epoch));
                union.0.len() - 1
            });
            union.0[at].1 = union.0[at].1.max(epoch);
        }
        union
    }

    /// Makes the host wait for all of it, also past an error, and gives the first error.
    pub fn fence(&mut self, name: &str) -> Result<()> {
        let settle = |(queue, epoch): (Arc<dyn Queue>, u64)| match queue.state().has_finished(epoch)
        {
            true => queue.fault(),
            false => queue.fence(name),
        };
        self.0.drain(..).map(settle).reduce(Result::and).unwrap_or(Ok(()))
    }
}

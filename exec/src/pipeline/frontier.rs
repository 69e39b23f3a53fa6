//! A pipeline's *frontier*: the unfinished work that its next stage must come after.

use std::any::Any;
use std::collections::HashMap;
use std::sync::Arc;

use smallvec::SmallVec;
use wakeline_core::Result;
use wakeline_core::events::FenceCause;

use crate::instance::{Backend, Instance, fence, hand_over};

/// An instance of any space.
pub(super) trait AnyInstance: Any + Send + Sync {
    fn state(&self) -> &Instance;
    fn fence(&self, name: &str) -> Result<()>;
    /// Reports a fault of this thread's launches that another thread's fence has already waited
    /// for.
    fn fault(&self) -> Result<()>;
    /// Makes this instance's later work come after the work that `producer` has queued so far.
    fn come_after(&self, producer: &dyn AnyInstance) -> Result<()>;
}

impl<E: Backend> AnyInstance for E {
    fn state(&self) -> &Instance {
        self.instance()
    }

    fn fence(&self, name: &str) -> Result<()> {
        fence(self, name, FenceCause::Pipeline)
    }

    fn fault(&self) -> Result<()> {
        Backend::fault(self)
    }

    fn come_after(&self, producer: &dyn AnyInstance) -> Result<()> {
        match (producer as &dyn Any).downcast_ref::<E>() {
            Some(it) => hand_over(it.instance(), self.instance(), || self.follow(it)),
            None => producer.fence("dependency"),
        }
    }
}

/// Instances, each with the epoch of the pipeline's last work on it.
#[derive(Clone, Default)]
pub(super) struct Frontier(SmallVec<[(Arc<dyn AnyInstance>, u64); 2]>);

impl Frontier {
    /// Makes the later work of `instance` come after the frontier, and waits only where it does not
    /// already.
    pub fn wait_for_conflicts(&self, instance: &dyn AnyInstance) -> Result<()> {
        for (producer, epoch) in &self.0 {
            if !instance.state().comes_after(producer.state(), *epoch) {
                instance.come_after(&**producer)?;
            } else if producer.state().has_finished(*epoch) {
                producer.fault()?;
            }
        }
        Ok(())
    }

    /// Runs `work` on `instance` after the frontier. That work then becomes the frontier.
    pub fn advance(
        &mut self,
        instance: &Arc<dyn AnyInstance>,
        work: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        self.wait_for_conflicts(&**instance)?;
        // A failure leaves the old frontier, whose work must still be fenced where it ran.
        work()?;
        match &mut self.0[..] {
            [(only, epoch)] if Arc::ptr_eq(only, instance) => *epoch = instance.state().epoch(),
            _ => self.0 = [(Arc::clone(instance), instance.state().epoch())].into_iter().collect(),
        }
        Ok(())
    }

    /// Merges the frontiers of branches, and keeps the latest epoch of each instance.
    pub fn union(all: Vec<Self>) -> Self {
        let mut union = Self::default();
        let mut places = HashMap::<_, _, foldhash::fast::FixedState>::default();
        for (instance, epoch) in all.into_iter().flat_map(|frontier| frontier.0) {
            let at = *places.entry(instance.state().id).or_insert_with(|| {
                union.0.push((instance, epoch));
                union.0.len() - 1
            });
            union.0[at].1 = union.0[at].1.max(epoch);
        }
        union
    }

    /// Makes the host wait for every instance, even after an error, and returns the first error.
    pub fn fence(&mut self, name: &str) -> Result<()> {
        let settle = |(instance, epoch): (Arc<dyn AnyInstance>, u64)| match instance
            .state()
            .has_finished(epoch)
        {
            true => instance.fault(),
            false => instance.fence(name),
        };
        self.0.drain(..).map(settle).reduce(Result::and).unwrap_or(Ok(()))
    }
}

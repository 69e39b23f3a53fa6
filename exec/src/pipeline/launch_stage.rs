//! A launch in a pipeline, with its space's type erased.

use std::any::{Any, TypeId};
use std::sync::{Arc, Mutex};

use wakeline_core::internal::lock;
use wakeline_core::{Label, Result};

use super::argument::ArgumentUpdate;
use super::frontier::AnyInstance;
use crate::claims::Access;
use crate::launch::{Launch, LaunchBackend};
use crate::layout::Layout;

/// Where a reduction leaves its instance and the handle to its result.
pub(super) type ResultSlot<E> = Arc<Mutex<Option<(E, <E as LaunchBackend>::Answer)>>>;

pub(super) struct LaunchStage<'a, E: LaunchBackend> {
    pub launch: Box<Launch<'a, E>>,
    pub result_slot: Option<ResultSlot<E>>,
}

/// One use of a view.
pub(super) struct ViewUse<'v> {
    pub allocation: usize,
    pub label: &'v Label,
    pub layout: &'v Layout,
    pub access: Access,
}

pub(super) trait AnyLaunch: Send {
    fn space(&self) -> TypeId;
    fn label(&self) -> &Label;
    fn visit_views<'v>(&'v self, visit: &mut dyn FnMut(ViewUse<'v>));
    /// Submits the launch on `instance`, which must belong to the launch's space.
    fn submit(&self, instance: &dyn AnyInstance) -> Result<()>;
    fn apply(&mut self, argument: &mut ArgumentUpdate<'_>);
}

impl<E: LaunchBackend> AnyLaunch for LaunchStage<'_, E> {
    fn space(&self) -> TypeId {
        TypeId::of::<E>()
    }

    fn label(&self) -> &Label {
        &self.launch.label
    }

    fn visit_views<'v>(&'v self, visit: &mut dyn FnMut(ViewUse<'v>)) {
        for (window, access) in self.launch.windows() {
            let allocation = Arc::as_ptr(&window.buffer).addr();
            visit(ViewUse {
                allocation,
                label: &window.buffer.label,
                layout: &window.layout,
                access,
            });
        }
    }

    fn submit(&self, instance: &dyn AnyInstance) -> Result<()> {
        let exec = backend_of::<E>(instance);
        let answer = self.launch.submit(exec)?;
        if let Some(result_slot) = &self.result_slot {
            *lock(result_slot) = Some((exec.clone(), answer));
        }
        Ok(())
    }

    fn apply(&mut self, argument: &mut ArgumentUpdate<'_>) {
        argument.apply(&mut self.launch);
    }
}

pub(super) fn backend_of<E: LaunchBackend>(instance: &dyn AnyInstance) -> &E {
    (instance as &dyn Any).downcast_ref().expect("a pipeline's type ties launches to their space")
}

impl<'a, E: LaunchBackend> LaunchStage<'a, E> {
    /// Recovers the launch's type. `Any` cannot do this, since a closure in the launch may borrow.
    pub fn downcast(node: Box<dyn AnyLaunch + 'a>) -> Self {
        assert_eq!(node.space(), TypeId::of::<E>());
        // SAFETY: the assert shows that this is a `LaunchStage<'_, E>`, since no other type returns
        // that id. What it borrows outlives `'a`.
        *unsafe { Box::from_raw(Box::into_raw(node).cast::<Self>()) }
    }
}

//! A launch in a pipeline, with its space's type erased.

use std::any::{Any, TypeId};
use std::sync::{Arc, Mutex};

use wakeline_core::internal::lock;
use wakeline_core::{Label, Result};

use super::argument::Argument;
use super::frontier::Queue;
use crate::common::{Access, Backend, Launch, Layout};

/// Where a reduction leaves the means to read its value.
pub(super) type Mailbox<E> = Arc<Mutex<Option<(E, <E as Backend>::Answer)>>>;

pub(super) struct Node<'a, E: Backend> {
    pub launch: Box<Launch<'a, E>>,
    pub mailbox: Option<Mailbox<E>>,
}

/// One use of a view.
pub(super) struct ViewUse<'v> {
    pub allocation: usize,
    pub label: &'v Label,
    pub layout: &'v Layout,
    pub access: Access,
}

pub(super) trait AnyNode: Send {
    fn space(&self) -> TypeId;
    fn label(&self) -> &Label;
    fn visit_views<'v>(&'v self, visit: &mut dyn FnMut(ViewUse<'v>));
    /// `queue` is an instance of its space.
    fn submit(&self, queue: &dyn Queue) -> Result<()>;
    fn apply(&mut self, argument: &mut Argument<'_>);
}

impl<E: Backend> AnyNode for Node<'_, E> {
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

    fn submit(&self, queue: &dyn Queue) -> Result<()> {
        let exec = instance_of::<E>(queue);
        let answer = self.launch.submit(exec)?;
        if let Some(mailbox) = &self.mailbox {
            *lock(mailbox) = Some((exec.clone(), answer));
        }
        Ok(())
    }

    fn apply(&mut self, argument: &mut Argument<'_>) {
        argument.apply(&mut self.launch);
    }
}

pub(super) fn instance_of<E: Backend>(queue: &dyn Queue) -> &E {
    (queue as &dyn Any).downcast_ref().expect("a pipeline's type ties launches to their space")
}

impl<'a, E: Backend> Node<'a, E> {
    /// `Any` cannot do this, since a closure in the launch may borrow.
    pub fn downcast(node: Box<dyn AnyNode + 'a>) -> Self {
        assert_eq!(node.space(), TypeId::of::<E>());
        // SAFETY: only `Node<'_, E>` gives that id, and what it borrows outlives `'a`.
        *unsafe { Box::from_raw(Box::into_raw(node).cast::<Self>()) }
    }
}

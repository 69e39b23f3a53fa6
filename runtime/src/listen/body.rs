//! Marks the events that the closures of a kernel emit, whose order is up to the scheduler.

use std::rc::Rc;

use super::local::{unheard, with_local};
use super::route::Route;
use crate::trace::strand::Body;

/// Until the guard is dropped, this thread and the scopes taken from it emit as one kernel's body.
#[inline]
pub(crate) fn kernel_body() -> Option<InBody> {
    if unheard() { None } else { InBody::enter() }
}

/// Sets the thread's route aside, since building it anew would cost more than a short launch.
pub(crate) struct InBody {
    route: Option<Rc<Route>>,
    changes: u64,
}

impl InBody {
    fn enter() -> Option<Self> {
        with_local(|local| {
            local.prepare();
            local.body.get().is_none().then(|| {
                let number = local.bodies_run.replace(local.bodies_run.get() + 1);
                local.body.set(Some(Body { launcher: local.place.get().thread, number }));
                Self { route: local.route.take(), changes: local.changes.get() }
            })
        })
    }
}

impl Drop for InBody {
    fn drop(&mut self) {
        with_local(|local| {
            local.body.set(None);
            let is_unchanged = self.changes == local.changes.get();
            local.route.replace(self.route.take().filter(|_| is_unchanged));
        });
    }
}

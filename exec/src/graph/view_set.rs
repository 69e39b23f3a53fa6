//! The views of many launches, merged so that a graph claims each allocation once.

use std::collections::HashMap;
use std::sync::Arc;

use crate::claims::{Access, Claim};
use crate::launch::{Launch, LaunchBackend};
use crate::layout::Layout;
use crate::memory::{Buffer, Views, Window};

/// Each allocation and each view once, in the order of first use, with its strongest access.
pub(super) struct ViewSet<E: LaunchBackend> {
    allocations: AccessList<Buffer<E>>,
    /// For each allocation, the subview to claim if the launches use only that one. Otherwise
    /// `None`, for the whole.
    parts: Vec<Option<Layout>>,
    views: AccessList<Window<E>>,
}

type AccessList<T> = Vec<(Arc<T>, Access)>;

impl<E: LaunchBackend> ViewSet<E> {
    pub(super) fn of<'l, 'a: 'l>(
        launches: impl IntoIterator<Item = &'l Box<Launch<'a, E>>>,
    ) -> Self {
        let views = strongest(launches.into_iter().flat_map(|launch| launch.windows()));
        let buffers = views.iter().map(|(view, access)| (&view.buffer, *access));
        let allocations = strongest(buffers);
        let mut parts = HashMap::<_, _, foldhash::fast::FixedState>::default();
        for (view, access) in &views {
            let (.., part) = view.claim(*access);
            let known = parts.entry(Arc::as_ptr(&view.buffer)).or_insert(part);
            *known = part.filter(|_| *known == part);
        }
        let part_of = |(buffer, _): &(_, _)| parts[&Arc::as_ptr(buffer)].copied();
        Self { parts: allocations.iter().map(part_of).collect(), allocations, views }
    }

    pub(super) fn claims(&self) -> Vec<Claim<'_, Buffer<E>>> {
        let all = self.allocations.iter().zip(&self.parts);
        all.map(|((buffer, access), part)| (&**buffer, *access, part.as_ref())).collect()
    }

    pub(super) fn views(&self) -> impl Views<'_, E> {
        self.views.iter().map(|(view, access)| (&**view, *access))
    }
}

fn strongest<'t, T: 't>(uses: impl IntoIterator<Item = (&'t Arc<T>, Access)>) -> AccessList<T> {
    let mut distinct = AccessList::new();
    let mut places = HashMap::<_, _, foldhash::fast::FixedState>::default();
    for (item, access) in uses {
        let at = *places.entry(Arc::as_ptr(item)).or_insert_with(|| {
            distinct.push((Arc::clone(item), access));
            distinct.len() - 1
        });
        distinct[at].1 = distinct[at].1.max(access);
    }
    distinct
}

//! Sorts. A sort is a launch with no kernel: each space has its own code for it. Its first view
//! holds the keys, and its second, if it has one, the values that move with them.

use std::sync::Arc;

use wakeline_core::{Error, ErrorKind, Label, Result};
use wakeline_kernel::param::Kind;
use wakeline_kernel::{Element, Scalar};

use super::arguments::{Arguments, Outputs, ViewArgument};
use super::typed::{LaunchBackend, LaunchKind, TypedLaunch, cannot_launch};
use crate::error::invalid;
use crate::layout::ToDomain;
use crate::memory::Window;

impl<E: LaunchBackend> TypedLaunch<E, ()> {
    /// The launch that sorts a view of rank 1, whose elements must be `K`s.
    pub fn sort<K: Scalar + Element>(label: &str, keys: &Arc<Window<E>>) -> Result<Self> {
        assert_eq!(keys.buffer.element, K::LAYOUT);
        Self::sorting(or_default(label, "sort"), &[keys], E::code_to_sort::<K, ()>())
    }

    /// The launch that sorts two views of rank 1, whose elements must be `K`s and `V`s.
    pub fn sort_by_key<K: Scalar + Element, V: Element>(
        label: &str,
        keys: &Arc<Window<E>>,
        values: &Arc<Window<E>>,
    ) -> Result<Self> {
        assert_eq!([keys, values].map(|it| it.buffer.element), [K::LAYOUT, V::LAYOUT]);
        let label = or_default(label, "sort_by_key");
        check_pair(keys, values).map_err(|cause| cannot_launch(label, cause))?;
        Self::sorting(label, &[keys, values], E::code_to_sort::<K, V>())
    }

    fn sorting(label: &str, views: &[&Arc<Window<E>>], code: E::Code) -> Result<Self> {
        let mut arguments = Arguments::default();
        for (position, &view) in (0..).zip(views) {
            let (window, kind) = (Arc::clone(view), Kind::ElementMut);
            arguments.views.push(ViewArgument::new(window, kind, position));
        }
        Ok(Self {
            label: Label::new(label),
            domain: (0..views[0].layout.len()).to_domain()?,
            kind: LaunchKind::Sort,
            arguments,
            outputs: Outputs::new(),
            program: None,
            operator: None,
            code,
            function: (),
        })
    }
}

fn or_default<'a>(label: &'a str, default: &'a str) -> &'a str {
    if label.is_empty() { default } else { label }
}

fn check_pair<E: LaunchBackend>(keys: &Window<E>, values: &Window<E>) -> Result<()> {
    let [(keys_label, keys_len), (values_label, values_len)] =
        [keys, values].map(|it| (&it.buffer.label, it.layout.len()));
    if keys_len != values_len {
        return Err(invalid(format_args!(
            "each key needs one value, but view {keys_label:?} has {keys_len} keys and view {values_label:?} has {values_len} values"
        )));
    }
    if keys.overlaps(values) {
        let message = format!("the keys and the values overlap in view {keys_label:?}");
        return Err(Error::new(ErrorKind::Conflict, message));
    }
    Ok(())
}

/// Adds to an allocation's error what the memory was for.
pub(crate) fn no_room_to_sort(bytes: u64, cause: Error) -> Error {
    cause.context(format_args!("a sort needs {bytes} bytes of temporary storage"))
}

//! Which elements of an allocation are invalid, because the work that wrote them last failed.
//!
//! Work fails if it faults or if it reads an invalid element. All that it writes is then invalid,
//! until other work overwrites it. The CPU applies these rules as it runs a launch, and the GPU
//! when a batch has finished, in the order in which the device ran the work.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use wakeline_core::Label;
use wakeline_core::internal::lock;
use wakeline_kernel::Program;

use super::fault::Fault;
use super::overwrites::overwrites_element;
use crate::layout::Layout;

/// The invalid elements of one allocation.
pub(crate) struct Validity {
    label: Label,
    has_invalid: AtomicBool,
    /// Disjoint runs of invalid elements. Each maps its first offset to its end and the fault that
    /// caused it.
    invalid: Mutex<InvalidRuns>,
}

type InvalidRuns = BTreeMap<usize, (usize, Fault)>;

/// A read of an invalid element.
pub(crate) struct InvalidRead {
    view: Label,
    pub cause: Fault,
}

impl InvalidRead {
    pub fn fault(&self) -> Fault {
        let Self { view, cause } = self;
        cause.clone().context(format_args!("view {view:?} is invalid until it is overwritten"))
    }

    /// The failure of the launch that made the read.
    pub fn fault_of(&self, launch: &Label) -> Fault {
        self.fault().context(format_args!("kernel {launch:?} failed"))
    }
}

impl Validity {
    pub fn new(label: Label) -> Self {
        Self { label, has_invalid: false.into(), invalid: Mutex::default() }
    }

    /// A relaxed load is enough: work that uses the allocation is ordered after its writer, which
    /// makes the writer's store visible.
    #[inline]
    pub fn has_invalid(&self) -> bool {
        self.has_invalid.load(Ordering::Relaxed)
    }

    pub fn read(&self, elements: &Layout) -> Result<(), InvalidRead> {
        if !self.has_invalid() {
            return Ok(());
        }
        let invalid = lock(&self.invalid);
        let cause = runs(elements).find_map(|run| {
            let (_, (end, cause)) = invalid.range(..run.end).next_back()?;
            (*end > run.start).then(|| cause.clone())
        });
        cause.map_or(Ok(()), |cause| Err(InvalidRead { view: self.label.clone(), cause }))
    }

    /// Records a write to all the elements. They become invalid if there is a `failure`, and valid
    /// otherwise.
    pub fn write(&self, elements: &Layout, failure: Option<&Fault>) {
        if failure.is_none() && !self.has_invalid() {
            return;
        }
        let mut invalid = lock(&self.invalid);
        for run in runs(elements) {
            split(&mut invalid, run.start);
            split(&mut invalid, run.end);
            invalid.extract_if(run.clone(), |_, _| true).for_each(drop);
            invalid.extend(failure.map(|cause| (run.start, (run.end, cause.clone()))));
        }
        self.has_invalid.store(!invalid.is_empty(), Ordering::Relaxed);
    }
}

fn runs(elements: &Layout) -> impl Iterator<Item = Range<usize>> + use<> {
    elements.in_memory_order().runs(0..elements.len()).map(|run| run.offset..run.offset + run.len)
}

/// Cuts the run that has elements on both sides of `at` in two.
fn split(invalid: &mut InvalidRuns, at: usize) {
    if let Some((_, (end, cause))) = invalid.range_mut(..at).next_back()
        && *end > at
    {
        let rest = (std::mem::replace(end, at), cause.clone());
        invalid.insert(at, rest);
    }
}

/// How a launch or a copy uses some elements of one allocation.
pub(crate) struct Effect<'a> {
    pub validity: &'a Arc<Validity>,
    pub elements: Layout,
    pub role: Role,
}

#[derive(Clone, Copy)]
pub(crate) enum Role {
    Read,
    /// The work writes the elements, but may read them or leave some unchanged.
    Update,
    Overwrite,
    /// The elements are the kernel's `&mut T` parameter at this position. The kernel's body decides
    /// whether that is an `Update` or an `Overwrite`.
    Assign(&'static Program, u16),
}

/// Makes the elements that successful work overwrites valid. Stops with an error at the work's
/// first read of an invalid element.
pub(crate) fn apply_effects<'a>(
    effects: impl Iterator<Item = Effect<'a>>,
) -> Result<(), InvalidRead> {
    for Effect { validity, elements, role } in effects.filter(|it| it.validity.has_invalid()) {
        let is_overwritten = match role {
            Role::Read | Role::Update => false,
            Role::Overwrite => true,
            Role::Assign(program, position) => overwrites_element(program, position.into()),
        };
        if is_overwritten { validity.write(&elements, None) } else { validity.read(&elements)? }
    }
    Ok(())
}

/// Makes all the elements that failed work writes invalid.
pub(crate) fn invalidate<'a>(effects: impl Iterator<Item = Effect<'a>>, cause: &Fault) {
    for effect in effects.filter(|it| !matches!(it.role, Role::Read)) {
        effect.validity.write(&effect.elements, Some(cause));
    }
}

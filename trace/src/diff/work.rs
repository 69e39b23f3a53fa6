//! The kinds of work that a comparison tells apart.

use std::fmt;

use wakeline_core::Label;
use wakeline_core::events::FenceCause;

use crate::kokkos_traces::labels::*;
use crate::nesting::Activity;

/// A kind of work. Events of one kind are totalled together, and a report lists kinds in this order.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Work {
    Region(Label),
    Section(Label),
    Kernel(Activity, Label),
    GraphNode(Label),
    GraphSubmit,
    Fence(Label),
    Copy { to: Label, from: Label },
    // Copies are timed by destination alone, since a profile does not keep their source.
    CopiesInto(Label),
    Allocation { space: Label, label: Label, is_scratch: bool },
}

impl Work {
    /// The work of a Begin or a push, or of a row in a profile.
    pub fn of_activity(activity: Activity, label: Label) -> Self {
        match activity {
            Activity::Region => Self::Region(label),
            Activity::Fence => Self::Fence(label),
            Activity::Copy => Self::CopiesInto(label),
            Activity::ParallelFor | Activity::ParallelReduce | Activity::ParallelScan => {
                Self::Kernel(activity, label)
            }
        }
    }

    /// Whether it only marks a phase of the program.
    pub fn is_phase(&self) -> bool {
        matches!(self, Self::Region(_) | Self::Section(_))
    }

    /// Whether, in a trace of C++ Kokkos, it can change while the program stays the same, as with
    /// the number of threads.
    ///
    /// That does not hold for the fence after a reduction into a value, or for the kernel that
    /// initializes a view. The program asks for those, and can avoid them.
    pub fn is_kokkos_detail(&self) -> bool {
        match self {
            Self::Kernel(_, label) => {
                is_threaded_memory_kernel(label)
                    || view_of_kernel(label).is_some_and(is_internal_block)
            }
            Self::Fence(label) => {
                matches!(fence_cause(label), FenceCause::Internal | FenceCause::Tool)
            }
            Self::Copy { to, .. } | Self::CopiesInto(to) => is_internal(Activity::Copy, to),
            Self::Allocation { is_scratch, .. } => *is_scratch,
            Self::Region(_) | Self::Section(_) | Self::GraphNode(_) | Self::GraphSubmit => false,
        }
    }

    /// The labels by which a user may name it.
    pub fn labels(&self) -> Vec<&str> {
        match self {
            Self::Kernel(_, label) => view_of_kernel(label).into_iter().chain([&**label]).collect(),
            Self::Copy { to, from } => vec![to, from],
            Self::GraphSubmit => Vec::new(),
            Self::Region(label)
            | Self::Section(label)
            | Self::GraphNode(label)
            | Self::Fence(label)
            | Self::CopiesInto(label)
            | Self::Allocation { label, .. } => vec![label],
        }
    }
}

impl fmt::Display for Work {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Region(label) => write!(f, "region {label:?}"),
            Self::Section(label) => write!(f, "section {label:?}"),
            Self::Kernel(activity, label) => write!(f, "parallel_{activity} {label:?}"),
            Self::GraphNode(label) => write!(f, "graph node {label:?}"),
            Self::GraphSubmit => f.write_str("graph submission"),
            Self::Fence(label) => write!(f, "fence {label:?}"),
            Self::Copy { to, from } => write!(f, "copy to {to:?} from {from:?}"),
            Self::CopiesInto(label) => write!(f, "copy to {label:?}"),
            Self::Allocation { space, label, .. } => write!(f, "allocation {label:?} in {space:?}"),
        }
    }
}

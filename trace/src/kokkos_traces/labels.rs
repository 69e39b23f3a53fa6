//! The labels that Kokkos 3 to 5 give to their own fences, blocks and kernels.

use wakeline_core::events::FenceCause;

use crate::nesting::Activity;

/// The label of an allocation or a free for which a memory space was given none.
pub(crate) const UNLABELED: &str = "[unlabeled]";

/// How the labels of Kokkos's fences start, where they lack `Kokkos::`.
const FENCE_PREFIXES: [&str; 6] = [
    "HostSpace::",
    "HostSpace fence",
    "HostInaccessibleSharedAllocationRecord",
    "SharedAllocationRecord",
    "Random_XorShift",
    "fill_random:",
];

/// Classes of Kokkos whose names a program may use too. Kokkos words their fences as in
/// `Bitset::set: fence after clearing unused bits`.
const CONTAINERS: [&str; 3] = ["Bitset::", "DynamicView::", "MemoryPool::"];

/// The cause of a fence, which Kokkos reveals only in the label.
pub fn fence_cause(label: &str) -> FenceCause {
    let starts_with = |prefixes: &[&str]| prefixes.iter().any(|it| label.starts_with(it));
    let Some(rest) = label.strip_prefix("Kokkos::") else {
        let is_internal = starts_with(&FENCE_PREFIXES)
            || starts_with(&CONTAINERS) && (label.contains(": fence") || label.contains(": Fence"));
        return if is_internal { FenceCause::Internal } else { FenceCause::Explicit };
    };
    if rest.starts_with("parallel_reduce: ") || rest.starts_with("parallel_scan: ") {
        FenceCause::ReductionResult
    } else if rest.starts_with("Tools::") {
        FenceCause::Tool
    } else if rest.contains(": Unnamed ") && !rest.contains("Internal") {
        // The program gave no label. It cannot call classes such as `CudaInternal`, which have
        // default labels of the same form.
        FenceCause::Explicit
    } else {
        FenceCause::Internal
    }
}

/// Whether Kokkos allocated or freed a block with this label for itself. `is_in_kernel` says
/// whether a kernel was open on any thread.
///
/// Kokkos enlarges its scratch inside a launch, and often gives no label there. Outside a launch, a
/// block with no label is the program's.
pub(crate) fn is_internal_block(label: &str, is_in_kernel: bool) -> bool {
    match label {
        UNLABELED => is_in_kernel,
        // The program creates a pool, and chooses its size.
        "Kokkos::MemoryPool" => false,
        // The last two are the labels of scratch on a GPU in Kokkos 3.
        _ => {
            label.starts_with("Kokkos::")
                || label.starts_with("InternalScratch")
                || label.ends_with("Space::ScratchMemory")
        }
    }
}

/// Whether Kokkos ran this for itself, or as a step of a call such as `deep_copy`. The label of a
/// copy is that of its destination.
pub fn is_internal(activity: Activity, label: &str) -> bool {
    match activity {
        Activity::Region => false,
        Activity::Fence => fence_cause(label) != FenceCause::Explicit,
        Activity::Copy => is_internal_block(label, false),
        Activity::ParallelFor | Activity::ParallelReduce | Activity::ParallelScan => {
            label.starts_with("Kokkos::")
        }
    }
}

/// Whether this kernel stands in for `memcpy` or `memset`, which Kokkos calls if it has one thread.
#[cfg(feature = "files")]
pub(crate) fn is_threaded_memory_kernel(label: &str) -> bool {
    ["Kokkos::Impl::host_space_deepcopy", "Kokkos::Impl::hostspace_parallel_"]
        .iter()
        .any(|prefix| label.starts_with(prefix))
}

/// The label of the view of which a `ScatterView` with this label has a copy for each thread.
#[cfg(feature = "files")]
pub(crate) fn duplicated_view(label: &str) -> Option<&str> {
    label.strip_prefix("duplicated_")
}

/// The label of the view that this kernel initializes or destroys.
#[cfg(feature = "files")]
pub(crate) fn view_of_kernel(label: &str) -> Option<&str> {
    let (_, bracketed) = label.strip_prefix("Kokkos::View::")?.split_once(" [")?;
    Some(bracketed.rsplit_once(']')?.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn assert_cause(cause: FenceCause, labels: &[&str]) {
        labels.iter().for_each(|label| assert_eq!(fence_cause(label), cause, "{label}"));
    }

    #[test]
    fn the_fences_of_kokkos_are_internal() {
        let labels = [
            "Bitset::deep_copy: fence before copy operation",
            "DynamicView::resize_serial: Fence after copying chunks to the device",
            "HostInaccessibleSharedAllocationRecordCommon::print_records(): fence after copying",
            "HostSpace fence",
            "HostSpace::impl_deallocate before free",
            "Kokkos::CudaInternal::fence(): Unnamed Instance Fence",
            "Kokkos::HIPInternal::fence: Unnamed Internal Fence",
            "Kokkos::ThreadsInternal::fence: Unnamed Instance Fence",
            "Kokkos::View::initialization via memset",
            "MemoryPool::MemoryPool(): fence after copying state array from HostSpace",
            "Random_XorShift64_Pool: Constructor",
            "SharedAllocationRecord<Kokkos::CudaSpace, void>::SharedAllocationRecord(): fence",
            "fill_random: fence before",
        ];
        assert_cause(FenceCause::Internal, &labels);
    }

    #[test]
    fn the_fences_of_a_program_are_explicit_with_or_without_a_label() {
        let labels = [
            "",
            "Kokkos::Cuda::fence(): Unnamed Instance Fence",
            "Kokkos::OpenMP::fence: Unnamed Instance Fence",
            "Kokkos::fence: Unnamed Global Fence",
            "MemoryPool::grow",
            "Random walk",
            "fill_random_field",
        ];
        assert_cause(FenceCause::Explicit, &labels);
    }
}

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

/// The memory spaces that name their scratch for teams after themselves.
const GPU_SPACES: [&str; 3] = ["CudaSpace", "HIPSpace", "SYCLDeviceUSMSpace"];

/// How the labels of the other scratch on a GPU end.
const GPU_SCRATCH: [&str; 7] = [
    "InternalScratchBitset",
    "InternalScratchFlags",
    "InternalScratchFunctor",
    "InternalScratchFunctorHost",
    "InternalScratchHost",
    "InternalScratchSpace",
    "InternalScratchUnified",
];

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

/// Whether this is the label of a block that Kokkos keeps until it is finalized.
pub(crate) fn is_scratch(label: &str) -> bool {
    let (owner, name) = label.rsplit_once("::").unwrap_or(("", label));
    let is_from_kokkos = label.starts_with("Kokkos::");
    match name {
        "scratch_mem" | "thread_scratch" | "TeamScratchMemory" | "USMObjectMem" => is_from_kokkos,
        // Each GPU back end has one array of locks for its global `UniqueToken`.
        "m_locks" => owner.starts_with("Kokkos::UniqueToken<"),
        // Kokkos 3 leaves out `Kokkos::` on a GPU.
        "ScratchMemory" => is_from_kokkos || GPU_SPACES.contains(&owner),
        _ => (is_from_kokkos || name == label) && GPU_SCRATCH.contains(&name),
    }
}

/// Whether the block is part of an object that the program creates, and that has a slot for each thread.
#[cfg(feature = "files")]
pub(crate) fn is_sized_by_threads(label: &str) -> bool {
    label.starts_with("Kokkos::Random_XorShift") || label.starts_with("Kokkos::UniqueToken::")
}

/// Whether only Kokkos reads and writes a block with this label.
pub(crate) fn is_internal_block(label: &str) -> bool {
    // The program chooses the size of a memory pool, and what goes into it.
    is_scratch(label) || label.starts_with("Kokkos::") && label != "Kokkos::MemoryPool"
}

/// Whether Kokkos ran this for itself, or as a step of a call such as `deep_copy`. The label of a
/// copy is that of its destination.
pub fn is_internal(activity: Activity, label: &str) -> bool {
    match activity {
        Activity::Region => false,
        Activity::Fence => fence_cause(label) != FenceCause::Explicit,
        Activity::Copy => is_internal_block(label),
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
    fn only_known_labels_are_scratch() {
        let scratch = [
            "HIPSpace::ScratchMemory",
            "InternalScratchBitset",
            "Kokkos::CudaSpace::TeamScratchMemory",
            "Kokkos::Experimental::SYCL::InternalScratchHost",
            "Kokkos::Experimental::SYCL::USMObjectMem",
            "Kokkos::InternalScratchFunctorHost",
            "Kokkos::Serial::scratch_mem",
            "Kokkos::UniqueToken<Cuda>::m_locks",
            "Kokkos::thread_scratch",
        ];
        scratch.iter().for_each(|label| assert!(is_scratch(label), "{label}"));
        let others = [
            "InternalScratchpad",
            "Kokkos::SortImpl::BinSortFunctor::bin_count",
            "Kokkos::UniqueToken::m_locks",
            "Mesh::InternalScratchSpace",
            "WorkSpace::ScratchMemory",
            "scratch_mem",
        ];
        others.iter().for_each(|label| assert!(!is_scratch(label), "{label}"));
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

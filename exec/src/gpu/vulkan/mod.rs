//! Queues work on a Vulkan device. This layer knows nothing of views or events.
//!
//! Each instance has a *stream*. A stream records commands into its open *batch*, *submits* the
//! batch to a queue, and *retires* it once the device has finished: it reads the batch's faults and
//! results, and frees its memory.
//!
//! vulkano opens the device and allocates memory. Commands are recorded and submitted through raw
//! Vulkan, since vulkano's automatic command buffer costs about 16 µs for each dependent launch.
//!
//! | Files | Job |
//! |---|---|
//! | `selection`, `capabilities`, `device` | choose and open the device |
//! | `allocator`, `slabs`, `memory`, `arena` | device memory |
//! | `shader`, `pipeline_cache`, `cache_folder` | compiled shaders, and their cache on disk |
//! | `recording`, `commands`, `hazards`, `replayable` | record commands, with the barriers between them |
//! | `stream`, `timeline`, `submitter` | submit and retire batches |
//! | `completion`, `failures` | the faults and results of finished work |
//! | `clock`, `workload` | measured and estimated times |
//! | `fork`, `errors` | forked children, and the driver's errors |

mod allocator;
mod arena;
mod cache_folder;
mod capabilities;
mod clock;
mod commands;
mod completion;
mod device;
mod errors;
mod failures;
pub(super) mod fork;
mod hazards;
mod memory;
mod pipeline_cache;
mod recording;
mod replayable;
mod selection;
mod shader;
mod slabs;
mod stream;
mod submitter;
mod timeline;
mod workload;

pub(super) use allocator::Heap;
pub(super) use arena::MappedWords;
pub(super) use clock::Stamp;
pub(super) use completion::PendingAnswer;
pub(super) use device::Device;
pub(super) use memory::DeviceMemory;
#[cfg(test)]
pub(super) use memory::REFUSALS;
pub(super) use recording::Recording;
pub(super) use replayable::Replayable;
pub(super) use shader::CompiledShader;
pub(super) use stream::Stream;

//! Sorts on the GPU. The shaders, and the terms, are in `skeleton::sort`.
//!
//! | File | Job |
//! |---|---|
//! | `plan` | chooses the dispatches; uses no Vulkan |
//! | `storage` | the temporary memory, and how much of it is kept |

mod plan;
pub(super) mod storage;
#[cfg(test)]
mod tests;

pub(super) use plan::plan_sort;

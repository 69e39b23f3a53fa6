//! The GPU space.

mod spirv;

//! Bridges to other tools.

#[cfg(feature = "tracing")]
pub mod tracing;

pub(crate) mod public {
    #[cfg(feature = "tracing")]
    pub use super::tracing;
}

//! What the integration tests share.

#[cfg(doctest)]
mod manual;

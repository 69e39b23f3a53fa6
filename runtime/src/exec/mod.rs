//! What execution spaces share.

//! The folder for the traces of the programs that a test starts.

use std::path::{Path, PathBuf};

use crate::files::CHILDREN_VARIABLE;

/// The test's recording makes the folder, and dropping this removes it.
pub(super) struct TraceFolder(PathBuf);

impl TraceFolder {
    /// Names the folder after a unique temporary path, and has `set` put that name in the test's environment.
    pub fn beside(unique: &Path, set: impl FnOnce(&str, &Path)) -> Self {
        let path = unique.with_added_extension("traces");
        // The test may change its working directory.
        let path = std::path::absolute(&path).unwrap_or(path);
        set(CHILDREN_VARIABLE, &path);
        Self(path)
    }
}

impl Drop for TraceFolder {
    fn drop(&mut self) {
        let _ = std::fs::remove_dir_all(&self.0);
    }
}

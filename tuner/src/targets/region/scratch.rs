//! A temporary folder that is removed even if this process is killed.
//!
//! The folder holds copies of the arguments, which can be large, and a search is often ended with
//! Ctrl-C.

use std::path::Path;
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

use crate::source::compiler::scratch;
use crate::{Error, Result};

pub struct ScratchFolder {
    folder: TempDir,
    /// A shell that removes the folder when its standard input closes, as it does if this process
    /// dies.
    cleaner: Child,
}

impl ScratchFolder {
    pub fn new() -> Result<Self> {
        let folder = scratch()?;
        let mut shell = Command::new("sh");
        shell.args(["-c", "read -r line; exec rm -rf -- \"$0\""]).arg(folder.path());
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut shell, 0);
        let cleaner =
            shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        Ok(Self { folder, cleaner: cleaner.map_err(Error::io("start", Path::new("sh")))? })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// A new folder inside this one.
    pub fn subfolder(&self) -> Result<TempDir> {
        TempDir::new_in(self.path()).map_err(Error::io("create a folder in", self.path()))
    }
}

impl Drop for ScratchFolder {
    fn drop(&mut self) {
        _ = self.cleaner.kill();
        _ = self.cleaner.wait();
    }
}

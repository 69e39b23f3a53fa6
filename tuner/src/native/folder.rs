//! A scratch folder that goes away even if this process is killed. It holds copies of the
//! arguments, which can be large, and a search is often ended with Ctrl-C.

use std::path::Path;
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

use crate::source::compiler::scratch;
use crate::{Error, Result};

pub struct Folder {
    folder: TempDir,
    /// Waits for the end of a pipe that only this process holds, then removes the folder.
    sweeper: Child,
}

impl Folder {
    pub fn new() -> Result<Self> {
        let folder = scratch()?;
        let mut shell = Command::new("sh");
        shell.args(["-c", "read -r line; exec rm -rf -- \"$0\""]).arg(folder.path());
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut shell, 0);
        let sweeper =
            shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        Ok(Self { folder, sweeper: sweeper.map_err(Error::io("start", Path::new("sh")))? })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// A new folder inside this one.
    pub fn inner(&self) -> Result<TempDir> {
        TempDir::new_in(self.path()).map_err(Error::io("create a folder in", self.path()))
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        _ = self.sweeper.kill();
        _ = self.sweeper.wait();
    }
}

//! A file that keeps whatever was appended to it, however the process dies.
//!
//! Bytes are copied into a shared mapping, which costs no system call. Each chunk is first written
//! as zeros, so a full disk is an error there and not a SIGBUS later.

use std::fs::{File, Metadata, TryLockError};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::{Arc, Mutex};

use memmap2::{MmapMut, MmapOptions};

use crate::interop::without_sigpipe;
use crate::listen::lock;

/// Chunks double in size, so that a short trace is cheap. The largest is one huge page.
const SMALLEST_CHUNK: u64 = 64 << 10;
const LARGEST_CHUNK: u64 = 2 << 20;

pub enum Output {
    Mapped {
        chunk: MmapMut,
        used: usize,
        start: u64,
        reserve: Reserve,
    },
    /// For what cannot be mapped, such as a pipe. Each append is a system call.
    Direct(File),
}

/// The end of a mapped file, which any thread may extend. `None` once the mapping has ended.
#[derive(Clone, Default)]
pub struct Reserve(Arc<Mutex<Option<End>>>);

struct End {
    file: File,
    len: u64,
    /// Never written, so it takes no memory.
    zeros: Vec<u8>,
    /// The last chunk of the file, until the writer takes it.
    spare: Option<MmapMut>,
}

impl Output {
    /// Empties or creates the file, unless another writer has it.
    pub fn create(path: &Path) -> io::Result<Self> {
        let (mut options, existing) = (File::options(), path.metadata().ok());
        // A mapping needs the right to read, but a pipe must not be its own reader.
        let is_file = existing.as_ref().is_none_or(Metadata::is_file);
        #[cfg(unix)]
        if is_file && let Some(stream) = existing.as_ref().and_then(standard_stream_to) {
            return Ok(Self::Direct(stream));
        }
        let file = options.read(is_file).write(true).create(true).truncate(false).open(path)?;
        if !is_file {
            return Ok(Self::Direct(file));
        }
        let locked = file.try_lock();
        if let Err(TryLockError::WouldBlock) = locked {
            let problem = "another process writes to it, so put %p or %r in the path";
            return Err(io::Error::other(problem));
        }
        // Closing a file that was emptied makes ext4 start to write it out, which takes time.
        if file.metadata()?.len() > 0 {
            file.set_len(0)?;
        }
        let mut end = End { file, len: 0, zeros: vec![0; LARGEST_CHUNK as usize], spare: None };
        // Some cluster file systems have no locks. Another rank could then empty a mapped file.
        match locked.ok().and_then(|()| end.extend().ok()) {
            Some(chunk) => {
                let reserve = Reserve(Arc::new(Mutex::new(Some(end))));
                Ok(Self::Mapped { chunk, used: 0, start: 0, reserve })
            }
            None => end.cut_at(0).map(Self::Direct),
        }
    }

    pub fn reserve(&self) -> Reserve {
        match self {
            Self::Mapped { reserve, .. } => reserve.clone(),
            Self::Direct(_) => Reserve::default(),
        }
    }

    /// Returns whether it began a chunk, which is the time to [refill](Reserve::refill).
    #[inline(always)]
    pub fn append(&mut self, bytes: &[u8]) -> io::Result<bool> {
        if let Self::Mapped { chunk, used, .. } = self
            && let Some(room) = chunk.get_mut(*used..*used + bytes.len())
        {
            room.copy_from_slice(bytes);
            claim_ahead(room);
            *used += bytes.len();
            return Ok(false);
        }
        self.append_past_chunk(bytes)
    }

    #[cold]
    fn append_past_chunk(&mut self, mut bytes: &[u8]) -> io::Result<bool> {
        loop {
            let (chunk, used, start, reserve) = match self {
                Self::Mapped { chunk, used, start, reserve } => (chunk, used, start, reserve),
                Self::Direct(file) => {
                    return without_sigpipe(|| file.write_all(bytes)).map(|()| false);
                }
            };
            let copied = (&mut chunk[*used..]).write(bytes)?;
            (*used, bytes) = (*used + copied, &bytes[copied..]);
            if bytes.is_empty() {
                return Ok(true);
            }
            match reserve.take() {
                Some(next) => (*start, *chunk, *used) = (*start + *used as u64, next, 0),
                // Plain writes use up what room is left, and then name the problem.
                None => self.unmap()?,
            }
        }
    }

    /// Drops the zeros from the end of the file.
    pub fn unmap(&mut self) -> io::Result<()> {
        if let Self::Mapped { used, start, reserve, .. } = self {
            let (len, end) = (*start + *used as u64, lock(&reserve.0).take());
            let end = end.expect("only this ends the mapping");
            // Some systems shorten no file that is mapped.
            *self = Self::Direct(end.file.try_clone()?);
            end.cut_at(len)?;
        }
        Ok(())
    }
}

/// The standard output or error, if it is redirected to this file. The file is then the shell's to
/// empty, and the program's own output must share our offset.
#[cfg(unix)]
fn standard_stream_to(file: &Metadata) -> Option<File> {
    use std::os::{fd::AsFd, unix::fs::MetadataExt};

    let is_same = |other: Metadata| (other.dev(), other.ino()) == (file.dev(), file.ino());
    let streams = [io::stdout().as_fd(), io::stderr().as_fd()].map(|it| it.try_clone_to_owned());
    streams.into_iter().flatten().map(File::from).find(|it| it.metadata().is_ok_and(is_same))
}

/// Another core has zeroed the chunk. Fetching each cache line from it only when it is needed
/// makes an event a third dearer.
#[inline(always)]
fn claim_ahead(_written: &[u8]) {
    #[cfg(all(target_arch = "x86_64", not(miri)))]
    // SAFETY: a prefetch changes nothing, and cannot fault.
    unsafe {
        std::arch::asm!(
            "prefetchw [{0} + 1024]",
            "prefetchw [{0} + 1088]",
            in(reg) _written.as_ptr(),
            options(nostack, preserves_flags, readonly),
        );
    }
}

impl Reserve {
    /// Gets the next chunk ready, so that the writer need not. It will meet any error itself.
    pub fn refill(&self) {
        if let Some(end) = lock(&self.0).as_mut().filter(|end| end.spare.is_none()) {
            end.spare = end.extend().ok();
        }
    }

    fn take(&self) -> Option<MmapMut> {
        lock(&self.0).as_mut().and_then(|end| end.spare.take().or_else(|| end.extend().ok()))
    }
}

impl End {
    /// Writing zeros leaves the pages in memory, and so is twice as fast as `fallocate`.
    fn extend(&mut self) -> io::Result<MmapMut> {
        let len = self.len.clamp(SMALLEST_CHUNK, LARGEST_CHUNK) as usize;
        self.file.seek(SeekFrom::Start(self.len))?;
        self.file.write_all(&self.zeros[..len])?;
        // SAFETY: no other chunk has these bytes, and the file's lock keeps other writers out.
        let chunk = unsafe { MmapOptions::new().offset(self.len).len(len).map_mut(&self.file) }?;
        // Without this, the first store to each page takes the fault.
        #[cfg(target_os = "linux")]
        let _ = chunk.advise(memmap2::Advice::PopulateWrite);
        self.len += len as u64;
        Ok(chunk)
    }

    fn cut_at(self, len: u64) -> io::Result<File> {
        let Self { mut file, spare, .. } = self;
        drop(spare);
        file.set_len(len)?;
        file.seek(SeekFrom::Start(len))?;
        Ok(file)
    }
}

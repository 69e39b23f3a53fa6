//! A folder of files that are only worth keeping, each under a 64-bit key. Any failure to read or
//! write one counts as a miss.
//!
//! Several processes can share the folder with no lock. A file gets its name by a rename once it
//! is whole, and starts with a checksum of its key and its data, which catches what a crash, a
//! failing disk or a stray copy leaves.

use std::fs::{self, DirBuilder, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::process;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::SystemTime;

/// Only files that end in this are ever removed, since the program's user may name any folder.
const SUFFIX: &str = ".wakeline-pipeline";

/// A file counts as at least this large, since it takes a block of the disk.
const BLOCK_BYTES: u64 = 4096;

/// A hash that is the same in every run of one program.
pub(super) fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

pub(super) struct CacheFolder {
    path: PathBuf,
    max_bytes: u64,
    /// What this process may still write before it measures the folder again.
    allowance: AtomicU64,
}

impl CacheFolder {
    /// The folder is made when the first file is stored.
    pub fn new(path: PathBuf, max_bytes: u64) -> Self {
        Self { path, max_bytes, allowance: AtomicU64::new(0) }
    }

    /// The room that is kept free for new files, and so the size of the largest.
    fn headroom(&self) -> u64 {
        self.max_bytes / 4
    }

    fn path_of(&self, key: u64) -> PathBuf {
        self.path.join(format!("{key:016x}{SUFFIX}"))
    }

    pub fn load(&self, key: u64) -> Option<Vec<u8>> {
        let path = self.path_of(key);
        // Opening a pipe would block.
        fs::metadata(&path).ok().filter(|it| it.is_file() && it.len() <= self.headroom())?;
        let (mut file, mut checksum, mut data) = (File::open(path).ok()?, [0; 8], Vec::new());
        file.read_exact(&mut checksum).and_then(|()| file.read_to_end(&mut data)).ok()?;
        if u64::from_le_bytes(checksum) != hash((key, &data[..])) {
            return None;
        }
        // Files are removed in the order of their last use.
        let _ = file.set_modified(SystemTime::now());
        Some(data)
    }

    pub fn store(&self, key: u64, data: &[u8]) {
        static DRAFTS: AtomicU64 = AtomicU64::new(0);
        let contents = [&hash((key, data)).to_le_bytes(), data].concat();
        if self.make_room((contents.len() as u64).max(BLOCK_BYTES)).is_err() {
            return;
        }
        let name = format!("{key:016x}-{}-{}{SUFFIX}", process::id(), DRAFTS.fetch_add(1, Relaxed));
        let draft = self.path.join(name);
        let Ok(written) = File::create_new(&draft).map(|mut file| file.write_all(&contents)) else {
            return;
        };
        if written.and_then(|()| fs::rename(&draft, self.path_of(key))).is_err() {
            let _ = fs::remove_file(draft);
        }
    }

    fn make_room(&self, bytes: u64) -> io::Result<()> {
        let left = self.headroom().checked_sub(bytes).ok_or(io::ErrorKind::FileTooLarge)?;
        if self.allowance.fetch_update(Relaxed, Relaxed, |it| it.checked_sub(bytes)).is_ok() {
            return Ok(());
        }
        let mut builder = DirBuilder::new();
        // The files hold code that the device will run, so no other user may replace them.
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&self.path)?;
        self.keep_newest(self.max_bytes - self.headroom())?;
        self.allowance.store(left, Relaxed);
        Ok(())
    }

    fn keep_newest(&self, max_bytes: u64) -> io::Result<()> {
        let mut files: Vec<_> = (fs::read_dir(&self.path)?.flatten())
            .filter(|file| file.file_name().to_string_lossy().ends_with(SUFFIX))
            .filter_map(|file| {
                let metadata = file.metadata().ok()?;
                Some((metadata.modified().ok()?, metadata.len().max(BLOCK_BYTES), file.path()))
            })
            .collect();
        files.sort();
        let mut total = 0_u64;
        for (_, bytes, path) in files.into_iter().rev() {
            if total.saturating_add(bytes) <= max_bytes {
                total += bytes;
            } else {
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::thread;
    use std::time::Duration;

    use super::*;

    const MAX_BYTES: u64 = 16 * BLOCK_BYTES;

    fn folder() -> (tempfile::TempDir, CacheFolder) {
        let parent = tempfile::tempdir().unwrap();
        let folder = CacheFolder::new(parent.path().join("a").join("b"), MAX_BYTES);
        (parent, folder)
    }

    #[test]
    fn every_damaged_truncated_or_misplaced_file_is_a_miss() {
        let ((_parent, folder), data) = (folder(), b"some machine code");
        assert_eq!(folder.load(1), None);
        folder.store(1, data);
        assert_eq!(folder.load(1).unwrap(), data);
        let whole = fs::read(folder.path_of(1)).unwrap();
        let load = |key, contents: &[u8]| {
            fs::write(folder.path_of(key), contents).unwrap();
            folder.load(key)
        };
        for bit in 0..8 * whole.len() {
            let mut damaged = whole.clone();
            damaged[bit / 8] ^= 1 << (bit % 8);
            assert_eq!(load(1, &damaged), None);
        }
        assert!((0..whole.len()).all(|len| load(1, &whole[..len]).is_none()));
        assert_eq!(load(1, &[&whole[..], &[0]].concat()), None);
        assert_eq!(load(2, &whole), None);
        assert_eq!(load(1, &whole).unwrap(), data);
    }

    #[test]
    fn the_folder_stays_bounded_and_loses_only_its_own_stalest_files() {
        let (_parent, folder) = folder();
        folder.store(0, b"often used");
        let notes = folder.path.join("notes.txt");
        fs::write(&notes, vec![0; 2 * MAX_BYTES as usize]).unwrap();
        for key in 1..100 {
            folder.store(key, b"used once");
            let file = File::options().write(true).open(folder.path_of(key)).unwrap();
            file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(10 * key)).unwrap();
            assert!(folder.load(0).is_some());
            assert!(fs::read_dir(&folder.path).unwrap().count() <= 16 + 1);
        }
        assert!(notes.exists() && folder.load(1).is_none() && folder.load(99).is_some());
        folder.store(100, &vec![0; MAX_BYTES as usize]);
        assert!(!folder.path_of(100).exists());
    }

    #[test]
    fn a_reader_gets_whole_files_while_others_write() {
        let (_parent, folder) = folder();
        folder.store(1, &[0; 5000]);
        thread::scope(|scope| {
            for byte in 1..4 {
                let own = CacheFolder::new(folder.path.clone(), u64::MAX);
                scope.spawn(move || (0..100).for_each(|_| own.store(1, &[byte; 5000])));
            }
            for data in (0..300).filter_map(|_| folder.load(1)) {
                assert_eq!(data, [data[0]; 5000]);
            }
        });
        assert_eq!(fs::read_dir(&folder.path).unwrap().count(), 1);
    }
}

//! A write-ahead log that must recover from a failure at each of its `fallible` points.
//!
//! The test counts those points in a run with no fault, and then makes each fail in turn.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use wakeline::prelude::*;

#[derive(Event, Debug, Clone)]
enum Disk {
    Open,
    WriteLength,
    WritePayload,
    Sync,
}

#[derive(Clone, Copy, PartialEq)]
enum Version {
    /// Leaves half a record in the file when an append fails.
    Buggy,
    /// Cuts the file back to its last whole record.
    Fixed,
}

/// A file of records, each a byte for its length and then its text.
struct Log {
    version: Version,
    file: File,
}

impl Log {
    fn open(path: &Path, version: Version) -> io::Result<Self> {
        fallible::<io::Error>(Disk::Open)?;
        Ok(Self { version, file: File::options().create(true).append(true).open(path)? })
    }

    fn append(&mut self, record: &str) -> io::Result<()> {
        let end = self.file.metadata()?.len();
        let outcome = self.write(record);
        if outcome.is_err() && self.version == Version::Fixed {
            self.file.set_len(end)?;
        }
        outcome
    }

    fn write(&mut self, record: &str) -> io::Result<()> {
        fallible::<io::Error>(Disk::WriteLength)?;
        self.file.write_all(&[record.len() as u8])?;
        fallible::<io::Error>(Disk::WritePayload)?;
        self.file.write_all(record.as_bytes())?;
        fallible::<io::Error>(Disk::Sync)?;
        self.file.sync_data()
    }
}

fn recover(path: &Path) -> Vec<String> {
    let (bytes, mut records) = (fs::read(path).unwrap(), Vec::new());
    let mut rest = bytes.as_slice();
    while let Some((record, later)) =
        rest.split_first().and_then(|(&len, rest)| rest.split_at_checked(len.into()))
    {
        records.push(String::from_utf8_lossy(record).into_owned());
        rest = later;
    }
    records
}

/// Appends three records, and checks that recovery gives exactly those that were acknowledged.
fn append_and_recover(version: Version) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("log");
    let mut log = Log::open(&path, version).or_else(|_| Log::open(&path, version)).unwrap();
    let acknowledged =
        ["debit", "credit", "audit"].into_iter().filter(|record| log.append(record).is_ok());
    assert_eq!(acknowledged.collect::<Vec<_>>(), recover(&path), "the log is damaged");
}

fn fail_at_each_point_in_turn(version: Version) {
    let points = Recorder::<Disk>::new().record(|| append_and_recover(version)).len();
    assert_eq!(points, 10);
    for point in 0..points {
        let _fault =
            inject(Disk::matcher(), || io::Error::other("disk full")).after(point).times(1);
        append_and_recover(version);
    }
}

#[test]
#[should_panic = "the log is damaged"]
fn a_torn_record_damages_those_after_it() {
    fail_at_each_point_in_turn(Version::Buggy);
}

#[test]
fn the_fix_recovers_from_every_failure() {
    fail_at_each_point_in_turn(Version::Fixed);
}

//! Builds configurations side by side.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::sync::{Mutex, OnceLock};
use std::thread;
use std::time::Instant;

use tempfile::TempDir;

use super::driver;
use super::folder::Folder;
use crate::source::{Build, Data, Region, Source};
use crate::{Config, Result, files};

/// Precompiling headers costs about as much as three builds.
const BUILDS_WORTH_PRECOMPILING: usize = 6;

pub struct Built {
    /// The program, or the compiler's complaint.
    pub program: Result<PathBuf, String>,
    pub build_ms: f64,
    _folder: TempDir,
}

pub struct Workshop {
    pub source: Source,
    pub region: Region,
    pub folder: Folder,
    jobs: usize,
    driver: OnceLock<Result<PathBuf>>,
    header: OnceLock<Option<PathBuf>>,
    builds: usize,
}

impl Workshop {
    pub fn new(source: Source, region: Region, jobs: usize) -> Result<Self> {
        Ok(Self {
            source,
            region,
            folder: Folder::new()?,
            jobs,
            driver: OnceLock::new(),
            header: OnceLock::new(),
            builds: 0,
        })
    }

    /// Makes the inputs, and compiles the driver meanwhile.
    pub fn start(&self, seed: u64) -> Result<Vec<Data>> {
        thread::scope(|scope| {
            scope.spawn(|| self.driver());
            self.source.allocate(&self.region, seed)
        })
    }

    fn driver(&self) -> Result<PathBuf> {
        self.driver
            .get_or_init(|| driver::compile(self.folder.path(), self.region.arguments().len()))
            .clone()
    }

    /// Returns only when every compiler has ended, so that none disturbs a measurement.
    pub fn build(&mut self, orders: &[(Config, Build)]) -> Result<Vec<Built>> {
        self.builds += orders.len();
        let results: Vec<_> = orders.iter().map(|_| OnceLock::new()).collect();
        let queue = Mutex::new(orders.iter().zip(&results));
        let next = || queue.lock().expect("taking an order cannot panic").next();
        thread::scope(|scope| {
            if self.builds >= BUILDS_WORTH_PRECOMPILING {
                scope.spawn(|| self.header.get_or_init(|| self.precompile()));
            }
            for _ in 0..self.jobs.min(orders.len()) {
                scope.spawn(|| {
                    while let Some(((config, build), result)) = next() {
                        result.get_or_init(|| self.build_one(config, *build));
                    }
                });
            }
        });
        results
            .into_iter()
            .map(|result| result.into_inner().expect("every order was taken"))
            .collect()
    }

    fn build_one(&self, config: &Config, build: Build) -> Result<Built> {
        let text = self.source.program(&self.region, config, build)?;
        let driver = self.driver()?;
        let mut inputs = vec![driver.as_os_str()];
        if let Some(Some(header)) = self.header.get() {
            inputs.extend([OsStr::new("-include"), header.as_os_str()]);
        }
        let (folder, start) = (self.folder.inner()?, Instant::now());
        let program = self.source.compiler().link(folder.path(), &text, &inputs)?;
        Ok(Built { program, build_ms: start.elapsed().as_secs_f64() * 1e3, _folder: folder })
    }

    /// A failure here only means that each build parses the headers itself.
    fn precompile(&self) -> Option<PathBuf> {
        let folder = self.folder.path().join("headers");
        let (header, text) = (folder.join("standard.hpp"), self.source.heavy_headers()?);
        std::fs::create_dir(&folder).ok()?;
        files::write(&header, text).ok()?;
        self.source.compiler().run(&folder, &["-c".as_ref(), header.as_os_str()]).ok()?.ok()?;
        Some(header)
    }
}

//! Builds configurations side by side.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, OnceLock};
use std::thread;
use std::time::Instant;

use tempfile::TempDir;

use super::driver::{self, Program};
use super::folder::Folder;
use crate::frontend::program::BuildMode;
use crate::source::compiler::capture;
use crate::source::{Data, Region, Source};
use crate::{Config, Result, files};

/// Precompiling headers costs about as much as three builds.
const BUILDS_WORTH_PRECOMPILING: usize = 6;

type Order = (Config, BuildMode);

pub struct Built {
    /// The program, or the compiler's complaint.
    pub program: Result<Program, String>,
    pub build_ms: f64,
    folder: Arc<TempDir>,
}

pub struct Workshop {
    pub source: Source,
    pub region: Region,
    pub folder: Folder,
    jobs: usize,
    driver: OnceLock<Result<PathBuf>>,
    header: OnceLock<Option<PathBuf>>,
    builds: usize,
    /// Linking is half of a small Fortran build, so a batch shares one program where it can.
    shares_links: bool,
}

impl Workshop {
    pub fn new(source: Source, region: Region, jobs: usize) -> Result<Self> {
        let (folder, driver, header) = (Folder::new()?, OnceLock::new(), OnceLock::new());
        let compiler = &source.compiler;
        // Device code is linked by the names that it was compiled with.
        let shares_links = compiler.can_localise_symbols()
            && !(source.offloads() && compiler.has_accelerator(folder.path())?);
        Ok(Self { source, region, folder, jobs, driver, header, builds: 0, shares_links })
    }

    /// Makes the inputs, and compiles the driver meanwhile.
    pub fn start(&self, seed: u64) -> Result<Vec<Data>> {
        thread::scope(|scope| {
            scope.spawn(|| self.driver());
            self.source.allocate(&self.region, seed)
        })
    }

    fn driver(&self) -> Result<PathBuf> {
        let compile = || driver::compile(self.folder.path(), self.region.arguments().len());
        self.driver.get_or_init(compile).clone()
    }

    /// Returns only when every compiler has ended, so that none disturbs a measurement.
    pub fn build(&mut self, orders: &[Order]) -> Result<Vec<Built>> {
        self.builds += orders.len();
        if self.shares_links && orders.len() > self.jobs {
            match self.build_sharing(orders)? {
                Some(built) => return Ok(built),
                None => self.shares_links = false,
            }
        }
        thread::scope(|scope| {
            if self.builds >= BUILDS_WORTH_PRECOMPILING {
                scope.spawn(|| self.header.get_or_init(|| self.precompile()));
            }
            self.side_by_side(orders.iter(), |order| self.build_alone(order))
        })
    }

    fn side_by_side<T, R: Send + Sync>(
        &self,
        items: impl ExactSizeIterator<Item = T> + Send,
        work: impl Fn(T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let results: Vec<_> = (0..items.len()).map(|_| OnceLock::new()).collect();
        let queue = Mutex::new(items.enumerate());
        let next = || queue.lock().expect("taking an item cannot panic").next();
        thread::scope(|scope| {
            for _ in 0..self.jobs.min(results.len()) {
                scope.spawn(|| {
                    while let Some((index, item)) = next() {
                        results[index].get_or_init(|| work(item));
                    }
                });
            }
        });
        results.into_iter().map(|result| result.into_inner().expect("each was taken")).collect()
    }

    /// Writes the source into a new folder, and gives `compile` that folder and the file's name.
    fn build_with(
        &self,
        (config, build): &Order,
        compile: impl FnOnce(&Path, &OsStr) -> Result<Result<PathBuf, String>>,
    ) -> Result<Built> {
        let (folder, start) = (self.folder.inner()?, Instant::now());
        let text = self.source.program(&self.region, config, *build)?;
        let name = self.source.compiler.write_source(folder.path(), &text)?;
        let program = compile(folder.path(), name.as_ref())?.map(|path| Program { path, entry: 0 });
        Ok(Built { program, build_ms: start.elapsed().as_secs_f64() * 1e3, folder: folder.into() })
    }

    fn build_alone(&self, order: &Order) -> Result<Built> {
        let driver = self.driver()?;
        self.build_with(order, |folder, source| {
            let mut inputs = vec![source, driver.as_os_str()];
            if let Some(Some(header)) = self.header.get() {
                inputs.extend([OsStr::new("-include"), header.as_os_str()]);
            }
            self.source.compiler.link(folder, &inputs)
        })
    }

    /// `None` if linking fails, which one bad configuration can cause for all.
    fn build_sharing(&self, orders: &[Order]) -> Result<Option<Vec<Built>>> {
        let compile = |folder: &Path, source: &OsStr| {
            let compiled = self.source.compiler.run(folder, &["-c".as_ref(), source])?;
            Ok(compiled.map(|_| folder.join(source).with_extension("o")))
        };
        let mut built =
            self.side_by_side(orders.iter(), |order| self.build_with(order, compile))?;
        let mut objects: Vec<_> = built.iter_mut().filter(|built| built.program.is_ok()).collect();
        let size = objects.len().div_ceil(self.jobs).clamp(2, driver::ENTRIES);
        let linked = self.side_by_side(objects.chunks_mut(size), |group| self.link_group(group))?;
        Ok(linked.into_iter().all(|linked| linked).then_some(built))
    }

    /// Hides all symbols of each object but its entry, and replaces the objects by one program.
    fn link_group(&self, group: &mut [&mut Built]) -> Result<bool> {
        let folder = Arc::new(self.folder.inner()?);
        let mut inputs = vec![self.driver()?];
        for (entry, object) in group.iter().flat_map(|built| &built.program).enumerate() {
            let name = driver::entry_name(entry);
            let mut hide = Command::new("objcopy");
            hide.args(["--redefine-sym", &format!("{}={name}", driver::entry_name(0))]);
            hide.args(["--keep-global-symbol", &name]).arg(&object.path);
            if !matches!(capture(&mut hide, folder.path()), Ok(Ok(_))) {
                return Ok(false);
            }
            inputs.push(object.path.clone());
        }
        let inputs: Vec<_> = inputs.iter().map(|path| path.as_os_str()).collect();
        let Ok(path) = self.source.compiler.link(folder.path(), &inputs)? else {
            return Ok(false);
        };
        for (entry, built) in group.iter_mut().enumerate() {
            built.program = Ok(Program { path: path.clone(), entry });
            built.folder = folder.clone();
        }
        Ok(true)
    }

    /// A failure here only means that each build parses the headers itself.
    fn precompile(&self) -> Option<PathBuf> {
        let folder = self.folder.path().join("headers");
        let (name, text) = self.source.header_to_precompile()?;
        let header = folder.join(name);
        std::fs::create_dir(&folder).ok()?;
        files::write(&header, text).ok()?;
        self.source.compiler.run(&folder, &["-c".as_ref(), header.as_os_str()]).ok()?.ok()?;
        Some(header)
    }
}

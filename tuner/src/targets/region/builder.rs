//! Compiles and links configurations, several at a time.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, OnceLock};
use std::thread;
use std::time::Instant;

use tempfile::TempDir;

use super::driver::{self, Executable};
use super::scratch::ScratchFolder;
use crate::frontend::program::BuildMode;
use crate::limits::{BUILDS_WORTH_PRECOMPILING, MAX_ENTRIES};
use crate::source::compiler::capture;
use crate::source::{Data, Region, Source};
use crate::{Config, Result, files};

type BuildRequest = (Config, BuildMode);

pub struct Build {
    /// The executable, or the compiler's error output.
    pub program: Result<Executable, String>,
    pub build_ms: f64,
    /// Keeps the files of the executable until the last configuration in it is dropped.
    folder: Arc<TempDir>,
}

pub struct RegionBuilder {
    pub source: Source,
    pub region: Region,
    pub folder: ScratchFolder,
    jobs: usize,
    driver: OnceLock<Result<PathBuf>>,
    /// The precompiled header, once precompiling has been tried.
    header: OnceLock<Option<PathBuf>>,
    builds: usize,
    /// Whether several configurations are linked into one executable. Linking can take half the
    /// time of a small build.
    shares_links: bool,
}

impl RegionBuilder {
    pub fn new(source: Source, region: Region, jobs: usize) -> Result<Self> {
        let (folder, driver, header) = (ScratchFolder::new()?, OnceLock::new(), OnceLock::new());
        let compiler = &source.compiler;
        // Device code is linked by the names that it was compiled with, so it cannot be renamed.
        let shares_links = compiler.can_localise_symbols()
            && !(source.offloads() && compiler.has_accelerator(folder.path())?);
        Ok(Self { source, region, folder, jobs, driver, header, builds: 0, shares_links })
    }

    /// Makes the inputs, and compiles the driver meanwhile.
    pub fn make_inputs(&self, seed: u64) -> Result<Vec<Data>> {
        thread::scope(|scope| {
            scope.spawn(|| self.driver());
            self.source.allocate(&self.region, seed)
        })
    }

    fn driver(&self) -> Result<PathBuf> {
        let compile = || driver::compile(self.folder.path(), self.region.arguments().len());
        self.driver.get_or_init(compile).clone()
    }

    /// Builds all requests. It returns only when every compiler has ended, so that none disturbs a
    /// measurement.
    pub fn build(&mut self, requests: &[BuildRequest]) -> Result<Vec<Build>> {
        self.builds += requests.len();
        if self.shares_links && requests.len() > self.jobs {
            match self.build_sharing(requests)? {
                Some(built) => return Ok(built),
                None => self.shares_links = false,
            }
        }
        thread::scope(|scope| {
            if self.builds >= BUILDS_WORTH_PRECOMPILING {
                scope.spawn(|| self.header.get_or_init(|| self.precompile()));
            }
            self.map_in_parallel(requests.iter(), |request| self.build_alone(request))
        })
    }

    /// Maps `work` over `items` on up to `jobs` threads, and keeps their order.
    fn map_in_parallel<T, R: Send + Sync>(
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
        (config, mode): &BuildRequest,
        compile: impl FnOnce(&Path, &OsStr) -> Result<Result<PathBuf, String>>,
    ) -> Result<Build> {
        let (folder, start) = (self.folder.subfolder()?, Instant::now());
        let text = self.source.program(&self.region, config, *mode)?;
        let name = self.source.compiler.write_source(folder.path(), &text)?;
        let program =
            compile(folder.path(), name.as_ref())?.map(|path| Executable { path, entry: 0 });
        Ok(Build { program, build_ms: start.elapsed().as_secs_f64() * 1e3, folder: folder.into() })
    }

    fn build_alone(&self, request: &BuildRequest) -> Result<Build> {
        let driver = self.driver()?;
        self.build_with(request, |folder, source| {
            let mut inputs = vec![source, driver.as_os_str()];
            if let Some(Some(header)) = self.header.get() {
                inputs.extend([OsStr::new("-include"), header.as_os_str()]);
            }
            self.source.compiler.link(folder, &inputs)
        })
    }

    /// Compiles each request, and links the objects in groups. Returns `None` if a link fails,
    /// since one bad configuration can cause that for its whole group.
    fn build_sharing(&self, requests: &[BuildRequest]) -> Result<Option<Vec<Build>>> {
        let compile = |folder: &Path, source: &OsStr| {
            let compiled = self.source.compiler.run(folder, &["-c".as_ref(), source])?;
            Ok(compiled.map(|_| folder.join(source).with_extension("o")))
        };
        let mut built =
            self.map_in_parallel(requests.iter(), |request| self.build_with(request, compile))?;
        let mut objects: Vec<_> = built.iter_mut().filter(|built| built.program.is_ok()).collect();
        let size = objects.len().div_ceil(self.jobs).clamp(2, MAX_ENTRIES);
        let linked =
            self.map_in_parallel(objects.chunks_mut(size), |group| self.link_group(group))?;
        Ok(linked.into_iter().all(|linked| linked).then_some(built))
    }

    /// Links a group of objects into one executable, and returns whether that worked. Each object
    /// gets an entry point of its own name, and its other symbols are made local so that none
    /// clash.
    fn link_group(&self, group: &mut [&mut Build]) -> Result<bool> {
        let folder = Arc::new(self.folder.subfolder()?);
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
            built.program = Ok(Executable { path: path.clone(), entry });
            built.folder = folder.clone();
        }
        Ok(true)
    }

    /// Precompiles the headers. If that fails, each build simply parses them itself.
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

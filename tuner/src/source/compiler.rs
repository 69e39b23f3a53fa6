//! Chooses the flags for the user's compiler, and runs it.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use super::options::Options;
use crate::frontend::file::SourceFile;
use crate::frontend::lines::LineKind;
use crate::frontend::model::Model;
use crate::languages::Language;
use crate::limits::BUILD_TIMEOUT;
use crate::{Error, Result, files, process};

/// The standard output of a command that succeeded, or the error output of one that failed.
pub type Captured = Result<String, String>;

pub fn scratch() -> Result<TempDir> {
    TempDir::with_prefix("wakeline-")
        .map_err(Error::io("create a folder in", &std::env::temp_dir()))
}

#[derive(Debug, Clone)]
pub struct Compiler {
    program: PathBuf,
    pub language: Language,
    /// Whether it takes the flags of GCC.
    pub is_gnu_like: bool,
    /// The tuner's own flags. They come first, so that the user's flags override them.
    defaults: Vec<OsString>,
    flags: Vec<OsString>,
}

impl Compiler {
    pub fn new(file: &SourceFile, language: Language, options: &Options) -> Self {
        let default = Path::new(language.properties().default_compiler);
        let (program, flags) = (options.compiler.as_deref().unwrap_or(default), &options.flags);
        let is_used = |&model: &Model| match options.model {
            Some(chosen) => model == chosen,
            None => file.lines.iter().any(|line| line.kind == LineKind::Directive(model)),
        };
        let name = program.file_name().unwrap_or_default().to_string_lossy();
        let is_nvidia = name.starts_with("nv") || name.starts_with("pg");
        let is_intel = ["icpx", "icx", "ifx", "ifort"].iter().any(|intel| name.starts_with(intel));
        let mut defaults = vec!["-O2"];
        for model in Model::ALL.into_iter().filter(is_used) {
            // The flag for GCC, for NVIDIA and for Intel.
            let spellings = match model {
                Model::OpenAcc => ["-fopenacc", "-acc", "-fopenacc"],
                Model::OpenMp => ["-fopenmp", "-mp", "-qopenmp"],
            };
            if !flags.iter().any(|flag| spellings.contains(&flag.split('=').next().unwrap_or(flag)))
            {
                defaults.push(spellings[usize::from(is_nvidia) + 2 * usize::from(is_intel)]);
            }
        }
        let is_gnu_like = !is_nvidia && !is_intel;
        if is_gnu_like {
            defaults.extend(["-pipe", "-ffunction-sections"]);
        }
        defaults.extend(language.front_end().extra_flags(&name));
        let mut defaults: Vec<_> = defaults.into_iter().map(OsString::from).collect();
        defaults.extend(["-I".into(), absolute(&file.folder().join(".")).into()]);
        let program =
            if program.components().count() > 1 { absolute(program) } else { program.into() };
        let flags = flags.iter().map(|flag| with_absolute_path(flag)).collect();
        Self { program, language, is_gnu_like, defaults, flags }
    }

    /// Writes `text` as a source file in `folder`, and returns the name of the file.
    pub fn write_source(&self, folder: &Path, text: &str) -> Result<&'static str> {
        let name = self.language.properties().generated_file;
        files::write(&folder.join(name), text).map(|()| name)
    }

    /// Runs the compiler in `folder`, so that files in the user's working folder, such as stale
    /// compiled modules, cannot affect the build.
    pub fn run(&self, folder: &Path, arguments: &[&OsStr]) -> Result<Captured> {
        let mut command = Command::new(&self.program);
        capture(command.args(&self.defaults).args(arguments).args(&self.flags), folder)
    }

    /// Builds `inputs`, which may be sources or objects, into the program `folder/program`.
    pub fn link(&self, folder: &Path, inputs: &[&OsStr]) -> Result<Result<PathBuf, String>> {
        // Unused functions are dropped, since they may need symbols from the user's other files.
        let flags = ["-o", "program", "-Wl,--gc-sections"].map(OsStr::new);
        Ok(self.run(folder, &[&flags, inputs].concat())?.map(|_| folder.join("program")))
    }

    /// Whether its object files stay valid when their symbols are made local. They do not with
    /// link-time optimisation, which keeps a second copy of the symbols.
    pub fn can_localise_symbols(&self) -> bool {
        let optimises_at_link =
            self.flags.iter().any(|flag| flag.to_string_lossy().starts_with("-flto"));
        let name = self.program.file_name().unwrap_or_default().to_string_lossy();
        self.language.front_end().can_localise_symbols(&name) && !optimises_at_link
    }

    /// Whether GCC has a compiler for some accelerator. Without one, offloaded code runs on the
    /// host.
    pub fn has_accelerator(&self, folder: &Path) -> Result<bool> {
        let printed = capture(Command::new(&self.program).arg("-print-file-name=accel"), folder)?;
        Ok(printed.as_deref().map(str::trim) != Ok("accel"))
    }

    /// The folders that `-I` names, in the order in which they are searched.
    pub fn include_folders(&self) -> Vec<PathBuf> {
        let mut flags = self.defaults.iter().chain(&self.flags);
        let mut folders = Vec::new();
        while let Some(flag) = flags.next() {
            match flag.to_string_lossy().strip_prefix("-I") {
                Some("") => folders.extend(flags.next().map(PathBuf::from)),
                folder => folders.extend(folder.map(PathBuf::from)),
            }
        }
        folders
    }

    /// The compiler's part of the cache key: its version, its flags and the files that they name.
    pub fn fingerprint(&self) -> Result<String> {
        let version = capture(Command::new(&self.program).arg("--version"), scratch()?.path())?;
        let named =
            self.flags.iter().filter_map(|flag| std::fs::read(flag).ok()).map(files::digest);
        let (Self { program, language, is_gnu_like, defaults, flags }, named) =
            (self, Vec::from_iter(named));
        // Existing caches depend on every character of this text.
        Ok(format!(
            "Compiler {{ program: {program:?}, language: {language:?}, is_gnu_like: {is_gnu_like}, \
             defaults: {defaults:?}, flags: {flags:?} }} {version:?} {named:?}"
        ))
    }
}

/// Runs a build command in `folder`. The outer error means that the command could not be run.
pub fn capture(command: &mut Command, folder: &Path) -> Result<Captured> {
    let path = folder.join("output");
    let output = File::create(&path).map_err(Error::io("create", &path))?;
    let exit =
        process::run(command.current_dir(folder).env("TMPDIR", folder), output, BUILD_TIMEOUT)?;
    Ok(match exit.status {
        None => Err(format!("the compiler ran for more than {} s", BUILD_TIMEOUT.as_secs())),
        Some(status) if !status.success() => {
            Err(if exit.errors.is_empty() { status.to_string() } else { exit.errors })
        }
        Some(_) => {
            Ok(String::from_utf8_lossy(&std::fs::read(&path).map_err(Error::io("read", &path))?)
                .into())
        }
    })
}

fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.into())
}

/// Makes a path in a flag absolute, since the compiler runs in another folder.
fn with_absolute_path(flag: &str) -> OsString {
    let prefix =
        ["-I", "-L", "-isystem", "-iquote"].into_iter().find(|prefix| flag.starts_with(prefix));
    let (prefix, path) = flag.split_at(prefix.map_or(0, str::len));
    if !Path::new(path).exists() {
        return flag.into();
    }
    let mut anchored = OsString::from(prefix);
    anchored.push(absolute(Path::new(path)));
    anchored
}

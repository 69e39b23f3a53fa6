//! The user's compiler and its flags.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use tempfile::TempDir;

use crate::syntax::{Language, Model};
use crate::{Error, Result, files, process};

const BUILD_LIMIT: Duration = Duration::from_secs(600);

/// What a compiler printed on its standard output, or else its complaint.
pub type Compiled = Result<String, String>;

pub fn scratch() -> Result<TempDir> {
    TempDir::with_prefix("wakeline-")
        .map_err(Error::io("create a folder in", &std::env::temp_dir()))
}

#[derive(Debug, Clone)]
pub struct Compiler {
    program: PathBuf,
    language: Language,
    is_gnu_like: bool,
    /// Ours, which come before the inputs so that the user's override them.
    defaults: Vec<OsString>,
    flags: Vec<OsString>,
}

impl Compiler {
    /// `headers` is the folder of the source file.
    pub fn new(
        program: Option<&Path>,
        language: Language,
        models: &[Model],
        flags: &[String],
        headers: &Path,
    ) -> Self {
        let program = program.unwrap_or(Path::new(if language == Language::Cxx {
            "g++"
        } else {
            "gfortran"
        }));
        let name = program.file_name().unwrap_or_default().to_string_lossy();
        let is_nvidia = name.starts_with("nv") || name.starts_with("pg");
        let is_intel = ["icpx", "icx", "ifx", "ifort"].iter().any(|intel| name.starts_with(intel));
        let mut defaults = vec!["-O2"];
        for model in models {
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
        if name.contains("gfortran") {
            // A macro can make a line longer than it was written.
            defaults.push("-ffree-line-length-none");
        }
        let mut defaults: Vec<_> = defaults.into_iter().map(OsString::from).collect();
        defaults.extend(["-I".into(), absolute(&headers.join(".")).into()]);
        let program =
            if program.components().count() > 1 { absolute(program) } else { program.into() };
        Self {
            program,
            language,
            is_gnu_like,
            defaults,
            flags: flags.iter().map(|flag| anchor(flag)).collect(),
        }
    }

    /// Writes `text` into `folder` under a name that the compiler knows the language by.
    pub fn write_source(&self, folder: &Path, text: &str) -> Result<&'static str> {
        let name =
            if self.language == Language::Cxx { "wakeline_unit.cpp" } else { "wakeline_unit.F90" };
        files::write(&folder.join(name), text).map(|()| name)
    }

    /// Runs the compiler in `folder`, where no module file of the user's can shadow a new one.
    pub fn run(&self, folder: &Path, arguments: &[&OsStr]) -> Result<Compiled> {
        let mut command = Command::new(&self.program);
        capture(command.args(&self.defaults).args(arguments).args(&self.flags), folder)
    }

    /// Builds `inputs`, which may be sources or objects, into the program `folder/program`.
    pub fn link(&self, folder: &Path, inputs: &[&OsStr]) -> Result<Result<PathBuf, String>> {
        // Functions that the region does not call may need symbols from the rest of the user's program.
        let ours = ["-o", "program", "-Wl,--gc-sections"].map(OsStr::new);
        Ok(self.run(folder, &[&ours, inputs].concat())?.map(|_| folder.join("program")))
    }

    /// Whether its objects stay valid when their symbols are made local. C++ merges symbols between
    /// objects, and link-time optimisation keeps a second copy of them.
    pub fn has_plain_objects(&self) -> bool {
        let optimises_at_link =
            self.flags.iter().any(|flag| flag.to_string_lossy().starts_with("-flto"));
        let is_gfortran = self
            .program
            .file_name()
            .is_some_and(|name| name.to_string_lossy().contains("gfortran"));
        is_gfortran && !optimises_at_link
    }

    /// Whether GCC has a compiler for some accelerator. Without one, offloaded code runs on the host.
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

    pub fn can_precompile_headers(&self) -> bool {
        self.is_gnu_like && self.language == Language::Cxx
    }

    /// Its version, its flags and the files that they name.
    pub fn fingerprint(&self) -> Result<String> {
        let version = capture(Command::new(&self.program).arg("--version"), scratch()?.path())?;
        let named =
            self.flags.iter().filter_map(|flag| std::fs::read(flag).ok()).map(files::digest);
        Ok(format!("{self:?} {version:?} {:?}", named.collect::<Vec<_>>()))
    }
}

/// Runs a build command in `folder`.
pub fn capture(command: &mut Command, folder: &Path) -> Result<Compiled> {
    let path = folder.join("output");
    let output = File::create(&path).map_err(Error::io("create", &path))?;
    let exit =
        process::run(command.current_dir(folder).env("TMPDIR", folder), output, BUILD_LIMIT)?;
    Ok(match exit.status {
        None => Err(format!("the compiler ran for more than {} s", BUILD_LIMIT.as_secs())),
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
fn anchor(flag: &str) -> OsString {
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

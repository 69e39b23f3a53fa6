//! The options that `regions` and `tune` share, and the TOML file that can hold any option.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use wakeline_tuner::source::{Language, Model, Options};
use wakeline_tuner::{Config, Value};

use crate::common::Result;

#[derive(clap::Args)]
#[command(next_help_heading = "Reading and compiling")]
pub struct SourceArgs {
    /// Set a macro or constant, replacing its value in the source
    #[arg(long, short = 'D', visible_alias = "define", value_name = "NAME=VALUE", value_parser = assignment)]
    pub dim: Vec<(String, String)>,
    /// The compiler [default: g++ or gfortran]
    #[arg(long, value_name = "PROGRAM")]
    compiler: Option<PathBuf>,
    /// Compiler flags, split as a shell would; they follow -O2 and the flag of the model
    #[arg(long, alias = "flag", allow_hyphen_values = true)]
    flags: Vec<String>,
    /// c++ or fortran [default: from the file]
    #[arg(long)]
    language: Option<Language>,
    /// openacc or openmp [default: from the region]
    #[arg(long)]
    model: Option<Model>,
}

impl SourceArgs {
    pub fn options(&self) -> Result<Options> {
        let mut flags = Vec::new();
        for text in &self.flags {
            flags.extend(
                shlex::split(text).ok_or_else(|| format!("a quote is not closed in `{text}`"))?,
            );
        }
        let Self { language, model, .. } = *self;
        let (compiler, dimensions) = (self.compiler.clone(), config(&self.dim));
        Ok(Options { language, model, compiler, flags, dimensions, ..Options::default() })
    }
}

pub fn assignment(text: &str) -> std::result::Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((name.trim().into(), value.trim().into()))
}

/// The assignments as a `Config`. A name that is assigned twice keeps its last value.
pub fn config(assignments: &[(String, String)]) -> Config {
    let is_last = |&(at, (name, _)): &(usize, &(String, String))| {
        !assignments[at + 1..].iter().any(|(later, _)| later == name)
    };
    let last = assignments.iter().enumerate().filter(is_last);
    last.map(|(_, (name, value))| (&**name, Value::parse(value))).collect()
}

/// The command-line arguments that a TOML file stands for. Each key is the name of an option, so
/// every option works in a file without further code.
pub fn arguments_of(path: &Path) -> Result<Vec<OsString>> {
    let text = std::fs::read_to_string(path)
        .map_err(|cause| format!("cannot read {}: {cause}", path.display()))?;
    let table: toml::Table =
        text.parse().map_err(|cause| format!("{}: {cause}", path.display()))?;
    let mut arguments = Vec::new();
    for (key, value) in table {
        let key = key.trim().to_lowercase().replace('_', "-");
        let option = match &*key {
            "params" | "parameters" => "param",
            "restrictions" => "restrict",
            "dims" | "dimensions" => "dim",
            "metrics" => "metric",
            "file" => "source",
            "config" => {
                return Err(format!("{} cannot name another `config`", path.display()).into());
            }
            key => key,
        };
        let texts = match value {
            toml::Value::Boolean(set) => {
                arguments.extend(set.then(|| format!("--{option}").into()));
                continue;
            }
            toml::Value::Table(entries) => {
                entries.iter().map(|(name, value)| format!("{name}={}", plain(value))).collect()
            }
            toml::Value::Array(items) => items.iter().map(plain).collect(),
            value => vec![plain(&value)],
        };
        for text in texts {
            let is_path = ["source", "replay", "cache", "t1", "t4"].contains(&option);
            let mut argument = OsString::from(format!("--{option}="));
            argument.push(if is_path {
                path.parent().unwrap_or(path).join(text)
            } else {
                text.into()
            });
            arguments.push(argument);
        }
    }
    Ok(arguments)
}

/// A TOML value as the text of an option: a string without quotes, anything else as Python.
fn plain(value: &toml::Value) -> String {
    match value {
        toml::Value::String(text) => text.clone(),
        value => python(value),
    }
}

fn python(value: &toml::Value) -> String {
    match value {
        toml::Value::String(text) => format!("{text:?}"),
        toml::Value::Integer(int) => int.to_string(),
        toml::Value::Float(float) => format!("{float:?}"),
        toml::Value::Boolean(switch) => if *switch { "True" } else { "False" }.into(),
        toml::Value::Datetime(date) => date.to_string(),
        toml::Value::Array(items) => {
            format!("[{}]", items.iter().map(python).collect::<Vec<_>>().join(", "))
        }
        toml::Value::Table(_) => "<a table>".into(),
    }
}

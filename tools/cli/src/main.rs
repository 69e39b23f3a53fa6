//! The `wakeline` command. Each subcommand is a module with `Args` and `run`.

mod regions;
mod settings;
mod tune;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{Parser, Subcommand};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Test and tune how code runs.
#[derive(Parser)]
#[command(name = "wakeline", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// List the tunable regions of a C++ or Fortran file, with their arguments
    Regions(Box<regions::Args>),
    /// Find the fastest configuration of a region, or search a Kernel Tuner cache
    Tune(Box<tune::Args>),
}

fn run(command: Command) -> Result {
    match command {
        Command::Regions(args) => regions::run(*args),
        Command::Tune(args) => tune::run(*args),
    }
}

/// Writes to standard output. A reader that has seen enough, as `head` does, is no error.
fn print(text: impl std::fmt::Display) -> Result {
    match io::stdout().write_all(text.to_string().as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

fn main() -> ExitCode {
    match run(Cli::parse().command) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

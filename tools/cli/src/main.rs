//! The `wakeline` command. Each subcommand is a module with `Args` and `run`.

mod diff;
mod export;
mod output;
mod regions;
mod settings;
mod show;
mod tune;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{Parser, Subcommand};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// Test and tune how code runs.
#[derive(Parser)]
#[command(name = "wakeline", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Print a trace's profile, and what does not add up in it
    Show(show::Args),
    /// Compare two traces. Exits with 1 if they differ, and with 2 if it cannot tell
    Diff(diff::Args),
    /// Write traces as one Chrome trace, for Perfetto
    Export(export::Args),
    /// List the tunable regions of a C++ or Fortran file, with their arguments
    Regions(Box<regions::Args>),
    /// Find the fastest configuration of a region, or search a Kernel Tuner cache
    Tune(Box<tune::Args>),
}

fn run(command: Command) -> Result<ExitCode> {
    match command {
        Command::Show(args) => show::run(args),
        Command::Diff(args) => return diff::run(args),
        Command::Export(args) => export::run(args),
        Command::Regions(args) => regions::run(*args),
        Command::Tune(args) => tune::run(*args),
    }
    .map(|()| ExitCode::SUCCESS)
}

/// Writes to standard output. A reader that has seen enough, as `head` does, is no error.
fn print(text: impl std::fmt::Display) -> Result {
    match io::stdout().write_all(text.to_string().as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

fn non_negative(text: &str) -> std::result::Result<f64, &'static str> {
    text.trim()
        .parse()
        .ok()
        .filter(|&number| number >= 0.0)
        .ok_or("expected a number that is not negative")
}

/// Runs two jobs side by side.
fn join<A: Send, B>(first: impl FnOnce() -> A + Send, second: impl FnOnce() -> B) -> (A, B) {
    std::thread::scope(|scope| {
        let (first, second) = (scope.spawn(first), second());
        (first.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), second)
    })
}

fn main() -> ExitCode {
    let command = Cli::parse().command;
    // As with diff(1), 1 means that there are differences.
    let failure = if matches!(command, Command::Diff(_)) { 2 } else { 1 };
    match run(command) {
        Ok(code) => code,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(failure)
        }
    }
}

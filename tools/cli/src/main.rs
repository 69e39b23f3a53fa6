//! The `wakeline` command. Each subcommand is a module with `Args` and `run`.

mod check;
mod common;
mod diff;
mod export;
mod junit;
mod overwrite;
mod regions;
mod settings;
mod show;
mod tune;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use common::Result;

/// Test and tune how code runs.
#[derive(Parser)]
#[command(name = "wakeline", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run assertions on traces or JSON logs. Exits with 1 if one fails, and with 2 if it cannot tell
    Check(check::Args),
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
        Command::Check(args) => return check::run(args),
        Command::Show(args) => show::run(args),
        Command::Diff(args) => return diff::run(args),
        Command::Export(args) => export::run(args),
        Command::Regions(args) => regions::run(*args),
        Command::Tune(args) => tune::run(*args),
    }
    .map(|()| ExitCode::SUCCESS)
}

fn main() -> ExitCode {
    let command = Cli::parse().command;
    // As with diff(1), 1 is an answer of these two: a rule fails, or the traces differ.
    let failure = if matches!(command, Command::Check(_) | Command::Diff(_)) { 2 } else { 1 };
    match run(command) {
        Ok(code) => code,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(failure)
        }
    }
}

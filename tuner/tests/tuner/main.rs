//! The tuner as a user of the library sees it. The tests need g++ and gfortran.

mod caches;
#[cfg(feature = "closures")]
mod closures;
mod directives;
mod reading;
mod regions;
mod search;
mod spaces;

use wakeline_tuner::source::{Options, Source};
use wakeline_tuner::{Config, Report, Result, Status};

fn parse_with(name: &str, text: &str, dimensions: &[(&str, i32)]) -> Result<Source> {
    let dimensions = dimensions.iter().copied().collect();
    Source::parse(name, text, &Options { dimensions, ..Options::default() })
}

fn parse(name: &str, text: &str) -> Source {
    parse_with(name, text, &[]).unwrap()
}

fn statuses(report: &Report) -> Vec<Status> {
    report.trials().iter().map(|trial| trial.outcome.status).collect()
}

fn int(config: &Config, name: &str) -> i32 {
    config.int(name).unwrap()
}

#[track_caller]
fn assert_error<T>(result: Result<T>, parts: &[&str]) {
    let Err(error) = result else { panic!("expected an error with {parts:?}") };
    assert!(
        parts.iter().all(|part| error.to_string().contains(part)),
        "{parts:?} not in:\n{error}"
    );
}

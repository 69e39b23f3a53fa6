//! Strategies, events and reports.

use std::collections::HashSet;
use std::time::Duration;

use wakeline::prelude::*;
use wakeline_tuner::events::*;
use wakeline_tuner::{Config, Outcome, Report, Space, Status, Strategy, Target, Tuner};

use crate::{assert_error, int};

const STRATEGIES: [Strategy; 3] = [Strategy::Guided, Strategy::Exhaustive, Strategy::Random];

fn tried(report: &Report) -> Vec<String> {
    report.trials().iter().map(|trial| trial.config.to_string()).collect()
}

fn line(values: impl IntoIterator<Item = i32>) -> Space {
    Space::builder().parameter("x", values).build().unwrap()
}

/// Gives the same outcome to all, and asks for batches.
struct Wide(Outcome);

impl Target for Wide {
    fn evaluate(&mut self, _: &Config) -> wakeline_tuner::Result<Outcome> {
        Ok(self.0.clone())
    }

    fn width(&self) -> usize {
        3
    }
}

#[test]
fn a_budget_buys_that_many_distinct_valid_configurations() {
    let space =
        Space::builder().parameter("one", [7]).parameter("two", [0, 1]).parameter("x", 1..=12);
    let space = space.restrict("x % 3 or two").build().unwrap();
    let valid: HashSet<_> = space.configs().map(|config| config.to_string()).collect();
    for outcome in
        [Outcome::timed(vec![0.0]), Outcome::timed(vec![2.0]), Outcome::failed(Status::Crashed, "")]
    {
        for (strategy, budget) in
            STRATEGIES.into_iter().flat_map(|s| [1, 2, 7, 19, 20, 1000].map(|b| (s, b)))
        {
            let tried = tried(
                &Tuner::new(&space)
                    .strategy(strategy)
                    .budget(budget)
                    .run(&mut Wide(outcome.clone()))
                    .unwrap(),
            );
            let distinct: HashSet<_> = tried.iter().cloned().collect();
            assert_eq!(
                (tried.len(), distinct.len()),
                (budget.min(20), budget.min(20)),
                "{strategy:?}"
            );
            assert!(distinct.is_subset(&valid));
        }
    }
    assert_error(
        Tuner::new(&space).budget(0).run(&mut Wide(Outcome::timed(vec![1.0]))),
        &["at least 1"],
    );
}

#[test]
fn the_seed_decides_the_search() {
    let space = line(1..=200);
    for strategy in [Strategy::Guided, Strategy::Random] {
        let mut target =
            |config: &Config| Outcome::timed(vec![f64::from(int(config, "x") % 17 + 1)]);
        let mut search = |seed| {
            tried(
                &Tuner::new(&space)
                    .strategy(strategy)
                    .budget(15)
                    .seed(seed)
                    .run(&mut target)
                    .unwrap(),
            )
        };
        assert_eq!(search(1), search(1));
        assert_ne!(search(1), search(2));
    }
}

#[test]
fn the_default_strategy_beats_chance_even_where_powers_of_two_are_bad() {
    let names = ["a", "b", "c", "d"];
    let space = names
        .iter()
        .fold(Space::builder(), |space, name| space.parameter(name, 1..=20))
        .build()
        .unwrap();
    let mut target = |config: &Config| {
        let misses =
            names.iter().zip([3, 19, 11, 6]).map(|(name, best)| (int(config, name) - best).abs());
        match int(config, "a") {
            17.. => Outcome::failed(Status::CompileFailed, ""),
            _ => Outcome::timed(vec![f64::from(10 + misses.sum::<i32>())]),
        }
    };
    let mut regret = |strategy| -> f64 {
        let search = |seed| {
            Tuner::new(&space).strategy(strategy).budget(50).seed(seed).run(&mut target).unwrap()
        };
        (0..3)
            .map(search)
            .map(|report| report.best().unwrap().outcome.time_ms.unwrap() - 10.0)
            .sum()
    };
    assert!(regret(Strategy::Guided) < regret(Strategy::Random) / 2.0);
}

#[test]
fn a_time_limit_ends_the_search() {
    let report = Tuner::new(&line(1..=9))
        .time_limit(Duration::ZERO)
        .run(&mut Wide(Outcome::timed(vec![1.0])))
        .unwrap();
    assert_eq!(
        (report.trials().len(), report.notes()),
        (1, &["the search stopped at its time limit".to_string()][..])
    );
}

#[test]
fn progress_is_events() {
    let mut target = |config: &Config| match int(config, "x") {
        2 => Outcome::failed(Status::WrongAnswer, ""),
        x => Outcome::timed(vec![f64::from(x)]),
    };
    let trace = record(|| drop(Tuner::new(&line(1..=3)).run(&mut target).unwrap()));
    contains_exactly!(
        trace,
        [
            BeginTuning { planned: 3 },
            BeginTrial { index: 0, config: "x=1" },
            EndTrial { index: 0, cached: false },
            NewBest { config: "x=1" },
            BeginTrial { index: 1 },
            EndTrial { status: eq(Status::WrongAnswer) },
            BeginTrial { index: 2 },
            EndTrial { status: eq(Status::Ok) },
            EndTuning { evaluations: 3 },
        ]
    );
    assert!(pattern![NewBest { config: "x=2" }].check(&trace).is_err());
}

#[test]
fn an_erratic_configuration_is_no_rival_if_all_its_calls_are_slow() {
    let samples = [vec![1.0; 5], vec![2.0, 2.0, 5.0, 5.0, 5.0]];
    let mut target =
        |config: &Config| Outcome::timed(samples[config.int::<usize>("x").unwrap()].clone());
    assert!(Tuner::new(&line(0..2)).run(&mut target).unwrap().within_noise().is_empty());
}

#[test]
fn a_lead_within_noise_is_said_to_be() {
    let report = |samples: [[f64; 3]; 2]| {
        let mut target =
            |config: &Config| Outcome::timed(samples[config.int::<usize>("x").unwrap()].into());
        Tuner::new(&line(0..2)).run(&mut target).unwrap().to_string()
    };
    assert!(report([[1.0, 1.0, 1.0], [1.02, 1.02, 1.02]]).contains("within noise"));
    assert!(report([[0.7, 1.0, 1.3], [1.0, 1.2, 1.4]]).contains("within noise"));
    assert!(!report([[0.99, 1.0, 1.01], [1.19, 1.2, 1.21]]).contains("within noise"));
}

#[test]
fn a_report_is_a_table_and_t4() {
    let mut target = |config: &Config| match int(config, "x") {
        1 => Outcome::failed(Status::TimedOut, "it ran for more than 5.0 s"),
        x => Outcome::timed(vec![12.0 / f64::from(x)]),
    };
    let space = line(1..=3);
    let report = Tuner::new(&space).metric("rate", "x / time").run(&mut target).unwrap();
    let expected = "rank  x      time  spread  vs best   rate\n   \
                       1  3  4.000 ms    0 ns    1.00x  0.750\n   \
                       2  2  6.000 ms    0 ns    1.50x  0.333\n\n\
                    Best of 3: x=3 (4.000 ms)\n\n1 failed:\n  x=1: timed out: it ran for more than 5.0 s\n";
    assert_eq!(report.to_string(), expected);

    let t4: serde_json::Value = serde_json::from_str(&report.to_t4()).unwrap();
    let [failed, _, best] = &t4["results"].as_array().unwrap()[..] else { panic!("{t4}") };
    assert_eq!((&failed["invalidity"], &failed["correctness"]), (&"timeout".into(), &0.into()));
    assert_eq!(
        (&best["configuration"]["x"], &best["measurements"][0]["value"]),
        (&3.into(), &4.0.into())
    );
    assert_error(
        Tuner::new(&space).metric("rate", "y / time").run(&mut target),
        &["`y` is unknown"],
    );
}

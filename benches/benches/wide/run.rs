//! Times and checks the chosen kernels on one space, and prints their table.

use std::error::Error;
use std::thread;
use std::time::{Duration, Instant};

use wakeline::Result;
use wakeline::prelude::*;
use wakeline_benches::{Table, interleaved, median, seconds_per_queued_call, time};

use crate::choice::Choice;
use crate::data::Checksum;
use crate::job::{Entry, F32, Group, Job, Size};
use crate::peer::Peer;
use crate::peers::Language;

/// The first sample lasts this many times as long as the others, since idle clocks are slow.
const WARM_UP: u32 = 20;

/// How much wider a tolerance is with fast math.
const LOOSER: f64 = 20.0;

pub struct Method {
    pub peer: Option<Language>,
    /// Whether both sides may round loosely.
    pub is_fast: bool,
    pub size: Size,
    pub rounds: usize,
    /// The least length of a sample.
    pub span: Duration,
}

/// A job that has been called once.
struct Started<'a, E> {
    exec: &'a E,
    entry: &'a Entry<E>,
    n: usize,
    job: Job<E>,
    first_seconds: f64,
    first_answer: Checksum,
}

impl<'a, E: ExecutionSpace> Started<'a, E> {
    fn new(exec: &'a E, entry: &'a Entry<E>, n: usize) -> Result<Self> {
        let job = (entry.prepare)(exec, n)?;
        exec.fence("prepared")?;
        let start = Instant::now();
        let value = job.call(exec)?;
        exec.fence("first call")?;
        let first_seconds = start.elapsed().as_secs_f64();
        let first_answer = job.checksum(exec, value)?;
        Ok(Self { exec, entry, n, job, first_seconds, first_answer })
    }

    fn time(&self, span: Duration) -> f64 {
        let name = self.entry.name;
        let call = || _ = self.job.call(self.exec).expect(name);
        seconds_per_queued_call(span, call, || self.exec.fence("sample").expect(name))
    }

    /// Prints the row. Gives the peer's time over ours, and whether the answers were right.
    fn measure(
        &self,
        table: &Table,
        peer: Option<&mut Peer>,
        &Method { rounds, span, is_fast, .. }: &Method,
    ) -> Result<(Option<f64>, bool)> {
        let Entry { name, tolerance, .. } = *self.entry;
        // A tolerance that is wide already is for results that one rounding can flip.
        let tolerance = if is_fast && tolerance <= F32 { LOOSER * tolerance } else { tolerance };
        let (expected, ours, theirs) = match peer {
            Some(peer) => {
                let expected = peer.set(name, "f32", self.n, || self.time(span)).0;
                let [ours, theirs] =
                    interleaved(rounds, [&mut || self.time(span), &mut || peer.time(span)]);
                (expected, ours, Some(theirs))
            }
            None => {
                self.time(span);
                let ours = median((0..rounds).map(|_| self.time(span)).collect());
                (self.first_answer.sum, ours, None)
            }
        };
        // A later launch may run other code than the first.
        let last_answer = self.job.checksum(self.exec, self.job.call(self.exec)?)?;
        let errors = [self.first_answer, last_answer].map(|answer| answer.distance_to(expected));
        let is_right = errors.iter().all(|&error| error <= tolerance);
        let ratio = theirs.map(|theirs| theirs / ours);
        table.row(&[
            format!("{name} {}", self.n),
            ratio.map_or_else(String::new, |ratio| format!("{ratio:.2}")),
            time(ours),
            theirs.map_or_else(String::new, time),
            time(self.first_seconds),
            match is_right {
                true => format!("{:.0e}", errors[0].max(errors[1])),
                false => format!("WRONG: {:.0e} at first, {:.0e} at last", errors[0], errors[1]),
            },
        ]);
        Ok((ratio, is_right))
    }
}

/// Says whether every answer was right. A kernel that fails does not stop the others.
pub fn compare<E: ExecutionSpace>(
    exec: &E,
    title: &str,
    groups: &[Group<E>],
    choice: &Choice,
    method: &Method,
) -> Result<bool, Box<dyn Error>> {
    let (language, sources) = (method.peer, Vec::from_iter(groups.iter().map(|it| it.peer_source)));
    let is_fast = method.is_fast;
    let compiler =
        thread::spawn(move || language.map(|it| it.start(&sources, is_fast)).transpose());
    let (mut all, mut failed) = (Vec::new(), Vec::new());
    for entry in groups.iter().flat_map(|group| &group.entries) {
        for (name, n) in choice.cases(&[entry.name], &[entry.sizes[method.size as usize]]) {
            match Started::new(exec, entry, n) {
                Ok(started) => all.push(started),
                Err(cause) => failed.push(format!("{name} ({cause})")),
            }
        }
    }
    let mut peer = compiler.join().expect("it does not panic").unwrap_or_else(|cause| {
        println!("\nNo peer: {cause}");
        None
    });

    let peer_name = language.map_or("no peer", Language::name);
    let columns = ["kernel and size", "speed-up", "Wakeline", peer_name, "first call", "error"];
    let table = Table::new(title, &columns);
    if let Some(first) = all.first() {
        first.time(method.span * WARM_UP);
    }
    let mut ratios = Vec::new();
    for started in all {
        let (ratio, is_right) = started.measure(&table, peer.as_mut(), method)?;
        ratios.extend(ratio.map(|ratio| (ratio, started.entry.name)));
        if !is_right {
            failed.push(started.entry.name.to_owned());
        }
    }
    summarise(&ratios);
    if !failed.is_empty() {
        println!("\nFAILED: {}", failed.join(", "));
    }
    Ok(failed.is_empty())
}

fn summarise(ratios: &[(f64, &str)]) {
    let Some((worst, name)) = ratios.iter().min_by(|a, b| a.0.total_cmp(&b.0)) else { return };
    let count = ratios.len();
    let mean = (ratios.iter().map(|(ratio, _)| ratio.ln()).sum::<f64>() / count as f64).exp();
    println!("\nGeometric mean of {count}: {mean:.2}. Worst: {worst:.2}, {name}.");
}

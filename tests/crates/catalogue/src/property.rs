//! One entry of the catalogue, and the making of its logs.

use std::rc::Rc;

use fastrand::Rng;

/// Which log of a property to make.
#[derive(Clone, Copy, Debug)]
pub enum Variation {
    /// One that satisfies the property.
    Holding,
    /// The same, with events at the end that break it.
    Broken,
    /// The first, with a few events removed, repeated or moved by this seed. It may or may not hold.
    Mutated(u64),
}

/// A property and a log.
pub struct Case {
    /// How many events there are before those that break the property.
    pub holding: usize,
    /// Runs the assertion, which panics if it fails.
    pub assert: Box<dyn Fn()>,
    /// Whether the property holds, by a hand-written loop.
    pub by_hand: Box<dyn Fn() -> bool>,
}

/// A claim about a log.
pub struct Property {
    /// The claim in a few words.
    pub name: &'static str,
    /// Makes a log of at least so many events.
    pub case: Box<dyn Fn(usize, Variation) -> Case>,
}

/// The logs of one kind of system.
pub struct Domain<E, S> {
    pub log: fn(usize) -> Vec<E>,
    /// Turns a log into what an assertion takes.
    pub subject: fn(Vec<E>) -> S,
}

impl<E: Clone + 'static, S: 'static> Domain<E, S> {
    pub fn property(
        &self,
        name: &'static str,
        breach: &[E],
        assert: fn(&S),
        by_hand: fn(&S) -> bool,
    ) -> Property {
        let (log, subject, breach) = (self.log, self.subject, breach.to_vec());
        let case = move |events, variation| {
            let mut log = log(events);
            let holding = log.len();
            match variation {
                Variation::Holding => {}
                Variation::Broken => log.extend_from_slice(&breach),
                Variation::Mutated(seed) => mutate(&mut log, &breach, &mut Rng::with_seed(seed)),
            }
            let one = Rc::new(subject(log));
            let other = Rc::clone(&one);
            Case {
                holding,
                assert: Box::new(move || assert(&one)),
                by_hand: Box::new(move || by_hand(&other)),
            }
        };
        Property { name, case: Box::new(case) }
    }
}

fn mutate<E: Clone>(log: &mut Vec<E>, breach: &[E], rng: &mut Rng) {
    if rng.u8(..4) == 0 {
        log.extend_from_slice(breach);
    }
    for _ in 0..rng.usize(1..4) {
        let (from, to) = (rng.usize(..log.len()), rng.usize(..log.len()));
        match rng.u8(..3) {
            0 => drop(log.remove(from)),
            1 => log.insert(to, log[from].clone()),
            _ => log.swap(from, to),
        }
    }
}

/// How many scripts are under way at once.
pub const WORKERS: u32 = 32;

/// An id that no generated log has, for the events that break a property.
pub const FRESH: u32 = 4_000_000_000;

/// Interleaves scripts at random until there are enough events, and lets each run to its end. `script` is given
/// its worker and its own number.
pub fn interleave<E>(
    events: usize,
    mut script: impl FnMut(u32, u32, &mut Rng) -> Vec<E>,
) -> Vec<E> {
    let (mut log, mut rng, mut started) = (Vec::with_capacity(events + 1000), Rng::with_seed(1), 0);
    let mut running = Vec::from_iter((0..WORKERS).map(|worker| (worker, Vec::new().into_iter())));
    while !running.is_empty() {
        let place = rng.usize(..running.len());
        let (worker, rest) = &mut running[place];
        match rest.next() {
            Some(event) => log.push(event),
            None if log.len() >= events => drop(running.swap_remove(place)),
            None => {
                (*rest, started) = (script(*worker, started, &mut rng).into_iter(), started + 1)
            }
        }
    }
    log
}

/// Whether `$holds` is true for each event that fits its pattern.
macro_rules! all {
    ($log:expr, { $($pattern:pat $(if $guard:expr)? => $holds:expr),+ $(,)? }) => {
        $log.iter().all(|event| match *event {
            $($pattern $(if $guard)? => $holds,)+
            #[allow(unreachable_patterns)]
            _ => true,
        })
    };
}

pub(crate) use all;

/// For an arm of `all!` that only keeps track of something.
pub fn note<T>(_: T) -> bool {
    true
}

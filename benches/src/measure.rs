use std::time::{Duration, Instant};

/// Takes one sample and returns its seconds.
pub type Rival<'a> = &'a mut dyn FnMut() -> f64;

/// The median seconds of each rival. They take turns, so that a noisy moment hits all of them.
pub fn interleaved<const N: usize>(rounds: usize, mut rivals: [Rival<'_>; N]) -> [f64; N] {
    let mut samples = [const { Vec::new() }; N];
    for _ in 0..rounds {
        for (rival, samples) in rivals.iter_mut().zip(&mut samples) {
            samples.push(rival());
        }
    }
    samples.map(median)
}

/// The middle sample.
pub fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

/// One sample: the mean seconds of `work` over a batch of calls that lasts at least `span`.
pub fn seconds_per_call(span: Duration, work: impl FnMut()) -> f64 {
    seconds_per_queued_call(span, work, || ())
}

/// The same for calls that only queue their work. `finish` waits for it at the end of a batch.
pub fn seconds_per_queued_call(span: Duration, mut work: impl FnMut(), finish: impl Fn()) -> f64 {
    work();
    finish();
    let mut calls = 1_u32;
    loop {
        let start = Instant::now();
        for _ in 0..calls {
            work();
        }
        finish();
        let elapsed = start.elapsed();
        if elapsed >= span {
            return elapsed.as_secs_f64() / f64::from(calls);
        }
        calls *= 2;
    }
}

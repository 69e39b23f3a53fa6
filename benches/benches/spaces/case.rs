//! A piece of work with a checksum, and the inputs that all sides use.

use std::time::Duration;

use wakeline::kernel::Element;
use wakeline::prelude::*;
use wakeline_benches::seconds_per_queued_call;

pub const BINS: usize = 256;
pub const SPAN: Duration = Duration::from_millis(15);

pub trait Real: Float + From<i8> + From<u16> + Into<f64> + std::iter::Sum {
    const NAME: &str;
}

impl Real for f32 {
    const NAME: &str = "f32";
}

impl Real for f64 {
    const NAME: &str = "f64";
}

pub struct Case {
    run: Box<dyn FnMut()>,
    finish: Box<dyn Fn()>,
    /// After one run.
    pub checksum: f64,
}

impl Case {
    /// `checksum` gets what the first run returned.
    pub fn new<T>(mut run: impl FnMut() -> T + 'static, checksum: impl FnOnce(T) -> f64) -> Self {
        let checksum = checksum(run());
        let run = Box::new(move || drop(std::hint::black_box(run())));
        Self { run, finish: Box::new(|| ()), checksum }
    }

    /// Work on a space, where a sample ends with a fence.
    pub fn on<E: ExecutionSpace, T>(
        exec: &E,
        mut run: impl FnMut(&E) -> wakeline::Result<T> + 'static,
        checksum: impl FnOnce(T) -> f64,
    ) -> Self {
        let (exec, fenced) = (exec.clone(), exec.clone());
        let finish = Box::new(move || fenced.fence("sample").unwrap());
        Self { finish, ..Self::new(move || run(&exec).unwrap(), checksum) }
    }

    /// One sample, taken as the peers take theirs.
    pub fn time(&mut self) -> f64 {
        seconds_per_queued_call(SPAN, &mut self.run, &self.finish)
    }

    #[track_caller]
    pub fn assert_agrees(&self, theirs: f64, what: &str) {
        self.assert_near(theirs, 1e-9, what);
    }

    #[track_caller]
    pub fn assert_near(&self, theirs: f64, tolerance: f64, what: &str) {
        let ours = self.checksum;
        assert!(
            (ours - theirs).abs() <= tolerance * theirs.abs(),
            "{what}: {ours} is not {theirs}"
        );
    }
}

/// Small whole numbers with mean zero, so that sums are exact in any order.
pub fn wave<T: Real>(n: usize, period: i8) -> Vec<T> {
    (0..period).map(|phase| T::from(phase - period / 2)).cycle().take(n).collect()
}

pub fn samples<T: Real>(n: usize) -> Vec<T> {
    let (scale, hash) = (T::from(256_u16), |i: usize| (i as u32).wrapping_mul(2_654_435_761) >> 16);
    (0..n).map(|i| T::from(hash(i) as u16) / (scale * scale)).collect()
}

pub fn weigh<T: Copy + Into<f64>>(values: &[T]) -> f64 {
    values.iter().enumerate().map(|(i, &value)| value.into() * (i % 4 + 1) as f64).sum()
}

/// The checksum of what a case leaves in a view.
pub fn of_view<T: Element + Into<f64>, E: ExecutionSpace, const R: usize, Run>(
    view: &View<T, E, R>,
) -> impl FnOnce(Run) -> f64 + use<T, E, R, Run> {
    let view = view.clone();
    move |_| weigh(&view.to_vec().unwrap())
}

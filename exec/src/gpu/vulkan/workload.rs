//! Estimates how long work keeps the device busy, so that no submission comes near the limit of a
//! display's watchdog, which is two seconds on some systems.
//!
//! A shader starts with a guess that suits a slow device. Each finished batch then bounds the time
//! of its shaders from above. The estimates decide only where submissions end, which no event shows.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use smallvec::SmallVec;
use wakeline_kernel::ir::Shader;

/// A dispatch of fewer indices leaves part of a device idle, and takes as long.
const FILLS_A_DEVICE: u64 = 1 << 16;
/// Bounds what an estimate that is far too high can cost.
const MOST_SLICES: u64 = 1024;
/// For a small integrated GPU.
const NANOS_PER_OPERATION: f32 = 0.005;
pub const NANOS_PER_BYTE: f32 = 0.05;
const GUESSED_TURNS: f32 = 4000.0;

/// A shader's estimated time for each index, in nanoseconds.
pub struct Pace(AtomicU32);

impl Pace {
    pub fn guess(shader: &Shader) -> Self {
        let turns = if shader.has_user_loops { GUESSED_TURNS } else { 1.0 };
        Self((shader.values as f32 * turns * NANOS_PER_OPERATION).to_bits().into())
    }

    fn get(&self) -> f32 {
        f32::from_bits(self.0.load(Relaxed))
    }

    /// Into how many slices a dispatch is cut so that each fits the budget, and the time of one.
    pub fn slices(&self, indices: u64, budget: f32) -> (u64, f32) {
        let nanos = self.get() * indices.max(FILLS_A_DEVICE) as f32;
        if nanos <= budget {
            return (1, nanos);
        }
        let most = (indices / FILLS_A_DEVICE).clamp(1, MOST_SLICES);
        let slices = ((nanos / budget).ceil() as u64).min(most);
        (slices, nanos / slices as f32)
    }
}

/// Each shader of a recording, with the indices of all its dispatches.
#[derive(Default)]
pub struct Workload(SmallVec<[(&'static Pace, f32); 4]>);

impl Workload {
    pub fn add(&mut self, pace: &'static Pace, indices: u64) {
        self.add_scaled(pace, indices.max(FILLS_A_DEVICE) as f32);
    }

    pub fn include(&mut self, other: &Self) {
        other.0.iter().for_each(|&(pace, indices)| self.add_scaled(pace, indices));
    }

    fn add_scaled(&mut self, pace: &'static Pace, indices: f32) {
        match self.0.iter_mut().rfind(|(known, _)| std::ptr::eq(*known, pace)) {
            Some((_, total)) => *total += indices,
            None => self.0.push((pace, indices)),
        }
    }

    pub fn nanos(&self) -> f32 {
        self.0.iter().map(|(pace, indices)| pace.get() * indices).sum()
    }

    /// Learns that the work took no longer than this.
    pub fn took_at_most(&self, time: Duration) {
        for (pace, indices) in &self.0 {
            let bound = time.as_nanos() as f32 / indices;
            if bound < pace.get() {
                pace.0.store(bound.to_bits(), Relaxed);
            }
        }
    }

    /// Learns that the work overran its estimate. Any of its shaders may have taken all that time.
    pub fn overran(&self, time: Duration) {
        for (pace, indices) in &self.0 {
            pace.0.store((time.as_nanos() as f32 / indices).to_bits(), Relaxed);
        }
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slices_follow_what_batches_have_shown() {
        let shader = Shader { has_user_loops: true, values: 100, ..Shader::default() };
        let (pace, budget) = (&*Box::leak(Box::new(Pace::guess(&shader))), 1e8);
        let mut workload = Workload::default();
        workload.add(pace, 1 << 22);
        assert!(pace.slices(1, budget).1 > budget, "an unknown loop is submitted alone");
        assert_eq!(pace.slices(1 << 22, budget).0, 64);
        workload.took_at_most(Duration::from_millis(10));
        workload.took_at_most(Duration::from_secs(1));
        assert_eq!([22, 26].map(|bits| pace.slices(1 << bits, budget).0), [1, 2]);
        workload.overran(Duration::from_millis(950));
        assert_eq!([22, 40].map(|bits| pace.slices(1 << bits, budget).0), [10, MOST_SLICES]);
    }
}

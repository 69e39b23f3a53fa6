//! Estimates how long work keeps the device busy, so that no submission comes near the limit of a
//! display's watchdog, which is two seconds on some systems.
//!
//! A shader starts with a guess that suits a slow device. Each finished batch then bounds the time
//! of its shaders from above. The estimates decide only where submissions end, which no event shows.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use smallvec::SmallVec;
use wakeline_kernel::ir::{self, Shader};

use crate::gpu::tuning;

/// A shader's estimated time for each index, in nanoseconds.
pub struct CostEstimate(AtomicU32);

impl CostEstimate {
    pub fn guess(shader: &Shader) -> Self {
        let turns = if shader.has_user_loops { tuning::GUESSED_ITERATIONS } else { 1.0 };
        Self((ir::size(&shader.body) as f32 * turns * tuning::NANOS_PER_OPERATION).to_bits().into())
    }

    fn get(&self) -> f32 {
        f32::from_bits(self.0.load(Relaxed))
    }

    /// The number of slices to cut a dispatch into so that each fits the budget, and the estimated
    /// time of one.
    pub fn slices(&self, indices: u64, budget: f32) -> (u64, f32) {
        let nanos = self.get() * indices.max(tuning::MIN_SLICE_INDICES) as f32;
        if nanos <= budget {
            return (1, nanos);
        }
        let most = (indices / tuning::MIN_SLICE_INDICES).clamp(1, tuning::MAX_SLICES);
        let slices = ((nanos / budget).ceil() as u64).min(most);
        (slices, nanos / slices as f32)
    }
}

/// Each shader of a recording, with the indices of all its dispatches.
#[derive(Default)]
pub struct Workload(SmallVec<[(&'static CostEstimate, f32); 4]>);

impl Workload {
    pub fn add(&mut self, cost: &'static CostEstimate, indices: u64) {
        self.add_scaled(cost, indices.max(tuning::MIN_SLICE_INDICES) as f32);
    }

    pub fn include(&mut self, other: &Self) {
        other.0.iter().for_each(|&(cost, indices)| self.add_scaled(cost, indices));
    }

    fn add_scaled(&mut self, cost: &'static CostEstimate, indices: f32) {
        match self.0.iter_mut().rfind(|(known, _)| std::ptr::eq(*known, cost)) {
            Some((_, total)) => *total += indices,
            None => self.0.push((cost, indices)),
        }
    }

    pub fn nanos(&self) -> f32 {
        self.0.iter().map(|(cost, indices)| cost.get() * indices).sum()
    }

    /// Learns that the work took no longer than this.
    pub fn took_at_most(&self, time: Duration) {
        for (cost, indices) in &self.0 {
            let bound = time.as_nanos() as f32 / indices;
            if bound < cost.get() {
                cost.0.store(bound.to_bits(), Relaxed);
            }
        }
    }

    /// Learns that the work overran its estimate. Any of its shaders may have taken all that time.
    pub fn overran(&self, time: Duration) {
        for (cost, indices) in &self.0 {
            cost.0.store((time.as_nanos() as f32 / indices).to_bits(), Relaxed);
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
        let body = vec![ir::Statement::Break; 100];
        let shader = Shader { has_user_loops: true, body, ..Shader::default() };
        let (cost, budget) = (&*Box::leak(Box::new(CostEstimate::guess(&shader))), 1e8);
        let mut workload = Workload::default();
        workload.add(cost, 1 << 22);
        assert!(cost.slices(1, budget).1 > budget, "an unknown loop is submitted alone");
        assert_eq!(cost.slices(1 << 22, budget).0, 64);
        workload.took_at_most(Duration::from_millis(10));
        workload.took_at_most(Duration::from_secs(1));
        assert_eq!([22, 26].map(|bits| cost.slices(1 << bits, budget).0), [1, 2]);
        workload.overran(Duration::from_millis(950));
        assert_eq!([22, 40].map(|bits| cost.slices(1 << bits, budget).0), [10, tuning::MAX_SLICES]);
    }
}

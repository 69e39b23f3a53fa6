//! The softmax of each row: two reductions, and then a phase that writes.

use wakeline::prelude::*;

#[kernel]
pub fn softmax(_row: usize, team: Team, out: &mut [f32], x: Row<f32>) {
    // With the peak subtracted, no exponential overflows.
    let peak = team.reduce(0..x.len(), Max, |k| x[k]);
    let scale = 1.0 / team.reduce(0..x.len(), Sum, |k| (x[k] - peak).exp());
    team.each(out, |k, out| *out = (x[k] - peak).exp() * scale);
}

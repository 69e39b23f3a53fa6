//! A matrix times a vector, with a team for each row, so that neighbouring lanes read neighbouring
//! elements.

use wakeline::prelude::*;

#[kernel]
pub fn dense_times_vector(_row: usize, team: Team, y: &mut f32, a: Row<f32>, x: &[f32]) {
    *y = team.reduce(0..a.len(), Sum, |k| a[k] * x[k]);
}

/// With one thread for each row, the launch would wait for the thread that has the longest.
#[kernel]
pub fn sparse_times_vector(
    _row: usize,
    team: Team,
    y: &mut f32,
    values: Segment<f32>,
    columns: Segment<u32>,
    x: &[f32],
) {
    *y = team.reduce(0..values.len(), Sum, |k| values[k] * x[columns[k] as usize]);
}

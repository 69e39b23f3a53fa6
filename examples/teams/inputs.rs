//! Inputs that look random. Most are small whole numbers, whose sums are exact in any order.

use crate::csr::Csr;

fn hash(i: usize) -> u32 {
    let mixed = (i as u32).wrapping_add(1).wrapping_mul(2_654_435_761);
    (mixed ^ mixed >> 15).wrapping_mul(2_654_435_761)
}

/// Whole numbers from 0 to 3.
pub fn whole_numbers(len: usize, seed: usize) -> Vec<f32> {
    (seed..seed + len).map(|i| (hash(i) >> 30) as f32).collect()
}

/// Numbers from 100 to 104, whose exponentials would overflow.
pub fn scores(len: usize) -> Vec<f32> {
    (0..len).map(|i| 100.0 + (hash(i) >> 22) as f32 / 256.0).collect()
}

/// A square matrix with very uneven rows. Each has `longest / n` entries, for an `n` up to 4,096.
pub fn uneven(rows: usize, longest: usize) -> Csr<f32> {
    assert!(longest <= rows);
    let (mut starts, mut columns) = (vec![0], Vec::new());
    for row in 0..rows {
        let len = longest / (1 + (hash(row) >> 20) as usize);
        let gap = rows / len.max(1);
        columns.extend((0..len).map(|k| (k * gap + row % gap) as u32));
        starts.push(columns.len() as u32);
    }
    Csr { values: whole_numbers(columns.len(), 0), starts, columns }
}

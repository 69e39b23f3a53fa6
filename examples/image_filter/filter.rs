//! Finds the edges in a colour image: grey, a 5 x 5 Gaussian blur, and Sobel's gradient.

use wakeline::Result;
use wakeline::prelude::*;

#[device]
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Rgb {
    pub red: u8,
    pub green: u8,
    pub blue: u8,
}

/// The weights of ITU-R BT.601, in 256ths.
#[kernel]
fn to_grey(_at: [usize; 2], grey: &mut u8, pixel: &Rgb) {
    let sum = 77 * u16::from(pixel.red) + 150 * u16::from(pixel.green) + 29 * u16::from(pixel.blue);
    *grey = ((sum + 128) >> 8) as u8;
}

#[kernel]
fn blur([y, x]: [usize; 2], blurred: &mut u8, grey: Grid<u8, 2>) {
    const WEIGHTS: [u16; 5] = [1, 4, 6, 4, 1];
    let mut sum = 0;
    for down in 0..5 {
        let row: u16 =
            (0..5).map(|k| WEIGHTS[k] * u16::from(grey[[y + down - 2, x + k - 2]])).sum();
        sum += WEIGHTS[down] * row;
    }
    *blurred = ((sum + 128) >> 8) as u8;
}

#[kernel]
fn sobel([y, x]: [usize; 2], edge: &mut u8, blurred: Grid<u8, 2>) {
    let at = |y: usize, x: usize| i16::from(blurred[[y, x]]);
    let row = |y: usize| at(y, x - 1) + 2 * at(y, x) + at(y, x + 1);
    let column = |x: usize| at(y - 1, x) + 2 * at(y, x) + at(y + 1, x);
    let gradient = (row(y + 1) - row(y - 1)).abs() + (column(x + 1) - column(x - 1)).abs();
    *edge = gradient.min(255) as u8;
}

pub struct Filter<E: ExecutionSpace> {
    grey: View<u8, E, 2>,
    blurred: View<u8, E, 2>,
    /// Zero within three pixels of the border, where the filters would reach outside.
    pub edges: View<u8, E, 2>,
}

impl<E: ExecutionSpace> Filter<E> {
    pub fn new(exec: &E, extents: [usize; 2]) -> Result<Self> {
        let image = |label| exec.view_nd(label, extents);
        Ok(Self { grey: image("grey")?, blurred: image("blurred")?, edges: image("edges")? })
    }

    pub fn apply(&self, exec: &E, image: &View<Rgb, E, 2>) -> Result<()> {
        let inside = |margin: usize| image.extents().map(|extent| margin..extent - margin);
        exec.parallel_for("grey", inside(0), to_grey(&self.grey, image))?;
        exec.parallel_for("blur", inside(2), blur(&self.blurred, &self.grey))?;
        exec.parallel_for("sobel", inside(3), sobel(&self.edges, &self.blurred))
    }
}

/// A noisy orange disc on blue, in row-major order. Its radius is a third of the height.
pub fn disc([height, width]: [usize; 2], seed: u64) -> Vec<Rgb> {
    let pixel = |at: usize| {
        let (dy, dx) = ((at / width).abs_diff(height / 2), (at % width).abs_diff(width / 2));
        let [red, green, blue] =
            if dy * dy + dx * dx < (height / 3).pow(2) { [240, 160, 20] } else { [10, 30, 120] };
        let noise = Rng::new(seed, at as u64).range(0, 16);
        Rgb { red: red + noise, green: green + noise, blue: blue + noise }
    };
    (0..height * width).map(pixel).collect()
}

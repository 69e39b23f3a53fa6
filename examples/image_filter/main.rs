//! Edge detection in an 8-bit image: views of bytes and of three-byte pixels.

#[path = "../common/mod.rs"]
mod common;
mod filter;

use filter::{Filter, Rgb, disc};
use wakeline::prelude::*;

const HEIGHT: usize = 61;
const WIDTH: usize = 83;

/// The textbook's sum of weights times pixels, for the pixels that have all their neighbours.
fn convolve<const N: usize>(image: &[i32], down: [i32; N], across: [i32; N]) -> Vec<i32> {
    let pixel = |y: usize, x: usize| {
        let (top, left) = (y.checked_sub(N / 2)?, x.checked_sub(N / 2)?);
        let term =
            |k: usize| down[k / N] * across[k % N] * image[(top + k / N) * WIDTH + left + k % N];
        (top + N <= HEIGHT && left + N <= WIDTH).then(|| (0..N * N).map(term).sum())
    };
    (0..HEIGHT * WIDTH).map(|at| pixel(at / WIDTH, at % WIDTH).unwrap_or(0)).collect()
}

fn check_edges(pixels: &[Rgb], edges: &[u8]) {
    let weighed =
        |it: &Rgb| 77 * i32::from(it.red) + 150 * i32::from(it.green) + 29 * i32::from(it.blue);
    let rounded = |sum: i32| (sum + 128) / 256;
    let grey: Vec<_> = pixels.iter().map(weighed).map(rounded).collect();
    let blurred: Vec<_> =
        convolve(&grey, [1, 4, 6, 4, 1], [1, 4, 6, 4, 1]).into_iter().map(rounded).collect();
    let (down, across) =
        (convolve(&blurred, [-1, 0, 1], [1, 2, 1]), convolve(&blurred, [1, 2, 1], [-1, 0, 1]));
    for (y, x) in (3..HEIGHT - 3).flat_map(|y| (3..WIDTH - 3).map(move |x| (y, x))) {
        let at = y * WIDTH + x;
        assert_eq!(i32::from(edges[at]), (down[at].abs() + across[at].abs()).min(255));
        // The rim of the disc stands out, and the noise does not.
        let from_centre = (y.abs_diff(HEIGHT / 2) as f32).hypot(x.abs_diff(WIDTH / 2) as f32);
        match (from_centre - (HEIGHT / 3) as f32).abs() {
            ..0.5 => assert!(edges[at] > 200),
            4.0.. => assert!(edges[at] < 50),
            _ => {}
        }
    }
}

fn run<E: ExecutionSpace>(exec: &E) -> wakeline::Result<()> {
    let pixels = disc([HEIGHT, WIDTH], 1);
    let (edges, trace) = record_with(|| {
        let image = exec.view_from("image", &pixels)?.reshape([HEIGHT, WIDTH])?;
        let filter = Filter::new(exec, [HEIGHT, WIDTH])?;
        filter.apply(exec, &image)?;
        filter.edges.to_vec()
    });
    let (edges, area) = (edges?, (HEIGHT * WIDTH) as u64);
    check_edges(&pixels, &edges);
    // Three bytes go in for each pixel and one comes out, and the host waits only for that.
    contains_in_order!(
        trace,
        [
            BeginDeepCopy { dst: Allocation { label: "image", size: 3 * area } },
            BeginParallelFor { name: "grey" },
            BeginParallelFor { name: "blur" },
            !BeginDeepCopy,
            BeginParallelFor { name: "sobel" },
            BeginDeepCopy { src: Allocation { label: "edges", size: area } },
        ]
    );
    contains_times!(trace, BeginFence, 1);
    for row in edges.chunks(WIDTH).step_by(3) {
        println!(
            "{}",
            row.iter().map(|&edge| if edge > 128 { '#' } else { ' ' }).collect::<String>()
        );
    }
    Ok(())
}

common::on_both_spaces!(run);

#[test]
fn each_assertion_can_fail() {
    common::assert_extra_caught(run, "contains_in_order! failed", |_: &EndParallelFor| {
        BeginDeepCopy::default()
    });
    common::assert_extra_caught(run, "contains_times! failed", BeginFence::clone);
}

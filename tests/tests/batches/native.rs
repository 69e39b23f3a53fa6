//! A kernel whose twin could differ from its function stays native.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use wakeline::Result;
use wakeline::prelude::*;

#[track_caller]
fn assert_stays_native(launch: impl FnOnce() -> Result<()>) {
    let (result, batched) = Cpu::forcing_batches(|tally| (launch(), tally.batched()));
    assert_eq!((result.map_err(|it| it.to_string()), batched), (Ok(()), 0));
}

#[test]
fn a_minimum_in_a_const_fn() -> Result<()> {
    #[device]
    const fn smaller(a: f32, b: f32) -> f32 {
        a.min(b)
    }

    #[kernel]
    fn clip(_i: usize, x: &mut f32) {
        *x = smaller(*x, -1.0);
    }

    let (exec, x) = (Cpu::new(), Cpu::new().view("x", 100)?);
    assert_stays_native(|| exec.parallel_for("", 0..100, clip(&x)));
    assert_eq!(x.to_vec()?, [-1.0; 100]);
    Ok(())
}

#[test]
fn a_default_that_changes() -> Result<()> {
    static SETTING: AtomicU32 = AtomicU32::new(0);

    #[device]
    #[derive(Clone, Copy)]
    struct Level(u32);

    impl Default for Level {
        fn default() -> Self {
            Self(SETTING.load(Relaxed))
        }
    }

    #[kernel]
    fn reset(_i: usize, x: &mut u32) {
        *x = Level::default().0;
    }

    let (exec, x) = (Cpu::new(), Cpu::new().view("x", 100)?);
    for setting in [3, 200] {
        SETTING.store(setting, Relaxed);
        assert_stays_native(|| exec.parallel_for("", 0..100, reset(&x)));
        assert_eq!(x.to_vec()?, [setting; 100]);
    }
    Ok(())
}

#[test]
fn a_scatter_whose_place_fast_math_decides() -> Result<()> {
    #[kernel(fast_math)]
    fn place(i: usize, out: Scatter<u32>, scale: f32) {
        out.set((i as f32 * scale + 0.5) as usize, 1);
    }

    let (exec, out) = (Cpu::new(), Cpu::new().view("out", 100)?);
    assert_stays_native(|| exec.parallel_for("", 0..100, place(&out, 1.0)));
    assert_eq!(out.to_vec()?, [1; 100]);
    Ok(())
}

use wakeline::prelude::*;

#[kernel]
fn closure(i: usize, y: &mut f64) {
    let double = |x: f64| 2.0 * x;
    *y = double(i as f64);
}

#[kernel]
fn adaptor_with_closure(_i: usize, x: &[f64]) -> f64 {
    x.iter().map(|x| x * x).sum()
}

#[kernel]
fn unchecked(i: usize, x: &[f64]) -> f64 {
    unsafe { *x.get_unchecked(i) }
}

#[kernel]
fn prints(i: usize) {
    println!("{i}");
}

#[kernel]
fn text(_i: usize) {
    let _name = "step";
}

#[kernel]
fn stored_range(i: usize) {
    let _range = 0..i;
}

#[kernel]
fn conditional(_i: usize, y: &mut u32) {
    #[cfg(any())]
    {
        *y = 1;
    }
    *y += 1;
}

fn main() {}

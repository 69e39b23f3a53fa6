use wakeline::prelude::*;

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
    let _range = ..i;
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

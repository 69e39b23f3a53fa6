//! The kernels with rayon's parallel iterators.

use std::cell::RefCell;
use std::rc::Rc;

use rayon::prelude::*;

use crate::case::{BINS, Case, Real, samples, wave, weigh};
use crate::csr::Csr;

pub fn kernel_case<T: Real>(name: &str, n: usize) -> Case {
    let side = if name == "sparse" { n / 5 } else { n }.isqrt();
    let n = if matches!(name, "stencil" | "sparse") { side * side } else { n };
    let x = if name == "histogram" { samples::<T>(n) } else { wave(n, 7) };
    let y = if matches!(name, "triad" | "dot") { wave::<T>(n, 5) } else { Vec::new() };
    match name {
        "triad" => writing_to(n, move |out| {
            let s = T::from(3_i8);
            (out, &x, &y).into_par_iter().for_each(|(a, &b, &c)| *a = b + s * c);
        }),
        "dot" => {
            Case::new(move || (&x, &y).into_par_iter().map(|(&x, &y)| x * y).sum::<T>(), T::into)
        }
        "scan" => writing_to(n, move |out| scan(out, &x)),
        "stencil" => writing_to(n, move |out| stencil(out, &x, side)),
        "sparse" => {
            let a = Csr::<T>::poisson(side);
            writing_to(n, move |out: &mut [T]| {
                out.par_iter_mut().zip(a.starts.par_windows(2)).for_each(|(y, ends)| {
                    let row = ends[0] as usize..ends[1] as usize;
                    let entries = a.values[row.clone()].iter().zip(&a.columns[row]);
                    *y = entries.map(|(&value, &column)| value * x[column as usize]).sum();
                });
            })
        }
        _ => Case::new(move || histogram(&x), |bins| weigh(&bins)),
    }
}

fn writing_to<T: Real>(n: usize, run: impl Fn(&mut [T]) + 'static) -> Case {
    let out = Rc::new(RefCell::new(vec![T::ZERO; n]));
    let written = Rc::clone(&out);
    Case::new(move || run(&mut out.borrow_mut()), |()| weigh(&written.borrow()))
}

fn share_of(n: usize) -> usize {
    n.div_ceil(rayon::current_num_threads())
}

fn scan<T: Real>(out: &mut [T], x: &[T]) {
    let chunk = share_of(x.len());
    let totals: Vec<T> = x.par_chunks(chunk).map(|part| part.iter().copied().sum()).collect();
    out.par_chunks_mut(chunk).zip(x.par_chunks(chunk)).enumerate().for_each(|(at, (out, x))| {
        let mut sum: T = totals[..at].iter().copied().sum();
        for (out, &x) in out.iter_mut().zip(x) {
            sum += x;
            *out = sum;
        }
    });
}

fn stencil<T: Real>(out: &mut [T], u: &[T], side: usize) {
    let four = T::from(4_i8);
    out.par_chunks_mut(side).enumerate().skip(1).take(side - 2).for_each(|(i, out)| {
        let [above, row, below] = [i - 1, i, i + 1].map(|i| &u[i * side..][..side]);
        for j in 1..side - 1 {
            out[j] = above[j] + below[j] + row[j - 1] + row[j + 1] - four * row[j];
        }
    });
}

fn histogram<T: Real>(x: &[T]) -> [u32; BINS] {
    let count = |part: &[T]| {
        let mut bins = [0; BINS];
        part.iter().for_each(|&x| bins[(x * T::from(BINS as u16)).into() as u32 as usize] += 1);
        bins
    };
    let add = |a: [u32; BINS], b: [u32; BINS]| std::array::from_fn(|bin| a[bin] + b[bin]);
    x.par_chunks(share_of(x.len())).map(count).reduce(|| [0; BINS], add)
}

//! The free functions of the standard library that kernels have.

use std::{cmp, mem};

use wakeline::prelude::*;

use crate::oracle::{agree, combinations};

wakeline_tests::both_spaces!(values_are_compared_swapped_and_replaced);

fn values_are_compared_swapped_and_replaced<E: ExecutionSpace>(exec: &E) {
    let function = function!(|[a, b]: [i32; 2]| -> [[i32; 3]; 3] {
        let (mut x, mut y) = ([a, b, 1], [2, b, a]);
        mem::swap(&mut x[a as usize % 3], &mut y[b as usize % 3]);
        if a < b {
            std::mem::swap(&mut x, &mut y);
        }
        let old = mem::replace(&mut x[0], cmp::max(a, 1));
        [x, y, [old, cmp::min(a, b), core::cmp::max(a, b)]]
    });
    agree(exec, combinations(&[-4, 0, 1, 5]), function);
}

use wakeline::prelude::*;

#[allow(non_camel_case_types)]
type usize = [std::primitive::usize; 2];

// Every column of a row would get the same element.
#[kernel]
fn bump(_i: usize, y: &mut u32) {
    *y += 1;
}

fn main() {}

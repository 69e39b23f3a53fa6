use wakeline::prelude::*;

#[kernel(fastmath)]
fn misspelt(_i: usize) {}

#[kernel(fast_math = 1)]
fn not_a_bool(_i: usize) {}

#[device(fast_math)]
#[derive(Clone, Copy)]
struct NoCode(f32);

struct Solver<E: ExecutionSpace>(View<f32, E>);

#[kernel]
impl<E: ExecutionSpace> Solver<E> {
    #[kernel(fast_math)]
    fn on_one_method(_: (), _i: usize) {}
}

fn main() {}

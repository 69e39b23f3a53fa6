use wakeline::prelude::*;

struct Step;
struct Heat<E: ExecutionSpace>(View<f64, E>);
struct OnCpu(View<f64, Cpu>);

#[kernel]
impl<E: ExecutionSpace> Heat<E> {
    fn step(&self, _: Step, _i: usize) {}
}

#[kernel]
impl<E: ExecutionSpace> Heat<E> {
    fn other(_: Step, _i: usize, _misspelt: &mut f64) {}
}

#[kernel]
impl OnCpu {
    fn step(_: Step, _i: usize) {}
}

fn main() {}

use wakeline::prelude::*;

fn run(cpu: &Cpu, y: &View<f64, Cpu>) {
    let mut all = y.on_host_mut().unwrap();
    let _ = cpu.parallel_for("race", 0..4, writing(y, |_, own| all[0] = *own));
}

fn main() {
    let _ = run;
}

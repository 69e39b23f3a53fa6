use wakeline::prelude::*;

fn run(cpu: &Cpu, gpu: &Gpu) {
    let _ = when_all((cpu.graph_scheduler().schedule(), gpu.graph_scheduler().schedule()));
}

fn main() {
    let _ = run;
}

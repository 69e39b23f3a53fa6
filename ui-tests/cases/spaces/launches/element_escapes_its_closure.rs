use wakeline::prelude::*;

fn run(cpu: &Cpu, y: &View<f64, Cpu>) {
    let kept = std::sync::Mutex::new(Vec::new());
    let _ = cpu.parallel_for("keep", 0..4, writing(y, |_, own| kept.lock().unwrap().push(own)));
}

fn main() {
    let _ = run;
}

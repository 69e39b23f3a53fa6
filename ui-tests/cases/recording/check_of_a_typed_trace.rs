use wakeline::prelude::*;

fn main() {
    Recorder::<BeginFence>::new().record(|| ()).check().unwrap();
}

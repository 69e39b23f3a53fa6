use wakeline::prelude::*;

fn check() {
    let _ = step!(BeginFence in Process { rank: 0 });
}

fn main() {}

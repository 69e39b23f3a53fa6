use wakeline::prelude::*;

fn check(log: &[BeginFence]) {
    contains_none!(log, BeginFence in Process { rank: 0 });
}

fn main() {}

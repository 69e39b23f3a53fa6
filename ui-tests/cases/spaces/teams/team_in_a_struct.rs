use wakeline::prelude::*;

#[device]
struct Context<'a> {
    team: Team<'a>,
    x: &'a [f32],
}

fn main() {}

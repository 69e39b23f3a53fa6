use wakeline::prelude::*;

#[derive(Clone, Copy)]
struct Xor;

#[device]
impl Reducer<u32> for Xor {
    fn identity() -> u32 {
        0
    }

    fn join(a: u32, b: u32) -> u32 {
        a ^ b
    }
}

#[kernel]
fn parity(_i: usize, team: Team, x: Row<u32>) -> u32 {
    team.reduce(0..x.len(), Xor, |k| x[k])
}

fn main() {}

use wakeline::prelude::*;

#[device]
fn widen(result: Result<u32, u32>) -> Result<u32, u64> {
    Ok(result? + 1)
}

fn main() {}

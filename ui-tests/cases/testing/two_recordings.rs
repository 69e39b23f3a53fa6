#[wakeline::test]
fn compares(first: wakeline::Recording, second: wakeline::Recording) {}

fn main() {}

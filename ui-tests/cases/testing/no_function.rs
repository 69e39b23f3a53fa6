#[wakeline::test]
struct Suite {}

fn main() {}

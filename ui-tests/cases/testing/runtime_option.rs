#[wakeline::test(flavor = "multi_thread")]
async fn serves() {}

fn main() {}

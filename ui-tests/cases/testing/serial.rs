#[wakeline::test]
#[serial_test::serial]
fn uses_a_port() {}

fn main() {}

#[wakeline::test]
fn sums(count: u32) {
    assert_eq!(count, 1);
}

fn main() {}

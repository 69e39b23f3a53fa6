use wakeline::prelude::*;

#[derive(Event, Debug, Clone)]
enum Net {
    Sent(u32),
    Acked(u32),
}

fn check(log: &[Net]) {
    preceded_by!(log, Net::Acked(?n), [!Net::Acked(?n), Net::Sent(?n)]);
}

fn main() {}

use wakeline::prelude::*;

#[device]
#[derive(Clone, Copy)]
struct Count(u32);

#[device]
impl Count {
    fn checked_add(&mut self, more: u32) {
        self.0 += more;
    }
}

fn main() {}

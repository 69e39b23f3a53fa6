use wakeline::kernel::Data;
use wakeline::__private::twin::Type;

#[derive(Clone, Copy)]
struct Miscounted;

impl Data for Miscounted {
    const SCALARS: usize = 0;

    fn to_bits(&self, sink: &mut impl FnMut(Type, u64)) {
        sink(Type::U64, 8);
    }

    fn from_bits(_: &mut impl FnMut(Type) -> u64) -> Self {
        Self
    }
}

fn main() {}

use wakeline::kernel::Body;
use wakeline::__private::twin::{Arguments, Val};

struct ByHand;

impl Body for ByHand {
    type Index = usize;
    type Params = ();
    type Output = ();

    const NAME: &str = "by hand";
    const PARAM_NAMES: &[&str] = &[];

    fn run(_: usize, (): &mut ()) {}

    fn trace(_: &mut Arguments) -> Val<()> {
        unreachable!()
    }
}

fn main() {}

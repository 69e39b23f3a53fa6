use wakeline::prelude::*;

fn main() {
    let _ = Coloured::red(Coloured::stride(0..9, 3, 0));
}

use wakeline::prelude::*;

#[device]
#[derive(Clone, Copy)]
struct WithoutRepr {
    mass: f32,
}

#[device]
#[derive(Clone, Copy)]
#[repr(C)]
struct WithOption {
    neighbour: Option<u32>,
}

// Zeros would be no valid value of it.
#[device]
#[derive(Clone, Copy)]
#[repr(u8)]
enum FromOne {
    Low = 1,
    High,
}

fn main() {
    let exec = Cpu::new();
    let _ = exec.view::<WithoutRepr>("a", 1);
    let _ = exec.view::<WithOption>("b", 1);
    let _ = exec.view::<FromOne>("c", 1);
}

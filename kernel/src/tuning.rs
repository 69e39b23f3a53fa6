pub const MAX_STATEMENTS: usize = 1 << 20;

pub const MAX_NESTING_DEPTH: usize = 64;

pub const MAX_CALL_DEPTH: u32 = 64;

pub const MAX_ELSE_IF_CHAIN: usize = 8;

pub const MAX_SELECT_CHAIN: usize = 8;

pub const MAX_SNAPSHOT_VALUES: usize = 32;

pub const UNROLL_FACTOR: usize = 4;

pub const MAX_UNROLLED_BODY: usize = 96;

pub const MAX_UNCHECKED_ITERATIONS: i128 = 1024;

pub const MAX_SMALL_KERNEL_VALUES: u32 = 200;

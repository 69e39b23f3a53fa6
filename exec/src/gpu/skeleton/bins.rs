//! A workgroup's own copy of a small view that kernels only add to. Atomics on a few addresses of
//! device memory queue up; on shared memory they do not.

use wakeline_kernel::SharedSums;
use wakeline_kernel::ir::{self, AtomicOp, Type, Value};

pub(super) struct WorkgroupBins {
    pub sums: SharedSums,
    ty: Type,
    address: Value,
    len: Value,
}

impl WorkgroupBins {
    /// `len` is at most `capacity`.
    pub fn new(ty: Type, capacity: u32, address: Value, len: Value) -> Self {
        Self { sums: SharedSums::new(ty, capacity), ty, address, len: len.convert(Type::U32) }
    }

    /// Runs `work` between clearing the copies and adding them to their views. Every thread of the
    /// workgroup must get here.
    pub fn around(all: &[&Self], threads: u32, work: impl FnOnce()) {
        let for_each_bin = |action: fn(&Self, Value)| {
            for &bins in all {
                ir::for_range(ir::local_id(0), bins.len, threads, |at| action(bins, at));
            }
        };
        for_each_bin(|bins, at| bins.sums.clear(at));
        ir::barrier();
        work();
        ir::barrier();
        for_each_bin(|bins, at| {
            let (sum, offset) = (bins.sums.get(at), at.convert(Type::U64) * bins.ty.size());
            ir::if_then(sum.differs(0), || {
                ir::atomic(AtomicOp::Add, bins.address + offset, sum);
            });
        });
    }
}

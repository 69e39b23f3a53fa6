//! What a device can do, as plain values. Planning and shader generation need nothing else of it.

use wakeline_kernel::ir::{Feature, Type};

/// What launches must stay within. Tests lower these, since software drivers do not enforce their
/// own.
#[derive(Clone, Copy)]
pub struct Limits {
    pub features: Features,
    /// Whether the host can read the device's clock directly, without queueing a command.
    pub calibrates: bool,
    /// The estimated time at which a submission ends.
    pub submission_nanos: f32,
    pub workgroups: u32,
    pub workgroup_size: u32,
    pub shared_bytes: u32,
    pub push_words: usize,
    pub allocation_bytes: u64,
    /// Whether the driver silently ends a thread's loops after some 65,000 iterations in all.
    pub truncates_loops: bool,
    /// The number of threads in a subgroup.
    pub lanes: u32,
    /// Whether full subgroups can shuffle and vote, and come together again after a branch.
    pub has_subgroups: bool,
    /// Whether the device has what a single-pass scan needs, and is of a kind that gains from one.
    pub scans_in_one_pass: bool,
    /// How often a tile of such a scan looks for an earlier tile's total before it computes that itself.
    pub scan_polls: u32,
    /// Gives the last tile of such a scan to the first workgroup. Tests set it to get the worst order.
    pub scans_backwards: bool,
    /// Whether a small launch is compiled as a large one would be, so that small tests cover that code.
    pub treats_launches_as_large: bool,
}

impl Limits {
    /// The size that decides whether a launch is worth faster code.
    pub(super) fn weighed(&self, size: u64) -> u64 {
        if self.treats_launches_as_large && size > 0 { u64::MAX } else { size }
    }
}

/// What a device offers beyond 64-bit integers and buffer device addresses.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Features {
    pub float64: bool,
    pub int64_atomics: bool,
    /// Whether a shader can read and write 8 bits of memory, and 16.
    pub storage_8: bool,
    pub storage_16: bool,
    pub float32_atomic_add: bool,
    pub float64_atomic_add: bool,
    /// Whether a shader can ask to keep signed zeros, infinities and NaN.
    pub preserve_special_floats_32: bool,
    pub preserve_special_floats_64: bool,
    pub preserve_subnormals_32: bool,
    pub preserve_subnormals_64: bool,
    /// The device's multiply-add rounds once.
    pub fused_multiply_add: bool,
    pub exact_32: Exact,
    pub exact_64: Exact,
    pub shortcuts: Shortcuts,
    /// Whether subnormal `f32`s are left to the device even if it flushes them to zero. Emulating
    /// them would make every `f32` sum and product many times slower.
    pub may_flush_32: bool,
    /// The driver drops `x + 0.0`, zeroes `x * 0.0` or skips a conversion to `f32` and back,
    /// whatever it is told, as lavapipe does.
    pub rewrites_floats: bool,
    /// A subgroup can be asked to come together again after each branch.
    pub reconverges: bool,
    /// A subgroup's threads always run in step, so they need not wait for each other. Lavapipe's do,
    /// and it takes such a wait for one of the whole workgroup.
    pub runs_in_step: bool,
}

/// Which of a device's own operations on one float type give IEEE 754's results.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Exact {
    pub division: bool,
    pub roots: bool,
    pub subnormals: bool,
}

/// Which short forms of float operations are right on a device.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Shortcuts {
    /// Its instructions for `abs`, `min`, `max` and rounding give Rust's results, for each type.
    pub simple_32: bool,
    pub simple_64: bool,
    /// Its estimates can be refined to a correctly rounded reciprocal of an `f32`, and to such roots.
    pub quotients: bool,
    pub roots_32: bool,
    pub roots_64: bool,
    /// Its `exp2` is within about two units in the last place.
    pub exp2: bool,
}

impl Features {
    pub fn exact(&self, ty: Type) -> Exact {
        if ty == Type::F32 { self.exact_32 } else { self.exact_64 }
    }

    /// Whether kernels take subnormal numbers of this type as zero.
    pub fn flushes_subnormals(&self, ty: Type) -> bool {
        ty == Type::F32 && !self.exact_32.subnormals && self.may_flush_32
    }

    /// Whether operations on this type need software to keep subnormal numbers.
    pub fn emulates_subnormals(&self, ty: Type) -> bool {
        match ty {
            Type::F32 => !self.exact_32.subnormals && !self.may_flush_32,
            Type::F64 => self.float64 && !self.exact_64.subnormals,
            _ => false,
        }
    }

    /// Whether one instruction can read or write a scalar of this type in memory.
    pub fn can_access(&self, ty: Type) -> bool {
        match ty.size() {
            1 => self.storage_8,
            2 => self.storage_16,
            _ => true,
        }
    }

    pub fn has(&self, feature: Feature) -> bool {
        match feature {
            Feature::AtomicAdd(ty) if self.emulates_subnormals(ty) => false,
            Feature::AtomicAdd(Type::F32) => self.float32_atomic_add,
            Feature::AtomicAdd(_) => self.float64_atomic_add,
            Feature::FusedMultiplyAdd => {
                self.fused_multiply_add
                    && !self.emulates_subnormals(Type::F32)
                    && !self.emulates_subnormals(Type::F64)
            }
        }
    }
}

//! Tells the host of an invocation's fault, and of the fused kernel that it was in.

use wakeline_kernel::ir::{self, Type, Value, Variable};

use crate::gpu::vulkan::STAGE_SHIFT;

pub(super) struct Faults {
    /// The last kernel that was entered with no fault. One kernel alone needs none.
    stage: Option<Variable>,
}

impl Faults {
    pub fn new(kernels: usize) -> Self {
        Self { stage: (kernels > 1).then(|| Variable::new(Value::u32(0))) }
    }

    pub fn enter(&self, kernel: usize) {
        if let Some(stage) = self.stage {
            stage.set(ir::take_fault().equals(0).select(Value::u32(kernel as u32), stage.get()));
        }
    }

    /// Ends the shader.
    pub fn report(&self, may_be_cut: bool) {
        if may_be_cut {
            ir::check_loop_budget();
        }
        let code = ir::take_fault();
        ir::if_then(code.differs(0), || {
            let stage = self.stage.map_or(Value::u32(0), Variable::get);
            // Invocations race for the word, and any one's fault will do.
            ir::store(ir::argument(Type::U64, 0), code | (stage << STAGE_SHIFT));
        });
    }
}

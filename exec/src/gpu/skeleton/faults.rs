//! Tells the host of a thread's fault, and of which fused kernel had it.

use wakeline_kernel::ir::{self, Type, Value, Variable};

use crate::gpu::abi::STAGE_SHIFT;

pub(super) struct FaultReporter {
    /// The position of the last kernel that the thread entered with no fault. It is `None` for a
    /// single kernel.
    stage: Option<Variable>,
}

impl FaultReporter {
    pub fn new(kernels: usize) -> Self {
        Self { stage: (kernels > 1).then(|| Variable::new(Value::u32(0))) }
    }

    /// The variables that [`report`](Self::report) reads.
    pub fn variables(&self) -> Vec<Variable> {
        self.stage.into_iter().collect()
    }

    pub fn enter(&self, kernel: usize) {
        if let Some(stage) = self.stage {
            stage.set(ir::fault_code().equals(0).select(Value::u32(kernel as u32), stage.get()));
        }
    }

    /// Stores the thread's fault, if it has one. This must end the shader. `may_be_cut` adds a
    /// check that the driver has not ended a loop early.
    pub fn report(&self, may_be_cut: bool) {
        if may_be_cut {
            ir::check_loop_budget();
        }
        let code = ir::fault_code();
        ir::if_then(code.differs(0), || {
            let stage = self.stage.map_or(Value::u32(0), Variable::get);
            // Threads race for the word, and any one of their faults will do.
            ir::store(ir::argument(Type::U64, 0), code | (stage << STAGE_SHIFT));
        });
    }
}

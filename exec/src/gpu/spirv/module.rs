//! The module being written: its types, constants and entry point.

use std::collections::{BTreeSet, HashMap, HashSet};

use rspirv::binary::Assemble;
use rspirv::dr::{self, Instruction, Operand};
use rspirv::spirv::{
    AddressingModel, Capability, Decoration, ExecutionMode, ExecutionModel, FunctionControl,
    MemoryModel, Op, Word,
};
use wakeline_core::{Error, ErrorKind, Result};
use wakeline_kernel::ir::{self, Builtin, Shader, Source, Statement, Type, Value};

use crate::gpu::limits::Features;

pub(super) struct Module<'a> {
    pub shader: &'a Shader,
    pub features: &'a Features,
    /// Whether a barrier orders accesses to device memory.
    pub orders_views: bool,
    /// Whether the operation being written comes from `fast_math` code.
    pub is_fast: bool,
    /// Holds everything outside the function.
    pub builder: dr::Builder,
    pub capabilities: BTreeSet<Capability>,
    /// The `GLSL.std.450` instructions.
    pub extended: Word,
    /// The function's variables, which must come first in it.
    pub locals: Vec<Instruction>,
    pub code: Vec<Instruction>,
    /// The variables outside the function.
    pub interface: Vec<Word>,
    pub objects: HashMap<Object, Word>,
    /// Where `break` goes in each open loop.
    pub loop_exits: Vec<Word>,
    /// What is computed once, ahead of `code`.
    prologue: Vec<Instruction>,
    scalar_types: HashMap<Type, Word>,
    constants: HashMap<(Type, u64), Word>,
    zeros: HashMap<Type, Word>,
    results: Vec<Definition>,
    /// The labels of the blocks around the end of `code`.
    pub open_blocks: Vec<Word>,
    /// Stores that belong at these positions of `code`.
    late_stores: Vec<(usize, Instruction)>,
}

/// Where a value was last computed.
#[derive(Clone, Copy, Default)]
struct Definition {
    id: Word,
    /// The label of its block, or `None` for the function's outermost block.
    block: Option<Word>,
    end: usize,
    /// The variable through which code outside that block reads the value.
    carrier: Option<Word>,
}

impl<'a> Module<'a> {
    pub fn new(shader: &'a Shader, features: &'a Features) -> Self {
        let mut builder = dr::Builder::new();
        builder.set_version(1, 5);
        builder.memory_model(AddressingModel::PhysicalStorageBuffer64, MemoryModel::GLSL450);
        let always =
            [Capability::Shader, Capability::Int64, Capability::PhysicalStorageBufferAddresses];
        Self {
            shader,
            features,
            orders_views: ir::any(&shader.body, &|it| {
                matches!(it, Statement::Barrier { orders_views: true, .. })
            }),
            is_fast: false,
            extended: builder.ext_inst_import("GLSL.std.450"),
            builder,
            capabilities: always.into(),
            locals: Vec::new(),
            code: Vec::new(),
            interface: Vec::new(),
            objects: HashMap::new(),
            loop_exits: Vec::new(),
            prologue: Vec::new(),
            scalar_types: HashMap::new(),
            constants: HashMap::new(),
            zeros: HashMap::new(),
            results: vec![Definition::default(); shader.values as usize],
            open_blocks: Vec::new(),
            late_stores: Vec::new(),
        }
    }

    /// The type of a value in a register, where a subword number takes a word.
    pub fn scalar_type(&mut self, ty: Type) -> Word {
        self.stored_type(if ty == Type::Bool { ty } else { ty.in_words() })
    }

    /// The type of a value in device memory.
    pub fn stored_type(&mut self, ty: Type) -> Word {
        self.capabilities.extend(match ty {
            Type::U8 => Some(Capability::StorageBuffer8BitAccess),
            Type::U16 => Some(Capability::StorageBuffer16BitAccess),
            _ => None,
        });
        *self.scalar_types.entry(ty).or_insert_with(|| match ty {
            Type::Bool => self.builder.type_bool(),
            Type::F32 | Type::F64 => self.builder.type_float(ty.bits(), None),
            _ => self.builder.type_int(ty.bits(), ty.is_signed().into()),
        })
    }

    /// A vector in memory, or for one lane a scalar.
    pub fn lanes_type(&mut self, ty: Type, lanes: usize) -> Word {
        let scalar = self.stored_type(ty);
        if lanes == 1 { scalar } else { self.builder.type_vector(scalar, lanes as u32) }
    }

    pub fn constant(&mut self, ty: Type, bits: u64) -> Word {
        let type_id = self.scalar_type(ty);
        let word = Value::constant(ty, bits).known().map_or(bits as u32, |number| number as u32);
        *self.constants.entry((ty, bits)).or_insert_with(|| match ty {
            Type::Bool if bits == 0 => self.builder.constant_false(type_id),
            Type::Bool => self.builder.constant_true(type_id),
            _ if ty.size() <= 4 => self.builder.constant_bit32(type_id, word),
            _ => self.builder.constant_bit64(type_id, bits),
        })
    }

    pub fn word(&mut self, number: u32) -> Word {
        self.constant(Type::U32, number.into())
    }

    pub fn id(&mut self, value: Value) -> Word {
        match value.source {
            Source::Constant(bits) => self.constant(value.ty, bits),
            Source::Computed(number) => self.result(value.ty, number as usize),
        }
    }

    /// The id of a computed value. SPIR-V does not let code use a result outside its block, so
    /// there the value is read back from a variable.
    fn result(&mut self, ty: Type, number: usize) -> Word {
        let Definition { id, block, end, carrier } = self.results[number];
        assert_ne!(id, 0, "a value is used before it is defined");
        if block.is_none_or(|block| self.open_blocks.contains(&block)) {
            return id;
        }
        let carrier = carrier.unwrap_or_else(|| {
            let carrier = self.zeroed_variable(ty);
            let store = Instruction::new(Op::Store, None, None, operands(&[carrier, id], &[]));
            self.late_stores.push((end, store));
            *self.results[number].carrier.insert(carrier)
        });
        self.compute(Op::Load, ty, &[carrier])
    }

    /// An unsigned zero that is only known to be one at run time.
    pub fn hidden_zero(&mut self, ty: Type) -> Word {
        if let Some(&zero) = self.zeros.get(&ty) {
            return zero;
        }
        std::mem::swap(&mut self.code, &mut self.prologue);
        let operands = [self.builtin(Builtin::WorkgroupCount, 2), self.word(31)];
        let mut zero = self.compute(Op::ShiftRightLogical, Type::U32, &operands);
        if ty != Type::U32 {
            zero = self.compute(Op::UConvert, ty, &[zero]);
        }
        std::mem::swap(&mut self.code, &mut self.prologue);
        self.zeros.insert(ty, zero);
        zero
    }

    pub fn define(&mut self, value: Value, id: Word) {
        let Source::Computed(number) = value.source else { unreachable!("a constant is defined") };
        let (block, end) = (self.open_blocks.last().copied(), self.code.len());
        self.results[number as usize] = Definition { id, block, end, carrier: None };
    }

    /// Appends an instruction with no result.
    pub fn emit(&mut self, op: Op, ids: &[Word], literals: &[Operand]) {
        self.code.push(Instruction::new(op, None, None, operands(ids, literals)));
    }

    /// Appends an instruction with a result of any type.
    pub fn produce(&mut self, op: Op, type_id: Word, ids: &[Word], literals: &[Operand]) -> Word {
        let result = self.builder.id();
        self.code.push(Instruction::new(op, Some(type_id), Some(result), operands(ids, literals)));
        result
    }

    /// Appends an instruction with a scalar result.
    pub fn compute(&mut self, op: Op, ty: Type, ids: &[Word]) -> Word {
        let type_id = self.scalar_type(ty);
        self.produce(op, type_id, ids, &[])
    }

    pub fn finish(mut self) -> Result<Vec<u32>> {
        if self.scalar_types.contains_key(&Type::F64) {
            self.capabilities.insert(Capability::Float64);
        }
        self.check_features()?;
        let main = self.write_function();
        self.builder.entry_point(ExecutionModel::GLCompute, main, "main", &self.interface);
        self.builder.execution_mode(main, ExecutionMode::LocalSize, self.shader.workgroup_size);
        self.request_float_modes(main);
        if self.features.reconverges && self.shader.needs_full_subgroups {
            self.builder.extension("SPV_KHR_subgroup_uniform_control_flow");
            self.builder.execution_mode(main, ExecutionMode::SubgroupUniformControlFlowKHR, []);
        }

        let float_atomics = [Capability::AtomicFloat32AddEXT, Capability::AtomicFloat64AddEXT];
        if float_atomics.iter().any(|capability| self.capabilities.contains(capability)) {
            self.builder.extension("SPV_EXT_shader_atomic_float_add");
        }
        self.capabilities.into_iter().for_each(|capability| self.builder.capability(capability));
        Ok(self.builder.module().assemble())
    }

    fn check_features(&self) -> Result<()> {
        let optional = [
            (Capability::Float64, self.features.float64, "`f64` (shaderFloat64)"),
            (
                Capability::Int64Atomics,
                self.features.int64_atomics,
                "64-bit atomics (shaderBufferInt64Atomics)",
            ),
        ];
        match optional
            .iter()
            .find(|(needed, offered, _)| self.capabilities.contains(needed) && !offered)
        {
            Some((.., name)) => Err(Error::new(
                ErrorKind::Unsupported,
                format_args!("the kernel uses {name}, which this device lacks"),
            )),
            None => Ok(()),
        }
    }

    fn write_function(&mut self) -> Word {
        let void = self.builder.type_void();
        let signature = self.builder.type_function(void, []);
        let (main, entry) = (self.builder.id(), self.builder.id());
        let header =
            vec![Operand::FunctionControl(FunctionControl::NONE), Operand::IdRef(signature)];
        self.emit(Op::Return, &[], &[]);

        // The code carries its own labels, so to rspirv it is one block.
        let mut body = dr::Block::new();
        body.label = Some(Instruction::new(Op::Label, None, Some(entry), Vec::new()));
        let mut code = std::mem::take(&mut self.late_stores);
        code.extend(self.code.drain(..).enumerate());
        code.sort_by_key(|(position, _)| *position);
        body.instructions.extend(self.locals.drain(..).chain(self.prologue.drain(..)));
        body.instructions.extend(code.into_iter().map(|(_, instruction)| instruction));
        remove_unused_loads(&mut body.instructions);
        let mut function = dr::Function::new();
        function.def = Some(Instruction::new(Op::Function, Some(void), Some(main), header));
        function.blocks.push(body);
        function.end = Some(Instruction::new(Op::FunctionEnd, None, None, Vec::new()));
        self.builder.module_mut().functions.push(function);
        main
    }

    fn request_float_modes(&mut self, main: Word) {
        let specials =
            (Capability::SignedZeroInfNanPreserve, ExecutionMode::SignedZeroInfNanPreserve);
        let subnormals = (Capability::DenormPreserve, ExecutionMode::DenormPreserve);
        for (ty, offered, (capability, mode)) in [
            (Type::F32, self.features.preserve_special_floats_32, specials),
            (Type::F64, self.features.preserve_special_floats_64, specials),
            (Type::F32, self.features.preserve_subnormals_32, subnormals),
            (Type::F64, self.features.preserve_subnormals_64, subnormals),
        ] {
            if offered && (ty == Type::F32 || self.features.float64) {
                self.capabilities.insert(capability);
                self.builder.execution_mode(main, mode, [ty.bits()]);
            }
        }
    }
}

/// An array that a loop copies leaves a load for each element, which a driver is slow to get rid of.
/// With no phi instructions, each use comes after its definition.
fn remove_unused_loads(code: &mut Vec<Instruction>) {
    let mut used = HashSet::<_, foldhash::fast::FixedState>::default();
    code.reverse();
    code.retain(|instruction| {
        let is_kept = !matches!(instruction.class.opcode, Op::Load | Op::AccessChain)
            || instruction.result_id.is_some_and(|id| used.contains(&id));
        used.extend(
            instruction.operands.iter().filter(|_| is_kept).filter_map(Operand::id_ref_any),
        );
        is_kept
    });
    code.reverse();
}

fn operands(ids: &[Word], literals: &[Operand]) -> Vec<Operand> {
    ids.iter().copied().map(Operand::IdRef).chain(literals.iter().cloned()).collect()
}

/// Something that the module declares at its first use.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Object {
    Variable(u32),
    Array(u32),
    Builtin(Builtin),
    Arguments,
    /// A block around one value of this type, which has this decoration.
    DecoratedBlock(Word, Decoration),
}

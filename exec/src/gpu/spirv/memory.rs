//! Variables, push constants, device memory and atomics.

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{
    BuiltIn, Capability, Decoration, MemoryAccess, MemorySemantics, Op, Scope, StorageClass, Word,
};
use wakeline_kernel::ir::{Array, AtomicOp, Builtin, Storage, Type, Value, Variable};

use super::arithmetic::by_type;
use super::module::{Module, Object};
use crate::gpu::abi::HEADER_WORDS;

const DEVICE_MEMORY: StorageClass = StorageClass::PhysicalStorageBuffer;

impl Module<'_> {
    fn object(&mut self, object: Object, declare: impl FnOnce(&mut Self) -> Word) -> Word {
        if let Some(&id) = self.objects.get(&object) {
            return id;
        }
        let id = declare(self);
        self.objects.insert(object, id);
        id
    }

    fn declare(&mut self, class: StorageClass, type_id: Word, initial: Option<Word>) -> Word {
        let pointer = self.builder.type_pointer(None, class, type_id);
        if class != StorageClass::Function {
            let id = self.builder.variable(pointer, None, class, initial);
            self.interface.push(id);
            return id;
        }
        let id = self.builder.id();
        let operands =
            [Operand::StorageClass(class)].into_iter().chain(initial.map(Operand::IdRef));
        self.locals.push(Instruction::new(
            Op::Variable,
            Some(pointer),
            Some(id),
            operands.collect(),
        ));
        id
    }

    /// A new struct type for an interface block, with a `member` at each of these offsets.
    fn block_type(&mut self, member: Word, offsets: impl Iterator<Item = u32> + Clone) -> Word {
        let block = self.builder.id();
        self.builder.type_struct_id(Some(block), offsets.clone().map(|_| member));
        self.builder.decorate(block, Decoration::Block, []);
        for (position, offset) in (0..).zip(offsets) {
            let offset = [Operand::LiteralBit32(offset)];
            self.builder.member_decorate(block, position, Decoration::Offset, offset);
        }
        block
    }

    fn member(&mut self, class: StorageClass, type_id: Word, whole: Word, index: Word) -> Word {
        let pointer = self.builder.type_pointer(None, class, type_id);
        self.produce(Op::AccessChain, pointer, &[whole, index], &[])
    }

    fn read_word(&mut self, class: StorageClass, whole: Word, index: u32) -> Word {
        let (type_id, index) = (self.scalar_type(Type::U32), self.word(index));
        let pointer = self.member(class, type_id, whole, index);
        self.compute(Op::Load, Type::U32, &[pointer])
    }

    pub fn zeroed_variable(&mut self, ty: Type) -> Word {
        let (type_id, zero) = (self.scalar_type(ty), self.constant(ty, 0));
        self.declare(StorageClass::Function, type_id, Some(zero))
    }

    pub fn variable(&mut self, variable: Variable) -> Word {
        self.object(Object::Variable(variable.id), |module| module.zeroed_variable(variable.ty))
    }

    pub fn element(&mut self, array: Array, index: Value) -> Word {
        let declaration = &self.shader.arrays[array.id as usize];
        let class = match declaration.storage {
            Storage::Local => StorageClass::Function,
            Storage::Shared => StorageClass::Workgroup,
            Storage::Constant(_) => StorageClass::Private,
        };
        let item = self.scalar_type(array.ty);
        let whole = self.object(Object::Array(array.id), |module| {
            let len = module.word(declaration.len.max(1));
            let type_id = module.builder.type_array(item, len);
            let Storage::Constant(bits) = &declaration.storage else {
                return module.declare(class, type_id, None);
            };
            let items: Vec<_> = bits.iter().map(|&bits| module.constant(array.ty, bits)).collect();
            let contents = module.builder.constant_composite(type_id, items);
            module.declare(class, type_id, Some(contents))
        });
        let index = self.id(index);
        self.member(class, item, whole, index)
    }

    pub fn builtin(&mut self, builtin: Builtin, axis: u32) -> Word {
        let (name, len) = match builtin {
            Builtin::WorkgroupId => (BuiltIn::WorkgroupId, 3),
            Builtin::WorkgroupCount => (BuiltIn::NumWorkgroups, 3),
            Builtin::LocalId => (BuiltIn::LocalInvocationId, 3),
            Builtin::SubgroupId => (BuiltIn::SubgroupId, 1),
            Builtin::Lane => (BuiltIn::SubgroupLocalInvocationId, 1),
        };
        let input = self.object(Object::Builtin(builtin), |module| {
            let type_id = module.lanes_type(Type::U32, len);
            let id = module.declare(StorageClass::Input, type_id, None);
            module.builder.decorate(id, Decoration::BuiltIn, [Operand::BuiltIn(name)]);
            id
        });
        if len > 1 {
            return self.read_word(StorageClass::Input, input, axis);
        }
        self.capabilities.insert(Capability::GroupNonUniform);
        self.compute(Op::Load, Type::U32, &[input])
    }

    /// Push constants are declared as plain words, so any type can be read at any word.
    pub fn argument(&mut self, ty: Type, offset: u32) -> Word {
        let block = self.object(Object::Arguments, |module| {
            let word = module.scalar_type(Type::U32);
            let block = module.block_type(
                word,
                (0..module.shader.argument_bytes.max(8 * HEADER_WORDS as u32)).step_by(4),
            );
            module.declare(StorageClass::PushConstant, block, None)
        });
        let words = offset / 4..(offset + ty.size()) / 4;
        let words: Vec<_> =
            words.map(|at| self.read_word(StorageClass::PushConstant, block, at)).collect();
        let bits = self.gather(Type::U32, &words);
        if ty == Type::U32 { bits } else { self.compute(Op::Bitcast, ty, &[bits]) }
    }

    fn gather(&mut self, ty: Type, lanes: &[Word]) -> Word {
        if let [only] = lanes {
            return *only;
        }
        let type_id = self.lanes_type(ty, lanes.len());
        self.produce(Op::CompositeConstruct, type_id, lanes, &[])
    }

    fn pointer_to(&mut self, type_id: Word, address: Word) -> Word {
        let pointer = self.builder.type_pointer(None, DEVICE_MEMORY, type_id);
        self.produce(Op::ConvertUToPtr, pointer, &[address], &[])
    }

    /// A pointer to a value that has this decoration, which only a block's member can have.
    fn decorated_pointer_to(&mut self, type_id: Word, address: Word, how: Decoration) -> Word {
        let block = self.object(Object::DecoratedBlock(type_id, how), |module| {
            let block = module.block_type(type_id, 0..1);
            module.builder.member_decorate(block, 0, how, []);
            block
        });
        let (whole, first) = (self.pointer_to(block, address), self.word(0));
        self.member(DEVICE_MEMORY, type_id, whole, first)
    }

    /// A pointer for a plain load or store. A barrier orders only those that are marked coherent.
    fn plain_pointer_to(&mut self, type_id: Word, address: Word, read_only: bool) -> Word {
        match () {
            () if read_only => self.decorated_pointer_to(type_id, address, Decoration::NonWritable),
            () if self.orders_views => {
                self.decorated_pointer_to(type_id, address, Decoration::Coherent)
            }
            () => self.pointer_to(type_id, address),
        }
    }

    pub fn load_constant(&mut self, ty: Type, address: Word) -> Word {
        let type_id = self.scalar_type(ty);
        let pointer = self.plain_pointer_to(type_id, address, true);
        self.produce(Op::Load, type_id, &[pointer], &aligned(&[Value::constant(ty, 0)]))
    }

    pub fn load(&mut self, lanes: &[Value], address: Value, read_only: bool) {
        let (ty, address) = (lanes[0].ty(), self.id(address));
        let type_id = self.lanes_type(ty, lanes.len());
        let pointer = self.plain_pointer_to(type_id, address, read_only);
        let loaded = self.produce(Op::Load, type_id, &[pointer], &aligned(lanes));
        if let [only] = lanes {
            let id =
                if ty.is_subword() { self.compute(Op::UConvert, ty, &[loaded]) } else { loaded };
            return self.define(*only, id);
        }
        let scalar = self.scalar_type(ty);
        for (position, &lane) in (0..).zip(lanes) {
            let position = [Operand::LiteralBit32(position)];
            let id = self.produce(Op::CompositeExtract, scalar, &[loaded], &position);
            self.define(lane, id);
        }
    }

    pub fn store(&mut self, lanes: &[Value], address: Value) {
        let (ty, address) = (lanes[0].ty(), self.id(address));
        let type_id = self.lanes_type(ty, lanes.len());
        let ids: Vec<_> = lanes.iter().map(|&lane| self.id(lane)).collect();
        let stored = if ty.is_subword() {
            self.produce(Op::UConvert, type_id, &ids, &[])
        } else {
            self.gather(ty, &ids)
        };
        let operands = [self.plain_pointer_to(type_id, address, false), stored];
        self.emit(Op::Store, &operands, &aligned(lanes));
    }

    pub fn update(&mut self, op: AtomicOp, address: Value, value: Value) -> Word {
        let ty = value.ty();
        let op = match op {
            AtomicOp::Add => by_type(ty, Op::AtomicFAddEXT, Op::AtomicIAdd, Op::AtomicIAdd),
            AtomicOp::Min if ty.is_signed() => Op::AtomicSMin,
            AtomicOp::Max if ty.is_signed() => Op::AtomicSMax,
            AtomicOp::Min => Op::AtomicUMin,
            AtomicOp::Max => Op::AtomicUMax,
            AtomicOp::And => Op::AtomicAnd,
            AtomicOp::Or => Op::AtomicOr,
            AtomicOp::Xor => Op::AtomicXor,
            AtomicOp::Swap => Op::AtomicExchange,
        };
        self.atomic(op, ty, address, &[value])
    }

    pub fn atomic(&mut self, op: Op, ty: Type, address: Value, operands: &[Value]) -> Word {
        self.capabilities.extend(match ty {
            Type::I64 | Type::U64 => Some(Capability::Int64Atomics),
            Type::F32 => Some(Capability::AtomicFloat32AddEXT),
            Type::F64 => Some(Capability::AtomicFloat64AddEXT),
            _ => None,
        });
        let (type_id, address) = (self.scalar_type(ty), self.id(address));
        let pointer = self.pointer_to(type_id, address);
        self.atomic_at(op, ty, pointer, Scope::Device, operands)
    }

    pub fn atomic_at(
        &mut self,
        op: Op,
        ty: Type,
        pointer: Word,
        scope: Scope,
        operands: &[Value],
    ) -> Word {
        let mut ids =
            vec![pointer, self.word(scope as u32), self.word(MemorySemantics::RELAXED.bits())];
        ids.extend(operands.iter().map(|&operand| self.id(operand)));
        self.compute(op, ty, &ids)
    }
}

fn aligned(lanes: &[Value]) -> [Operand; 2] {
    let size = lanes[0].ty().size() * lanes.len() as u32;
    [Operand::MemoryAccess(MemoryAccess::ALIGNED), Operand::LiteralBit32(size)]
}

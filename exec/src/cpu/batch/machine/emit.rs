//! Writes the bytes of a function whose registers have been allocated.
//!
//! An operand that is in memory passes through a scratch register where it has to. A result may share
//! its register with any operand, so each instruction reads all of those before it writes.

use std::collections::BTreeMap;

use wakeline_kernel::ir::{Binary, Type};

use super::allocate::Allocation;
use super::encode::{Encoder, Masking, Place, RAX, RBX, RCX, RDI, RSI};
use super::instruction::*;
use super::opcodes;

/// The scratch registers for vectors. Those for scalars are `RAX`, `RCX` and `RDX`.
const VECTORS: [u8; 3] = [31, 30, 29];
/// The scratch registers for masks. Register 0 cannot mask an instruction.
const MASKS: [u8; 2] = [0, 7];
/// The registers that a function must preserve. `RAX` only keeps the stack aligned.
const PRESERVED: [u8; 7] = [RBX, 5, 12, 13, 14, 15, RAX];
const VZEROUPPER: [u8; 3] = [0xc5, 0xf8, 0x77];

/// An `extern "sysv64" fn(frame: *mut u8) -> u32`, which returns 0 unless a guard fails.
pub(crate) struct MachineCode {
    /// The constants and the instructions. They work at any address that is aligned for a vector.
    pub bytes: Vec<u8>,
    /// The offset of the first instruction.
    pub entry: usize,
    pub frame_bytes: u32,
}

pub(crate) fn emit(listing: &Listing, allocation: &Allocation) -> MachineCode {
    let out = Encoder::new(listing.constants.clone(), listing.labels);
    let mut emitter = Emitter { out, listing, allocation, exits: BTreeMap::new(), calls: 0 };
    PRESERVED.iter().for_each(|&it| emitter.out.short(false, 0x50, it));
    emitter.copy(Class::Scalar, RBX, Place::Register(RDI));
    listing.instructions.iter().for_each(|it| emitter.instruction(it));

    let end = emitter.out.new_label();
    emitter.set(RAX, 0);
    emitter.out.place(end);
    emitter.out.bytes.extend(VZEROUPPER);
    for &register in PRESERVED.iter().rev() {
        emitter.out.short(false, 0x58, if register == RAX { RCX } else { register });
    }
    emitter.out.bytes.push(0xc3);
    for (exit, label) in std::mem::take(&mut emitter.exits) {
        emitter.out.place(label);
        emitter.set(RAX, exit.into());
        emitter.out.jump(None, end);
    }
    let (entry, frame_bytes) = (listing.constants.len(), allocation.frame_bytes);
    MachineCode { bytes: emitter.out.finish(), entry, frame_bytes }
}

struct Emitter<'a> {
    out: Encoder,
    listing: &'a Listing,
    allocation: &'a Allocation,
    /// The code that returns each number.
    exits: BTreeMap<u32, Label>,
    calls: usize,
}

/// Moving values between registers and memory.
impl Emitter<'_> {
    fn class(&self, reg: Reg) -> Class {
        self.listing.registers[reg.index()].0
    }

    fn real(&self, reg: Reg) -> Option<u8> {
        self.allocation.registers[reg.index()]
    }

    fn home(&self, reg: Reg) -> Place {
        match self.allocation.homes[reg.index()] {
            Some(Home::Frame(offset)) => Place::Memory(RBX, offset as i32),
            Some(Home::Constants(offset)) => Place::Absolute(offset),
            _ => unreachable!("{reg:?} has no place in memory"),
        }
    }

    fn immediate(&self, reg: Reg) -> Option<i64> {
        let Some(Home::Immediate(number)) = self.allocation.homes[reg.index()] else { return None };
        Some(number)
    }

    fn short_immediate(&self, reg: Reg) -> Option<i32> {
        self.immediate(reg)?.try_into().ok()
    }

    /// Where the value is. An immediate is put in `scratch`.
    fn place(&mut self, reg: Reg, scratch: u8) -> Place {
        if let Some(number) = self.immediate(reg) {
            self.set(scratch, number);
            return Place::Register(scratch);
        }
        self.real(reg).map_or_else(|| self.home(reg), Place::Register)
    }

    /// A register with the value: its own, or else `scratch`.
    fn read(&mut self, reg: Reg, scratch: u8) -> u8 {
        self.real(reg).unwrap_or_else(|| self.read_into(scratch, reg))
    }

    fn read_into(&mut self, to: u8, reg: Reg) -> u8 {
        let place = self.place(reg, to);
        self.copy(self.class(reg), to, place);
        to
    }

    /// Gives `reg` the value in the real register `from`.
    fn write(&mut self, reg: Reg, from: u8) {
        match self.real(reg) {
            Some(to) => self.copy(self.class(reg), to, Place::Register(from)),
            None => self.save(reg, from),
        }
    }

    /// It leaves the flags as they are.
    fn set(&mut self, to: u8, number: i64) {
        if let Ok(number) = i32::try_from(number) {
            return self.out.legacy(true, &[0xc7], 0, Place::Register(to), &number.to_le_bytes());
        }
        self.out.short(true, 0xb8, to);
        self.out.bytes.extend(number.to_le_bytes());
    }

    fn copy(&mut self, class: Class, to: u8, from: Place) {
        let whole = (opcodes::load(Type::F32), Length::Bits512);
        match class {
            _ if from == Place::Register(to) => {}
            Class::Scalar => self.out.scalar(&[0x8b], to, from),
            Class::Vector => self.out.evex(whole, [to, 0], from, Masking::All),
            Class::Mask => self.out.vex(opcodes::MASK_LOAD, false, [to, 0], from),
        }
    }

    fn save(&mut self, reg: Reg, from: u8) {
        let (whole, to) = ((opcodes::store(Type::F32), Length::Bits512), self.home(reg));
        match self.class(reg) {
            Class::Scalar => self.out.scalar(&[0x89], from, to),
            Class::Vector => self.out.evex(whole, [from, 0], to, Masking::All),
            Class::Mask => self.out.vex(opcodes::MASK_STORE, false, [from, 0], to),
        }
    }

    fn masking(&mut self, mask: Option<Reg>, how: fn(u8) -> Masking) -> Masking {
        mask.map_or(Masking::All, |mask| how(self.read(mask, MASKS[1])))
    }
}

impl Emitter<'_> {
    fn instruction(&mut self, instruction: &Instruction) {
        let Some(result) = instruction.result else { return self.effect(instruction) };
        let scratch = [RAX, VECTORS[0], MASKS[0]][self.class(result) as usize];
        let to = self.real(result).unwrap_or(scratch);
        let computed = match instruction.op {
            Op::Declare => return,
            Op::Fetch if self.real(result).is_none() => return,
            Op::Fetch => return self.copy(self.class(result), to, self.home(result)),
            Op::Move => self.read(operand(instruction, 0), to),
            _ if self.class(result) == Class::Scalar => self.scalar(instruction, to),
            _ => self.lanes(instruction, to),
        };
        self.write(result, computed);
    }

    /// Computes a scalar, if possible in `to`. Returns the register that has it.
    fn scalar(&mut self, instruction: &Instruction, to: u8) -> u8 {
        let operand = |at| operand(instruction, at);
        match instruction.op {
            Op::Arithmetic(how) => return self.arithmetic(how, to, operand(0), operand(1)),
            Op::Divide { is_signed } => {
                let divisor = self.place(operand(1), RCX);
                self.read_into(RAX, operand(0));
                // `cqo` or `xor edx, edx`, and then `idiv` or `div`.
                self.out.bytes.extend(if is_signed { [0x48, 0x99] } else { [0x31, 0xd2] });
                self.out.scalar(&[0xf7], 6 + u8::from(is_signed), divisor);
                return RAX;
            }
            Op::Extend(ty) => {
                let from = self.place(operand(0), RAX);
                self.extend(ty, to, from);
            }
            Op::Load(ty, offset) => {
                let base = self.read(operand(0), RAX);
                self.extend(ty, to, Place::Memory(base, offset));
            }
            Op::Choose(relation) => {
                self.compare(operand(0), operand(1));
                self.read_into(RAX, operand(3));
                let then = self.place(operand(2), RCX);
                self.out.scalar(&[0x0f, 0x40 | relation.0], RAX, then);
                return RAX;
            }
            Op::AddressOfConstants(offset) => self.out.scalar(&[0x8d], to, Place::Absolute(offset)),
            Op::LowBits if self.class(operand(0)) == Class::Mask => {
                let from = Place::Register(self.read(operand(0), MASKS[0]));
                self.out.vex(opcodes::MASK_TO_SCALAR, false, [to, 0], from);
            }
            Op::LowBits => {
                let (how, from) =
                    ((opcodes::LOW_LANE, Length::Bits128), self.read(operand(0), VECTORS[0]));
                self.out.evex(how, [from, 0], Place::Register(to), Masking::All);
            }
            op => unreachable!("{op:?} gives no scalar"),
        }
        to
    }

    fn extend(&mut self, ty: Type, to: u8, from: Place) {
        let opcode: &[u8] = match ty {
            Type::U8 => &[0x0f, 0xb6],
            Type::U16 => &[0x0f, 0xb7],
            Type::I8 => &[0x0f, 0xbe],
            Type::I16 => &[0x0f, 0xbf],
            Type::I32 => &[0x63],
            _ => &[0x8b],
        };
        self.out.legacy(ty != Type::U32, opcode, to, from, &[]);
    }

    fn arithmetic(&mut self, how: Arithmetic, to: u8, a: Reg, b: Reg) -> u8 {
        let shift = match how {
            Arithmetic::ShiftLeft => Some(opcodes::SHIFT_LEFT),
            Arithmetic::ShiftRight => Some(opcodes::SHIFT_RIGHT),
            Arithmetic::ShiftRightSigned => Some(opcodes::SHIFT_RIGHT_SIGNED),
            _ => None,
        };
        if let Some(opcode) = shift {
            let (a, count) = (self.place(a, RAX), self.read(b, RCX));
            self.out.vex(opcode, false, [to, count], a);
            return to;
        }
        match (how, self.short_immediate(b)) {
            (Arithmetic::Add, Some(term)) => {
                let a = self.read(a, RAX);
                self.out.scalar(&[0x8d], to, Place::Memory(a, term));
                return to;
            }
            (Arithmetic::Mul, Some(factor)) => {
                let a = self.place(a, RAX);
                self.out.legacy(true, &[0x69], to, a, &factor.to_le_bytes());
                return to;
            }
            _ => {}
        }
        let (to, a, b) = match self.real(b) == Some(to) {
            true if how == Arithmetic::Sub => (RAX, a, b),
            true => (to, b, a),
            false => (to, a, b),
        };
        let opcode: &[u8] = match how {
            Arithmetic::Add => &[0x03],
            Arithmetic::Or => &[0x0b],
            Arithmetic::And => &[0x23],
            Arithmetic::Sub => &[0x2b],
            Arithmetic::Xor => &[0x33],
            _ => &[0x0f, 0xaf],
        };
        self.read_into(to, a);
        let b = self.place(b, RCX);
        self.out.scalar(opcode, to, b);
        to
    }

    fn compare(&mut self, a: Reg, b: Reg) {
        if let Some(number) = self.short_immediate(b) {
            let a = self.place(a, RAX);
            return self.out.legacy(true, &[0x81], 7, a, &number.to_le_bytes());
        }
        let (a, b) = (self.read(a, RAX), self.place(b, RCX));
        self.out.scalar(&[0x3b], a, b);
    }

    /// Computes a vector or a mask, if possible in `to`. Returns the register that has it.
    fn lanes(&mut self, instruction: &Instruction, to: u8) -> u8 {
        let ([a, _, c, mask], operand) = (instruction.operands, |at| operand(instruction, at));
        match instruction.op {
            Op::Broadcast { is_wide } => {
                let from = Place::Register(self.read(operand(0), RAX));
                let how = (opcodes::broadcast(is_wide), Length::Bits512);
                self.out.evex(how, [to, 0], from, Masking::All);
            }
            Op::ToMask => {
                let from = Place::Register(self.read(operand(0), RAX));
                self.out.vex(opcodes::MASK_FROM_SCALAR, false, [to, 0], from);
            }
            Op::Vector(opcode, length) => {
                let a = a.map_or(0, |a| self.read(a, VECTORS[1]));
                let (b, masking) = (self.place(operand(1), RAX), self.masking(mask, Masking::Only));
                self.out.evex((opcode, length), [to, a], b, masking);
            }
            Op::MultiplyAdd { is_wide, length } => {
                let [a, b, c] = [0, 1, 2].map(operand);
                let (adds_to_result, middle, last) =
                    match [a, b].map(|it| self.real(it) == Some(to)) {
                        [true, _] => (false, b, c),
                        [_, true] => (false, a, c),
                        _ => (self.read_into(to, c) == to, a, b),
                    };
                let (middle, last) = (self.read(middle, VECTORS[1]), self.place(last, RAX));
                let how = (opcodes::multiply_add(adds_to_result, is_wide), length);
                self.out.evex(how, [to, middle], last, Masking::All);
            }
            Op::Mask(opcode) => {
                let first = a.map_or(0, |a| self.read(a, MASKS[0]));
                let second = Place::Register(self.read(operand(1), MASKS[1]));
                self.out.vex(opcode, a.is_some(), [to, first], second);
            }
            Op::LoadLanes(opcode, length, offset) if c.is_some() => {
                // A gather must not write its indices, and would wait for its result's old lanes.
                let (from, masking) = self.scattered(instruction, offset);
                let (to, zeroing) = (VECTORS[0], opcodes::binary(Binary::Xor, Type::U32));
                self.out.evex(
                    (zeroing, Length::Bits128),
                    [to, to],
                    Place::Register(to),
                    Masking::All,
                );
                self.out.evex((opcode, length), [to, 0], from, masking);
                return to;
            }
            Op::LoadLanes(opcode, length, offset) => {
                let from = Place::Memory(self.read(operand(0), RAX), offset);
                let masking = self.masking(mask, Masking::ZeroOthers);
                self.out.evex((opcode, length), [to, 0], from, masking);
            }
            Op::LoadStrided(ty, length) => {
                let stride = Place::Register(self.read(operand(1), RCX));
                self.read_into(RAX, operand(0));
                for quarter in 0..1 << length as u8 {
                    let part = if quarter == 0 { to } else { VECTORS[1] };
                    for lane in 0..16 / ty.size() as u8 {
                        let how = (opcodes::load_lane(lane, ty), Length::Bits128);
                        let registers = [part, if lane == 0 { 0 } else { part }];
                        self.out.evex(how, registers, Place::Memory(RAX, 0), Masking::All);
                        self.out.scalar(&[0x03], RAX, stride);
                    }
                    if quarter > 0 {
                        let how = (opcodes::insert_quarter(quarter), length);
                        self.out.evex(how, [to, to], Place::Register(part), Masking::All);
                    }
                }
            }
            op => unreachable!("{op:?} gives no lanes"),
        }
        to
    }

    /// The addresses of a gather or a scatter, and a copy of its mask, which it clears.
    fn scattered(&mut self, instruction: &Instruction, offset: i32) -> (Place, Masking) {
        match instruction.operands[3] {
            Some(mask) => _ = self.read_into(MASKS[1], mask),
            None => self.out.vex(opcodes::MASK_EQUAL, true, [MASKS[1], 0], Place::Register(0)),
        }
        let base = self.read(operand(instruction, 0), RAX);
        let indices = self.read(operand(instruction, 2), VECTORS[2]);
        (Place::Scattered(base, offset, indices), Masking::Only(MASKS[1]))
    }

    fn effect(&mut self, instruction: &Instruction) {
        let ([_, _, c, mask], operand) = (instruction.operands, |at| operand(instruction, at));
        match instruction.op {
            Op::Store(offset) => {
                let (base, value) = (self.read(operand(0), RAX), self.read(operand(1), RCX));
                self.out.scalar(&[0x89], value, Place::Memory(base, offset));
            }
            Op::StoreLanes(opcode, length, offset) => {
                let (to, masking) = match c {
                    Some(_) => self.scattered(instruction, offset),
                    None => (
                        Place::Memory(self.read(operand(0), RAX), offset),
                        self.masking(mask, Masking::Only),
                    ),
                };
                let value = self.read(operand(1), VECTORS[0]);
                self.out.evex((opcode, length), [value, 0], to, masking);
            }
            Op::Call(address) => self.call(address, operand(0), operand(1)),
            Op::Label(label) => self.out.place(label),
            Op::Jump(label) => self.out.jump(None, label),
            Op::JumpIf(relation, label) => {
                self.compare(operand(0), operand(1));
                self.out.jump(Some(relation), label);
            }
            Op::JumpIfEmpty(opcode, label) => {
                let (a, b) = (self.read(operand(0), MASKS[0]), self.read(operand(1), MASKS[1]));
                self.out.vex(opcode, false, [a, 0], Place::Register(b));
                self.out.jump(Some(Relation::EQUAL), label);
            }
            Op::Guard(relation, exit) => {
                self.compare(operand(0), operand(1));
                self.exit_unless(relation, exit);
            }
            Op::GuardEmpty(opcode, exit) => {
                let mask = self.read(operand(0), MASKS[0]);
                self.out.vex(opcode, false, [mask, 0], Place::Register(mask));
                self.exit_unless(Relation::EQUAL, exit);
            }
            op => unreachable!("{op:?} has a result"),
        }
    }

    fn exit_unless(&mut self, relation: Relation, exit: u32) {
        let label = *self.exits.entry(exit).or_insert_with(|| self.out.new_label());
        self.out.jump(Some(relation.opposite()), label);
    }

    fn call(&mut self, address: usize, a: Reg, b: Reg) {
        let is_lost = |&(reg, real): &(Reg, u8)| {
            self.class(reg) != Class::Scalar || !PRESERVED.contains(&real)
        };
        let live = self.allocation.across_calls[self.calls].iter();
        let lost =
            Vec::from_iter(live.filter_map(|&it| Some((it, self.real(it)?))).filter(is_lost));
        self.calls += 1;
        for &(reg, real) in &lost {
            if self.listing.registers[reg.index()].1.is_none() {
                self.save(reg, real);
            }
        }
        self.read_into(RAX, a);
        self.read_into(RSI, b);
        self.copy(Class::Scalar, RDI, Place::Register(RAX));
        self.set(RAX, address as i64);
        self.out.bytes.extend(VZEROUPPER);
        self.out.legacy(false, &[0xff], 2, Place::Register(RAX), &[]);
        for (reg, real) in lost {
            self.copy(self.class(reg), real, self.home(reg));
        }
    }
}

fn operand(instruction: &Instruction, at: usize) -> Reg {
    instruction.operands[at].expect("the operation has this operand")
}

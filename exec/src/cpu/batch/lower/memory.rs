//! Loads, stores and local arrays. Only active lanes touch memory.

use wakeline_kernel::ir::{Array, Binary, Comparison, Storage, Type, Value};

use super::lanes::{Lanes, Parts, lane_bytes};
use super::linear::Linear;
use super::walk::Walk;
use crate::cpu::batch::machine::*;

impl Walk<'_> {
    /// The address of this offset in the frame.
    pub fn in_frame(&self, offset: u32) -> Linear {
        Linear::from(Reg::FRAME).plus(&i64::from(offset).into())
    }

    /// Reads a number. `is_constant` says that nothing changes it before the batch commits.
    pub fn load(&mut self, ty: Type, address: &Lanes, is_constant: bool) -> Lanes {
        if is_constant && let Some(lanes) = self.through_window(ty, address) {
            return lanes;
        }
        let read = |this: &mut Self, op, class, operands| match is_constant {
            true => this.code.repeatable(op, class, operands),
            false => this.code.fresh(op, class, operands),
        };
        if let Some(address) = address.as_uniform() {
            let (base, offset) = self.address(address);
            if ty.is_float() {
                let op = Op::LoadLanes(opcodes::load_to_all(ty), self.length(ty), offset);
                return Lanes::Splat(read(self, op, Class::Vector, operands([base])));
            }
            return Lanes::uniform(
                read(self, Op::Load(ty, offset), Class::Scalar, operands([base])).into(),
            );
        }
        if let Some(first) = contiguous(address, ty) {
            let parts = self.each(self.registers_for(ty), |this, at| {
                let (offset, operands) = this.run_at(first, ty, at);
                read(
                    this,
                    Op::LoadLanes(opcodes::load(ty), this.length(ty), offset),
                    Class::Vector,
                    operands,
                )
            });
            let lanes = Lanes::Vector(parts);
            return if ty.is_signed() { self.wrap(lanes, ty) } else { lanes };
        }
        if ty.is_subword() {
            return self.gather_subword(ty, address, is_constant);
        }
        if let (None, Some((first, stride))) = (&self.mask, address.line()) {
            return Lanes::Vector(self.each(self.registers_for(ty), |this, at| {
                let distance = stride.times((at * this.lanes_per_register(ty)) as i64);
                let base = this.scalar(&first.plus(&distance));
                let (op, stride) = (Op::LoadStrided(ty, this.length(ty)), this.scalar(stride));
                read(this, op, Class::Vector, operands([base, stride]))
            }));
        }
        let places = self.scattered(address);
        let gathered: Parts = self.each(places.len(), |this, at| {
            let op = Op::LoadLanes(opcodes::gather(ty), Length::Bits512, places[at].0);
            read(this, op, Class::Vector, places[at].1)
        });
        Lanes::Vector(match self.registers_for(ty) {
            count if count == gathered.len() => gathered,
            count => self.each(count, |this, at| {
                let (low, high) = (gathered[2 * at], gathered[2 * at + 1]);
                this.on_vectors(opcodes::LOW_HALVES, Length::Bits512, Some(low), high)
            }),
        })
    }

    /// No instruction gathers less than a word. The aligned word around a number is in the same page.
    fn gather_subword(&mut self, ty: Type, address: &Lanes, is_constant: bool) -> Lanes {
        let aligned = self.integer(Binary::And, Type::U64, [address, &Lanes::integer(!3)], None);
        let word = self.load(Type::U32, &aligned, is_constant);
        let low = self.convert(address, Type::U64, Type::U32, None);
        let byte = self.integer(Binary::And, Type::U32, [&low, &Lanes::integer(3)], None);
        let shift = self.integer(Binary::Mul, Type::U32, [&byte, &Lanes::integer(8)], None);
        let shifted = self.integer(Binary::Shr, Type::U32, [&word, &shift], None);
        self.wrap(shifted, ty)
    }

    pub fn store(&mut self, ty: Type, address: &Lanes, value: &Lanes) {
        // A field of the kernel's own element that it has left alone.
        if self.has_committed && self.loaded.get(address) == Some(value) {
            return;
        }
        let parts = self.vector(value, ty);
        if let Some(first) = contiguous(address, ty) {
            return self.each(parts.len(), |this, at| {
                let (offset, [base, _, _, mask]) = this.run_at(first, ty, at);
                let op = Op::StoreLanes(opcodes::store(ty), this.length(ty), offset);
                this.code.effect(op, [base, Some(parts[at]), None, mask]);
            });
        }
        self.is_unsupported |= ty.is_subword();
        let places = self.scattered(address);
        let per_register = places.len() / parts.len();
        self.each(places.len(), |this, at| {
            let (offset, [base, _, indices, mask]) = places[at];
            let value = this.half(parts[at / per_register], at % per_register);
            let op = Op::StoreLanes(opcodes::scatter(ty), Length::Bits512, offset);
            this.code.effect(op, [base, Some(value), indices, mask]);
        })
    }

    /// The offset and the operands for register `at` of numbers that lie side by side from `first`.
    fn run_at(&mut self, first: &Linear, ty: Type, at: usize) -> (i32, Operands) {
        let distance = at * self.lanes_per_register(ty) * ty.size() as usize;
        let (base, offset) = self.address(&first.plus(&(distance as i64).into()));
        let mask = self.mask.clone().map(|masks| self.mask_at(&masks, ty, at));
        (offset, [Some(base), None, None, mask])
    }

    /// The offset and the operands of a gather or a scatter, for each eight lanes.
    fn scattered(&mut self, address: &Lanes) -> Vec<(i32, Operands)> {
        let indices = match address.line() {
            Some((_, stride)) => Parts::from_elem(
                self.multiples(stride, Type::U64, 0),
                self.registers_for(Type::U64),
            ),
            None => self.vector(address, Type::U64),
        };
        self.each(indices.len(), |this, at| {
            let first =
                address.line().map(|(base, stride)| base.plus(&stride.times(8 * at as i64)));
            let (base, offset) = this.address(&first.unwrap_or(0.into()));
            let mask = this.mask.clone().map(|masks| this.mask_at(&masks, Type::U64, at));
            (offset, [Some(base), None, Some(indices[at]), mask])
        })
    }

    /// The address of an element. A local array keeps each element of all lanes side by side.
    fn element_address(&mut self, array: Array, index: Value) -> Lanes {
        let (declaration, size) = (&self.shader.arrays[array.id as usize], lane_bytes(array.ty));
        let (first, pitch) = if let Storage::Constant(table) = &declaration.storage {
            let extended =
                |&bits: &u64| Value::constant(array.ty, bits).known().map_or(bits, |it| it as u64);
            let bytes =
                table.iter().flat_map(|bits| extended(bits).to_le_bytes().into_iter().take(size));
            let op = Op::AddressOfConstants(self.code.constant_bytes(bytes.collect()));
            (Lanes::uniform(self.code.pure(op, Class::Scalar, [None; 4]).into()), size)
        } else {
            let pitch = size * self.geometry.lanes();
            let reserve = || self.code.reserve(declaration.len * pitch as u32);
            let offset = *self.arrays.entry(array.id).or_insert_with(reserve);
            (Lanes::Integer { base: self.in_frame(offset), stride: (size as i64).into() }, pitch)
        };
        let index = self.get(index);
        let index = self.convert(&index, Type::U32, Type::U64, None);
        let offset =
            self.integer(Binary::Mul, Type::U64, [&index, &Lanes::integer(pitch as i64)], None);
        self.integer(Binary::Add, Type::U64, [&first, &offset], None)
    }

    pub fn element(&mut self, array: Array, index: Value) -> Lanes {
        let (storage, at) = (&self.shader.arrays[array.id as usize].storage, self.get(index));
        if let (Storage::Constant(table), Some(at)) = (storage, self.known_integer(&at, Type::U32))
            && let Some(&bits) = table.get(at as usize)
        {
            return self.constant(array.ty, bits);
        }
        let (address, is_constant) =
            (self.element_address(array, index), *storage != Storage::Local);
        let word = self.load(array.ty.in_words(), &address, is_constant);
        match array.ty {
            Type::Bool => Lanes::Truth(self.compare(
                Comparison::Less,
                Type::U32,
                [Lanes::integer(0), word],
                0,
            )),
            _ => word,
        }
    }

    pub fn set_element(&mut self, array: Array, index: Value, value: Value) {
        let (address, word) = (self.element_address(array, index), array.ty.in_words());
        let value = match self.get(value) {
            Lanes::Truth(truth) => self.select(truth, word, [1, 0].map(Lanes::integer), 0),
            number => self.convert(&number, array.ty, word, None),
        };
        self.store(word, &address, &value);
    }
}

/// The first lane's address, if the numbers of all lanes lie side by side.
fn contiguous(address: &Lanes, ty: Type) -> Option<&Linear> {
    address.line().filter(|(_, stride)| stride.known() == Some(ty.size().into())).map(|it| it.0)
}

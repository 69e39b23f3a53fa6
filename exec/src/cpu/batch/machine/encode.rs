//! The three encodings of x86-64 instructions: legacy, VEX and EVEX. Registers are their numbers here.

use super::instruction::{Label, Length, Opcode, Relation};

pub(super) const RAX: u8 = 0;
pub(super) const RCX: u8 = 1;
pub(super) const RBX: u8 = 3;
pub(super) const RSI: u8 = 6;
pub(super) const RDI: u8 = 7;

/// The operand of an instruction that may be in memory.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Place {
    Register(u8),
    /// At a register's value plus an offset.
    Memory(u8, i32),
    /// For each lane, at a register's value plus an offset plus that lane of a vector register.
    Scattered(u8, i32, u8),
    /// At this offset from the start of the bytes.
    Absolute(u32),
}

impl Place {
    /// The register whose high bits go in the prefix's `B` field, and the one for its `X` field.
    fn registers(self) -> (u8, u8) {
        match self {
            Self::Register(register) => (register, register >> 1 & 8),
            Self::Memory(base, _) => (base, 0),
            Self::Scattered(base, _, index) => (base, index),
            Self::Absolute(_) => (0, 0),
        }
    }
}

/// The lanes that a vector instruction writes.
#[derive(Clone, Copy)]
pub(super) enum Masking {
    All,
    /// Those of this mask register.
    Only(u8),
    /// The same, and the others become zero.
    ZeroOthers(u8),
}

pub(super) struct Encoder {
    pub bytes: Vec<u8>,
    labels: Vec<usize>,
    /// The end of each jump, with its target.
    jumps: Vec<(usize, Label)>,
}

/// Bit `at` of a register's number, moved to bit `to`.
fn bit(register: u8, at: u8, to: u8) -> u8 {
    (register >> at & 1) << to
}

impl Encoder {
    /// An encoder that appends to `bytes`, and has this many labels.
    pub fn new(bytes: Vec<u8>, labels: u32) -> Self {
        Self { bytes, labels: vec![0; labels as usize], jumps: Vec::new() }
    }

    pub fn new_label(&mut self) -> Label {
        self.labels.push(0);
        Label(self.labels.len() as u32 - 1)
    }

    pub fn place(&mut self, label: Label) {
        self.labels[label.0 as usize] = self.bytes.len();
    }

    /// Jumps if the flags show the relation, or always.
    pub fn jump(&mut self, relation: Option<Relation>, label: Label) {
        match relation {
            Some(Relation(code)) => self.bytes.extend([0x0f, 0x80 | code]),
            None => self.bytes.push(0xe9),
        }
        self.bytes.extend([0; 4]);
        self.jumps.push((self.bytes.len(), label));
    }

    pub fn finish(mut self) -> Vec<u8> {
        for (end, label) in self.jumps {
            let distance = self.labels[label.0 as usize] as i32 - end as i32;
            self.bytes[end - 4..end].copy_from_slice(&distance.to_le_bytes());
        }
        self.bytes
    }

    /// An instruction whose last byte includes a register, as `push` does.
    pub fn short(&mut self, is_wide: bool, byte: u8, register: u8) {
        self.bytes
            .extend([0x40 | u8::from(is_wide) << 3 | bit(register, 3, 0), byte | register & 7]);
    }

    /// An instruction on scalars of 64 bits.
    pub fn scalar(&mut self, opcode: &[u8], register: u8, place: Place) {
        self.legacy(true, opcode, register, place, &[]);
    }

    pub fn legacy(
        &mut self,
        is_wide: bool,
        opcode: &[u8],
        register: u8,
        place: Place,
        immediate: &[u8],
    ) {
        let high = bit(register, 3, 2) | bit(place.registers().0, 3, 0);
        self.bytes.push(0x40 | u8::from(is_wide) << 3 | high);
        self.bytes.extend(opcode);
        self.operands(register, place, true, immediate);
    }

    /// An instruction on masks, or a shift. `is_long` is the `L` bit, which those with two masks set.
    pub fn vex(&mut self, opcode: Opcode, is_long: bool, [register, other]: [u8; 2], place: Place) {
        let Opcode { map, prefix, byte, is_wide, immediate } = opcode;
        let high = bit(register, 3, 7) | bit(place.registers().0, 3, 5);
        let last = u8::from(is_wide) << 7 | (!other & 15) << 3 | u8::from(is_long) << 2 | prefix;
        self.bytes.extend([0xc4, !high & 0xe0 | map, last, byte]);
        self.operands(register, place, true, immediate.as_slice());
    }

    /// An instruction on vectors. `other` is its middle operand, or 0 if it has none.
    pub fn evex(
        &mut self,
        (opcode, length): (Opcode, Length),
        [register, other]: [u8; 2],
        place: Place,
        masking: Masking,
    ) {
        let Opcode { map, prefix, byte, is_wide, immediate } = opcode;
        let (base, index) = place.registers();
        let high = bit(register, 3, 7) | bit(index, 3, 6) | bit(base, 3, 5) | bit(register, 4, 4);
        let mask = match masking {
            Masking::All => 0,
            Masking::Only(mask) => mask,
            Masking::ZeroOthers(mask) => 0x80 | mask,
        };
        self.bytes.extend([
            0x62,
            !high & 0xf0 | map,
            u8::from(is_wide) << 7 | (!other & 15) << 3 | 4 | prefix,
            (length as u8) << 5 | bit(!(other | index), 4, 3) | mask,
            byte,
        ]);
        // A short offset would be scaled by a factor that depends on the instruction.
        self.operands(register, place, false, immediate.as_slice());
    }

    /// The ModR/M byte and all that follows it.
    fn operands(&mut self, register: u8, place: Place, may_be_short: bool, immediate: &[u8]) {
        let register = (register & 7) << 3;
        match place {
            Place::Register(other) => self.bytes.push(0xc0 | register | other & 7),
            Place::Absolute(offset) => {
                let end = self.bytes.len() + 5 + immediate.len();
                self.bytes.push(register | 5);
                self.bytes.extend((offset as i32 - end as i32).to_le_bytes());
            }
            Place::Memory(base, offset) | Place::Scattered(base, offset, _) => {
                let (mode, offset_bytes) = match offset {
                    0 if base & 7 != 5 => (0, 0),
                    -128..128 if may_be_short || offset == 0 => (0x40, 1),
                    _ => (0x80, 4),
                };
                // The number 4 asks for a further byte, in which it means "no index".
                match place {
                    Place::Scattered(.., index) => {
                        self.bytes.extend([mode | register | 4, (index & 7) << 3 | base & 7]);
                    }
                    _ if base & 7 == 4 => self.bytes.extend([mode | register | 4, 4 << 3 | 4]),
                    _ => self.bytes.push(mode | register | base & 7),
                }
                self.bytes.extend(&offset.to_le_bytes()[..offset_bytes]);
            }
        }
        self.bytes.extend(immediate);
    }
}

//! The vector and mask instructions in use, with the names and numbers of Intel's manual.

use wakeline_kernel::ir::{Binary, Type};

use super::instruction::Opcode;

const NONE: u8 = 0;
const X66: u8 = 1;
const XF3: u8 = 2;
const XF2: u8 = 3;

const fn opcode(prefix: u8, map: u8, byte: u8, is_wide: bool) -> Opcode {
    Opcode { map, prefix, byte, is_wide, immediate: None }
}

impl Opcode {
    const fn with(self, immediate: u8) -> Self {
        Self { immediate: Some(immediate), ..self }
    }
}

/// The form of an instruction that ends in `ps` or `pd`.
fn float(byte: u8, ty: Type) -> Opcode {
    opcode(if ty == Type::F64 { X66 } else { NONE }, 1, byte, ty == Type::F64)
}

/// The form of an instruction that ends in `d` or `q`.
fn integer(map: u8, byte: u8, ty: Type) -> Opcode {
    opcode(X66, map, byte, ty.size() == 8)
}

/// The instruction for an operation on lanes. There is none for `%`, or for `/` of integers.
pub(crate) fn binary(op: Binary, ty: Type) -> Opcode {
    let is_wide = ty.size() == 8;
    match (op, ty.is_float()) {
        (Binary::Add, true) => float(0x58, ty), // vaddps
        (Binary::Sub, true) => float(0x5c, ty), // vsubps
        (Binary::Mul, true) => float(0x59, ty), // vmulps
        (Binary::Div, true) => float(0x5e, ty), // vdivps
        (Binary::Add, _) => integer(1, if is_wide { 0xd4 } else { 0xfe }, ty), // vpaddd
        (Binary::Sub, _) => integer(1, if is_wide { 0xfb } else { 0xfa }, ty), // vpsubd
        (Binary::Mul, _) => integer(2, 0x40, ty), // vpmulld
        (Binary::And, _) => integer(1, 0xdb, ty), // vpandd
        (Binary::Or, _) => integer(1, 0xeb, ty), // vpord
        (Binary::Xor, _) => integer(1, 0xef, ty), // vpxord
        (Binary::Shl, _) => integer(2, 0x47, ty), // vpsllvd
        (Binary::Shr, _) if ty.is_signed() => integer(2, 0x46, ty), // vpsravd
        (Binary::Shr, _) => integer(2, 0x45, ty), // vpsrlvd
        _ => unreachable!("no instruction does {op:?} on {ty:?}"),
    }
}

/// `vminps` or `vmaxps`, which give their second operand unless the first is less, or greater.
pub(crate) fn extreme(is_max: bool, ty: Type) -> Opcode {
    float(if is_max { 0x5f } else { 0x5d }, ty)
}

/// `vsqrtps`.
pub(crate) fn square_root(ty: Type) -> Opcode {
    float(0x51, ty)
}

pub(crate) const TO_EVEN: u8 = 8;
pub(crate) const DOWN: u8 = 9;
pub(crate) const UP: u8 = 10;
pub(crate) const TO_ZERO: u8 = 11;

/// `vrndscaleps`, which rounds to whole numbers in one of those directions.
pub(crate) fn round(direction: u8, ty: Type) -> Opcode {
    integer(3, if ty == Type::F64 { 0x09 } else { 0x08 }, ty).with(direction)
}

/// `vfmadd231ps`, which adds to its result, or else `vfmadd213ps`, which multiplies it.
pub(super) fn multiply_add(adds_to_result: bool, is_wide: bool) -> Opcode {
    opcode(X66, 2, if adds_to_result { 0xb8 } else { 0xa8 }, is_wide)
}

pub(crate) const EQUAL: u8 = 0;
pub(crate) const LESS: u8 = 1;
pub(crate) const LESS_OR_EQUAL: u8 = 2;
pub(crate) const UNORDERED: u8 = 3;
/// The bit that turns one of those predicates into its opposite.
pub(crate) const NEGATED: u8 = 4;

/// `vcmpps`, `vpcmpd` or `vpcmpud`.
pub(crate) fn compare(predicate: u8, ty: Type) -> Opcode {
    match ty.is_float() {
        true => float(0xc2, ty),
        false => integer(3, if ty.is_signed() { 0x1f } else { 0x1e }, ty),
    }
    .with(predicate)
}

/// `vpblendmd`, which gives its second operand where the mask is set.
pub(crate) fn blend(ty: Type) -> Opcode {
    integer(2, 0x64, ty)
}

/// The conversion between two types of 32 or 64 bits. It cannot narrow an integer.
pub(crate) fn convert(from: Type, to: Type) -> Opcode {
    use Type::*;
    let (prefix, map, byte) = match (from, to) {
        (I32, I64 | U64) => (X66, 2, 0x25),  // vpmovsxdq
        (U32, I64 | U64) => (X66, 2, 0x35),  // vpmovzxdq
        (F32, F64) => (NONE, 1, 0x5a),       // vcvtps2pd
        (F64, F32) => (X66, 1, 0x5a),        // vcvtpd2ps
        (I32 | I64, F32) => (NONE, 1, 0x5b), // vcvtdq2ps
        (U32 | U64, F32) => (XF2, 1, 0x7a),  // vcvtudq2ps
        (I32 | I64, F64) => (XF3, 1, 0xe6),  // vcvtdq2pd
        (U32 | U64, F64) => (XF3, 1, 0x7a),  // vcvtudq2pd
        (F32, I32) => (XF3, 1, 0x5b),        // vcvttps2dq
        (F64, I32) => (X66, 1, 0xe6),        // vcvttpd2dq
        (F32 | F64, U32) => (NONE, 1, 0x78), // vcvttps2udq
        (F32 | F64, I64) => (X66, 1, 0x7a),  // vcvttps2qq
        (F32 | F64, U64) => (X66, 1, 0x78),  // vcvttps2uqq
        _ => unreachable!("no instruction converts {from:?} to {to:?}"),
    };
    opcode(prefix, map, byte, from.size() == 8)
}

/// `vpmuludq`: the whole product of the low halves of two lanes of 64 bits.
pub(crate) const MULTIPLY_HALVES: Opcode = opcode(X66, 1, 0xf4, true);
/// `vshufps`, so that it gives the odd lanes of each four of both operands.
pub(crate) const ODD_LANES: Opcode = opcode(NONE, 1, 0xc6, false).with(0xdd);
/// `vpshufd`, so that it swaps the middle two of each four lanes.
pub(crate) const SWAP_MIDDLE_LANES: Opcode = opcode(X66, 1, 0x70, false).with(0xd8);
/// `vplzcntd`.
pub(crate) const LEADING_ZEROS: Opcode = opcode(X66, 2, 0x44, false);
/// `vpermd`: the lanes of the second operand at the positions in the first.
pub(crate) const PERMUTE: Opcode = opcode(X66, 2, 0x36, false);
/// `vshufi64x2`, so that it gives the low half of each operand.
pub(crate) const LOW_HALVES: Opcode = opcode(X66, 3, 0x43, true).with(0x44);
/// The same for the high halves.
pub(crate) const HIGH_HALVES: Opcode = LOW_HALVES.with(0xee);

/// `vpmovzxbd`, `vpmovzxwd` or `vmovups`.
pub(crate) fn load(ty: Type) -> Opcode {
    match ty.size() {
        1 => opcode(X66, 2, 0x31, false),
        2 => opcode(X66, 2, 0x33, false),
        4 => float(0x10, Type::F32),
        _ => float(0x10, Type::F64),
    }
}

/// `vpmovdb`, `vpmovdw` or `vmovups`.
pub(crate) fn store(ty: Type) -> Opcode {
    match ty.size() {
        1 => opcode(XF3, 2, 0x31, false),
        2 => opcode(XF3, 2, 0x33, false),
        _ => Opcode { byte: 0x11, ..load(ty) },
    }
}

/// `vbroadcastss`, from memory.
pub(crate) fn load_to_all(ty: Type) -> Opcode {
    integer(2, if ty.size() == 8 { 0x19 } else { 0x18 }, ty)
}

/// `vmovd` for lane 0, which clears the others, and otherwise `vpinsrd`.
pub(super) fn load_lane(lane: u8, ty: Type) -> Opcode {
    if lane == 0 { integer(1, 0x6e, ty) } else { integer(3, 0x22, ty).with(lane) }
}

/// `vinserti32x4`, which replaces 128 bits.
pub(super) fn insert_quarter(quarter: u8) -> Opcode {
    opcode(X66, 3, 0x38, false).with(quarter)
}

/// `vpgatherqd`.
pub(crate) fn gather(ty: Type) -> Opcode {
    integer(2, 0x91, ty)
}

/// `vpscatterqd`.
pub(crate) fn scatter(ty: Type) -> Opcode {
    integer(2, 0xa1, ty)
}

/// `vpbroadcastd`, from a scalar register.
pub(super) fn broadcast(is_wide: bool) -> Opcode {
    opcode(X66, 2, 0x7c, is_wide)
}

/// `vmovq`, to a scalar register.
pub(super) const LOW_LANE: Opcode = opcode(X66, 1, 0x7e, true);

pub(crate) const MASK_AND: Opcode = opcode(NONE, 1, 0x41, false); // kandw
pub(crate) const MASK_AND_NOT: Opcode = opcode(NONE, 1, 0x42, false); // kandnw
pub(crate) const MASK_NOT: Opcode = opcode(NONE, 1, 0x44, false); // knotw
pub(crate) const MASK_OR: Opcode = opcode(NONE, 1, 0x45, false); // korw
pub(super) const MASK_EQUAL: Opcode = opcode(NONE, 1, 0x46, false); // kxnorw
/// `kunpckbw`: eight bits of the second operand, and above them eight of the first.
pub(crate) const MASK_JOIN: Opcode = opcode(X66, 1, 0x4b, false);
/// `kshiftrw`, by eight.
pub(crate) const MASK_HIGH_HALF: Opcode = opcode(X66, 3, 0x30, true).with(8);
pub(super) const MASK_LOAD: Opcode = opcode(NONE, 1, 0x90, false); // kmovw
pub(super) const MASK_STORE: Opcode = opcode(NONE, 1, 0x91, false);
pub(super) const MASK_FROM_SCALAR: Opcode = opcode(NONE, 1, 0x92, false);
pub(super) const MASK_TO_SCALAR: Opcode = opcode(NONE, 1, 0x93, false);

/// `kortestb` or `kortestw`.
pub(crate) fn mask_test(lanes: usize) -> Opcode {
    opcode(if lanes == 8 { X66 } else { NONE }, 1, 0x98, false)
}

/// `shlx`, `sarx` and `shrx`, which work on scalars.
pub(super) const SHIFT_LEFT: Opcode = opcode(X66, 2, 0xf7, true);
pub(super) const SHIFT_RIGHT_SIGNED: Opcode = opcode(XF3, 2, 0xf7, true);
pub(super) const SHIFT_RIGHT: Opcode = opcode(XF2, 2, 0xf7, true);

//! Computes in 32 bits what was only widened from that. A `u32` that becomes a `usize` to serve as an
//! index, or a `u64` for the high half of a product, would otherwise take twice the registers.

use wakeline_kernel::ir::{Binary, Comparison, Type};

use super::lanes::Lanes;
use super::linear::Linear;
use super::truth::Truth;
use super::walk::Walk;
use crate::cpu::batch::machine::{Relation, opcodes};

/// What a vector of 64 bits was made from. All lanes here are of 32 bits.
#[derive(Clone)]
pub(super) enum Origin {
    Widened(Lanes),
    Product([Lanes; 2]),
    HighHalfOfProduct([Lanes; 2]),
    /// Nothing is known but that it fits a `u32`.
    Short,
}

impl Walk<'_> {
    /// The `U32` with the same number, if that costs nothing.
    fn as_words(&self, x: &Lanes) -> Option<Lanes> {
        match self.origins.get(x) {
            Some(Origin::Widened(words)) => Some(words.clone()),
            _ => x.as_uniform()?.known().filter(|it| it >> 32 == 0).map(Lanes::integer),
        }
    }

    /// Whether each lane of an integer of 64 bits is known to fit a `u32`.
    pub fn is_short(&self, x: &Lanes) -> bool {
        self.as_words(x).is_some()
            || self.origins.get(x).is_some_and(|it| !matches!(it, Origin::Product(_)))
    }

    /// Notes what is known of `result`, which is `a op b` in 64 bits.
    pub fn note_origin(&mut self, result: &Lanes, op: Binary, ty: Type, [a, b]: [&Lanes; 2]) {
        let count =
            self.known_integer(b, Type::U32).filter(|_| (op, ty) == (Binary::Shr, Type::U64));
        let origin = match (op, count, self.origins.get(a)) {
            (_, Some(32), Some(Origin::Product(factors))) => {
                Origin::HighHalfOfProduct(factors.clone())
            }
            (_, Some(32..), _) => Origin::Short,
            (Binary::And, ..) if self.is_short(a) || self.is_short(b) => Origin::Short,
            (Binary::Mul, ..) if let (Some(a), Some(b)) = (self.as_words(a), self.as_words(b)) => {
                Origin::Product([a, b])
            }
            _ => return,
        };
        self.origins.insert(result.clone(), origin);
    }

    /// The low 32 bits of each lane, if they can be had without the high ones.
    pub fn low_words(&mut self, x: &Lanes) -> Option<Lanes> {
        let (word, wide) = (Type::U32, Type::U64);
        match self.origins.get(x)?.clone() {
            Origin::Widened(words) => Some(Lanes::Vector(self.vector(&words, word))),
            Origin::Product([a, b]) => {
                Some(self.zip(opcodes::binary(Binary::Mul, word), word, &a, &b))
            }
            Origin::HighHalfOfProduct([a, b]) => {
                // Seen as lanes of 64 bits, the low halves are the even lanes.
                let (shift, count) =
                    (opcodes::binary(Binary::Shr, wide), self.constant_vector(wide, |_| 32));
                let [odd_a, odd_b] = [&a, &b].map(|it| match it.is_uniform() {
                    true => it.clone(),
                    false => self.zip(shift, word, it, &Lanes::Splat(count)),
                });
                let even = self.zip(opcodes::MULTIPLY_HALVES, word, &a, &b);
                let odd = self.zip(opcodes::MULTIPLY_HALVES, word, &odd_a, &odd_b);
                let mixed = self.zip(opcodes::ODD_LANES, word, &even, &odd);
                Some(self.map(opcodes::SWAP_MIDDLE_LANES, word, &mixed))
            }
            Origin::Short => None,
        }
    }

    /// `a op b` for two `U64`s, if it is a division that can be done in 32 bits.
    pub fn in_words(&mut self, op: Binary, a: &Lanes, b: &Lanes) -> Option<Lanes> {
        let (a, b) = (self.as_words(a)?, self.as_words(b)?);
        matches!(op, Binary::Div | Binary::Rem).then(|| {
            let words = self.integer(op, Type::U32, [&a, &b], None);
            self.convert(&words, Type::U32, Type::U64, None)
        })
    }

    /// `a < b` for a widened `a` and a uniform `b`, as in a bounds check.
    pub fn compare_words(&mut self, how: Comparison, [a, b]: &[Lanes; 2]) -> Option<Truth> {
        let (Comparison::Less, Some(Origin::Widened(words))) = (how, self.origins.get(a).cloned())
        else {
            return None;
        };
        let (end, most) = (b.as_uniform()?, Linear::from(i64::from(u32::MAX)));
        let last = end.minus(&1.into());
        let last = self.choose(&(Relation::BELOW, [last.clone(), most.clone()]), &last, &most);
        let words = Lanes::Vector(self.vector(&words, Type::U32));
        let is_within =
            self.compare(Comparison::LessOrEqual, Type::U32, [words, Lanes::uniform(last)], 0);
        let has_room = self.truth_of_scalar(end.clone());
        Some(self.and(has_room, is_within))
    }
}

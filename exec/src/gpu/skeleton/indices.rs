//! Turns a position into an index of the launch, as [`Domain`] defines it. The host's side is here
//! too, because it writes the words that the shader's side reads.

use std::iter;

use wakeline_kernel::ir::{self, Type, Value};

use super::inputs::{Inputs, below_2_to_31};
use crate::gpu::abi::{KernelWords, Role};
use crate::layout::{Colour, Domain};

/// What a shader's code depends on in a [`Domain`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct DomainShape {
    rank: u8,
    is_checkerboard: bool,
    is_strided: bool,
    is_column_major: bool,
}

impl DomainShape {
    /// The shape of `domain`. It also appends the words that [`ShaderDomain`] reads.
    pub fn of(domain: &Domain, is_narrow: bool, words: &mut KernelWords) -> Self {
        let Domain { rank, colour, is_column_major, .. } = domain;
        words.push_sizes(Role::Derived, &domain.starts[..*rank]);
        (0..*rank).for_each(|axis| words.push(Role::Bound, domain.end(axis) as u64));
        for place in 0..rank - 1 {
            let count = domain.count(domain.axis_by_speed(place)) as u64;
            words.push(Role::Derived, count);
            if is_narrow {
                let [factor, shift] = reciprocal(count);
                words.push(Role::Other, factor | shift << 32);
            }
        }
        match colour {
            Colour::All => {}
            Colour::Checkerboard { parity } => words.push(Role::Other, *parity as u64),
            Colour::Strided { steps } => {
                steps[..*rank].iter().for_each(|it| words.push(Role::Derived, it.get() as u64));
            }
        }
        Self {
            rank: *rank as u8,
            is_checkerboard: matches!(colour, Colour::Checkerboard { .. }),
            is_strided: matches!(colour, Colour::Strided { .. }),
            is_column_major: *is_column_major,
        }
    }

    /// The greatest number that a shader needs to find the indices of `domain`.
    pub fn greatest_size(domain: &Domain) -> usize {
        let ends = (0..domain.rank).map(|axis| domain.end(axis));
        let by_colour = match &domain.colour {
            Colour::All => 0,
            Colour::Checkerboard { .. } => 2 * domain.len + 1,
            Colour::Strided { steps } => steps.iter().map(|step| step.get()).fold(0, usize::max),
        };
        ends.fold(domain.len.max(by_colour), usize::max)
    }
}

pub(super) struct ShaderDomain {
    starts: Vec<Value>,
    ends: Vec<Value>,
    /// For each axis from the fastest to the last but one, how many coordinates it has.
    divisors: Vec<Divisor>,
    parity: Option<Value>,
    pub steps: Option<Vec<Value>>,
    is_column_major: bool,
}

struct Divisor {
    count: Value,
    reciprocal: Option<(Value, Value)>,
}

impl ShaderDomain {
    pub fn new(shape: DomainShape, is_narrow: bool, inputs: &mut Inputs) -> Self {
        let DomainShape { rank, is_checkerboard, is_strided, is_column_major } = shape;
        let [starts, ends] = [(); 2].map(|()| (0..rank).map(|_| inputs.extent()).collect());
        let divisor = |_| Divisor {
            count: inputs.size(),
            reciprocal: is_narrow
                .then(|| inputs.next(Type::U64))
                .map(|both| (both.convert(Type::U32), (both >> 32).convert(Type::U32))),
        };
        let divisors = (1..rank).map(divisor).collect();
        let parity = is_checkerboard.then(|| inputs.size());
        let steps = is_strided.then(|| (0..rank).map(|_| inputs.size()).collect());
        Self { starts, ends, divisors, parity, steps, is_column_major }
    }

    pub fn index(&self, position: Value) -> Vec<Value> {
        let mut rest = if self.parity.is_some() { position * 2 } else { position };
        // These count steps from the first index, and start with the fastest axis.
        let mut digits = Vec::new();
        for divisor in &self.divisors {
            let quotient = divisor.divide(rest);
            digits.push(below_2_to_31(rest - quotient * divisor.count));
            rest = quotient;
        }
        if let Some(parity) = self.parity {
            let mut carry = digits.iter().fold(rest + parity, |sum, &digit| sum + digit) & 1;
            for (digit, divisor) in iter::zip(&mut digits, &self.divisors) {
                let sum = *digit + carry;
                let wraps = sum.equals(divisor.count);
                (*digit, carry) = (wraps.select(sum.like(0), sum), wraps.convert(sum.ty()));
            }
            rest = rest + carry;
        }
        digits.push(rest);
        self.index_at(digits)
    }

    /// The index that is so many steps from the first along each axis, from the fastest on.
    pub fn index_at(&self, digits: Vec<Value>) -> Vec<Value> {
        let mut digits = self.by_speed(digits);
        for (digit, &step) in iter::zip(&mut digits, self.steps.iter().flatten()) {
            *digit = *digit * step;
        }
        iter::zip(&self.starts, digits).map(|(&start, digit)| start + digit).collect()
    }

    /// Tells the optimiser that an index is in the domain.
    pub fn assume_inside(&self, index: &[Value]) {
        iter::zip(index, &self.ends).for_each(|(at, &end)| ir::assume(at.lt(end)));
    }

    pub fn extents_by_speed(&self) -> Vec<Value> {
        let extents =
            iter::zip(&self.starts, &self.ends).map(|(&start, &end)| below_2_to_31(end - start));
        self.by_speed(extents.collect())
    }

    /// Changes the order from that of the axes to that of their speeds, or back.
    fn by_speed(&self, mut values: Vec<Value>) -> Vec<Value> {
        if !self.is_column_major {
            values.reverse();
        }
        values
    }
}

impl Divisor {
    fn divide(&self, number: Value) -> Value {
        let reciprocal = self.reciprocal.filter(|_| self.count.known().is_none_or(|it| it == 0));
        let Some((factor, shift)) = reciprocal else { return number / self.count };
        below_2_to_31(
            ((number.convert(Type::U64) * factor.convert(Type::U64)) >> shift).convert(Type::U32),
        )
    }
}

/// A factor and a shift that divide any number below 2^31 by `divisor`. GPUs have no divider.
fn reciprocal(divisor: u64) -> [u64; 2] {
    let shift = 31 + divisor.next_power_of_two().ilog2();
    [(1_u64 << shift).div_ceil(divisor.max(1)), shift.into()]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reciprocal_divides_exactly_on_both_sides_of_each_multiple() {
        let largest = (1 << 31) - 1;
        for divisor in (1..2000).chain([65_535, 65_537, (1 << 30) + 1, largest]) {
            let [factor, shift] = reciprocal(divisor);
            assert!(u32::try_from(factor).is_ok());
            let top = largest / divisor * divisor;
            for number in [0, divisor - 1, divisor, top - 1, top, largest] {
                assert_eq!((number * factor) >> shift, number / divisor, "{number} / {divisor}");
            }
        }
    }
}

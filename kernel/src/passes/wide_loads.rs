//! Joins read-only loads of neighbouring scalars into one, where their address is known to be aligned.
//! A thread that walks along a row then asks the cache a quarter as often.

use super::{Map, Set};
use crate::ir::{self, Binary, Block, Operation, Statement, Type, Value};

/// The most bytes that one load reads.
const WIDEST: u64 = 16;

/// The block, which defines each value once, with its loads joined.
pub(super) fn joined(mut block: Block) -> Block {
    Addresses::default().join(&mut block);
    block
}

#[derive(Default)]
struct Addresses {
    /// How many of an integer's low bits are known to be 0.
    zeros: Map<Value, u32>,
    /// Each sum of a value and a constant, as those two.
    sums: Map<Value, (Value, u64)>,
}

/// A load of one scalar, by its base address, type and offset.
type Place = (Value, Type, u64);

impl Addresses {
    fn zeros(&self, value: Value) -> u32 {
        value
            .known_bits()
            .map_or_else(|| self.zeros.get(&value).copied().unwrap_or(0), u64::trailing_zeros)
    }

    fn note(&mut self, value: Value, operation: &Operation) {
        let zeros = match *operation {
            _ if value.ty.is_float() || value.ty.is_subword() => return,
            Operation::Binary(Binary::Add | Binary::Sub, a, b) => self.zeros(a).min(self.zeros(b)),
            Operation::Binary(Binary::Mul, a, b) => self.zeros(a) + self.zeros(b),
            Operation::Binary(Binary::And, a, b) => self.zeros(a).max(self.zeros(b)),
            Operation::Binary(Binary::Shl, a, b) => {
                self.zeros(a) + b.known_bits().unwrap_or(0) as u32
            }
            Operation::Convert(x) if !x.ty.is_float() => self.zeros(x),
            _ => return,
        };
        self.zeros.insert(value, zeros.min(32));
        if let Operation::Binary(Binary::Add, base, offset) = *operation {
            self.sums.extend(offset.known_bits().map(|offset| (value, (base, offset))));
        }
    }

    fn place(&self, statement: &Statement) -> Option<(Place, Value)> {
        let Statement::Load { lanes, address, read_only: true } = statement else { return None };
        let (base, offset) = self.sums.get(address).copied().unwrap_or((*address, 0));
        let [lane] = lanes[..] else { return None };
        (!lane.ty.is_subword()).then_some(((base, lane.ty, offset), lane))
    }

    fn join(&mut self, block: &mut Block) {
        for statement in block.iter_mut() {
            if let Statement::Define(value, operation) = statement {
                self.note(*value, operation);
            }
            statement.blocks_mut().for_each(|inner| self.join(inner));
        }
        // A load may move up only past statements after which it is sure to run.
        let runs = block.split_inclusive(Statement::may_break);
        *block = runs.flat_map(|run| self.joined_run(run)).collect();
    }

    /// Each joined load takes the place of the first of its parts.
    fn joined_run(&self, run: &[Statement]) -> Block {
        let mut waiting: Map<Place, Value> = run.iter().filter_map(|it| self.place(it)).collect();
        let (mut result, mut done) = (Block::new(), Set::default());
        for statement in run {
            let Some((place @ (base, ty, offset), lane)) = self.place(statement) else {
                result.push(statement.clone());
                continue;
            };
            if done.contains(&lane) {
                continue;
            }
            let (size, alignment) = (u64::from(ty.size()), 1 << self.zeros(base));
            let parts = |width: u64| {
                let first = offset / width * width;
                (0..width / size).map(move |at| (base, ty, first + at * size))
            };
            let is_whole = |&width: &u64| {
                width > size
                    && width <= alignment
                    && parts(width).all(|it| waiting.contains_key(&it))
            };
            let width = [WIDEST, WIDEST / 2].into_iter().find(is_whole);
            let Some(width) = width.filter(|_| waiting.get(&place) == Some(&lane)) else {
                waiting.remove(&place);
                result.push(statement.clone());
                continue;
            };
            let lanes: Vec<_> = parts(width).filter_map(|it| waiting.remove(&it)).collect();
            done.extend(lanes.iter().copied());
            result.extend(ir::block(|| {
                let address = base + offset / width * width;
                ir::push(Statement::Load { lanes, address, read_only: true });
            }));
        }
        result
    }
}

#[cfg(test)]
mod tests {
    use super::super::testing::{input, optimised, outcome, traced};
    use super::*;

    /// The lanes of each load that is left of those at these offsets from an address with this mask.
    fn widths(mask: u64, offsets: &[u64], read_only: bool) -> Vec<usize> {
        let trace = || {
            let base = input(Type::U64, 0) & mask;
            let words =
                offsets.iter().map(|&it| ir::load_lanes(Type::U32, 1, base + it, read_only)[0]);
            ir::store(Value::u64(0), words.reduce(|a, b| (a * 7) ^ b).unwrap());
        };
        let block = optimised(trace);
        assert_eq!(outcome(&block, &[1024 + 12]), outcome(&traced(trace), &[1024 + 12]));
        let lanes = |it: &Statement| {
            if let Statement::Load { lanes, .. } = it { Some(lanes.len()) } else { None }
        };
        block.iter().filter_map(lanes).collect()
    }

    #[test]
    fn loads_are_joined_as_far_as_they_are_aligned_whole_and_read_only() {
        assert_eq!(widths(!15, &[8, 0, 12, 4], true), [4]);
        assert_eq!(widths(!15, &[4, 8, 12, 16], true), [1, 2, 1]);
        assert_eq!(widths(!7, &[0, 4, 8, 12], true), [2, 2]);
        assert_eq!(widths(!3, &[0, 4, 8, 12], true), [1; 4]);
        assert_eq!(widths(!15, &[0, 4, 8, 12], false), [1; 4]);
    }
}

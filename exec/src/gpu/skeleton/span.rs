//! Moves whole elements between device memory and a shader's scalars, in the widest accesses that
//! their alignment allows.

use std::iter;

use wakeline_kernel::ElementLayout;
use wakeline_kernel::ir::{self, Type, Value};

/// The most bytes that one access moves.
const WIDEST_ACCESS: u32 = 16;

/// The bytes of each access to a span of this size.
pub(super) fn access_width(bytes: u32) -> u32 {
    (1 << bytes.trailing_zeros()).min(WIDEST_ACCESS)
}

/// Neighbouring elements of a view, which belong to this thread alone if it writes them.
pub(super) struct Span {
    pub address: Value,
    /// The bytes of each access. The address and the span's size are multiples of it.
    width: u32,
    scalars: Vec<(Type, u32)>,
}

/// The scalars that one access moves, with their offsets within it.
struct Part {
    address: Value,
    scalars: Vec<(Type, u32)>,
}

impl Span {
    /// The element at `position` of the view at `view`.
    pub fn element(element: &ElementLayout, view: Value, position: Value) -> Self {
        Self::new(element, 1, view + position.convert(Type::U64) * element.size())
    }

    /// `count` elements at an address that is aligned as an array of that many would be in a view.
    pub fn new(element: &ElementLayout, count: u32, address: Value) -> Self {
        let mut scalars = Vec::new();
        for start in (0..count).map(|at| at * element.size()) {
            element.for_each_scalar(start, &mut |ty, offset| scalars.push((ty, offset)));
        }
        Self { address, width: access_width(count * element.size()), scalars }
    }

    /// The first `count` 32-bit words of the span, if it held these values.
    pub fn packed(&self, values: &[Value], count: u32) -> Vec<Value> {
        let mut words = vec![Value::u32(0); count as usize];
        iter::zip(&self.scalars, values).for_each(|(&(_, at), &value)| pack(&mut words, value, at));
        words
    }

    fn parts(&self) -> impl Iterator<Item = Part> {
        self.scalars.chunk_by(|a, b| a.1 / self.width == b.1 / self.width).map(|scalars| {
            let start = scalars[0].1 / self.width * self.width;
            let scalars = scalars.iter().map(|&(ty, offset)| (ty, offset - start)).collect();
            Part { address: self.address + start, scalars }
        })
    }

    /// The type of all the part's scalars, if one access can move them as they are.
    fn lane_type(&self, Part { scalars, .. }: &Part) -> Option<Type> {
        let ty = scalars[0].0;
        let is_vector = scalars.iter().all(|scalar| scalar.0 == ty)
            && scalars.len() as u32 * ty.size() == self.width
            && (scalars.len() == 1 || !ty.is_subword());
        is_vector.then_some(ty)
    }

    /// The type and the number of the unsigned integers in which any other part is moved.
    fn words(&self) -> (Type, usize) {
        if self.width < 4 { (Type::U16, 1) } else { (Type::U32, self.width as usize / 4) }
    }

    pub fn load(&self, read_only: bool) -> Vec<Value> {
        let load = |part: Part| {
            if let Some(ty) = self.lane_type(&part) {
                return ir::load_lanes(ty, part.scalars.len(), part.address, read_only);
            }
            let (word, count) = self.words();
            let words = ir::load_lanes(word, count, part.address, read_only);
            part.scalars.iter().map(|&(ty, offset)| unpack(&words, ty, offset)).collect()
        };
        self.parts().flat_map(load).collect()
    }

    /// Padding that shares an access with a scalar becomes zero.
    pub fn store(&self, mut values: &[Value]) {
        for part in self.parts() {
            let own = values.split_off(..part.scalars.len()).expect("each scalar has a value");
            if self.lane_type(&part).is_some() {
                ir::store_lanes(part.address, own);
                continue;
            }
            let (word, count) = self.words();
            let mut words = vec![Value::constant(word, 0); count];
            for (&(_, offset), &value) in iter::zip(&part.scalars, own) {
                pack(&mut words, value, offset);
            }
            ir::store_lanes(part.address, &words);
        }
    }
}

fn unpack(words: &[Value], ty: Type, offset: u32) -> Value {
    let (at, shift) = (offset as usize / 4, offset % 4 * 8);
    let bits = match ty.size() {
        8 => words[at].convert(Type::U64) | words[at + 1].convert(Type::U64) << 32,
        _ => words[at] >> shift,
    };
    bits.low_bits_as(ty)
}

fn pack(words: &mut [Value], value: Value, offset: u32) {
    let (at, shift, bits) = (offset as usize / 4, offset % 4 * 8, value.to_bits());
    words[at] = words[at] | bits.convert(words[at].ty()) << shift;
    if value.ty().size() == 8 {
        words[at + 1] = (bits >> 32).convert(Type::U32);
    }
}

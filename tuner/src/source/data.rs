//! Makes the input values of arguments, and reads numbers back from their memory.

use fastrand::Rng;

use super::layout::Layout;
use super::parsed::Source;
use super::region::Region;
use crate::frontend::argument::Size;
use crate::frontend::types::Scalar;
use crate::limits::INTEGER_INPUT_BOUND;
use crate::{Result, Value};

/// The memory of one argument, as the compiled region sees it.
#[derive(Debug, Clone, PartialEq)]
pub struct Data {
    layout: Layout,
    bytes: Vec<u8>,
}

impl Source {
    /// Makes values for the arguments of `region` from `seed`. In arrays, reals are uniform in [0,
    /// 1) and integers in [0, 1024), also inside structs. A scalar has the value that is written.
    ///
    /// # Errors
    /// `Unresolved` for an unknown size or type, or an array that does not fit in memory.
    pub fn allocate(&self, region: &Region, seed: u64) -> Result<Vec<Data>> {
        let mut random = Rng::with_seed(seed);
        let mut all = Vec::new();
        for (argument, layout) in region.arguments().iter().zip(self.layouts(region)?) {
            let count = argument.shape()?.count();
            let length =
                usize::try_from(count).ok().and_then(|count| count.checked_mul(layout.size));
            let mut bytes = Vec::new();
            let Some(length) = length.filter(|&length| bytes.try_reserve_exact(length).is_ok())
            else {
                let message =
                    format!("the {count} elements of `{}` do not fit in memory", argument.name());
                return Err(self.unresolved(region, message));
            };
            bytes.resize(length, 0);
            match argument.size()? {
                Size::Array(_) => fill(&mut bytes, &layout, &mut random),
                Size::Scalar(value) => {
                    if let Some(&(at, ty)) = layout.fields.first() {
                        store(&mut bytes[at..], ty, &value);
                    }
                }
            }
            all.push(Data { layout, bytes });
        }
        Ok(all)
    }
}

fn fill(bytes: &mut [u8], layout: &Layout, random: &mut Rng) {
    for element in bytes.chunks_exact_mut(layout.size) {
        for &(at, ty) in &layout.fields {
            let value = match ty {
                Scalar::F32 => Value::Float(f64::from(random.u32(..1 << 24)) / f64::from(1 << 24)),
                Scalar::F64 => Value::Float(random.f64()),
                Scalar::Bool(_) => Value::Bool(random.bool()),
                _ if ty.size() == 1 => Value::Int(random.u64(..128) as i64),
                _ => Value::Int(random.u64(..INTEGER_INPUT_BOUND) as i64),
            };
            store(&mut element[at..], ty, &value);
        }
    }
}

#[inline]
fn store(bytes: &mut [u8], ty: Scalar, value: &Value) {
    let float = value.as_float().unwrap_or_default();
    match ty {
        Scalar::F32 => bytes[..4].copy_from_slice(&(float as f32).to_le_bytes()),
        Scalar::F64 => bytes[..8].copy_from_slice(&float.to_le_bytes()),
        _ => bytes[..ty.size()]
            .copy_from_slice(&value.as_int().unwrap_or(float as i64).to_le_bytes()[..ty.size()]),
    }
}

impl Scalar {
    /// Reads a number of this type from the start of `bytes`.
    #[inline]
    pub(crate) fn load(self, bytes: &[u8]) -> Value {
        let mut word = [0; 8];
        word[..self.size()].copy_from_slice(&bytes[..self.size()]);
        let (bits, unused) = (u64::from_le_bytes(word), 64 - 8 * self.size());
        match self {
            Self::F32 => Value::Float(f32::from_bits(bits as u32).into()),
            Self::F64 => Value::Float(f64::from_bits(bits)),
            Self::Bool(_) => Value::Bool(bits != 0),
            Self::Signed(_) => Value::Int((bits << unused).cast_signed() >> unused),
            Self::Unsigned(_) => Value::Int(bits.cast_signed()),
        }
    }
}

impl Data {
    /// The number of elements; 1 for a scalar.
    pub fn count(&self) -> usize {
        self.bytes.len() / self.layout.size
    }

    /// The size of an element in bytes.
    pub(crate) fn element_size(&self) -> usize {
        self.layout.size
    }

    /// The offset and type of each number in an element.
    pub fn fields(&self) -> &[(usize, Scalar)] {
        &self.layout.fields
    }

    /// Every number of every element.
    pub fn values(&self) -> impl Iterator<Item = Value> {
        let elements = self.bytes.chunks_exact(self.layout.size);
        elements.flat_map(|element| self.fields().iter().map(|&(at, ty)| ty.load(&element[at..])))
    }

    /// The raw memory.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Replaces the contents by those that a run has left.
    pub(crate) fn overwrite(&mut self, bytes: &[u8]) {
        self.bytes.copy_from_slice(bytes);
    }
}

//! Where a team keeps a scratch array: in shared memory, or in registers if no lane touches an
//! element at another's index.

use super::barriers::Resource;
use super::blocks::Blocks;
use super::context::Context;
use super::survey::{ScratchUse, bytes_of, count, padded};
use crate::ir::{Array, Type, Value, Variable};

pub struct ScratchArray {
    id: usize,
    types: Vec<Type>,
    /// The distance between neighbours along each axis, in elements.
    pub strides: Vec<u64>,
    location: Location,
}

enum Location {
    /// An array for each scalar of an element, and where this team's part of each starts.
    Shared(Vec<Array>, Value),
    /// The scalars of each element that this lane holds.
    Registers(Vec<Vec<Variable>>),
}

impl ScratchArray {
    /// Declares an array whose elements are scalars of these types. It starts undefined.
    pub fn new(extents: Vec<u32>, types: Vec<Type>) -> Self {
        let team = Context::expect();
        let (shape, id) = (team.shape, team.scratch.borrow().len());
        let mut survey = team.survey.borrow_mut();
        if team.is_surveying {
            let (extents, element_bytes) = (extents.clone(), bytes_of(&types));
            survey.scratch.push(ScratchUse { extents, element_bytes, is_private: true });
        }
        let stored = padded(&extents, shape);
        let location = match survey.scratch.get(id) {
            Some(it) if !team.is_surveying && it.fits_registers(shape) => {
                let items = Blocks::new(&extents, shape.size).items();
                Location::Registers((0..items).map(|_| variables(&types)).collect())
            }
            // A launch refuses an array that is too large before this shader is built.
            _ => {
                let len = (count(&stored) as u32).max(1);
                let arrays =
                    types.iter().map(|&ty| Array::shared(ty, len.saturating_mul(shape.teams)));
                Location::Shared(arrays.collect(), team.team * len)
            }
        };
        let strides = (1..=stored.len()).map(|next| count(&stored[next..])).collect();
        team.scratch.borrow_mut().push(extents);
        Self { id, types, strides, location }
    }

    pub fn resource(&self) -> Resource {
        Resource::Scratch(self.id)
    }

    /// The variables that hold the element at `index`, if the array is kept in registers.
    pub fn in_registers(&self, index: &[Value]) -> Option<Vec<Variable>> {
        let team = Context::expect();
        let mut phase = team.phase.borrow_mut();
        let phase = phase.as_mut()?;
        let held = match &self.location {
            // The survey has found that every access is at the phase's own index.
            Location::Registers(items) => phase.item.map(|item| items[item].clone()),
            _ if team.is_surveying && phase.is_at(index) => None,
            _ => return None,
        };
        phase.own_arrays.push(self.id);
        // An index that no lane holds is out of bounds, or is traced for code that never runs.
        Some(held.unwrap_or_else(|| variables(&self.types)))
    }

    /// The array in shared memory for each scalar, and the index there of the element at a position.
    pub fn in_memory(&self, position: Value) -> (&[Array], Value) {
        let team = Context::expect();
        if team.is_surveying {
            team.survey.borrow_mut().scratch[self.id].is_private = false;
        }
        let Location::Shared(arrays, first) = &self.location else {
            unreachable!("the survey saw this access, and so the array is shared")
        };
        (arrays, *first + position.convert(Type::U32))
    }
}

fn variables(types: &[Type]) -> Vec<Variable> {
    types.iter().map(|&ty| Variable::unset(ty)).collect()
}

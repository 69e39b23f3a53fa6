//! Compiles a traced kernel in three versions, each of which takes what the one before cannot.

use wakeline_kernel::ir::{Operation, Statement, Type};

use super::executable::Executable;
use super::frame::Site;
use super::lower::{Geometry, Lowerer};
use super::machine::{self, Allocation, Listing};
use super::trace::Traced;
use super::tuning::{ASSUMED_ITERATIONS, MAX_PARTS, TOLERATED_SPILLS};

pub(super) struct Version {
    pub code: Executable,
    pub geometry: Geometry,
}

/// Whole batches of several parts, whole batches of one part, and any indices with no speculation.
pub(super) type Versions = [Version; 3];

/// Instructions whose registers have been allocated.
struct Candidate {
    listing: Listing,
    allocation: Allocation,
    geometry: Geometry,
}

/// `None` if the kernel does something that a batch cannot, or the system refuses to run new code.
pub(super) fn compile(traced: &Traced, may_speculate: &dyn Fn(Site) -> bool) -> Option<Versions> {
    // Masks of 16 lanes have to be split for numbers of 64 bits, and those of 8 waste half a vector on
    // numbers of 32.
    let [singles, doubles] =
        [Type::F32, Type::F64].map(|ty| arithmetic_on(ty, &traced.shader.body));
    let part_lanes = if doubles > singles { 8 } else { 16 };
    let single = Geometry { part_lanes, parts: 1, is_partial: false };

    let mut lowerer = Lowerer::new(traced, may_speculate);
    let narrow = Candidate::of(&mut lowerer, single)?;
    let wide = widest(&mut lowerer, single)?;
    let general = Candidate::of(
        &mut Lowerer::new(traced, &|_| false),
        Geometry { is_partial: true, ..single },
    )?;
    Some([wide.finish()?, narrow.finish()?, general.finish()?])
}

/// How many operations in `block` compute with floats of this type.
fn arithmetic_on(ty: Type, block: &[Statement]) -> usize {
    let count = |statement: &Statement| match statement {
        Statement::Define(value, Operation::Unary(..) | Operation::Binary(..)) => {
            usize::from(value.ty == ty)
        }
        Statement::If { then, otherwise, .. } => {
            arithmetic_on(ty, then) + arithmetic_on(ty, otherwise)
        }
        Statement::Loop(body) => ASSUMED_ITERATIONS as usize * arithmetic_on(ty, body),
        _ => 0,
    };
    block.iter().map(count).sum()
}

/// The cheapest of the layouts with several parts. More parts share the scalar work, but need more
/// registers.
fn widest(lowerer: &mut Lowerer<'_>, single: Geometry) -> Option<Candidate> {
    let mut candidates = Vec::new();
    for parts in [MAX_PARTS, MAX_PARTS / 2] {
        let interleaved = Candidate::of(lowerer, Geometry { parts, ..single })?;
        let (mut listing, geometry) = (interleaved.listing.clone(), interleaved.geometry);
        candidates.push(interleaved);
        if !candidates[candidates.len() - 1].fits() {
            machine::by_parts(&mut listing);
            candidates.push(Candidate::allocate(listing, geometry));
        }
        if candidates[candidates.len() - 1].fits() {
            break;
        }
    }
    candidates.into_iter().min_by(|a, b| a.cost().total_cmp(&b.cost()))
}

impl Candidate {
    fn of(lowerer: &mut Lowerer<'_>, geometry: Geometry) -> Option<Self> {
        let mut listing = lowerer.lower(geometry)?;
        machine::remove_unused(&mut listing);
        machine::merge_moves(&mut listing);
        Some(Self::allocate(listing, geometry))
    }

    fn allocate(listing: Listing, geometry: Geometry) -> Self {
        Self { allocation: Allocation::of(&listing), listing, geometry }
    }

    fn fits(&self) -> bool {
        self.allocation.spills <= TOLERATED_SPILLS * self.allocation.work
    }

    fn cost(&self) -> f32 {
        (self.allocation.work + self.allocation.spills) / self.geometry.lanes() as f32
    }

    fn finish(self) -> Option<Version> {
        let code = Executable::new(&machine::emit(&self.listing, &self.allocation))?;
        Some(Version { code, geometry: self.geometry })
    }
}

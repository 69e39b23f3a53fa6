//! Reads through a [`Window`] where each lane walks along a row of its own. A gather would fetch one
//! number of each row at a time, which is several times slower.

use std::mem::offset_of;

use wakeline_kernel::ir::Type;

use super::lanes::Lanes;
use super::linear::Linear;
use super::walk::Walk;
use crate::cpu::batch::machine::*;
use crate::cpu::batch::transpose::{self, Window};
use crate::cpu::batch::tuning::{MAX_WINDOW_STEP_BYTES, MAX_WINDOWS, WINDOW_BYTES};

/// Loads share a window if they have the same size, stride and address, but for a constant.
pub(super) type WindowKey = (u32, Linear, Linear);

impl Walk<'_> {
    /// Reads a number that does not change, if a window suits its address.
    pub fn through_window(&mut self, ty: Type, address: &Lanes) -> Option<Lanes> {
        let ((first, stride), size) = (address.line()?, ty.size());
        let is_fixed = |&(reg, _): &(Reg, i64)| self.code.depth_of(reg) == 0;
        if ty.is_subword()
            || stride.known().is_some_and(|it| it <= size.into())
            || !stride.terms.iter().all(is_fixed)
        {
            return None;
        }
        let mut views = self.traced.views.iter().map(|&at| (at, self.input(at)));
        let (view, _) = views.find(|&(_, reg)| first.terms.contains(&(reg, 1)))?;

        // Filling a window pays only if more than this number will be read from it.
        let innermost = self.code.loop_depth();
        let mut steps = first.terms.iter().filter(|it| self.code.depth_of(it.0) >= innermost);
        let walks =
            !self.loops.is_empty() && steps.all(|it| it.1.unsigned_abs() <= MAX_WINDOW_STEP_BYTES);
        let key = (size, stride.clone(), first.without_constant());
        let offset = match self.windows.get(&key) {
            Some(&Some(offset)) => offset,
            None if !walks => return self.windows.insert(key, None).and(None),
            _ if self.windows.values().flatten().count() == MAX_WINDOWS => return None,
            _ => self.new_window(key, view),
        };

        let (address, filled) = (self.scalar(first), self.code.label());
        let (start, bytes) = (
            self.field(offset, offset_of!(Window, start)),
            self.field(offset, offset_of!(Window, bytes)),
        );
        let within = self.scalar(&Linear::from(address).minus(&start.into()));
        self.code.effect(Op::JumpIf(Relation::BELOW, filled), operands([within, bytes]));
        self.code.open(false);
        let window = self.scalar(&self.in_frame(offset));
        self.code.effect(Op::Call(transpose::refill(size) as usize), operands([window, address]));
        self.code.close();
        self.code.control(Op::Label(filled));

        let start = self.field(offset, offset_of!(Window, start));
        let column = self.scalar(&Linear::from(address).minus(&start.into()));
        let columns = self.in_frame(offset + size_of::<Window>() as u32);
        let base = columns.plus(&Linear::from(column).times(self.geometry.lanes() as i64));
        // A window has a number for every lane, active or not.
        let mask = self.mask.take();
        let lanes = self.load(ty, &Lanes::Integer { base, stride: i64::from(size).into() }, false);
        self.mask = mask;
        Some(lanes)
    }

    fn field(&mut self, window: u32, offset: usize) -> Reg {
        let op = Op::Load(Type::U64, window as i32 + offset as i32);
        self.code.fresh(op, Class::Scalar, operands([Reg::FRAME]))
    }

    /// Reserves an empty window on the view whose inputs start at `view`, and returns its offset.
    fn new_window(&mut self, key: WindowKey, view: u32) -> u32 {
        let lanes = self.geometry.lanes();
        let offset = self.code.reserve((size_of::<Window>() + WINDOW_BYTES * lanes) as u32);
        let fields = [
            (offset_of!(Window, start), 0.into()),
            (offset_of!(Window, bytes), 0.into()),
            (offset_of!(Window, stride), key.1.clone()),
            (offset_of!(Window, lanes), (lanes as i64).into()),
            (offset_of!(Window, view_start), self.input(view).into()),
            (offset_of!(Window, view_end), self.input(view + 8).into()),
        ];
        let loops = self.code.leave_loops(&[]);
        for (field, value) in fields {
            let operands = operands([Reg::FRAME, self.scalar(&value)]);
            self.code.effect(Op::Store(offset as i32 + field as i32), operands);
        }
        self.code.return_to(loops);
        self.windows.insert(key, Some(offset));
        offset
    }
}

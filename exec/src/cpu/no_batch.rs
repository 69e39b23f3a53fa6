//! Stands in for the module `batch` on processors for which that writes no code.

use std::ops::Range;
use std::sync::Arc;

use super::call::ValueSink;
use super::evaluate::Piece;
use super::forcing::Tally;
use super::space::Cpu;
use crate::launch::{HostView, Launch};

impl Cpu {
    /// Whether this process can run batches. It is for Wakeline's own tests.
    #[doc(hidden)]
    pub fn has_batches() -> bool {
        false
    }
}

pub(super) enum Batcher {}

impl Batcher {
    pub const ALIGNMENT: usize = 1;

    pub fn suits(_: usize, _: f32) -> bool {
        false
    }

    pub fn of(_: &Launch<'_, Cpu>, _: &[HostView], _: f32, _: Option<Arc<Tally>>) -> Option<Self> {
        None
    }

    pub unsafe fn run(&self, _: &Piece<'_>, _: Range<usize>) {
        match *self {}
    }
}

pub(super) unsafe fn deliver<T, V, K: ValueSink<V>>(_: *const u8, _: usize, _: *mut (), _: bool) {}

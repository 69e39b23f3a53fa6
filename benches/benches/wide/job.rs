//! How a kernel joins the suite.

use wakeline::Result;
use wakeline::kernel::Element;
use wakeline::prelude::*;

use crate::data::{Checksum, flat};

// Tolerances, as the length of the vector of errors over that of the answer. The peers fuse
// multiplications and additions, and have other float functions.
pub const F32: f64 = 2e-5;
pub const F64: f64 = 1e-11;
/// For integers. The checksum itself is rounded.
pub const EXACT: f64 = 1e-12;

/// Kernels that share a file of Rust and a file of C++.
pub struct Group<E> {
    pub name: &'static str,
    /// It has a `CASE` for each entry, with the entry's name.
    pub peer_source: &'static str,
    pub entries: Vec<Entry<E>>,
}

/// An index into an entry's sizes.
#[derive(Clone, Copy)]
pub enum Size {
    Small,
    Cpu,
    Gpu,
}

/// One row of the table.
pub struct Entry<E> {
    pub name: &'static str,
    pub sizes: [usize; 3],
    pub tolerance: f64,
    pub prepare: fn(&E, usize) -> Result<Job<E>>,
}

pub fn entry<E>(
    name: &'static str,
    sizes: [usize; 3],
    tolerance: f64,
    prepare: fn(&E, usize) -> Result<Job<E>>,
) -> Entry<E> {
    Entry { name, sizes, tolerance, prepare }
}

type Step<E, T> = Box<dyn Fn(&E) -> Result<T>>;

/// The launches that are timed as one call. Every call must give the same answer.
pub struct Job<E> {
    /// Gives the value of a reduction, or zero.
    call: Step<E, f64>,
    outputs: Vec<Step<E, Checksum>>,
}

impl<E: ExecutionSpace> Job<E> {
    /// A job whose answer is the value that it returns.
    pub fn reducing(call: impl Fn(&E) -> Result<f64> + 'static) -> Self {
        Self { call: Box::new(call), outputs: Vec::new() }
    }

    /// A job whose answer is in `output`, which `call` gets too.
    pub fn writing<T: Number + Element, const R: usize>(
        output: View<T, E, R>,
        call: impl Fn(&E, &View<T, E, R>) -> Result<()> + 'static,
    ) -> Result<Self> {
        let written = output.clone();
        Self::reducing(move |exec| call(exec, &written).map(|()| 0.0)).and(&output)
    }

    /// Makes one more view part of the answer.
    pub fn and<T: Number + Element, const R: usize>(
        mut self,
        output: &View<T, E, R>,
    ) -> Result<Self> {
        let output = flat(output)?;
        self.outputs.push(Box::new(move |exec| Checksum::of_view(exec, &output)));
        Ok(self)
    }

    pub fn call(&self, exec: &E) -> Result<f64> {
        (self.call)(exec)
    }

    /// The checksum of the latest call, which returned `value`.
    pub fn checksum(&self, exec: &E, value: f64) -> Result<Checksum> {
        self.outputs.iter().try_fold(Checksum::of_value(value), |sum, it| Ok(sum + it(exec)?))
    }
}

//! Register allocation. A virtual register keeps one place for its whole life. Those that are used
//! most densely choose first, and those that find no free register stay in memory.

use std::collections::BTreeMap;
use std::ops::Range;

use super::encode::RBX;
use super::instruction::{Class, Home, Listing, Op, Reg, VECTOR_BYTES};
use crate::cpu::batch::tuning::ASSUMED_ITERATIONS;

/// The registers that are handed out. [`emit`](super::emit) uses the others for itself.
fn available(class: Class) -> impl Iterator<Item = u8> {
    match class {
        Class::Scalar => 5..16,
        Class::Vector => 0..29,
        Class::Mask => 1..7,
    }
    .rev()
}

pub(crate) struct Allocation {
    /// The real register of each virtual one.
    pub(super) registers: Vec<Option<u8>>,
    /// Where each is kept if it has none, or during a call.
    pub(super) homes: Vec<Option<Home>>,
    /// For each call, in order, the virtual registers whose real ones it would destroy.
    pub(super) across_calls: Vec<Vec<Reg>>,
    pub(super) frame_bytes: u32,
    /// An estimate of the instructions that a run executes.
    pub work: f32,
    /// The same for the accesses to values that got no register.
    pub spills: f32,
}

/// The positions at which a register holds a value. Instruction `n` reads at `2n` and writes at
/// `2n + 1`, so its result can take the register of an operand.
#[derive(Clone, Default)]
struct Life {
    span: Range<usize>,
    /// An estimate of how often it is accessed.
    uses: f32,
    /// A register that it is copied from or to.
    partner: Option<Reg>,
}

impl Allocation {
    pub fn of(listing: &Listing) -> Self {
        let (lives, work) = lives(listing);
        let mut order = Vec::from_iter((1..lives.len()).filter(|&reg| {
            lives[reg].uses > 0.0 && !matches!(listing.registers[reg].1, Some(Home::Immediate(_)))
        }));
        let density = |reg: usize| lives[reg].uses / lives[reg].span.len() as f32;
        order.sort_by(|&a, &b| density(b).total_cmp(&density(a)));

        let mut this = Self {
            registers: vec![None; lives.len()],
            homes: listing.registers.iter().map(|it| it.1).collect(),
            across_calls: Vec::new(),
            frame_bytes: listing.frame_bytes,
            work,
            spills: 0.0,
        };
        this.registers[Reg::FRAME.index()] = Some(RBX);
        // For each class and real register, the ends of the lives that it has, by their starts.
        let mut taken: [[BTreeMap<usize, usize>; 32]; 3] = Default::default();
        for &reg in &order {
            let (Life { span, uses, partner }, class) = (&lives[reg], listing.registers[reg].0);
            let taken = &mut taken[class as usize];
            let is_free = |&real: &u8| {
                let before = taken[usize::from(real)].range(..span.end).next_back();
                before.is_none_or(|(_, &end)| end <= span.start)
            };
            let partner = partner.filter(|&it| it != Reg::FRAME);
            let preferred = partner.and_then(|it| this.registers[it.index()]);
            this.registers[reg] = preferred.into_iter().chain(available(class)).find(is_free);
            match this.registers[reg] {
                Some(real) => _ = taken[usize::from(real)].insert(span.start, span.end),
                None => {
                    // Reading a constant from memory costs next to nothing.
                    this.spills += if this.homes[reg].is_some() { uses / 4.0 } else { *uses };
                    this.give_home(reg, class);
                }
            }
        }

        let calls = listing.instructions.iter().enumerate();
        for (at, _) in calls.filter(|(_, it)| matches!(it.op, Op::Call(_))) {
            let crosses = |reg: usize| lives[reg].span.contains(&(2 * at + 1));
            let saved = order.iter().filter(|&&reg| this.registers[reg].is_some() && crosses(reg));
            let saved = Vec::from_iter(saved.map(|&reg| Reg(reg as u32)));
            saved.iter().for_each(|it| this.give_home(it.index(), listing.registers[it.index()].0));
            this.across_calls.push(saved);
        }
        this
    }

    fn give_home(&mut self, reg: usize, class: Class) {
        self.homes[reg].get_or_insert_with(|| {
            let bytes = if class == Class::Vector { VECTOR_BYTES } else { 8 };
            self.frame_bytes = self.frame_bytes.next_multiple_of(bytes) + bytes;
            Home::Frame(self.frame_bytes - bytes)
        });
    }
}

/// The instructions of each loop, inner loops first.
fn loops(listing: &Listing) -> Vec<Range<usize>> {
    let (mut labels, mut loops) = (vec![None; listing.labels as usize], Vec::new());
    for (at, instruction) in listing.instructions.iter().enumerate() {
        if let Op::Label(label) = instruction.op {
            labels[label.0 as usize] = Some(at);
        }
        let start = instruction.op.target().and_then(|label| labels[label.0 as usize]);
        loops.extend(start.map(|start| start..at + 1));
    }
    loops
}

/// The life of each register, and an estimate of the instructions that a run executes.
fn lives(listing: &Listing) -> (Vec<Life>, f32) {
    let (loops, mut counts) = (loops(listing), vec![1.0; listing.instructions.len()]);
    for body in &loops {
        counts[body.clone()].iter_mut().for_each(|it| *it *= ASSUMED_ITERATIONS);
    }
    let mut lives = vec![Life::default(); listing.registers.len()];
    for (at, instruction) in listing.instructions.iter().enumerate() {
        let reads = instruction.reads().map(|reg| (reg, 2 * at));
        for (reg, position) in reads.chain(instruction.result.map(|reg| (reg, 2 * at + 1))) {
            let life = &mut lives[reg.index()];
            life.span = if life.uses == 0.0 { position } else { life.span.start }..position + 1;
            life.uses += counts[at];
        }
        if let (Op::Move, Some(to), Some(from)) =
            (instruction.op, instruction.result, instruction.operands[0])
        {
            (lives[to.index()].partner, lives[from.index()].partner) = (Some(from), Some(to));
        }
    }
    // A value from before a loop is needed again in the next iteration.
    for (start, end) in loops.iter().map(|body| (2 * body.start, 2 * body.end)) {
        for Life { span, .. } in &mut lives {
            if span.start < start && (start + 1..end).contains(&span.end) {
                span.end = end;
            }
        }
    }
    (lives, counts.iter().sum())
}

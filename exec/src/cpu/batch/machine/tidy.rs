//! Removes unused instructions and needless moves.

use super::instruction::{Instruction, Listing, Op, Reg};

/// Removes the instructions whose results reach no store, call, guard or jump.
pub(crate) fn remove_unused(listing: &mut Listing) {
    let mut is_used = vec![false; listing.registers.len()];
    let is_needed =
        |it: &Instruction, is_used: &[bool]| it.result.is_none_or(|it| is_used[it.index()]);
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for instruction in listing.instructions.iter().rev() {
            if is_needed(instruction, &is_used) {
                for reg in instruction.reads() {
                    has_changed |= !std::mem::replace(&mut is_used[reg.index()], true);
                }
            }
        }
    }
    listing.instructions.retain(|it| is_needed(it, &is_used));
}

/// Computes a value straight into the register that it is moved to, where that is free by then.
pub(crate) fn merge_moves(listing: &mut Listing) {
    let Listing { instructions, registers, .. } = listing;
    // For each register: how often it is set, and the first and last instruction that mention it.
    let mut lives = vec![(0, usize::MAX, 0); registers.len()];
    for (at, instruction) in instructions.iter().enumerate() {
        for reg in instruction.mentions() {
            let (_, first, last) = &mut lives[reg.index()];
            (*first, *last) = (at.min(*first), at);
        }
        instruction.result.inspect(|it| lives[it.index()].0 += 1);
    }
    for at in 0..instructions.len() {
        let Instruction { op: Op::Move, result: Some(to), operands: [Some(from), ..], .. } =
            instructions[at]
        else {
            continue;
        };
        let (definitions, first, last) = lives[from.index()];
        let interferes = |it: &Instruction| it.op.is_control() || it.mentions().any(|it| it == to);
        if (definitions, last) == (1, at)
            && registers[from.index()].1.is_none()
            && !instructions[first + 1..at].iter().any(interferes)
        {
            instructions[first..=at].iter_mut().for_each(|it| rename(it, from, to));
            lives[to.index()].1 = lives[to.index()].1.min(first);
        }
    }
    instructions.retain(|it| it.op != Op::Move || it.result != it.operands[0]);
}

fn rename(instruction: &mut Instruction, from: Reg, to: Reg) {
    let regs = instruction.operands.iter_mut().chain([&mut instruction.result]).flatten();
    regs.filter(|it| **it == from).for_each(|it| *it = to);
}

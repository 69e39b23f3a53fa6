//! Groups instructions by the part of the batch that they work on.
//!
//! They are written one operation at a time, for all parts. That hides latency best, but needs
//! registers for every part's temporaries at once. With one part after another it needs only one
//! part's, and the processor overlaps the parts by itself.

use super::instruction::{Instruction, Listing, Op};

pub(crate) fn by_parts(listing: &mut Listing) {
    let ends_run = |it: &Instruction| it.op.is_control() || matches!(it.op, Op::Call(_));
    let mut turns = vec![Turns::default(); listing.registers.len()];
    for run in listing.instructions.split_mut(ends_run) {
        let mut ordered = take_turns(run, &mut turns);
        ordered.sort_by_key(|&(turn, _)| turn);
        for (place, (_, instruction)) in run.iter_mut().zip(ordered) {
            instruction.mentions().for_each(|it| turns[it.index()] = Turns::default());
            *place = instruction;
        }
    }
}

/// The last turns in which a register was written, and was used in any way.
#[derive(Clone, Copy, Default)]
struct Turns {
    written: u8,
    used: u8,
}

/// Gives each instruction the turn of its part, or a later one if it has to follow another.
fn take_turns(run: &[Instruction], turns: &mut [Turns]) -> Vec<(u8, Instruction)> {
    // The last turn with a guard or an access to memory: for each part, for all, and with any guard.
    let (mut of_part, mut of_all, mut of_guards) = ([0; 1 << u8::BITS], 0, 0);
    let take = |instruction: &Instruction| {
        let reads = instruction.reads().map(|it| turns[it.index()].written);
        let writes = instruction.result.map(|it| turns[it.index()].used);
        let mut turn = reads.chain(writes).fold(instruction.part.unwrap_or(0), u8::max);
        let is_guard = instruction.op.is_guard();
        if is_guard || instruction.op.is_ordered() {
            let (last, other) = match instruction.part {
                Some(part) => (&mut of_part[usize::from(part)], of_all),
                None => (&mut of_all, of_guards),
            };
            turn = turn.max(*last).max(other);
            *last = turn;
        }
        if is_guard {
            of_guards = of_guards.max(turn);
        }
        for reg in instruction.mentions() {
            turns[reg.index()].used = turns[reg.index()].used.max(turn);
        }
        instruction.result.inspect(|it| turns[it.index()].written = turn);
        (turn, *instruction)
    };
    run.iter().map(take).collect()
}

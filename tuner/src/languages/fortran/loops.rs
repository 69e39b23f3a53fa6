//! Finds where the loops and the parallel constructs of a Fortran region end.

use std::ops::Range;

use crate::frontend::region_code::RegionCode;

fn starts_loop(code: &RegionCode, at: usize) -> bool {
    code.is(at, &["do"]) && !code.follows(at, &["end"])
}

/// The `do` loop whose counter is named at `at`, if no `exit` or `go to` can leave it.
pub fn counted_loop(code: &RegionCode, at: usize) -> Option<Range<usize>> {
    let start = (at.saturating_sub(2)..at).find(|&start| starts_loop(code, start))?;
    let end = loop_end(code, start).filter(|_| code.is(at + 1, &["="]))?;
    let name = code.follows(start, &[":"]).then(|| code.tokens[start - 2]);
    // An `exit` before `inner_end` leaves only an inner loop, unless it names this one.
    let mut inner_end = 0;
    for at in start + 1..end {
        if at >= inner_end && starts_loop(code, at) {
            inner_end = loop_end(code, at)?;
        }
        let leaves = at >= inner_end || code.is(at + 1, name.as_slice());
        if code.is(at, &["goto", "go"]) || (code.is(at, &["exit"]) && leaves) {
            return None;
        }
    }
    Some(start..end)
}

/// A loop directive ends with its loop, and any other directive at its `end` directive.
pub fn construct_end(code: &RegionCode, index: usize) -> Option<usize> {
    let (start, opening) = &code.directives[index];
    if opening.is_loop() && opening.word(0) != "end" {
        return loop_end(code, *start);
    }
    let mut later = code.directives[index..].iter();
    Some(later.find(|(_, it)| (it.word(0), it.word(1)) == ("end", opening.word(0)))?.0)
}

/// The end of the first `do` loop from `start` on.
fn loop_end(code: &RegionCode, start: usize) -> Option<usize> {
    // The label of each open loop. Several loops may end at the same label.
    let mut open = Vec::new();
    let is_label = |token: &&str| token.bytes().all(|byte| byte.is_ascii_digit());
    for at in start..code.tokens.len() {
        let before = open.len();
        if starts_loop(code, at) {
            open.push(Some(code.tokens[at + 1]).filter(is_label));
        } else if code.follows(at, &[";"]) && is_label(&code.tokens[at]) {
            open.retain(|label| *label != Some(code.tokens[at]));
        } else if code.is(at, &["enddo", "do"]) {
            open.pop_if(|label| label.is_none());
        }
        if before > 0 && open.is_empty() {
            return code.find(at, ";");
        }
    }
    None
}

//! Finds where the loops and statements of a C++ region end.

use std::ops::Range;

use crate::frontend::region_code::RegionCode;
use crate::limits::MAX_DEPTH;

const LOOPS: &[&str] = &["for", "while", "do"];

/// The `for` loop whose counter is named at `at`, if nothing but its counter can end it.
pub fn counted_loop(code: &RegionCode, at: usize) -> Option<Range<usize>> {
    let start = (at.saturating_sub(2)..at).find(|&start| code.is(start, LOOPS))?;
    let end = statement_end(code, start, 0).filter(|_| code.is(at + 1, &["="]))?;
    let condition = code.find(at, ";")? + 1;
    let is_connective = |at| code.is(at, &["&&", "||", "and", "or"]);
    if (condition..code.find(condition, ";")?).any(is_connective)
        || !code.is(condition, &[code.tokens[at]])
    {
        return None;
    }
    // A `break` before `inner_end` leaves only an inner loop or `switch`.
    let mut inner_end = 0;
    for at in start + 1..end {
        if at >= inner_end && (code.is(at, LOOPS) || code.is(at, &["switch"])) {
            inner_end = statement_end(code, at, 0)?;
        }
        if code.is(at, &["goto"]) || (code.is(at, &["break", "exit"]) && at >= inner_end) {
            return None;
        }
    }
    Some(start..end)
}

/// The index after the statement that starts at `at`. `depth` counts the recursion.
pub fn statement_end(code: &RegionCode, at: usize, depth: usize) -> Option<usize> {
    let inner = |at| (depth < MAX_DEPTH).then(|| statement_end(code, at, depth + 1))?;
    match *code.tokens.get(at)? {
        "{" => Some(code.find(at, "}")? + 1),
        "do" => inner(inner(at + 1)?),
        keyword @ ("for" | "while" | "switch" | "if") => {
            let end = inner(code.find(at, ")")? + 1)?;
            if keyword == "if" && code.is(end, &["else"]) { inner(end + 1) } else { Some(end) }
        }
        _ => Some(code.find(at, ";")? + 1),
    }
}

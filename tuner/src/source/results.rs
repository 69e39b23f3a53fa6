//! Decides which arguments hold a result when a region ends, and so are compared with the
//! reference.
//!
//! Every array is a result. So is every scalar, unless its last value depends on how a loop is run.
//! That holds for the counter of a loop that runs to its end, for a private variable, and for a
//! temporary of a parallel loop.
//!
//! A scalar of serial code is compared even if it looks like a temporary, because a residual that a
//! loop tests looks the same. A false alarm names the variable and is easy to fix, whereas a missed
//! result lets a wrong configuration win.

use std::ops::Range;

use super::parsed::Source;
use super::region::Region;
use crate::frontend::argument::Argument;
use crate::frontend::region_code::RegionCode;
use crate::languages::Language;

/// The clauses that hand a variable's value back to the code after the construct.
const RESULT_CLAUSES: &[&str] = &["reduction", "lastprivate", "copy", "copyout", "map"];

const ASSIGNMENTS: &[&str] = &["=", "+=", "-=", "*=", "/=", "|=", "&=", "^=", "++", "--"];

impl Source {
    /// The arguments of `region` that are compared with the reference.
    pub(crate) fn results<'r>(&self, region: &'r Region) -> Vec<&'r str> {
        let code = RegionCode::new(self.lines_of(region), self.language().properties());
        let is_compared =
            |it: &&Argument| it.ty().is_array() || is_result(&code, self.language(), it.name());
        region.arguments().iter().filter(is_compared).map(Argument::name).collect()
    }

    /// The scalar results that the region sets with `=` and that no clause hands back. They are
    /// part of the cache key, so that a change in the rules above cannot reuse an old verdict.
    pub(crate) fn assigned_results<'r>(&self, region: &'r Region) -> Vec<&'r str> {
        let code = RegionCode::new(self.lines_of(region), self.language().properties());
        let scalars = region.arguments().iter().filter(|argument| !argument.ty().is_array());
        let is_assigned = |name: &&str| code.mentions(name).any(|at| code.is(at + 1, &["="]));
        let assigned = scalars.map(Argument::name).filter(is_assigned);
        assigned
            .filter(|name| is_result(&code, self.language(), name) && !is_handed_back(&code, name))
            .collect()
    }
}

fn is_handed_back(code: &RegionCode, name: &str) -> bool {
    code.directives.iter().any(|(_, it)| it.lists(RESULT_CLAUSES, name, code.lexicon))
}

/// Whether the scalar `name` is a result. The last place that may change it decides.
fn is_result(code: &RegionCode, language: Language, name: &str) -> bool {
    let front_end = language.front_end();
    let may_change = |&at: &usize| {
        let is_passed = code.follows(at, &["(", ","]) && code.is(at + 1, &[")", ","]);
        is_passed || code.is(at + 1, ASSIGNMENTS) || code.follows(at, &["&", "++", "--"])
    };
    let Some(last_change) = code.mentions(name).rfind(may_change) else { return true };
    let is_local_to = |index: usize| {
        let (start, directive) = &code.directives[index];
        let construct = front_end.construct_end(code, index).map(|end| *start..end);
        construct.filter(|it| it.contains(&last_change)).is_some_and(|construct| {
            directive.lists(&["private", "firstprivate"], name, code.lexicon)
                || (directive.is_loop() && is_temporary(code, name, construct))
        })
    };
    // The counter of a loop that can stop early is a result: it may be the answer of a search.
    let counts = |at| front_end.counted_loop(code, at).is_some_and(|it| it.contains(&last_change));
    is_handed_back(code, name)
        || !(code.mentions(name).any(counts) || (0..code.directives.len()).any(is_local_to))
}

/// Whether the tokens in `range` first overwrite the scalar `name`, and then read it.
fn is_temporary(code: &RegionCode, name: &str, range: Range<usize>) -> bool {
    let mut mentions = code.mentions(name).filter(|at| range.contains(at));
    let Some(first) = mentions.next().filter(|at| code.is(at + 1, &["="])) else {
        return false;
    };
    let end = code.find(first, ";").unwrap_or(range.end);
    let later: Vec<_> = mentions.collect();
    later.iter().all(|&at| at > end) && later.iter().any(|at| !code.is(at + 1, &["="]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(language: Language, expected: bool, regions: &[&str]) {
        for text in regions {
            let lines = language.front_end().read_lines(text);
            let code = RegionCode::new(&lines, language.properties());
            assert_eq!(is_result(&code, language, "s"), expected, "{text}");
        }
    }

    #[test]
    fn only_what_a_loop_leaves_by_chance_is_no_result_in_cxx() {
        let results = [
            "s = f(a); a[0] = s;",
            "for (int k = 0; k < 9; k++) { s = step(a); if (s < 1e-3) break; }",
            "for (s = 0; s < n; s++) if (a[s] > 1) break;",
            "for (s = 0; s < n && a[s] < 1; s++) {}",
            "for (s = 0; s < n and a[s] < 1; s++) {}",
            "for (s = 0; s < 2 || error > 1e-3; s++) error = step(a);",
            "for (s = 0; a[s] < 1; s++);",
            "for (s = 0; s < n; s++) a[s] = 0;\ns = f(a);",
            "#pragma acc parallel loop\nfor (i = 0; i < n; i++) s = s + a[i];",
            "#pragma acc parallel loop\nfor (i = 0; i < n; i++) if (a[i] > s) s = a[i];",
            "#pragma omp parallel for\nfor (i = 0; i < n; i++) if (a[i] == 1) s = i;",
            "#pragma omp parallel for lastprivate(s)\nfor (i = 0; i < n; i++) { s = i; a[i] = s; }",
            "#pragma omp parallel private(s)\n{ s = 1; }\nfind(a, &s);",
            "#pragma acc data\nfor (;;) { s = step(a); if (s < 1) break; }",
        ];
        check(Language::Cxx, true, &results);
        let others = [
            "for (s = 0; s < n; s += v) for (j = 0; j < 9; j++) if (a[j]) break; else a[s]++;",
            "s = 0;\n#pragma acc parallel loop\nfor (i = 0; i < n; i++) { s = a[i]; a[i] = s * s; }",
            "#pragma omp parallel private(s)\n{ s = id(); }",
            "#pragma omp for\nfor (i = 0; i < n; i++) for (s = i; s < n && s < i + v; s++) a[s]++;",
        ];
        check(Language::Cxx, false, &others);
    }

    #[test]
    fn only_what_a_loop_leaves_by_chance_is_no_result_in_fortran() {
        let results = [
            "S = sum(a)\na = a / S",
            "do s = 1, n\nif (a(s) > 1) EXIT\nend do",
            "rows: do s = 1, n\ndo j = 1, n\nif (a(j) > s) exit rows\nenddo\nenddo rows",
            "do 10 s = 1, n\n10 a(s) = 0\ncall find(a, s)",
            "!$omp parallel do\ndo i = 1, n\nend do\n!$omp end parallel do\ndo\ns = f(a)\nif (s < 1) exit\nend do",
        ];
        check(Language::Fortran, true, &results);
        let others = [
            "s = 0\nDO s = 1, n, v\ndo j = 1, n\nif (a(j) > s) exit\nend do\na(s) = 0\nEND DO\ndo j = s, n\nend do",
            "do 10 j = 1, n\ndo 10 s = 1, n\n10 a(s) = 0",
            "!$acc parallel loop\ndo i = 1, n\ns = a(i)\na(i) = s * s\nend do",
            "!$omp parallel private(s)\ns = id()\n!$omp end parallel",
        ];
        check(Language::Fortran, false, &others);
    }
}

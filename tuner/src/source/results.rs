//! Which arguments hold a result when a region ends.
//!
//! All do, but a scalar whose last value depends on how a loop is run: the counter of a loop that
//! runs to its end, a private variable, or a temporary of a parallel loop.

use std::ops::Range;

use super::{Argument, Region, Source};
use crate::syntax::lines::Line;
use crate::syntax::{Directive, Language};
use crate::tokens;

const RESULT_CLAUSES: &[&str] = &["reduction", "lastprivate", "copy", "copyout", "map"];
const LOOP_WORDS: &[&str] = &["for", "do", "loop", "simd", "distribute", "taskloop"];
const CONNECTIVES: &[&str] = &["&&", "||", "and", "or"];
const CHANGES: &[&str] = &["=", "+=", "-=", "*=", "/=", "|=", "&=", "^=", "++", "--"];

impl Source {
    /// The arguments of `region` that are compared with the reference.
    pub(crate) fn results<'r>(&self, region: &'r Region) -> Vec<&'r str> {
        let code = self.code_of(region);
        let is_result = |it: &&Argument| it.ty().is_array() || code.is_result(it.name());
        region.arguments().iter().filter(is_result).map(Argument::name).collect()
    }

    /// The results among the scalars that the region assigns and no clause gives back.
    pub(crate) fn assigned_results<'r>(&self, region: &'r Region) -> Vec<&'r str> {
        let code = self.code_of(region);
        let scalars = region.arguments().iter().filter(|argument| !argument.ty().is_array());
        let is_assigned = |name: &&str| code.mentions(name).any(|at| code.is(at + 1, &["="]));
        let assigned = scalars.map(Argument::name).filter(is_assigned);
        assigned.filter(|name| code.is_result(name) && !code.gives_back(name)).collect()
    }

    fn code_of(&self, region: &Region) -> Code<'_> {
        Code::new(&self.file.lines[self.blocks[region.block].inside()], self.language())
    }
}

/// A region's tokens under all configurations. Each Fortran statement ends in a `;`.
struct Code<'a> {
    language: Language,
    tokens: Vec<&'a str>,
    /// Each with the index of the token after it.
    directives: Vec<(usize, Directive)>,
}

impl<'a> Code<'a> {
    fn new(lines: &'a [Line], language: Language) -> Self {
        let mut code = Self { language, tokens: Vec::new(), directives: Vec::new() };
        for line in lines {
            code.directives.extend(Directive::of(line, language).map(|it| (code.tokens.len(), it)));
            if line.is_code() {
                code.tokens.extend(tokens::split(&line.text, language.syntax()));
                code.tokens.extend((language == Language::Fortran).then_some(";"));
            }
        }
        code
    }

    fn is(&self, at: usize, words: &[&str]) -> bool {
        self.tokens
            .get(at)
            .is_some_and(|token| words.iter().any(|it| self.language.same(token, it)))
    }

    fn follows(&self, at: usize, words: &[&str]) -> bool {
        at > 0 && self.is(at - 1, words)
    }

    fn mentions(&self, name: &str) -> impl DoubleEndedIterator<Item = usize> {
        (0..self.tokens.len()).filter(move |&at| self.is(at, &[name]))
    }

    /// The index of the first `wanted` from `at` on that is outside all brackets.
    fn find(&self, at: usize, wanted: &str) -> Option<usize> {
        Some(at + tokens::find(self.tokens.get(at..)?, wanted)?)
    }

    fn gives_back(&self, name: &str) -> bool {
        self.directives.iter().any(|(_, directive)| directive.lists(RESULT_CLAUSES, name))
    }

    fn is_result(&self, name: &str) -> bool {
        let may_change = |&at: &usize| {
            let is_passed = self.follows(at, &["(", ","]) && self.is(at + 1, &[")", ","]);
            is_passed || self.is(at + 1, CHANGES) || self.follows(at, &["&", "++", "--"])
        };
        let Some(last_change) = self.mentions(name).rfind(may_change) else { return true };
        let is_local_to = |index: usize| {
            let directive = &self.directives[index].1;
            let is_loop = LOOP_WORDS.iter().any(|word| directive.has(word));
            let code = self.construct(index, is_loop).filter(|it| it.contains(&last_change));
            code.is_some_and(|code| {
                directive.lists(&["private", "firstprivate"], name)
                    || (is_loop && self.is_temporary(name, code))
            })
        };
        let counts = |at| self.counted_loop(at).is_some_and(|it| it.contains(&last_change));
        self.gives_back(name)
            || !(self.mentions(name).any(counts) || (0..self.directives.len()).any(is_local_to))
    }

    /// Whether `code` overwrites the scalar first, and then reads it.
    fn is_temporary(&self, name: &str, code: Range<usize>) -> bool {
        let mut mentions = self.mentions(name).filter(|at| code.contains(at));
        let Some(first) = mentions.next().filter(|at| self.is(at + 1, &["="])) else {
            return false;
        };
        let end = self.find(first, ";").unwrap_or(code.end);
        let later: Vec<_> = mentions.collect();
        later.iter().all(|&at| at > end) && later.iter().any(|at| !self.is(at + 1, &["="]))
    }

    /// The loop that counts with the name at `at`, unless it can stop early. The counter of a
    /// search is its answer.
    fn counted_loop(&self, at: usize) -> Option<Range<usize>> {
        let start = (at.saturating_sub(2)..at).find(|&start| self.is_loop(start))?;
        let whole = start..self.end_of(start, 0).filter(|_| self.is(at + 1, &["="]))?;
        if self.language == Language::Cxx {
            let condition = self.find(at, ";")? + 1;
            let is_compound =
                (condition..self.find(condition, ";")?).any(|at| self.is(at, CONNECTIVES));
            (self.is(condition, &[self.tokens[at]]) && !is_compound).then_some(())?;
        }
        let (mut inner_end, named) = (0, self.follows(start, &[":"]).then(|| start - 2));
        for at in start + 1..whole.end {
            if at >= inner_end && (self.is_loop(at) || self.is(at, &["switch"])) {
                inner_end = self.end_of(at, 0)?;
            }
            let leaves =
                at >= inner_end || named.is_some_and(|it| self.is(at + 1, &[self.tokens[it]]));
            if self.is(at, &["goto", "go"]) || (self.is(at, &["break", "exit"]) && leaves) {
                return None;
            }
        }
        Some(whole)
    }

    fn is_loop(&self, at: usize) -> bool {
        match self.language {
            Language::Cxx => self.is(at, &["for", "while", "do"]),
            Language::Fortran => self.is(at, &["do"]) && !self.follows(at, &["end"]),
        }
    }

    /// The code to which a directive applies.
    fn construct(&self, index: usize, is_loop: bool) -> Option<Range<usize>> {
        let (start, directive) = &self.directives[index];
        let closes =
            |(_, it): &&(usize, Directive)| (it.word(0), it.word(1)) == ("end", directive.word(0));
        let end = match self.language {
            Language::Cxx => self.end_of(*start, 0)?,
            Language::Fortran if is_loop && directive.word(0) != "end" => self.end_of(*start, 0)?,
            Language::Fortran => self.directives[index..].iter().find(closes)?.0,
        };
        Some(*start..end)
    }

    /// The index after the C++ statement, or the Fortran loop, that starts at `at`.
    fn end_of(&self, at: usize, depth: usize) -> Option<usize> {
        if self.language == Language::Fortran {
            return self.end_of_do(at);
        }
        let inner = |at| (depth < tokens::MAX_DEPTH).then(|| self.end_of(at, depth + 1))?;
        match *self.tokens.get(at)? {
            "{" => Some(self.find(at, "}")? + 1),
            "do" => inner(inner(at + 1)?),
            keyword @ ("for" | "while" | "switch" | "if") => {
                let end = inner(self.find(at, ")")? + 1)?;
                if keyword == "if" && self.is(end, &["else"]) { inner(end + 1) } else { Some(end) }
            }
            _ => Some(self.find(at, ";")? + 1),
        }
    }

    fn end_of_do(&self, start: usize) -> Option<usize> {
        // The label of each open loop. Several may end at one.
        let mut open = Vec::new();
        let is_label = |token: &&str| token.bytes().all(|byte| byte.is_ascii_digit());
        for at in start..self.tokens.len() {
            let before = open.len();
            if self.is_loop(at) {
                open.push(Some(self.tokens[at + 1]).filter(is_label));
            } else if self.follows(at, &[";"]) && is_label(&self.tokens[at]) {
                open.retain(|label| *label != Some(self.tokens[at]));
            } else if self.is(at, &["enddo", "do"]) {
                open.pop_if(|label| label.is_none());
            }
            if before > 0 && open.is_empty() {
                return self.find(at, ";");
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::lines;

    #[track_caller]
    fn check(language: Language, is_result: bool, regions: &[&str]) {
        for text in regions {
            let lines = lines::read(text, language);
            assert_eq!(Code::new(&lines, language).is_result("s"), is_result, "{text}");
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

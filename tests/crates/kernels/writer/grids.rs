//! Kernels of rank 2 with loops and branches, which index grids and a slice as stencils and matrix
//! products do. Whether an index is in bounds depends on the views' extents and on the arguments.

use super::Random;

/// The kernel `run`.
pub fn program(seed: u64) -> String {
    let mut writer = Writer { random: Random(seed), counters: Vec::new() };
    let body = writer.block(0, 3);
    format!(
        "#[kernel] pub fn run([i, j]: [usize; 2], out: &mut u32, a: Grid<u32, 2>, b: Grid<u32, 2>, \
x: &[u32], n: usize, d: i32) {{\nlet (mut sum, mut best) = (*out, 0_usize);\n{body}*out = mix(sum, best as u32);\n}}\n"
    )
}

struct Writer {
    random: Random,
    /// The counters of the open loops.
    counters: Vec<String>,
}

impl Writer {
    fn block(&mut self, depth: u32, most: u64) -> String {
        (0..=self.random.below(most)).map(|_| self.statement(depth) + "\n").collect()
    }

    fn statement(&mut self, depth: u32) -> String {
        match self.random.below(if depth < 2 { 12 } else { 5 }) + u64::from(depth == 0) * 2 {
            0..3 => format!("sum = sum.wrapping_mul(3) ^ {};", self.element()),
            3 => format!(
                "sum = sum.wrapping_add({}.wrapping_mul({}));",
                self.element(),
                self.element()
            ),
            4 => format!("if {} % 3 == 0 {{ best = {}; }}", self.element(), self.coordinate()),
            5 => format!("if {} {{\n{}}}", self.condition(), self.block(depth + 1, 2)),
            6 => {
                let (condition, then) = (self.condition(), self.block(depth + 1, 2));
                format!("if {condition} {{\n{then}}} else {{\n{}}}", self.block(depth + 1, 2))
            }
            7 if depth > 0 => format!("if {} {{ *out = sum; return; }}", self.condition()),
            _ => self.repetition(depth),
        }
    }

    fn repetition(&mut self, depth: u32) -> String {
        let start = self.random.pick(&["0", "0", "0", "0", "1", "n / 2", "i % 3", "j.min(2)"]);
        let long = ["n", "n", "n + 1", "33", "i", "b.extents()[0].min(37)", "(x[i] % 7) as usize"];
        let end = self.random.pick(if self.counters.is_empty() {
            &long
        } else {
            &["3", "n % 5", "j % 4"][..]
        });
        let k = format!("k{depth}");
        self.counters.push(k.clone());
        let body = self.block(depth + 1, 2);
        self.counters.pop();
        match self.random.below(8) {
            0 => format!("let mut {k} = {start}; while {k} < {end} {{\n{body}{k} += 1; }}"),
            1 => format!("for {k} in ({start}..{end}).rev() {{\n{body}}}"),
            2 => format!("for {k} in {start}..={end} {{\n{body}}}"),
            _ => format!("for {k} in {start}..{end} {{\n{body}}}"),
        }
    }

    fn condition(&mut self) -> String {
        let (at, other) = (self.coordinate(), self.coordinate());
        match self.random.below(7) {
            0 => format!("{at} > 0 && {other} + 1 < a.extents()[1]"),
            1 => format!("{at} == 0 || {other} >= n"),
            2 => format!("({at}) < x.len() && x[{at}] % 2 == 0"),
            3 => format!("({at}) < a.extents()[0]"),
            4 => "sum % 4 == 1".into(),
            _ => format!("({at}) <= {other}"),
        }
    }

    fn variable(&mut self) -> String {
        let choices = [&["i".into(), "j".into()][..], &self.counters, &self.counters].concat();
        self.random.pick(&choices)
    }

    fn coordinate(&mut self) -> String {
        let (v, w, c) = (self.variable(), self.variable(), self.random.below(4));
        match self.random.below(20) {
            0..7 => v,
            7 | 8 => format!("({v} + {c})"),
            9 => format!("({v} + {w})"),
            10 => format!("{v}.saturating_sub({c})"),
            11 => format!("({v} + {c}).min(n)"),
            12 => format!("(({v} + n) % (n + 1))"),
            13 => format!("(({v} * 5 + {w}) / 5)"),
            14 => format!("(({v} as i32 + d).max(0) as usize)"),
            15 => format!("(({v} as i32 + d + 2) as usize)"),
            16 => format!("(if {v} == 0 {{ n }} else {{ {v} - 1 }})"),
            17 => "best".into(),
            18 => format!("((x[{v}] % 9) as usize)"),
            _ => "n".into(),
        }
    }

    fn element(&mut self) -> String {
        let (first, second) = (self.coordinate(), self.coordinate());
        match self.random.below(7) {
            0 | 1 => format!("a[[{first}, {second}]]"),
            2 | 3 => format!("b[[{first}, {second}]]"),
            4 => format!("x[{first} * n + {second}]"),
            5 => format!("x[{first} * 4 + {second}]"),
            _ => format!("x[{first}]"),
        }
    }
}

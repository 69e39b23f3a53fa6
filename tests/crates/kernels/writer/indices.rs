//! Indices whose ranges a trace can work out, each passed to `probe`. Their constants are small, so
//! that the inputs reach the ends of those ranges.

use super::Random;

/// How many indices one kernel tries.
const PROBES: usize = 12;

/// The kernel `run`.
pub fn program(seed: u64) -> String {
    let mut writer = Writer { random: Random(seed), has_counter: false };
    let body: String = (0..PROBES).map(|at| writer.statement(at)).collect();
    format!(
        "#[kernel] pub fn run(i: usize, out: &mut [u32], input: &[usize; 3], x: &[u32]) {{
let ([a, b, c], end) = (*input, x.len());\n{body}}}\n"
    )
}

struct Writer {
    random: Random,
    /// Whether a loop's counter `k` is in scope.
    has_counter: bool,
}

impl Writer {
    fn statement(&mut self, at: usize) -> String {
        let base = self.random.pick(&["", "", "", "", "0x7fff_fffc + ", "0xffff_fffa + "]);
        let end = if self.random.below(4) == 0 { "x.len()".into() } else { self.small() };
        let range = (self.random.below(2) == 0).then(|| self.range(base));
        self.has_counter = range.is_some();
        let depth = self.random.pick(&[u64::from(range.is_none()), 1, 1, 2, 2]);
        let probe = format!("out[{at}] = mix(out[{at}], probe({}, end, x));", self.index(depth));
        self.has_counter = false;
        match range {
            Some(range) => format!(
                "let end = {base}{end}; for k in {range} {{ {probe} out[{at}] ^= compare(k + 1, end); }}\n"
            ),
            None => probe + "\n",
        }
    }

    /// A range that ends at `end`.
    fn range(&mut self, base: &str) -> String {
        let start = if self.random.below(3) == 0 { "0".into() } else { self.small() };
        let dots = self.random.pick(&["..", "..", "..", "..="]);
        let mut range = format!("({base}{start}{dots}end)");
        for _ in 0..self.random.below(3) {
            let count = 1 + self.random.below(3);
            let adaptors = [
                "rev()".into(),
                format!("step_by({count})"),
                format!("skip({count})"),
                format!("take({count})"),
            ];
            // An inclusive range of `usize`s has no exact length, which `rev` needs after the others.
            let first = usize::from(dots == "..=" && range.contains(")."));
            range += &format!(".{}", self.random.pick(&adaptors[first..]));
        }
        range
    }

    /// A number from 0 to 9.
    fn small(&mut self) -> String {
        let (input, bound) = (self.random.pick(&["a", "b", "c", "i"]), 1 + self.random.below(7));
        match self.random.below(if self.has_counter { 12 } else { 7 }) {
            0 | 1 => format!("{}_usize", self.random.below(9)),
            2 => format!("({input} % {bound})"),
            3 => format!("({input} & {bound})"),
            4 => format!("{input}.min({bound})"),
            5 => format!("({input} % {bound} + {})", self.random.below(4)),
            6 => format!("(({input} as u32 % {bound}) as usize)"),
            _ => "k".into(),
        }
    }

    fn index(&mut self, depth: u64) -> String {
        if depth == 0 {
            let wide = [
                "a",
                "(b as u32 as usize)",
                "(c as u8 as usize)",
                "0xffff_ffff_usize",
                "usize::MAX",
            ];
            return if self.random.below(10) == 0 {
                self.random.pick(&wide).into()
            } else {
                self.small()
            };
        }
        let (left, right) = (self.index(depth - 1), self.index(depth - 1));
        let shift = self.random.pick(&[1, 2, 29, 31, 32, 61]);
        let narrow = self.random.pick(&["u32", "u32", "u8", "i32"]);
        match self.random.below(22) {
            0 | 1 => format!("{left}.wrapping_add({right})"),
            2..5 => format!("{left}.wrapping_sub({right})"),
            5 => format!("{left}.wrapping_mul({right})"),
            6 => format!("({left} / ({right} % 3 + 1))"),
            7 => format!("({left} % ({right} % 5 + 1))"),
            8 => format!("{left}.checked_div({right}).unwrap_or(2)"),
            9 => format!("({left} & {right})"),
            10 => format!("({left} >> ({right} % 3))"),
            11 => format!("({left} >> {shift})"),
            12 => format!("{left}.wrapping_mul(1 << {shift})"),
            13 => format!("{left}.min({right})"),
            14 => format!("{left}.max({right})"),
            15 => format!("(if a % 2 == 0 {{ {left} }} else {{ {right} }})"),
            16 => format!("{left}.saturating_sub({right})"),
            17..20 => format!("(({left} as u32).wrapping_sub({right} as u32) as usize)"),
            _ => {
                let how = self.random.pick(&["add", "sub", "mul"]);
                format!("(({left} as {narrow}).wrapping_{how}({right} as {narrow}) as usize)")
            }
        }
    }
}

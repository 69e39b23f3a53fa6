//! `match`, with nested alternatives, bindings and guards that have effects.

use super::Writer;

impl Writer {
    pub fn choice(&mut self, depth: u64) -> String {
        let subject = format!(
            "({} % 4, p, [{} % 3, v_u32 & 1])",
            self.number("i32", 1),
            self.number("u32", 1)
        );
        let arms: String = (0..1 + self.below(2)).map(|_| self.arm(depth)).collect();
        format!("match {subject} {{\n{arms}_ => {} }}", self.block(depth))
    }

    fn arm(&mut self, depth: u64) -> String {
        let (pattern, bound) = match self.below(3) {
            0 => (format!("{} | {}", self.triple(), self.triple()), "0_u32"),
            1 => (
                format!("(k @ ({}), Point {{ pair: Pair(_, b), .. }}, _)", self.small()),
                "b * k as f64",
            ),
            _ => (format!("(_, Point {{ c: [.., b], .. }}, {})", self.array()), "b"),
        };
        let guard = match self.below(4) {
            0 => String::new(),
            1 => format!("if {}", self.condition(1)),
            _ => format!("if {{ mix(&mut digest, {bound}); {} }}", self.condition(1)),
        };
        format!("{pattern} {guard} => {{ mix(&mut digest, {bound}); {} }}\n", self.block(depth))
    }

    fn triple(&mut self) -> String {
        let point = self.pick(&["_", "Point { on: true, .. }", "Point { a: ..0 | -1, .. }"]);
        format!("({}, {point}, {})", self.small(), self.array())
    }

    fn array(&mut self) -> String {
        match self.below(3) {
            0 => "_".into(),
            1 => format!("[.., {}]", self.small()),
            _ => format!("[{}, {}]", self.small(), self.pick(&["0", "1", "_"])),
        }
    }

    /// Matches some small integers, often in more than one way.
    pub fn small(&mut self) -> String {
        let count = 1 + self.below(2);
        let cases = (0..count).map(|_| self.pick(&["0", "1", "2", "_", "0..=1", "(1..)", "(..2)"]));
        cases.collect::<Vec<_>>().join(" | ")
    }
}

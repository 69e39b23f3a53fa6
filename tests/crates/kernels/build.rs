//! Writes random programs in the kernel language. `WAKELINE_PROGRAM_SEED` and
//! `WAKELINE_PROGRAM_COUNT` choose others, or more.

use std::{env, fs, path::Path};

const INTEGERS: [&str; 5] = ["i32", "u32", "i64", "u64", "usize"];
const NUMBERS: [&str; 7] = ["i32", "u32", "i64", "u64", "usize", "f32", "f64"];

fn main() {
    let setting = |name: &str, default: u64| {
        println!("cargo::rerun-if-env-changed={name}");
        env::var(name).map_or(default, |text| text.parse().expect("a whole number"))
    };
    let first = setting("WAKELINE_PROGRAM_SEED", 0);
    let (mut items, mut visits) = (String::new(), String::new());
    for seed in first..first + setting("WAKELINE_PROGRAM_COUNT", 24) {
        let source = Writer { state: seed, loops: 0 }.program();
        items += &format!(
            "struct Seed{seed};\n#[device]\nimpl Function for Seed{seed} {{\n\
             type Input = [u64; 7];\ntype Output = u64;\n{source}}}\n"
        );
        visits +=
            &format!("visitor.visit::<Seed{seed}>({:?});\n", format!("seed {seed}:\n{source}"));
    }
    let all = format!(
        "{items}/// Visits each program.\npub fn visit_all(visitor: &mut impl Visitor) {{\n{visits}}}\n"
    );
    let directory = env::var("OUT_DIR").expect("cargo sets it");
    fs::write(Path::new(&directory).join("programs.rs"), all).expect("the directory is writable");
}

/// Each program has a variable `v_T` of each type, a short and a long array, and a `digest` that
/// records the path taken.
struct Writer {
    state: u64,
    /// How many loops are open. Loop `k` has the label `'lk`.
    loops: u64,
}

impl Writer {
    fn below(&mut self, bound: u64) -> u64 {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.state ^ self.state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb) / 0x1_0000_0000 % bound
    }

    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.below(choices.len() as u64) as usize]
    }

    fn program(&mut self) -> String {
        let mut text =
            String::from("fn apply(input: [u64; 7]) -> u64 {\nlet mut digest = 0_u64;\n");
        for (position, ty) in NUMBERS.iter().enumerate() {
            text += &format!("let mut v_{ty} = <{ty}>::decode(input[{position}]);\n");
        }
        text += "let mut short = [v_u32, 1, 2];\nlet mut long = [v_f64; 11];\n";
        text += &self.statements(5, 3);
        for ty in NUMBERS {
            text += &format!("mix(&mut digest, v_{ty});\n");
        }
        text + "for x in short { mix(&mut digest, x); }\nfor x in long { mix(&mut digest, x); }\ndigest\n}\n"
    }

    fn statements(&mut self, count: u64, depth: u64) -> String {
        (0..count).map(|_| self.statement(depth) + "\n").collect()
    }

    fn block(&mut self, depth: u64) -> String {
        let count = 1 + self.below(2);
        format!("{{\n{}}}", self.statements(count, depth - 1))
    }

    fn statement(&mut self, depth: u64) -> String {
        let ty = self.pick(&NUMBERS);
        match self.below(if depth == 0 { 5 } else { 11 }) {
            0 | 1 => format!("v_{ty} = {}; mix(&mut digest, v_{ty});", self.number(ty, 3)),
            2 => match self.below(2) {
                0 => {
                    format!("short[{} % 3] ^= {};", self.number("usize", 1), self.number("u32", 2))
                }
                _ => {
                    format!("long[{} % 11] -= {};", self.number("usize", 1), self.number("f64", 2))
                }
            },
            3 | 4 => format!("if {} {{ {} }}", self.condition(2), self.jump()),
            5 => {
                format!("if {} {} else {}", self.condition(2), self.block(depth), self.block(depth))
            }
            6 => format!(
                "match {} % 7 {{ 0 => {}, 1 | 4..=5 if {} => {}, _ => {} }}",
                self.number("i32", 1),
                self.block(depth),
                self.condition(1),
                self.block(depth),
                self.block(depth),
            ),
            _ => self.repeat(depth),
        }
    }

    fn jump(&mut self) -> String {
        if self.loops == 0 {
            return format!("if {} {{ return digest; }}", self.condition(1));
        }
        let label = self.below(self.loops);
        match self.below(7) {
            0 => "return !digest;".into(),
            1 => "break;".into(),
            2 => "continue;".into(),
            3 | 4 => format!("break 'l{label};"),
            _ => format!("continue 'l{label};"),
        }
    }

    fn repeat(&mut self, depth: u64) -> String {
        let (k, ty) = (self.loops, self.pick(&INTEGERS));
        let (start, end, condition) = (self.number(ty, 1), self.number(ty, 1), self.condition(1));
        self.loops += 1;
        let body = format!("mix(&mut digest, n{k});\n{}", self.statements(2, depth - 1));
        self.loops -= 1;
        let count = format!("let mut n{k} = 0_u32; 'l{k}:");
        match self.below(4) {
            0 => {
                format!("{count} while n{k} < 2 || n{k} < 5 && {condition} {{ n{k} += 1; {body}}}")
            }
            1 => format!("{count} loop {{ n{k} += 1; if n{k} > 3 {{ break; }} {body}}}"),
            _ => {
                let (dots, order) =
                    (self.pick(&["..", "..="]), self.pick(&["", ".rev()", ".step_by(2)"]));
                format!("'l{k}: for n{k} in ({start} % 3{dots}{end} % 4 + 3){order} {{ {body}}}")
            }
        }
    }

    fn condition(&mut self, depth: u64) -> String {
        match self.below(if depth < 2 { 3 } else { 6 }) {
            0 => format!("(digest >> {} & 1 == 0)", self.below(64)),
            1 | 2 => {
                let (ty, op) =
                    (self.pick(&NUMBERS), self.pick(&["<", "<=", "==", "!=", ">", ">="]));
                format!("({} {op} {})", self.number(ty, depth), self.number(ty, 0))
            }
            3 => format!("!{}", self.condition(1)),
            _ => {
                let op = self.pick(&["&&", "||", "^", "&", "=="]);
                format!("({} {op} {})", self.condition(1), self.condition(1))
            }
        }
    }

    fn number(&mut self, ty: &'static str, depth: u64) -> String {
        if depth == 0 {
            return if self.below(4) == 0 { self.literal(ty) } else { format!("v_{ty}") };
        }
        let (a, b) = (self.number(ty, depth - 1), self.number(ty, depth - 1));
        match self.below(12) {
            0 | 1 => {
                let from = self.pick(&NUMBERS);
                format!("({} as {ty})", self.number(from, depth - 1))
            }
            2 => format!("(if {} {{ {a} }} else {{ {b} }})", self.condition(depth - 1)),
            // An assignment inside an expression shows the order of evaluation.
            3 => format!("(v_{ty}, {{ v_{ty} = {a}; {b} }}).{}", self.below(2)),
            4 if ty == "u32" => "short[v_usize % 3]".into(),
            4 if ty == "f64" => "long[v_usize % 11]".into(),
            _ if INTEGERS.contains(&ty) => self.integer_operation(ty, &a, &b),
            5 => {
                format!("{a}.{}()", self.pick(&["abs", "sqrt", "floor", "ceil", "round", "fract"]))
            }
            6 => format!("(-{a})"),
            _ => format!("({a} {} {b})", self.pick(&["+", "-", "*", "/", "+", "-", "*", "%"])),
        }
    }

    fn integer_operation(&mut self, ty: &'static str, a: &str, b: &str) -> String {
        match self.below(24) {
            // These can panic, and are rare so that most runs get to the end.
            0 => format!("({a} {} {b})", self.pick(&["+", "-", "*", "/", "%", "<<", ">>"])),
            1..=3 => format!("({a} {} ({b} & 15 | 1))", self.pick(&["/", "%", "<<", ">>"])),
            4..=8 => format!("({a} {} {b})", self.pick(&["&", "|", "^"])),
            9..=10 => format!(
                "({a}.{}() as {ty})",
                self.pick(&["count_ones", "leading_zeros", "trailing_zeros"])
            ),
            11..=12 => format!(
                "{a}.{}({b} as u32)",
                self.pick(&["rotate_left", "wrapping_shl", "wrapping_shr"])
            ),
            13..=16 => format!(
                "{a}.{}({b})",
                self.pick(&["min", "max", "saturating_add", "saturating_sub", "saturating_mul"])
            ),
            _ => {
                format!("{a}.{}({b})", self.pick(&["wrapping_add", "wrapping_sub", "wrapping_mul"]))
            }
        }
    }

    fn literal(&mut self, ty: &'static str) -> String {
        let text = if INTEGERS.contains(&ty) {
            self.pick(&["0", "1", "2", "7", "1000003", "::MAX", "::MIN"])
        } else {
            self.pick(&["0.0", "1.0", "0.1", "2.5", "3e9", "::MAX", "::INFINITY", "::NAN"])
        };
        if text.starts_with("::") { format!("{ty}{text}") } else { format!("{text}_{ty}") }
    }
}

//! Kernels for the CPU's batches. They mix values that all indices share, values that follow the index
//! and values from memory, in branches, loops and addresses.

use super::Random;

const INTEGERS: [&str; 8] = ["usize", "usize", "usize", "i32", "u32", "i64", "u8", "i16"];

/// The kernel `run`.
pub fn program(seed: u64) -> String {
    // The type of float decides how many lanes a mask has.
    let float = if seed.is_multiple_of(2) { "f32" } else { "f64" };
    let mut writer = Writer { random: Random(seed), float, loops: 0 };
    let body = writer.block(3, 10);
    format!(
        "#[kernel] pub fn run(i: usize, own: &mut [u32; 3], row: &mut [u32], x: &[u32], bytes: &[u8],
reals: &[f32], n: usize, s: i32, t: f32) -> u64 {{
let (mut v_usize, mut w_usize, mut v_i32, mut w_i32, mut v_u32, mut w_u32) = (i, n, i as i32, s, x[i % 64], n as u32);
let (mut v_i64, mut w_i64, mut v_u8, mut w_u8, mut v_i16, mut w_i16) = (i as i64, s as i64, i as u8, n as u8, 3_i16, s as i16);
let (mut v, mut w, mut flag, mut table, mut digest) = (i as {float}, t as {float}, s > 0, [1_u32; 11], 0_u64);
{body}for word in [v_usize.encode(), w_usize.encode(), v_i32.encode(), w_i32.encode(), v_u32.encode(),
w_u32.encode(), v_i64.encode(), w_i64.encode(), v_u8.encode(), w_u8.encode(), v_i16.encode(),
w_i16.encode(), v.encode(), w.encode(), flag.encode(), table[i % 11].encode()] {{ digest = mix(digest, word); }}
digest }}\n"
    )
}

struct Writer {
    random: Random,
    float: &'static str,
    /// How many loops are open. Loop `n` has the label `'ln` and the counter `kn`.
    loops: u64,
}

impl Writer {
    fn block(&mut self, depth: u64, most: u64) -> String {
        (0..most / 2 + self.random.below(most)).map(|_| self.statement(depth) + "\n").collect()
    }

    fn statement(&mut self, depth: u64) -> String {
        let (ty, name) = (self.random.pick(&INTEGERS), self.random.pick(&["v", "w"]));
        match self.random.below(if depth == 0 { 15 } else { 23 }) {
            0..3 => format!("{name}_{ty} = {};", self.integer(ty, 2)),
            3 | 4 => format!("digest = mix(digest, {}.encode());", self.integer(ty, 2)),
            5 | 6 => format!("{name} = {};", self.real(2)),
            7 => format!("flag = {};", self.condition(1)),
            8 => format!("(v_{ty}, w_{ty}) = (w_{ty}, v_{ty});"),
            9 => format!("table[{} % 11] = {};", self.index(), self.integer("u32", 1)),
            10 => format!("row[{} % row.len()] ^= {};", self.index(), self.integer("u32", 1)),
            11 => format!("own[{}] = {};", self.random.below(3), self.integer("u32", 1)),
            12..15 => format!("if {} {{ {} }}", self.condition(1), self.jump()),
            15..17 => format!("if {} {{\n{}}}", self.condition(1), self.block(depth - 1, 3)),
            17..19 => {
                let arms = [(); 2].map(|()| self.block(depth - 1, 2));
                format!("if {} {{\n{}}} else {{\n{}}}", self.condition(1), arms[0], arms[1])
            }
            _ => {
                let end =
                    ["3".into(), "n % 7".into(), "n % 23".into(), format!("{} % 6", self.index())];
                let (end, level) = (self.random.pick(&end), self.loops);
                self.loops += 1;
                let body = self.block(depth - 1, 3);
                self.loops -= 1;
                format!("'l{level}: for k{level} in 0_usize..{end} {{\n{body}}}")
            }
        }
    }

    fn jump(&mut self) -> String {
        let level = self.random.below(self.loops.max(1));
        match self.random.below(if self.loops == 0 { 4 } else { 12 }) {
            0 => format!("if {} {{ return mix(digest, v.encode()); }}", self.condition(0)),
            1 => format!("assert!({} != 4321);", self.index()),
            2 | 3 => format!("digest = mix(digest, x[{} % 8192].encode());", self.index()),
            4..8 => format!("break 'l{level};"),
            8 => format!("w_usize = {}; break 'l{level};", self.index()),
            _ => format!("continue 'l{level};"),
        }
    }

    fn counter(&mut self) -> String {
        if self.loops == 0 { "n".into() } else { format!("k{}", self.random.below(self.loops)) }
    }

    /// A `usize` of the kind that kernels index with.
    fn index(&mut self) -> String {
        let (counter, small) = (self.counter(), self.random.below(5));
        match self.random.below(14) {
            0 => "i".into(),
            1 | 2 => counter,
            3 => format!("i.wrapping_add({counter})"),
            4 => format!("i.wrapping_sub({small})"),
            5 => format!(
                "i.wrapping_mul({}).wrapping_add({counter})",
                self.random.pick(&["2", "3", "17", "n"])
            ),
            6 => format!("n.wrapping_mul({counter}).wrapping_add(i)"),
            7 => format!("n.wrapping_sub(i).wrapping_add({counter})"),
            8 => "((i as i32).wrapping_add(s) as usize)".into(),
            9 => format!("i.wrapping_add({small}).min(n)"),
            10 => format!("i.saturating_sub({counter})"),
            _ => self.integer("usize", 1),
        }
    }

    fn load(&mut self, view: &str, zero: &str) -> String {
        let at = self.index();
        match self.random.below(4) {
            0 => format!("(*{view}.get({at}).unwrap_or(&{zero}))"),
            1 => format!(
                "({{ let at = {at}; if at < {view}.len() {{ {view}[at] }} else {{ {zero} }} }})"
            ),
            2 => format!("{view}[{at}.min({view}.len() - 1)]"),
            _ => format!("{view}[{at} % {view}.len()]"),
        }
    }

    fn integer(&mut self, ty: &str, depth: u64) -> String {
        if depth == 0 {
            return match self.random.below(9) {
                0 => format!("{}_{ty}", self.random.pick(&[0, 1, 2, 7, 64, 100])),
                1 | 2 => format!("(i as {ty})"),
                3 => format!("({} as {ty})", self.random.pick(&["n", "s"])),
                4 => format!("({} as {ty})", self.counter()),
                _ => format!("{}_{ty}", self.random.pick(&["v", "w"])),
            };
        }
        let [a, b] = [(); 2].map(|()| {
            let depth = self.random.below(depth);
            self.integer(ty, depth)
        });
        let (other, period) =
            (self.random.pick(&INTEGERS), self.random.pick(&[2, 3, 8, 100, 256, 300]));
        match self.random.below(26) {
            0..5 => {
                format!("{a}.wrapping_{}({b})", self.random.pick(&["add", "add", "sub", "mul"]))
            }
            5 => format!(
                "{a}.checked_{}({b}).unwrap_or(5)",
                self.random.pick(&["div", "rem", "add", "mul"])
            ),
            6 | 7 => {
                format!("({a} {} ({period}_i32 as {ty}).max(1))", self.random.pick(&["/", "%"]))
            }
            8 => format!("({a} {} {b})", self.random.pick(&["&", "|", "^"])),
            9 => {
                format!("({a} & ({} as {ty}))", self.random.pick(&["255_i32", "n.wrapping_sub(1)"]))
            }
            10 => format!(
                "{a}.wrapping_{}({} as u32)",
                self.random.pick(&["shl", "shr"]),
                self.random.pick(&["1", "8", "n", "i"])
            ),
            11 | 12 => format!("{a}.{}({b})", self.random.pick(&["min", "max", "saturating_sub"])),
            13 => format!("(if {} {{ {a} }} else {{ {b} }})", self.condition(0)),
            14..17 => format!("({} as {ty})", self.integer(other, depth - 1)),
            17 => format!("({} as {ty})", self.real(depth - 1)),
            18 => format!(
                "({a}.{}() as {ty})",
                self.random.pick(&["count_ones", "leading_zeros", "reverse_bits"])
            ),
            19 | 20 => format!("({} as {ty})", self.load("x", "9")),
            21 => format!("({} as {ty})", self.load("bytes", "9")),
            23 | 24 => {
                let (op, shift) = (
                    self.random.pick(&["mul", "mul", "div", "rem"]),
                    self.random.pick(&[0, 32, 33]),
                );
                let right = self.random.pick(&[
                    "0xd251_1f53",
                    "7",
                    "((w_u32 | 1) as u64)",
                    "(n as u64).max(1)",
                ]);
                format!("((({a} as u32 as u64).wrapping_{op}({right}) >> {shift}) as {ty})")
            }
            22 => format!("(table[{} % 11] as {ty})", self.index()),
            _ => format!("((own[1] ^ row[{} % row.len()]) as {ty})", self.index()),
        }
    }

    fn real(&mut self, depth: u64) -> String {
        let float = self.float;
        if depth == 0 {
            let leaves =
                ["v".into(), "w".into(), format!("(t as {float})"), format!("0.75_{float}")];
            return self.random.pick(&leaves);
        }
        let (a, b, ty) = (self.real(depth - 1), self.real(depth - 1), self.random.pick(&INTEGERS));
        match self.random.below(12) {
            0..4 => format!("({a} {} {b})", self.random.pick(&["+", "-", "*", "/"])),
            4 => format!("{a}.{}({b})", self.random.pick(&["min", "max", "atan2"])),
            5 => format!(
                "{a}.{}()",
                self.random.pick(&["sqrt", "abs", "floor", "round", "sin", "cos", "tanh"])
            ),
            6 => format!("{a}.mul_add({b}, w)"),
            7 => format!("(if {} {{ {a} }} else {{ -{b} }})", self.condition(0)),
            8 => format!("({} as {float})", self.integer(ty, depth - 1)),
            _ => format!("({} as {float})", self.load("reals", "0.5")),
        }
    }

    fn condition(&mut self, depth: u64) -> String {
        let (how, ty) =
            (self.random.pick(&["<", "<=", ">", ">=", "==", "!="]), self.random.pick(&INTEGERS));
        match self.random.below(if depth == 0 { 7 } else { 11 }) {
            0 => "flag".into(),
            1 => format!("(i {how} {})", self.random.pick(&["n", "3", "130"])),
            2 => format!("({} {how} {})", self.counter(), self.random.pick(&["2", "i", "i % 5"])),
            3 => format!("({} {how} {})", self.real(depth), self.real(0)),
            4..7 => format!("({} {how} {})", self.integer(ty, depth), self.integer(ty, 0)),
            7 => format!("({} {how} {})", self.index(), self.index()),
            _ => format!(
                "({} {} {})",
                self.condition(0),
                self.random.pick(&["&&", "||", "^"]),
                self.condition(depth - 1)
            ),
        }
    }
}

//! Structs, methods of equal names, helpers and kernels.

use super::enums::ENUMS;
use super::{NUMBERS, Writer};

/// Each is both `Point`'s own and a trait's. The last is also built in, and the trait's for `u32`.
pub const METHODS: [&str; 3] = ["scale", "len", "rotate_left"];

const STRUCTS: &str = "#[device] #[derive(Clone, Copy)] struct Pair<T>(u64, T);
#[device] #[derive(Clone, Copy)] struct Point { a: i32, pair: Pair<f64>, on: bool, c: [u32; 2] }
";

impl Writer {
    pub fn items(&mut self) -> String {
        let mut text = STRUCTS.to_owned() + ENUMS + &self.methods();
        for _ in 0..2 {
            text += &self.helper();
        }
        text + &self.apply() + &self.gather()
    }

    /// Declares the variables, with `initial(position, type)` for the numbers.
    fn variables(initial: impl Fn(usize, &str) -> String) -> String {
        let declare = |(at, ty): (usize, &&str)| format!("let mut v_{ty} = {};\n", initial(at, ty));
        NUMBERS.iter().enumerate().map(declare).collect::<String>()
            + "let mut short = [v_u32, 1, 2];\nlet mut long = [v_f64; 11];\nlet mut rough = ([0.0_f32; 2], [0.0_f64; 2]);
let mut p = Point { a: v_i32, pair: Pair(v_u64, v_f64), on: v_i64 < 0, c: [3, v_u32] };
let mut shape = Shape::new(v_u32, v_f64);\nlet mut maybe = (v_i32 > 0).then_some(v_u32);\n"
    }

    fn methods(&mut self) -> String {
        let [mut own, mut declared, mut for_point, mut for_u32] = [const { String::new() }; 4];
        for name in METHODS {
            let own_receiver = self.pick(&["self", "&self", "&mut self"]);
            own += &self.method(name, own_receiver, "self.c[1]");
            // By value it would be as good a match as the built-in method, which is refused.
            let receivers = &["self", "&self", "&mut self"][usize::from(name == "rotate_left")..];
            let receiver = self.pick(receivers);
            if [own_receiver, receiver] != ["&mut self"; 2] {
                self.shared_methods.push(("Point", name));
            }
            if receiver != "&mut self" || name == "rotate_left" {
                self.shared_methods.push(("u32", name));
            }
            declared += &format!("fn {name}({receiver}, k: u32) -> u32;\n");
            for_point += &self.method(name, receiver, "self.c[0]");
            for_u32 +=
                &self.method(name, receiver, if receiver == "self" { "self" } else { "*self" });
        }
        format!(
            "#[device] impl Point {{\n{own}}}\n#[device] trait Namesakes {{\n{declared}}}
#[device] impl Namesakes for Point {{\n{for_point}}}\n#[device] impl Namesakes for u32 {{\n{for_u32}}}\n"
        )
    }

    fn method(&mut self, name: &str, receiver: &str, part: &str) -> String {
        let mark = self.below(1 << 32);
        let change =
            if receiver == "&mut self" { format!("{part} ^= k | 1;") } else { String::new() };
        format!(
            "fn {name}({receiver}, k: u32) -> u32 {{ {change} k.wrapping_add({part}) ^ {mark} }}\n"
        )
    }

    fn helper(&mut self) -> String {
        let (from, to) = (self.pick(&NUMBERS), self.pick(&NUMBERS));
        self.result = format!("{{ *state = digest; digest as {to} }}");
        let variables = Self::variables(|_, ty| format!("x as {ty}"));
        let (body, last) = (self.statements(2, 1), self.number(to, 1));
        self.helpers.push([from, to]);
        format!(
            "#[device] fn h{}(x: {from}, items: &[u32], state: &mut u64) -> {to} {{
let mut digest = *state ^ items[items.len() - 1] as u64;\n{variables}{body}*state = digest;\n{last}\n}}\n",
            self.helpers.len() - 1
        )
    }

    fn apply(&mut self) -> String {
        self.result = "outcome(digest, rough)".into();
        let mut text =
            "#[device] pub fn apply(input: Input) -> Output {\nlet mut digest = 0_u64;\n"
                .to_owned();
        text += &Self::variables(|at, ty| format!("<{ty}>::decode(input[{}])", at % 7));
        text += &self.statements(8, 3);
        let numbers = NUMBERS.map(|ty| format!("v_{ty}"));
        let parts = [
            "p.a",
            "p.pair.0",
            "p.pair.1",
            "p.on",
            "p.c[0]",
            "p.c[1]",
            "shape.weight()",
            "maybe.unwrap_or(9)",
        ]
        .map(String::from);
        let items =
            (0..3).map(|k| format!("short[{k}]")).chain((0..11).map(|k| format!("long[{k}]")));
        for value in numbers.into_iter().chain(parts).chain(items) {
            text += &format!("mix(&mut digest, {value}); ");
        }
        text + "\noutcome(digest, rough)\n}\n"
    }

    /// A kernel that reads `x` at its own index, or only seems to.
    fn gather(&mut self) -> String {
        let mirrored = "LEN - 1 - i";
        let read = match self.below(8) {
            0 => format!("let i = {mirrored}; x[i]"),
            1 => format!("x[i] ^ x[{mirrored}]"),
            2 => format!("match {mirrored} {{ i if i % 2 == 0 => x[i], _ => 1 }}"),
            3 => "let x = &x[1..]; if i < LEN - 1 { x[i] } else { 0 }".into(),
            4 => format!("x[(i as u32).{}(0) as usize % LEN]", self.pick(&METHODS)),
            5 => "let same = i; x[same]".into(),
            _ => "if x[i] % 3 == 0 { x[i].swap_bytes() } else { *&x[i] }".into(),
        };
        format!(
            "#[kernel] pub fn gather(i: usize, y: &mut u64, x: &[u64]) {{ *y = {{ {read} }}; }}\n"
        )
    }
}

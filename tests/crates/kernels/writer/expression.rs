//! Conditions and numbers.

use super::item::METHODS;
use super::{INTEGERS, NUMBERS, Writer};

impl Writer {
    pub fn condition(&mut self, depth: u64) -> String {
        match self.below(if depth < 2 { 6 } else { 12 }) {
            10 | 11 => self.enum_condition(),
            0 | 1 => format!("(digest >> {} & 1 == 0)", self.below(64)),
            2..=4 => {
                let (ty, op) =
                    (self.pick(&NUMBERS), self.pick(&["<", "<=", "==", "!=", ">", ">="]));
                let other = if self.below(2) == 0 { self.literal(ty) } else { self.number(ty, 0) };
                format!("({} {op} {other})", self.number(ty, depth))
            }
            5 => {
                let ty = self.pick(&["f32", "f64"]);
                let class =
                    ["nan", "finite", "infinite", "normal", "sign_negative", "sign_positive"];
                match self.pick(&class) {
                    sign if sign.starts_with("sign") => {
                        format!("no_nan({}).is_{sign}()", self.number(ty, depth))
                    }
                    class => format!("{}.is_{class}()", self.number(ty, depth)),
                }
            }
            6 => format!("!{}", self.condition(1)),
            7 => format!(
                "matches!({} % 3, {} if {})",
                self.number("i64", 1),
                self.small(),
                self.condition(1)
            ),
            _ => {
                let op = self.pick(&["&&", "||", "^", "&", "=="]);
                format!("({} {op} {})", self.condition(1), self.condition(1))
            }
        }
    }

    pub fn number(&mut self, ty: &'static str, depth: u64) -> String {
        if depth == 0 {
            return match (self.below(8), ty) {
                (0 | 1, _) => self.literal(ty),
                (2, "i32") => "p.a".into(),
                (2, "u64") => "p.pair.0".into(),
                (2, "f64") => "p.pair.1".into(),
                _ => format!("v_{ty}"),
            };
        }
        let (a, b) = (self.number(ty, depth - 1), self.number(ty, depth - 1));
        match self.below(19) {
            16 => self.enum_number(ty, &a, &b),
            17 if self.has_loops => self.consumed(ty, &a),
            17 | 18 => self.closure_number(ty, &a, &b),
            0..=2 => {
                let from = self.pick(&NUMBERS);
                format!("({} as {ty})", self.number(from, depth - 1))
            }
            3 => format!("(if {} {{ {a} }} else {{ {b} }})", self.condition(depth - 1)),
            // An assignment inside an expression shows the order of evaluation.
            4 => format!("(v_{ty}, {{ v_{ty} = {a}; {b} }}).{}", self.below(2)),
            5 if ty == "u32" => "short[v_usize % 3]".into(),
            5 if ty == "f64" => "long[v_usize % 11]".into(),
            5 => format!("({} as u32 as {ty})", self.condition(depth - 1)),
            6 => format!("({} as {ty})", self.method_call()),
            7 if depth > 1 && !self.helpers.is_empty() => {
                format!("({} as {ty})", self.helper_call())
            }
            _ if INTEGERS.contains(&ty) => self.integer_operation(ty, &a, &b),
            _ => self.float_operation(ty, &a, &b),
        }
    }

    fn method_call(&mut self) -> String {
        let (name, k) = (self.pick(&METHODS), self.pick(&["7", "v_usize as u32"]));
        let (ty, owner) = [("Point", "p"), ("u32", "v_u32")][self.below(2) as usize];
        match self.below(4) {
            0 => format!("{owner}.{name}({k})"),
            1 => format!("(&mut {owner}).{name}({k})"),
            2 => format!("(&mut &mut {owner}).{name}({k})"),
            _ if self.shared_methods.contains(&(ty, name)) => format!("(&{owner}).{name}({k})"),
            _ => format!("({{ {owner} }}).{name}({k})"),
        }
    }

    fn helper_call(&mut self) -> String {
        let at = self.below(self.helpers.len() as u64) as usize;
        let [from, _] = self.helpers[at];
        let items = self.pick(&["&short", "&short[..2]", "&p.c"]);
        format!("h{at}({}, {items}, &mut digest)", self.number(from, 1))
    }

    /// An operation that gives the same bits on every space.
    fn float_operation(&mut self, ty: &'static str, a: &str, b: &str) -> String {
        let unary = [
            "abs",
            "sqrt",
            "floor",
            "ceil",
            "trunc",
            "round",
            "round_ties_even",
            "fract",
            "recip",
            "signum",
            "to_degrees",
            "to_radians",
        ];
        match self.below(14) {
            0..=2 => format!("{a}.{}()", self.pick(&unary)),
            3 => format!("<{ty}>::{}({a})", self.pick(&unary)),
            4 => format!("(-{a})"),
            // Rust leaves open the sign of a NaN, and which zero is the smaller.
            5 => format!("{a}.copysign(no_nan({b}))"),
            6 => format!("({a}.{}({b}) + 0.0)", self.pick(&["min", "max"])),
            7 => format!("{a}.mul_add({b}, {})", self.number(ty, 0)),
            8 => match self.pick(&["div_euclid", "rem_euclid", "clamp", "from_bits"]) {
                "clamp" => format!("{a}.clamp(-2.5, 3e9)"),
                "from_bits" => format!("{ty}::from_bits(no_nan({a}).to_bits() & !0xff)"),
                method => format!("{a}.{method}({b})"),
            },
            9 => format!("{a}.midpoint({b})"),
            _ => format!("({a} {} {b})", self.pick(&["+", "-", "*", "/", "+", "-", "*", "%"])),
        }
    }

    /// A call whose last bits may differ between spaces, so that nothing may depend on it.
    pub fn inexact(&mut self, ty: &'static str) -> String {
        let unary = [
            "exp", "exp2", "exp_m1", "ln", "log2", "log10", "ln_1p", "sin", "cos", "tan", "asin",
            "acos", "atan", "sinh", "cosh", "tanh", "cbrt", "asinh", "acosh", "atanh",
        ];
        let (a, b) = (self.number(ty, 2), self.number(ty, 1));
        match self.below(23) {
            0..4 => format!("{a}.{}({b})", self.pick(&["powf", "hypot", "atan2", "log"])),
            4 => format!("{a}.powi(v_i32 % 3)"),
            5 => format!("{a}.sin_cos().{}", self.below(2)),
            _ => format!("{a}.{}()", self.pick(&unary)),
        }
    }

    fn integer_operation(&mut self, ty: &'static str, a: &str, b: &str) -> String {
        match self.below(24) {
            // These can panic, and are rare so that most runs get to the end.
            0 => format!("({a} {} {b})", self.pick(&["+", "-", "*", "/", "%", "<<", ">>"])),
            1..=3 => format!("({a} {} ({b} & 7 | 1))", self.pick(&["/", "%", "<<", ">>"])),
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
        let is_narrow = ty.ends_with('8') || ty.ends_with("16");
        if !ty.starts_with('u') && self.below(5) == 0 {
            return format!(
                "(-{}_{ty})",
                self.pick(&["1", "5", if is_narrow { "127" } else { "2147483647" }])
            );
        }
        let text = if INTEGERS.contains(&ty) {
            self.pick(&[
                "0",
                "1",
                "2",
                "7",
                if is_narrow { "101" } else { "1000003" },
                "::MAX",
                "::MIN",
            ])
        } else {
            self.pick(&["0.0", "1.0", "0.1", "2.5", "3e9", "::MAX", "::INFINITY", "::NAN"])
        };
        if text.starts_with("::") { format!("{ty}{text}") } else { format!("{text}_{ty}") }
    }
}

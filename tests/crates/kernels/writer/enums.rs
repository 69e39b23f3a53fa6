//! Enums, `Option` and `Result`, and the conditions that bind their fields.

use super::{INTEGERS, Writer};

pub const ENUMS: &str = "#[device] #[derive(Clone, Copy, PartialEq)] enum Side { Low = -2, Middle, High = 300 }
#[device] #[derive(Clone, Copy, PartialEq)]
enum Shape<T> { Dot, Line(u32, Side), Ring { radius: T, holes: Option<u8> }, Pair([u32; 2]) }
#[device] impl Shape<f64> {
    fn new(n: u32, x: f64) -> Self {
        match n % 4 {
            0 => Self::Dot,
            1 => Self::Line(n, [Side::Low, Side::Middle, Side::High][n as usize % 3]),
            2 => Self::Ring { holes: (n as u8).checked_mul(3), radius: x },
            _ => Self::Pair([n, !n]),
        }
    }
    fn weight(&self) -> u64 {
        match self {
            Self::Dot => 1,
            Self::Line(n, side) => *n as u64 ^ *side as u64,
            Self::Ring { radius, holes: Some(holes) } => radius.encode() ^ holes.encode(),
            Self::Ring { radius, .. } => !radius.encode(),
            Self::Pair([a, b]) => a.wrapping_sub(*b).into(),
        }
    }
}
#[device] fn halve(n: u32) -> Result<u32, Side> { if n % 2 == 0 { Ok(n / 2) } else { Err(Side::High) } }
";

impl Writer {
    /// An `Option` of an integer type.
    pub fn option(&mut self, ty: &'static str) -> String {
        let (a, b) = (self.number(ty, 0), self.number(ty, 0));
        let option = match self.below(8) {
            0 => format!("maybe.map(|n| n as {ty})"),
            1 => format!("short.get(v_usize % 5).map(|&n| n as {ty})"),
            2 => format!("halve({a} as u32).and_then(halve).ok().map(|n| n as {ty})"),
            3 => format!(
                "(|| -> Option<{ty}> {{ {a}.checked_sub({b})?.checked_add(maybe? as {ty}) }})()"
            ),
            4 => format!("{a}.checked_{}({b} as u32)", self.pick(&["shl", "shr", "pow"])),
            _ => format!("{a}.checked_{}({b})", self.pick(&["add", "sub", "mul", "div", "rem"])),
        };
        match self.below(6) {
            0 => format!("{option}.filter(|&n| {{ mix(&mut digest, n); n & 1 == 0 }})"),
            1 => format!("{option}.or(Some({b}))"),
            _ => option,
        }
    }

    pub fn enum_number(&mut self, ty: &'static str, a: &str, b: &str) -> String {
        let integer = self.pick(&INTEGERS);
        let option = self.option(integer);
        match self.below(4) {
            0 => format!("{option}.map_or({a}, |n| n as {ty})"),
            1 => format!("(if let Some(n) = {option} && n > 1 {{ {a} }} else {{ {b} }})"),
            2 => {
                format!("(match shape {{ Shape::Line(_, side) => side as i64 as {ty}, _ => {a} }})")
            }
            _ => format!("({option}.unwrap_or_default() as {ty})"),
        }
    }

    pub fn enum_condition(&mut self) -> String {
        let ty = self.pick(&INTEGERS);
        match self.below(4) {
            0 => format!("{}.is_some()", self.option(ty)),
            1 => format!("({} == {})", self.option(ty), self.option(ty)),
            2 => "(shape != Shape::new(v_u32, v_f64))".into(),
            _ => "matches!(shape, Shape::Dot | Shape::Line(_, Side::Low) | Shape::Ring { holes: None, .. })".into(),
        }
    }

    pub fn enum_update(&mut self) -> String {
        let n = self.number("u32", 1);
        match self.below(5) {
            0 => format!("shape = Shape::new({n}, {});", self.number("f64", 1)),
            1 => format!("maybe = {};", self.option("u32")),
            2 => format!(
                "{{ let k = {n}; if let Shape::Line(n, _) | Shape::Pair([_, n]) = &mut shape {{ *n ^= k; }} }}"
            ),
            3 => "if let Some(n) = maybe.take() { mix(&mut digest, n); }".into(),
            _ => format!(
                "match halve({n}) {{ Ok(n) => maybe = Some(n), Err(side) => shape = Shape::Line(7, side) }}"
            ),
        }
    }

    pub fn enum_branch(&mut self, depth: u64) -> String {
        let ty = self.pick(&INTEGERS);
        let (option, condition) = (self.option(ty), self.condition(1));
        let (first, second) = (self.block(depth), self.block(depth));
        let noted = format!("{{ mix(&mut digest, n); {first} }}");
        match self.below(3) {
            0 => format!("if let Some(n) = {option} && {condition} {noted} else {second}"),
            1 => format!(
                "'found: {{ let Some(n) = {option} else {{ digest = !digest; break 'found }}; mix(&mut digest, n); }} {first}"
            ),
            _ => format!(
                "match shape {{ Shape::Ring {{ holes: Some(n), .. }} if {condition} => {noted}
Shape::Line(n, Side::Middle) | Shape::Pair([n, _]) => mix(&mut digest, n),
Shape::Dot if let Some(n) = {option} => mix(&mut digest, n), _ => {second} }}"
            ),
        }
    }
}

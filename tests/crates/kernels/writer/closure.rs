//! Closures and iterators. Only the last closure of a chain has effects, since two cannot borrow the
//! same variable.

use super::{INTEGERS, Writer};

impl Writer {
    pub fn closure_number(&mut self, ty: &'static str, a: &str, b: &str) -> String {
        match self.below(4) {
            0 => format!(
                "({{ let x = {a}; let mut f = |y: {ty}| if y < x {{ {b} }} else {{ y }}; f(x) }})"
            ),
            1 => format!("twice({a}, |x| {{ mix(&mut digest, x); {b} }})"),
            2 => format!("[{a}, {b}].map(|x| {{ mix(&mut digest, x); x }})[v_usize % 2]"),
            _ => format!(
                "std::array::from_fn::<_, 3, _>(|k| {{ if k == 1 {{ return {a}; }} k as {ty} }})[v_usize % 3]"
            ),
        }
    }

    /// Calls a closure that owns a copy of a variable, or borrows it, around a change of it.
    pub fn closure_statement(&mut self) -> String {
        let (ty, capture) = (self.pick(&INTEGERS), self.pick(&["move", ""]));
        let (a, b) = (self.number(ty, 1), self.number(ty, 1));
        let change = if capture.is_empty() { String::new() } else { format!("v_{ty} = !v_{ty};") };
        format!(
            "{{ let (a, b) = ({a}, {b}); let mut f = {capture} |x: {ty}| {{ v_{ty} = v_{ty}.wrapping_add(x); v_{ty} }};
{change} mix(&mut digest, f(a)); mix(&mut digest, twice(b, &mut f)); }}"
        )
    }

    /// A few integers of this type. It borrows no variable.
    pub fn iterator(&mut self, ty: &'static str) -> String {
        let (a, b) = (self.number(ty, 0), self.number(ty, 0));
        let mut chain = match self.below(4) {
            0 => format!("[{a}, {b}, 3].into_iter()"),
            1 => format!("short.into_iter().rev().map(|n| n as {ty})"),
            _ => format!(
                "({a} % 3{}{b} % 4 + 3){}",
                self.pick(&["..", "..="]),
                self.pick(&["", ".rev()"])
            ),
        };
        for _ in 0..self.below(4) {
            let k = self.below(3);
            chain += &match self.below(10) {
                0 => format!(".map(|n| n.wrapping_mul(5) ^ {k})"),
                1 => format!(".filter(|n| n % 3 != {k})"),
                2 => format!(".filter_map(|n| n.checked_sub({k}))"),
                3 => format!(".take_while(|&n| n != {k})"),
                4 => format!(".skip_while(|&n| n <= {k})"),
                5 => format!(".enumerate().map(|(k, n)| n ^ k as {ty})"),
                6 => format!(".zip({k}..5).map(|(n, k)| n.wrapping_add(k))"),
                _ => format!(".{}({})", self.pick(&["skip", "take", "step_by"]), k + 1),
            };
        }
        chain
    }

    pub fn consumed(&mut self, ty: &'static str, a: &str) -> String {
        let item = self.pick(&INTEGERS);
        let (items, test) = (self.iterator(item), "|n| { mix(&mut digest, n); n & 3 == 1 }");
        match self.below(9) {
            0 => format!("{items}.fold({a}, |x, n| {{ mix(&mut digest, x); n as {ty} }})"),
            1 => format!(
                "{items}.map(|n| (n & 3) as {ty}).{}::<{ty}>()",
                self.pick(&["sum", "product"])
            ),
            2 => format!("({items}.count() as {ty})"),
            3 => format!("({items}.{}({test}) as u8 as {ty})", self.pick(&["any", "all"])),
            4 => format!("{items}.position({test}).map_or({a}, |k| k as {ty})"),
            5 => format!("({{ {items}.for_each(|n| mix(&mut digest, n)); {a} }})"),
            6 => format!(
                "(*long.iter().{}_by(|a, b| no_nan(**a).total_cmp(&no_nan(**b))).unwrap() as {ty})",
                self.pick(&["min", "max"])
            ),
            _ => {
                let last = [
                    "min()",
                    "max()",
                    "last()",
                    "next()",
                    "find(|n| n & 1 == 0)",
                    "max_by_key(|n| n & 1)",
                ];
                format!("{items}.{}.map_or({a}, |n| n as {ty})", self.pick(&last))
            }
        }
    }
}

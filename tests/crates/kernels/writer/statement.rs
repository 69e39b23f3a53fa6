//! Assignments, branches, loops and jumps.

use super::item::METHODS;
use super::{INTEGERS, NUMBERS, Writer};

impl Writer {
    pub fn statements(&mut self, count: u64, depth: u64) -> String {
        (0..count).map(|_| self.statement(depth) + "\n").collect()
    }

    pub fn block(&mut self, depth: u64) -> String {
        let count = 1 + self.below(2);
        format!("{{\n{}}}", self.statements(count, depth - 1))
    }

    fn statement(&mut self, depth: u64) -> String {
        let ty = self.pick(&NUMBERS);
        match self.below(5) {
            0 if depth > 0 => return self.enum_branch(depth),
            0 | 1 if self.below(2) == 0 => return self.enum_update(),
            1 => return self.closure_statement(),
            _ => {}
        }
        match self.below(if depth == 0 { 8 } else { 15 }) {
            0 | 1 => format!("v_{ty} = {}; mix(&mut digest, v_{ty});", self.number(ty, 3)),
            2 => self.array_update(),
            3 => self.struct_update(),
            4 | 5 => {
                let (side, ty) = [(0, "f32"), (1, "f64")][self.below(2) as usize];
                format!("rough.{side}[{}] = {};", self.below(2), self.inexact(ty))
            }
            6 | 7 => format!("if {} {{ {} }}", self.condition(2), self.jump()),
            8..=10 => self.choice(depth),
            12.. if self.has_loops => self.repeat(depth),
            _ => {
                format!("if {} {} else {}", self.condition(2), self.block(depth), self.block(depth))
            }
        }
    }

    fn array_update(&mut self) -> String {
        let at = self.number("usize", 1);
        match self.below(4) {
            0 => format!("short[{at} % 3] ^= {};", self.number("u32", 2)),
            1 => format!("long[{at} % 11] -= {};", self.number("f64", 2)),
            2 => format!("long.swap({at} % 11, v_usize % 11);"),
            _ => format!("p.c[{at} % 2] ^= {};", self.number("u32", 2)),
        }
    }

    fn struct_update(&mut self) -> String {
        match self.below(4) {
            0 => format!("p = Point {{ on: {}, a: {}, ..p }};", self.condition(1), self.number("i32", 2)),
            1 => format!("p.pair = Pair({}, {});", self.number("u64", 2), self.number("f64", 1)),
            2 => "{ let Point { a, pair: Pair(b, _), c: [c, _], .. } = p; (v_i32, v_u64, [v_u32, _]) = (a, b, [c, 0]); }".into(),
            _ => format!("{{ let k = {}; let r = &mut p; r.c[1] ^= r.{}(k); }}", self.number("u32", 1), self.pick(&METHODS)),
        }
    }

    fn jump(&mut self) -> String {
        if self.loops == 0 {
            return format!("if {} {{ return {}; }}", self.condition(1), self.result);
        }
        let label = self.below(self.loops);
        match self.below(7) {
            0 => format!("digest = !digest; return {};", self.result),
            1 => "break;".into(),
            2 => "continue;".into(),
            3 | 4 => format!("break 'l{label};"),
            _ => format!("continue 'l{label};"),
        }
    }

    fn repeat(&mut self, depth: u64) -> String {
        let (k, ty) = (self.loops, self.pick(&INTEGERS));
        let (start, end, condition) = (self.number(ty, 1), self.number(ty, 1), self.condition(1));
        let (items, option) = (self.iterator(ty), self.option(ty));
        self.loops += 1;
        let body = format!("mix(&mut digest, n{k});\n{}", self.statements(2, depth - 1));
        self.loops -= 1;
        let count = format!("let mut n{k} = 0_u32; 'l{k}:");
        match self.below(6) {
            4 => format!("'l{k}: for n{k} in {items} {{ {body}}}"),
            5 => format!(
                "let mut left{k} = 0..3_u32; 'l{k}: while let Some(_) = left{k}.next() && let Some(n{k}) = {option} {{ {body}}}"
            ),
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
}

//! Team kernels whose results do not depend on the order in which lanes run.
//!
//! Each function has the team's number `i`, and two variables `a` and `b` that differ from team to
//! team. A phase calls its index `k`, or `[p, q]`. All values are `u32`s.

use super::Random;

const LINE: &str =
    "i: usize, team: Team, own: &mut u32, row: &mut [u32], part: SegmentMut<u32>, tile: Tile<u32>";
const PLANE: &str =
    "[top, left]: [usize; 2], team: Team, own: &mut u32, row: &mut [u32], tile: Tile<u32, 2>";
const SHARED: &str = "counts: Atomic<u32, 2>, marks: Scatter<u32>, x: &[u32], trap: usize";

const LENGTHS: [usize; 8] = [1, 3, 8, 16, 31, 33, 64, 70];
const SHAPES: [[usize; 2]; 6] = [[3, 5], [8, 8], [2, 16], [16, 12], [9, 1], [5, 7]];

/// The items of a module with the kernel `run`, and the extents of the tile that it expects.
pub fn program(seed: u64) -> (String, Vec<usize>) {
    let mut writer = Writer { random: Random(seed), ..Writer::default() };
    writer.tile = writer.any_extents(1 + seed as usize % 2);
    (writer.helper() + &writer.kernel(), writer.tile)
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Slice,
    Tile,
    Scratch,
    /// A scratch array that is touched only at a phase's own index, and so is kept in registers.
    Private,
}

#[derive(Clone)]
struct Array {
    name: String,
    kind: Kind,
    /// A slice has one unknown extent, and a tile may be smaller.
    extents: Vec<usize>,
}

impl Array {
    fn new(name: &str, kind: Kind, extents: &[usize]) -> Self {
        Self { name: name.into(), kind, extents: extents.to_vec() }
    }

    fn extent(&self, axis: usize) -> String {
        match self.kind {
            Kind::Slice => format!("{}.len()", self.name),
            Kind::Tile => format!("{}.extents()[{axis}]", self.name),
            _ => format!("{}_usize", self.extents[axis]),
        }
    }

    fn at(&self, coordinates: &[String]) -> String {
        format!("{}[{}]", self.name, index(coordinates))
    }
}

fn index(coordinates: &[String]) -> String {
    match coordinates {
        [only] => only.clone(),
        _ => format!("[{}]", coordinates.join(", ")),
    }
}

fn own_index(rank: usize) -> Vec<String> {
    if rank == 1 { vec!["k".into()] } else { vec!["p".into(), "q".into()] }
}

/// Where an expression stands.
#[derive(Clone, Default)]
struct Place {
    /// The rank of the phase's index, or 0 outside phases.
    rank: usize,
    /// The array that is being written.
    target: String,
    /// Whether a private array stays in registers if it is read here.
    keeps_registers: bool,
    /// Whether `counts` is being updated, so that a load would depend on the order.
    updates_counts: bool,
}

#[derive(Default)]
struct Writer {
    random: Random,
    tile: Vec<usize>,
    arrays: Vec<Array>,
    /// How many names have been made.
    names: usize,
    /// How many loops are open. Loop `n` has the label `'ln`.
    loops: u64,
    is_in_helper: bool,
}

impl Writer {
    fn below(&mut self, bound: u64) -> u64 {
        self.random.below(bound)
    }

    fn any_extents(&mut self, rank: usize) -> Vec<usize> {
        if rank == 1 { vec![self.random.pick(&LENGTHS)] } else { self.random.pick(&SHAPES).into() }
    }

    fn array(&mut self, suits: impl Fn(&Array) -> bool) -> Option<Array> {
        let suitable = Vec::from_iter(self.arrays.iter().filter(|it| suits(it)).cloned());
        (!suitable.is_empty()).then(|| self.random.pick(&suitable))
    }

    fn helper(&mut self) -> String {
        (self.arrays, self.is_in_helper) = (vec![Array::new("row", Kind::Slice, &[0])], true);
        format!(
            "#[device] fn helper(i: usize, team: Team, row: &mut [u32], mut a: u32, {SHARED}) -> u32 {{
let mut b = a >> 3;\n{}a ^ b\n}}\n",
            self.block(2, 1)
        )
    }

    fn kernel(&mut self) -> String {
        self.is_in_helper = false;
        self.arrays.push(Array::new("tile", Kind::Tile, &self.tile));
        let (parameters, mut start) = match self.tile.len() {
            1 => {
                self.arrays.push(Array::new("part", Kind::Slice, &[0]));
                (LINE, String::new())
            }
            _ => (PLANE, "let i = 3 * top + left;\n".into()),
        };
        if self.below(4) == 0 {
            self.arrays.push(Array::new("local", Kind::Slice, &[0]));
            start += "let mut five = [i as u32; 5];\nlet local = &mut five[..];\n";
        }
        start += &(self.declaration() + &self.declaration());
        format!(
            "#[kernel] pub fn run({parameters}, {SHARED}) {{
let (mut a, mut b) = (*own, x[0] >> 7);\n{start}{}*own = mix(*own, a ^ b);\n}}\n",
            self.block(6, 2)
        )
    }

    fn block(&mut self, len: u64, depth: u64) -> String {
        let outer = self.arrays.len();
        let text = (0..len).map(|_| self.statement(depth)).collect();
        self.arrays.truncate(outer);
        text
    }

    fn inner_block(&mut self, depth: u64) -> String {
        let len = 1 + self.below(3);
        self.block(len, depth - 1)
    }

    fn statement(&mut self, depth: u64) -> String {
        let variable = self.random.pick(&["a", "b"]);
        match self.below(if depth == 0 { 17 } else { 23 }) {
            0..5 => self.each(),
            5 => self.for_each(),
            6 | 7 => format!("{variable} ^= {};\n", self.reduce()),
            8 => format!("{variable} ^= {};\n", self.scan()),
            9 => self.declaration(),
            10 | 11 => self.single_access(variable),
            12 => format!("{variable} = {};\n", self.value(&Place::default(), 2)),
            13 if !self.is_in_helper => {
                let (before, slice, _) = self.target(is_sliced);
                format!(
                    "{before}{variable} ^= helper(i, team, {slice}, b, counts, marks, x, trap);\n"
                )
            }
            13..17 => self.jump(),
            17 => format!("if {} {{\n{}}}\n", self.condition(), self.inner_block(depth)),
            18 | 19 => {
                let (then, otherwise) = (self.inner_block(depth), self.inner_block(depth));
                format!("if {} {{\n{then}}} else {{\n{otherwise}}}\n", self.condition())
            }
            _ => self.repetition(depth),
        }
    }

    fn condition(&mut self) -> String {
        let value =
            if self.below(5) == 0 { self.reduce() } else { self.value(&Place::default(), 0) };
        format!("mix({value}, i as u32) % {} == 0", 2 + self.below(2))
    }

    fn jump(&mut self) -> String {
        let label = self.below(self.loops.max(1));
        let jump = match self.below(5) {
            0 | 1 if self.loops > 0 => format!("break 'l{label}"),
            2 | 3 if self.loops > 0 => format!("continue 'l{label}"),
            0..3 => return self.each(),
            _ if self.is_in_helper => "return a".into(),
            _ => "*own ^= a ^ b; return".into(),
        };
        format!("if {} && a % 4 != 0 {{ {jump}; }}\n", self.condition())
    }

    fn repetition(&mut self, depth: u64) -> String {
        let (label, turn) = (format!("'l{}", self.loops), format!("turn{}", self.loops));
        let head = match self.below(5) {
            0 => format!("{label}: for {turn} in 0..2_u32 {{"),
            1 | 2 => format!("{label}: for {turn} in 0..a % 4 {{"),
            3 => format!(
                "let mut {turn} = 0_u32;\n{label}: while {turn} < 3 && !({}) {{\n{turn} += 1;",
                self.condition()
            ),
            _ => format!(
                "let mut {turn} = b % 3;\n{label}: loop {{\n{turn} += 1;\nif {turn} > 3 {{ break; }}"
            ),
        };
        self.loops += 1;
        let body = self.inner_block(depth) + &self.block(1, 0);
        self.loops -= 1;
        format!("{head}\na = mix(a, {turn});\n{body}}}\n")
    }

    fn declaration(&mut self) -> String {
        let rank = 1 + self.below(2) as usize;
        let like = self.array(|it| it.kind != Kind::Slice).filter(|_| self.below(2) == 0);
        let extents = like.map_or_else(|| self.any_extents(rank), |it| it.extents);
        let place = Place { rank: extents.len(), keeps_registers: true, ..Place::default() };
        let (name, value) = (format!("s{}", self.names), self.value(&place, 1));
        let kind = self.random.pick(&[Kind::Scratch, Kind::Private]);
        self.names += 1;
        self.arrays.push(Array::new(&name, kind, &extents));
        let extents = index(&Vec::from_iter(extents.iter().map(usize::to_string)));
        let at = index(&own_index(place.rank));
        format!("let mut {name} = team.scratch({extents}, |{at}| {value});\n")
    }

    /// Statements that must come first, a mutable reference to an array or a part, and the array.
    fn target(&mut self, suits: impl Fn(&Array) -> bool) -> (String, String, Array) {
        let array = self.array(suits).expect("`row` suits every use");
        let (name, len) = (&array.name, array.extent(0));
        if is_sliced(&array) && self.below(3) == 0 {
            let range = self.random.pick(&["cut..", "..cut", "cut / 2..cut"]);
            let before = format!("let cut = b as usize % ({len} + 1);\n");
            return (before, format!("&mut {name}[{range}]"), array);
        }
        let is_reference = matches!(array.kind, Kind::Slice | Kind::Tile);
        (String::new(), format!("{}{name}", if is_reference { "" } else { "&mut " }), array)
    }

    fn each(&mut self) -> String {
        let (before, target, array) = self.target(|_| true);
        let (rank, updates_counts) = (array.extents.len(), self.below(4) == 0);
        let place = Place { rank, target: array.name, keeps_registers: true, updates_counts };
        let (at, value) = (index(&own_index(rank)), self.value(&place, 1));
        let effect = if updates_counts { self.update("*v") } else { String::new() };
        let assignment = match self.below(4) {
            0 => format!("if *v % 3 == 0 {{ return; }} *v ^= {value};"),
            1 => format!("*v = {value};"),
            _ => format!("*v = mix(*v, {value});"),
        };
        format!("{before}team.each({target}, |{at}, v| {{ {assignment} {effect} }});\n")
    }

    fn update(&mut self, value: &str) -> String {
        let how = self.random.pick(&["add", "add", "max", "fetch_xor"]);
        format!("let n = {value}; counts.{how}([i, n as usize % 4], n);")
    }

    /// A range, and whether it starts at zero.
    fn range(&mut self) -> (String, bool) {
        let end = match self.below(4) {
            0 => self.random.pick(&LENGTHS).to_string(),
            1 => "a as usize % 150".into(),
            _ => self.array(|_| true).expect("there is `row`").extent(0),
        };
        let start = self.random.pick(&["0", "0", "0", "2", "i", "b as usize % 9"]);
        (format!("{start}..{end}"), start == "0")
    }

    fn for_each(&mut self) -> String {
        let (range, keeps_registers) = self.range();
        let place = Place { rank: 1, keeps_registers, updates_counts: true, ..Place::default() };
        let value = self.value(&place, 1);
        let action = match self.below(2) {
            0 => self.update(&value),
            _ => format!("if k < 16 {{ marks.set(16 * i + (5 * k + a as usize) % 16, {value}); }}"),
        };
        format!("team.for_each({range}, |k| {{ {action} }});\n")
    }

    fn reduce(&mut self) -> String {
        let ((range, is_from_zero), choice) = (self.range(), self.below(7));
        let place =
            Place { rank: 1, keeps_registers: is_from_zero && choice > 1, ..Place::default() };
        let value = self.value(&place, 1);
        let reduce = |reducer, value: &str| format!("team.reduce({range}, {reducer}, |k| {value})");
        match choice {
            0 | 1 => reduce("Compose", &format!("{value} | 1")),
            2 => reduce("Wrapping(Sum)", &value),
            3 => reduce("Min", &value),
            4 => format!("(({} >> 3) as u32)", reduce("Sum", &format!("{value} as u64"))),
            5 => format!("({}.1 as u32)", reduce("MaxLoc", &format!("({value} % 8, k)"))),
            _ => format!("both({})", reduce("(Max, Sum)", &format!("({value}, k as u32)"))),
        }
    }

    fn scan(&mut self) -> String {
        let (before, target, array) =
            self.target(|it| it.extents.len() == 1 && it.kind != Kind::Private);
        let value = self.value(&Place { rank: 1, target: array.name, ..Place::default() }, 1);
        let method = self.random.pick(&["scan", "inclusive_scan"]);
        let (reducer, change) = self.random.pick(&[
            ("Compose", "| 1"),
            ("Wrapping(Sum)", ""),
            ("Sum", "% 99"),
            ("Max", ""),
        ]);
        format!(
            "{{ {before}team.{method}({target}, {reducer}, |k, old| mix(old, {value}) {change}) }}"
        )
    }

    /// An access to memory outside the phases.
    fn single_access(&mut self, variable: &str) -> String {
        let value = self.value(&Place::default(), 1);
        match self.below(8) {
            0 => format!("{variable} ^= counts.fetch_add([i, b as usize % 4], {value});\n"),
            1 => format!("counts.store([i, a as usize % 4], {value});\n"),
            2 => format!("marks.set(16 * i + b as usize % 16, {value});\n"),
            3 if !self.is_in_helper => format!("*own ^= {value};\n"),
            _ => {
                let array = self.array(|it| it.kind != Kind::Private).expect("there is `row`");
                let at = |axis| format!("at{axis}");
                let mut text = format!("let n = {value};\n");
                for (axis, from) in ["a", "b"].iter().enumerate().take(array.extents.len()) {
                    text += &format!(
                        "let at{axis} = {from} as usize % {}.max(1);\n",
                        array.extent(axis)
                    );
                }
                let element = array.at(&Vec::from_iter((0..array.extents.len()).map(at)));
                format!("{text}if {} > 0 {{ {element} ^= n; }}\n", array.extent(0))
            }
        }
    }

    /// A read at a fixed distance from the phase's index, whose bounds a team may check ahead.
    fn near_own_index(&mut self, place: &Place) -> Option<String> {
        let array = self.array(|it| it.name != place.target && it.kind != Kind::Private)?;
        let coordinate = |_| {
            let distance = self.random.pick(&["0", "1", "2", "i", "a as usize % 3"]);
            format!("{} + {distance}", self.random.pick(&own_index(place.rank)))
        };
        let at = Vec::from_iter((0..array.extents.len()).map(coordinate));
        Some(match self.below(3) {
            0 => format!("(if i == trap {{ {} }} else {{ 3 }})", array.at(&at)),
            // A `get` that misses a row loads the view's first element and drops it, which the
            // simulator would take for a race with another team.
            1 if is_sliced(&array) && array.kind == Kind::Scratch => {
                format!("*{}.get({}).unwrap_or(&9)", array.name, at[0])
            }
            _ => if_inside(&array, &at),
        })
    }

    fn value(&mut self, place: &Place, depth: u64) -> String {
        if depth > 0 {
            return format!("mix({}, {})", self.value(place, depth - 1), self.value(place, 0));
        }
        let position = ["(b as usize)", "k", "(31 * p + q)"][place.rank];
        let is_other = |it: &Array| it.name != place.target;
        let read = match self.below(20) {
            0..5 => self
                .array(|it| is_other(it) && it.kind != Kind::Private)
                .map(|it| anywhere(&it, position)),
            5..10 => {
                let is_allowed = |it: &Array| it.kind != Kind::Private || place.keeps_registers;
                let suits =
                    |it: &Array| is_other(it) && it.extents.len() == place.rank && is_allowed(it);
                self.array(suits).map(|it| if_inside(&it, &own_index(place.rank)))
            }
            10 if !place.updates_counts => Some(format!("counts.load([i, {position} % 4])")),
            11 => {
                let fault = self.random.pick(&["read_too_far", "divide_by_zero", "assert_not"]);
                Some(format!("{fault}(x, i == trap && {position} % 5 == 0)"))
            }
            14..18 if place.rank > 0 => self.near_own_index(place),
            12 => Some(format!("sum_of_first(x, {position} % 4)")),
            13 => Some(format!("ranks({position})")),
            _ => None,
        };
        read.unwrap_or_else(|| format!("mix({}, {position} as u32)", self.random.pick(&["a", "b"])))
    }
}

fn is_sliced(array: &Array) -> bool {
    array.extents.len() == 1 && matches!(array.kind, Kind::Slice | Kind::Scratch)
}

fn anywhere(array: &Array, position: &str) -> String {
    let coordinate =
        |axis| format!("({position} * 3 + (a >> {axis}) as usize) % {}", array.extent(axis));
    let element = array.at(&Vec::from_iter((0..array.extents.len()).map(coordinate)));
    format!("(if {} > 0 {{ {element} }} else {{ 5 }})", array.extent(0))
}

fn if_inside(array: &Array, at: &[String]) -> String {
    let inside = at.iter().enumerate().map(|(axis, at)| format!("({at}) < {}", array.extent(axis)));
    format!("(if {} {{ {} }} else {{ 7 }})", Vec::from_iter(inside).join(" && "), array.at(at))
}

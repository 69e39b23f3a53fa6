//! What is kept of the lines of one block.

use std::ops::Range;
use std::sync::Arc;

use serde_json::Value;
use wakeline_trace::__private::Scalar;
use wakeline_trace::FieldValue;

use super::layout::Layout;

/// One kept value. Within a block, equal cells are equal values.
#[derive(Clone, Copy, PartialEq)]
pub struct Cell(pub u32);

/// What the rest of a cell is.
#[derive(Clone, Copy)]
pub enum Tag {
    /// The number itself.
    Small,
    /// An index into the block's texts.
    Text,
    /// The same, for the JSON of an array.
    Array,
    /// An index into the block's numbers, for each of the three types of number.
    Unsigned,
    Signed,
    Float,
    /// 0 or 1.
    Bool,
    Null,
}

const TAGS: [Tag; 8] = [
    Tag::Small,
    Tag::Text,
    Tag::Array,
    Tag::Unsigned,
    Tag::Signed,
    Tag::Float,
    Tag::Bool,
    Tag::Null,
];

impl Cell {
    /// The rest of a cell is below this. A block has fewer bytes than that.
    pub const LIMIT: u64 = 1 << 29;

    #[inline]
    pub fn new(tag: Tag, rest: usize) -> Self {
        Self((rest as u32) << 3 | tag as u32)
    }

    #[inline]
    fn split(self) -> (Tag, usize) {
        (TAGS[self.0 as usize & 7], self.0 as usize >> 3)
    }
}

#[derive(Clone, Copy)]
pub struct Row {
    /// An index into the block's layouts.
    pub layout: u32,
    /// The index of its first cell.
    pub cells: u32,
}

pub struct Block {
    pub layouts: Vec<Arc<Layout>>,
    pub rows: &'static [Row],
    pub cells: &'static [Cell],
    pub numbers: &'static [u64],
    /// All texts, one after the other, and where each ends.
    pub texts: &'static str,
    pub text_ends: &'static [u32],
    /// For each row, its time. It is empty if no time field is read.
    pub times: &'static [i64],
    /// For each blank line, the row after it.
    pub blanks: Vec<u32>,
}

/// Where the text with this index is.
#[inline]
pub fn text_range(ends: &[u32], index: usize) -> Range<usize> {
    index.checked_sub(1).map_or(0, |before| ends[before] as usize)..ends[index] as usize
}

impl Block {
    #[inline]
    pub fn cell(&self, row: Row, number: u32) -> Cell {
        self.cells[(row.cells + number) as usize]
    }

    #[inline]
    fn text(&self, index: usize) -> &'static str {
        &self.texts[text_range(self.text_ends, index)]
    }

    /// The cell's string, if it has one.
    #[inline]
    pub fn string(&self, cell: Cell) -> Option<&'static str> {
        if let (Tag::Text, index) = cell.split() { Some(self.text(index)) } else { None }
    }

    fn json(&self, cell: Cell) -> Value {
        match cell.split() {
            (Tag::Small, number) => number.into(),
            (Tag::Text, index) => self.text(index).into(),
            (Tag::Array, index) => {
                serde_json::from_str(self.text(index)).expect("it was written as JSON")
            }
            (Tag::Unsigned, index) => self.numbers[index].into(),
            (Tag::Signed, index) => (self.numbers[index] as i64).into(),
            (Tag::Float, index) => f64::from_bits(self.numbers[index]).into(),
            (Tag::Bool, value) => (value == 1).into(),
            (Tag::Null, _) => Value::Null,
        }
    }

    /// The value as matchers and captures get it.
    #[inline]
    pub fn value(&self, cell: Cell) -> FieldValue {
        match cell.split() {
            (Tag::Small, number) => number.into(),
            // That one string is not plain text to a matcher.
            (Tag::Text, index) if self.text(index) != "None" => self.text(index).into(),
            _ => self.json(cell).scalar().into_owned(),
        }
    }

    /// What is kept of a line. With `has_all_keys`, a key whose value is not kept has `null`.
    pub fn line(&self, row: Row, has_all_keys: bool) -> Value {
        self.filled(&self.layouts[row.layout as usize].skeleton, row, has_all_keys)
    }

    fn filled(&self, skeleton: &Value, row: Row, has_all_keys: bool) -> Value {
        let Value::Object(members) = skeleton else {
            return cell_number(skeleton)
                .map_or(Value::Null, |number| self.json(self.cell(row, number)));
        };
        let shown = members.iter().filter(|(_, value)| has_all_keys || !value.is_null());
        shown.map(|(key, value)| (key.clone(), self.filled(value, row, has_all_keys))).collect()
    }

    /// The number of a row's line in the block, from 0.
    pub fn line_number(&self, row: usize) -> usize {
        row + self.blanks.partition_point(|&after| after as usize <= row)
    }
}

/// The number of the cell that this part of a skeleton stands for.
pub fn cell_number(skeleton: &Value) -> Option<u32> {
    skeleton.get(0).unwrap_or(skeleton).as_u64().map(|number| number as u32)
}

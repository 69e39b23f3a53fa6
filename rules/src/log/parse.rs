//! Parses the lines of a block with serde_json, and keeps the values that the rules can depend on.

use std::fmt;
use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::fast::FixedState;
use serde::de::value::SeqAccessDeserializer;
use serde::de::{DeserializeSeed, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::arena::Arena;
use super::block::{Block, Cell, Row, Tag, text_range};
use super::layout::{Bracket, Layout, LayoutTree, Role};
use super::time::TimeField;
use super::wanted::{Keep, WantedKeys};
use crate::tuning::RECENT_TEXTS;

/// What is wrong with a line, and the number of that line in its block, from 0.
pub type LineError = (usize, String);

/// The lists of a [`Block`] that is being parsed. Their buffers are used again for the next.
#[derive(Default)]
struct Draft {
    layouts: Vec<Arc<Layout>>,
    rows: Vec<Row>,
    cells: Vec<Cell>,
    numbers: Vec<u64>,
    texts: Vec<u8>,
    text_ends: Vec<u32>,
    times: Vec<i64>,
    blanks: Vec<u32>,
}

/// Each list has an arena of its own, so that a search reads it from one block into the next without a jump.
#[derive(Default)]
struct Arenas {
    rows: Arena<Row>,
    cells: Arena<Cell>,
    numbers: Arena<u64>,
    texts: Arena<u8>,
    text_ends: Arena<u32>,
    times: Arena<i64>,
}

#[derive(Clone, Copy)]
struct RecentText {
    index: u32,
    /// A text that has come twice keeps its slot. Otherwise ids, which are all different, would drive it out.
    has_recurred: bool,
}

impl RecentText {
    const NONE: Self = Self { index: u32::MAX, has_recurred: false };
}

/// One thread's parser. It learns the layouts of the log as it goes.
pub struct Parser<'a> {
    tree: LayoutTree<'a>,
    time_field: Option<&'a TimeField>,
    block: Draft,
    arenas: Arenas,
    /// For each layout of the tree, one more than its index in the block, or 0.
    in_block: Vec<u32>,
    /// Recent texts of the block, by their hashes. A repeated text is stored only once, and its equal
    /// cells let a test reuse its verdict.
    recent_texts: [RecentText; RECENT_TEXTS],
    /// How far the current line has come in the tree.
    node: u32,
    time: Option<Result<i64, String>>,
}

impl<'a> Parser<'a> {
    pub fn new(wanted: &'a WantedKeys, time_field: Option<&'a TimeField>) -> Self {
        let (block, arenas, in_block, node, time) = Default::default();
        Self {
            tree: LayoutTree::new(wanted),
            time_field,
            block,
            arenas,
            in_block,
            recent_texts: [RecentText::NONE; RECENT_TEXTS],
            node,
            time,
        }
    }

    /// `bytes` are whole lines. After an error, the parser cannot be used again.
    pub fn block(&mut self, bytes: &[u8]) -> Result<Block, LineError> {
        self.in_block.clear();
        self.recent_texts.fill(RecentText::NONE);
        let text = str::from_utf8(bytes);
        let valid = text.unwrap_or_else(|error| {
            str::from_utf8(&bytes[..error.valid_up_to()]).unwrap_or_default()
        });
        let mut start = 0;
        let ends = memchr::memchr_iter(b'\n', bytes)
            .chain((!bytes.ends_with(b"\n")).then_some(bytes.len()));
        for (number, end) in ends.enumerate() {
            let line = valid.get(start..end).ok_or_else(|| "the text is not UTF-8".to_string());
            line.and_then(|line| self.line(line)).map_err(|problem| (number, problem))?;
            start = end + 1;
        }
        let Self { block: draft, arenas, .. } = self;
        Ok(Block {
            layouts: std::mem::take(&mut draft.layouts),
            rows: arenas.rows.take(&mut draft.rows),
            cells: arenas.cells.take(&mut draft.cells),
            numbers: arenas.numbers.take(&mut draft.numbers),
            texts: str::from_utf8(arenas.texts.take(&mut draft.texts))
                .expect("only strings were added"),
            text_ends: arenas.text_ends.take(&mut draft.text_ends),
            times: arenas.times.take(&mut draft.times),
            blanks: std::mem::take(&mut draft.blanks),
        })
    }

    #[inline]
    fn line(&mut self, line: &str) -> Result<(), String> {
        // Files that were joined with `cat` have a byte order mark in the middle.
        let line = line.strip_prefix('\u{feff}').unwrap_or(line);
        if !line.starts_with('{') && line.trim().is_empty() {
            self.block.blanks.push(self.block.rows.len() as u32);
            return Ok(());
        }
        self.tree.forget_paths_if_many();
        let (cells, mut json) =
            (self.block.cells.len() as u32, serde_json::Deserializer::from_str(line));
        self.node = LayoutTree::START;
        let role = Role { keep: Keep::Nothing, time_key: self.time_field.map(|field| field.key) };
        ValueSeed { parser: self, role }
            .deserialize(&mut json)
            .and_then(|()| json.end())
            .map_err(|error| describe(error, line))?;

        let layout = self.tree.layout(self.node) as usize;
        if self.in_block.get(layout).is_none_or(|&own| own == 0) {
            self.block.layouts.push(Arc::clone(&self.tree.layouts[layout]));
            self.in_block.resize(self.in_block.len().max(layout + 1), 0);
            self.in_block[layout] = self.block.layouts.len() as u32;
        }
        self.block.rows.push(Row { layout: self.in_block[layout] - 1, cells });
        if let Some(TimeField { key, .. }) = self.time_field {
            let lacking = || {
                Err(format!(
                    "there is no `{key}`, which is to hold its time as text or a number; for a key in an object, write `outer.inner`"
                ))
            };
            self.block.times.push(self.time.take().unwrap_or_else(lacking)?);
        }
        Ok(())
    }

    #[inline]
    fn text_cell(&mut self, tag: Tag, text: &str) -> Cell {
        let recent = &mut self.recent_texts
            [FixedState::default().hash_one(text.as_bytes()) as usize % RECENT_TEXTS];
        let Draft { texts, text_ends, .. } = &mut self.block;
        let index = recent.index as usize;
        if index < text_ends.len() && texts[text_range(text_ends, index)] == *text.as_bytes() {
            recent.has_recurred = true;
            return Cell::new(tag, index);
        } else if !recent.has_recurred {
            recent.index = text_ends.len() as u32;
        }
        texts.extend_from_slice(text.as_bytes());
        text_ends.push(texts.len() as u32);
        Cell::new(tag, text_ends.len() - 1)
    }

    #[inline]
    fn number_cell(&mut self, tag: Tag, bits: u64) -> Cell {
        self.block.numbers.push(bits);
        Cell::new(tag, self.block.numbers.len() - 1)
    }
}

#[cold]
fn describe(error: serde_json::Error, line: &str) -> String {
    if error.is_eof() {
        return "this is not JSON: it ends in the middle of a value, and each value must be on one line".into();
    }
    // The parser sees one line at a time, so its own line number is wrong.
    let message = error.to_string();
    let problem = message.rsplit_once(" at line ").map_or(&*message, |(problem, _)| problem);
    let rest = line.get(error.column().saturating_sub(1)..).unwrap_or_default();
    let advice = if !line.trim_start().starts_with('{') {
        "; to leave out such lines, pipe the log through `grep '^{'`"
    } else if rest.starts_with("NaN") || rest.starts_with("Infinity") {
        "; JSON has no `NaN` or `Infinity`, so log them as text"
    } else {
        ""
    };
    format!("this is not JSON: {problem} at column {}{advice}", error.column())
}

/// Reads a key, and moves on in the tree.
struct KeySeed<'p, 'a> {
    parser: &'p mut Parser<'a>,
    outer: Role,
}

impl<'de> DeserializeSeed<'de> for KeySeed<'_, '_> {
    type Value = Role;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<Role, D::Error> {
        input.deserialize_str(self)
    }
}

impl Visitor<'_> for KeySeed<'_, '_> {
    type Value = Role;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a key")
    }

    #[inline]
    fn visit_str<E>(self, key: &str) -> Result<Role, E> {
        let Parser { tree, node, .. } = self.parser;
        *node = tree.after_key(*node, key, self.outer);
        Ok(tree.role(*node))
    }
}

/// Reads a value, and keeps what its role asks for.
struct ValueSeed<'p, 'a> {
    parser: &'p mut Parser<'a>,
    role: Role,
}

impl<'a> ValueSeed<'_, 'a> {
    #[inline]
    fn plain<E>(
        self,
        cell: impl FnOnce(&mut Parser<'a>) -> Cell,
        time: impl FnOnce(&TimeField) -> Option<Result<i64, String>>,
    ) -> Result<(), E> {
        if self.role.keep != Keep::Nothing {
            let cell = cell(self.parser);
            self.parser.block.cells.push(cell);
        }
        if self.role.time_key.is_some_and(str::is_empty) {
            self.parser.time = self.parser.time_field.and_then(time);
        }
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for ValueSeed<'_, '_> {
    type Value = ();

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<(), D::Error> {
        input.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for ValueSeed<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    #[inline]
    fn visit_unit<E>(self) -> Result<(), E> {
        self.plain(|_| Cell::new(Tag::Null, 0), |_| None)
    }

    #[inline]
    fn visit_bool<E>(self, value: bool) -> Result<(), E> {
        self.plain(|_| Cell::new(Tag::Bool, value.into()), |_| None)
    }

    #[inline]
    fn visit_u64<E>(self, number: u64) -> Result<(), E> {
        let cell = |parser: &mut Parser<'_>| match number < Cell::LIMIT {
            true => Cell::new(Tag::Small, number as usize),
            false => parser.number_cell(Tag::Unsigned, number),
        };
        self.plain(cell, |field| Some(field.of_whole(number.into())))
    }

    #[inline]
    fn visit_i64<E>(self, number: i64) -> Result<(), E> {
        self.plain(
            |parser| parser.number_cell(Tag::Signed, number as u64),
            |field| Some(field.of_whole(number.into())),
        )
    }

    #[inline]
    fn visit_f64<E>(self, number: f64) -> Result<(), E> {
        self.plain(
            |parser| parser.number_cell(Tag::Float, number.to_bits()),
            |field| Some(field.of_float(number)),
        )
    }

    #[inline]
    fn visit_str<E>(self, text: &str) -> Result<(), E> {
        self.plain(|parser| parser.text_cell(Tag::Text, text), |field| Some(field.of_text(text)))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<(), A::Error> {
        let (parser, items) = (self.parser, SeqAccessDeserializer::new(items));
        if self.role.keep == Keep::Nothing {
            return IgnoredAny::deserialize(items).map(drop);
        }
        let cell = parser.text_cell(
            Tag::Array,
            &serde_json::to_string(&Value::deserialize(items)?).map_err(Error::custom)?,
        );
        parser.block.cells.push(cell);
        parser.node = parser.tree.after_bracket(parser.node, Bracket::Array);
        Ok(())
    }

    #[inline]
    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        let Self { parser, role: outer } = self;
        parser.node = parser.tree.after_bracket(parser.node, Bracket::Open);
        while let Some(role) = members.next_key_seed(KeySeed { parser, outer })? {
            members.next_value_seed(ValueSeed { parser, role })?;
        }
        parser.node = parser.tree.after_bracket(parser.node, Bracket::Close);
        Ok(())
    }
}

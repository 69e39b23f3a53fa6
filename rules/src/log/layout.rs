//! The layouts of lines, and the tree with which a parser recognises them.
//!
//! A line is a path through the tree: each key, each opening and each closing of an object is one edge. Lines of
//! one kind take the same path, so the parser mostly compares a key with just one other.

use std::sync::Arc;

use foldhash::HashMap;
use serde_json::{Map, Value};

use super::wanted::{Keep, WantedKeys};
use crate::tuning::{KEYS_COMPARED_IN_TURN, MAX_LAYOUT_KEYS};

pub struct Layout {
    /// The line, with the number of a cell in place of each kept value: as a number for a plain value, and as the
    /// only element of an array for an array. Values that are not kept are `null`.
    pub skeleton: Value,
    pub has_arrays: bool,
}

/// What the parser is to do with the value of a key.
#[derive(Clone, Copy)]
pub struct Role {
    pub keep: Keep,
    /// If the time field is this value or is inside it, the rest of its key.
    pub time_key: Option<&'static str>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Bracket {
    Open,
    Close,
    /// A whole array that is kept.
    Array,
}

enum Edge {
    Start,
    Key(Box<str>),
    Bracket(Bracket),
}

struct Node {
    edge: Edge,
    role: Role,
    parent: u32,
    /// The first few nodes that follow by a key. The others are in `LayoutTree::more_keys`.
    keys: Vec<(Box<str>, u32)>,
    /// The nodes that follow by each bracket, or 0.
    brackets: [u32; 3],
    /// For a node at which a line has ended, the index of its layout.
    layout: Option<u32>,
}

pub struct LayoutTree<'a> {
    wanted: &'a WantedKeys,
    nodes: Vec<Node>,
    more_keys: HashMap<u32, HashMap<Box<str>, u32>>,
    pub layouts: Vec<Arc<Layout>>,
    /// The index of each layout, by its text. Lines that differ only inside objects that are not kept share one.
    known: HashMap<String, u32>,
}

impl<'a> LayoutTree<'a> {
    /// Where each line starts.
    pub const START: u32 = 0;

    pub fn new(wanted: &'a WantedKeys) -> Self {
        let (nodes, more_keys, layouts, known) = Default::default();
        let mut tree = Self { wanted, nodes, more_keys, layouts, known };
        tree.add(Self::START, Edge::Start, Role { keep: Keep::Value, time_key: None });
        tree
    }

    /// Bounds the tree's memory. It must be called between lines.
    pub fn forget_paths_if_many(&mut self) {
        if self.nodes.len() > MAX_LAYOUT_KEYS {
            let (layouts, known) =
                (std::mem::take(&mut self.layouts), std::mem::take(&mut self.known));
            *self = Self { layouts, known, ..Self::new(self.wanted) };
        }
    }

    fn add(&mut self, parent: u32, edge: Edge, role: Role) -> u32 {
        self.nodes.push(Node {
            edge,
            role,
            parent,
            keys: Vec::new(),
            brackets: [0; 3],
            layout: None,
        });
        self.nodes.len() as u32 - 1
    }

    #[inline]
    pub fn role(&self, node: u32) -> Role {
        self.nodes[node as usize].role
    }

    /// The node after `key`, which is in an object with the role `outer`.
    #[inline]
    pub fn after_key(&mut self, node: u32, key: &str, outer: Role) -> u32 {
        match self.nodes[node as usize].keys.iter().find(|(own, _)| **own == *key) {
            Some(&(_, next)) => next,
            None => self.after_rare_key(node, key, outer),
        }
    }

    #[cold]
    fn after_rare_key(&mut self, node: u32, key: &str, outer: Role) -> u32 {
        if let Some(&next) = self.more_keys.get(&node).and_then(|keys| keys.get(key)) {
            return next;
        }
        let keep = if outer.keep == Keep::Everything { outer.keep } else { self.wanted.keep(key) };
        let rest = outer.time_key.filter(|it| !it.is_empty()).and_then(|it| it.strip_prefix(key));
        let time_key =
            rest.and_then(|rest| if rest.is_empty() { Some(rest) } else { rest.strip_prefix('.') });
        let next = self.add(node, Edge::Key(key.into()), Role { keep, time_key });
        match &mut self.nodes[node as usize].keys {
            keys if keys.len() < KEYS_COMPARED_IN_TURN => keys.push((key.into(), next)),
            _ => drop(self.more_keys.entry(node).or_default().insert(key.into(), next)),
        }
        next
    }

    #[inline]
    pub fn after_bracket(&mut self, node: u32, bracket: Bracket) -> u32 {
        if self.nodes[node as usize].brackets[bracket as usize] == 0 {
            let next = self.add(node, Edge::Bracket(bracket), self.role(node));
            self.nodes[node as usize].brackets[bracket as usize] = next;
        }
        self.nodes[node as usize].brackets[bracket as usize]
    }

    /// The index of the layout of a line that has ended at `node`.
    #[inline]
    pub fn layout(&mut self, node: u32) -> u32 {
        self.nodes[node as usize].layout.unwrap_or_else(|| self.new_layout(node))
    }

    #[cold]
    fn new_layout(&mut self, last: u32) -> u32 {
        let path =
            std::iter::successors(Some(last), |&node| Some(self.nodes[node as usize].parent));
        let mut path = Vec::from_iter(
            path.take_while(|&node| node != Self::START).map(|node| &self.nodes[node as usize]),
        );
        let (mut cells, mut has_arrays) = (0, false);
        let skeleton = match path.pop() {
            Some(_) => object(&mut path, true, &mut cells, &mut has_arrays),
            None => Value::Null,
        };
        let index = *self.known.entry(skeleton.to_string()).or_insert_with(|| {
            self.layouts.push(Arc::new(Layout { skeleton, has_arrays }));
            self.layouts.len() as u32 - 1
        });
        self.nodes[last as usize].layout = Some(index);
        index
    }
}

/// Takes the members of an object off the end of the reversed `path`, with its closing bracket. `has_names` says
/// whether it keeps the keys whose values it does not.
fn object(path: &mut Vec<&Node>, has_names: bool, cells: &mut u32, has_arrays: &mut bool) -> Value {
    let mut members = Map::new();
    while let Some(Node { edge: Edge::Key(key), role, .. }) = path.pop() {
        let is_kept = role.keep != Keep::Nothing;
        let next =
            path.pop_if(|next| matches!(next.edge, Edge::Bracket(Bracket::Open | Bracket::Array)));
        let value = match next.map(|next| &next.edge) {
            Some(Edge::Bracket(Bracket::Open)) => Some(object(path, is_kept, cells, has_arrays))
                .filter(|it| is_kept || *it != Value::Object(Map::new())),
            _ if !is_kept => None,
            array => {
                (*cells, *has_arrays) = (*cells + 1, *has_arrays || array.is_some());
                Some(if array.is_some() { vec![*cells - 1].into() } else { (*cells - 1).into() })
            }
        };
        match value.or(has_names.then_some(Value::Null)) {
            Some(value) => members.insert(key.to_string(), value),
            // Of two equal keys, the later one counts.
            None => members.remove(&**key),
        };
    }
    Value::Object(members)
}

//! Expression trees and their evaluation.

use super::exception::{Evaluated, Exception};
use super::functions::Function;
use super::operators::{Binary, Comparison, is_true};
use crate::Value;
use crate::limits::MAX_LIST_ITEMS;

#[derive(Debug, Clone)]
pub enum Node {
    Constant(Value),
    /// A variable: an index into the slots of a [`Frame`].
    Slot(usize),
    /// The variable of a comprehension.
    Local(String),
    Not(Box<Node>),
    Binary(Binary, Box<[Node; 2]>),
    Compare(Comparison, Box<[Node; 2]>),
    And(Box<[Node; 2]>),
    Or(Box<[Node; 2]>),
    /// `a if condition else b`, in the order condition, `a`, `b`.
    Choose(Box<[Node; 3]>),
    List(Vec<Node>),
    Call(Function, Vec<Node>),
    /// The name of the variable, then the list to loop over, the filter, and the items that each
    /// round adds. The last two can use the variable.
    Comprehension(String, Box<[Node; 3]>),
}

impl Node {
    pub fn children(&mut self) -> &mut [Node] {
        match self {
            Self::Constant(_) | Self::Slot(_) | Self::Local(_) => &mut [],
            Self::Not(operand) => std::slice::from_mut(operand),
            Self::Binary(_, pair) | Self::Compare(_, pair) | Self::And(pair) | Self::Or(pair) => {
                &mut pair[..]
            }
            Self::Choose(triple) | Self::Comprehension(_, triple) => &mut triple[..],
            Self::List(nodes) | Self::Call(_, nodes) => nodes,
        }
    }
}

/// The values of the variables during an evaluation.
///
/// A slot may hold a subexpression that was computed ahead of time. If that raised an exception,
/// the slot keeps it until something reads the slot, because `and`, `or` or `if` may skip it.
pub struct Frame {
    pub slots: Vec<Evaluated>,
    locals: Vec<(String, Value)>,
    /// How many more list items the current evaluation may make.
    items_left: usize,
}

impl Frame {
    pub fn new(slots: Vec<Evaluated>) -> Self {
        Self { slots, locals: Vec::new(), items_left: 0 }
    }

    #[inline]
    pub fn evaluate(&mut self, node: &Node) -> Evaluated {
        self.items_left = MAX_LIST_ITEMS;
        self.value(node)
    }

    #[inline(always)]
    pub fn store(&mut self, slot: usize, value: &Value) {
        match (&mut self.slots[slot], value) {
            (Ok(Value::Int(old)), Value::Int(new)) => *old = *new,
            (old, _) => *old = Ok(value.clone()),
        }
    }

    /// Fills a slot with the value of `formula`.
    #[inline(always)]
    pub fn compute(&mut self, slot: usize, formula: &Node) {
        match self.integer(formula) {
            Some(int) => self.store(slot, &Value::Int(int)),
            None => self.slots[slot] = self.evaluate(formula),
        }
    }

    #[inline]
    pub fn holds(&mut self, node: &Node) -> Result<bool, Exception> {
        if let Node::Compare(comparison, pair) = node
            && let Some(left) = self.integer(&pair[0])
            && let Some(right) = self.integer(&pair[1])
            && let Some(holds) = comparison.accepts(left.cmp(&right))
        {
            return Ok(holds);
        }
        self.evaluate(node).map(|value| is_true(&value))
    }

    /// The fast path for integer arithmetic, which most restrictions are. Anything else gives
    /// `None`.
    #[inline(always)]
    fn integer(&self, node: &Node) -> Option<i64> {
        match node {
            Node::Constant(Value::Int(int)) => Some(*int),
            Node::Slot(slot) => match self.slots[*slot] {
                Ok(Value::Int(int)) => Some(int),
                _ => None,
            },
            Node::Binary(operator, pair) => self.combine_integers(*operator, pair),
            _ => None,
        }
    }

    fn combine_integers(&self, operator: Binary, [left, right]: &[Node; 2]) -> Option<i64> {
        operator.on_integers(self.integer(left)?, self.integer(right)?)
    }

    fn value(&mut self, node: &Node) -> Evaluated {
        match node {
            Node::Constant(value) => Ok(value.clone()),
            Node::Slot(slot) => self.slots[*slot].clone(),
            Node::Local(name) => {
                let local = self.locals.iter().rfind(|(known, _)| known == name);
                Ok(local.expect("the parser has resolved every name").1.clone())
            }
            Node::Not(operand) => Ok(Value::Bool(!is_true(&self.value(operand)?))),
            Node::Binary(operator, pair) => {
                let result = operator.apply(&self.value(&pair[0])?, &self.value(&pair[1])?)?;
                self.count(result)
            }
            Node::Compare(comparison, pair) => {
                comparison.apply(&self.value(&pair[0])?, &self.value(&pair[1])?).map(Value::Bool)
            }
            Node::And(pair) | Node::Or(pair) => {
                let left = self.value(&pair[0])?;
                let decides = is_true(&left) == matches!(node, Node::Or(_));
                if decides { Ok(left) } else { self.value(&pair[1]) }
            }
            Node::Choose(triple) => {
                let choice = if is_true(&self.value(&triple[0])?) { 1 } else { 2 };
                self.value(&triple[choice])
            }
            Node::List(nodes) => Ok(Value::List(self.values(nodes)?.into())),
            Node::Call(function, nodes) => {
                let result = function.call(&self.values(nodes)?, self.items_left)?;
                self.count(result)
            }
            Node::Comprehension(name, triple) => {
                let Value::List(source) = self.value(&triple[0])? else {
                    return Err(Exception::Type);
                };
                let mut items = Vec::new();
                for value in source.iter() {
                    self.items_left = self.items_left.checked_sub(1).ok_or(Exception::TooLong)?;
                    self.locals.push((name.clone(), value.clone()));
                    let made = self.round(&triple[1], &triple[2], &mut items);
                    self.locals.pop();
                    made?;
                }
                Ok(Value::List(items.into()))
            }
        }
    }

    /// Runs one round of a comprehension.
    fn round(
        &mut self,
        filter: &Node,
        more: &Node,
        items: &mut Vec<Value>,
    ) -> Result<(), Exception> {
        if is_true(&self.value(filter)?)
            && let Value::List(more) = self.value(more)?
        {
            items.extend_from_slice(&more);
        }
        Ok(())
    }

    fn values(&mut self, nodes: &[Node]) -> Result<Vec<Value>, Exception> {
        nodes.iter().map(|node| self.value(node)).collect()
    }

    /// Counts the items of a new list against the limit.
    fn count(&mut self, value: Value) -> Evaluated {
        if let Value::List(items) = &value {
            self.items_left = self.items_left.checked_sub(items.len()).ok_or(Exception::TooLong)?;
        }
        Ok(value)
    }
}

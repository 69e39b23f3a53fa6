//! A recursive-descent parser with Python's precedence.

use super::eval::Node;
use super::functions::Function;
use super::operators::{Binary, Comparison};
use crate::Value;
use crate::limits::{MAX_DEPTH, MAX_EXPRESSION_TOKENS, MAX_LIST_TOKENS};
use crate::tokens::{self, Lexicon};

pub const LEXICON: Lexicon = Lexicon {
    pairs: &["**", "//", "<<", ">>", "<=", ">=", "==", "!="],
    escapes: true,
    ignores_case: false,
    raw_string_length: |_, _| None,
};

type Parsed<T = Node> = Result<T, String>;

pub fn parse(text: &str, variables: &[&str], constants: &[(String, Value)]) -> Parsed {
    let tokens = tokens::split(text, &LEXICON);
    let is_flat = |token: &str| token == "," || token.starts_with(|c: char| c.is_ascii_digit());
    let structure = tokens.iter().filter(|token| !is_flat(token)).count();
    if structure > MAX_EXPRESSION_TOKENS || tokens.len() > MAX_LIST_TOKENS {
        return Err(format!(
            "it is too long: the limit is {MAX_EXPRESSION_TOKENS} names and operators"
        ));
    }
    let mut parser = Parser { rest: &tokens, depth: 0, table: "p", copied: 0 };
    if let ["lambda", ..] = parser.rest {
        let colon = tokens::find(&tokens, ":").ok_or("`lambda` needs a colon")?;
        (parser.table, parser.rest) = (tokens[1], &tokens[colon + 1..]);
    }
    let mut node = parser.expression()?;
    if !parser.rest.is_empty() {
        return Err(parser.unexpected());
    }
    resolve(&mut node, &mut Vec::new(), variables, constants)?;
    Ok(node)
}

/// Binds each name to a slot or a constant. This follows parsing, because a comprehension uses its
/// variable before the `for` that names it.
fn resolve(
    node: &mut Node,
    locals: &mut Vec<String>,
    variables: &[&str],
    constants: &[(String, Value)],
) -> Parsed<()> {
    match node {
        Node::Local(name) if !locals.contains(name) => {
            let slot = variables.iter().position(|known| known == name).map(Node::Slot);
            let constant = constants.iter().rfind(|(known, _)| known == name);
            let found = slot.or(constant.map(|(_, value)| Node::Constant(value.clone())));
            *node = found.ok_or_else(|| {
                let known =
                    variables.iter().copied().chain(constants.iter().map(|(name, _)| &**name));
                let known = known.collect::<Vec<_>>().join(", ");
                format!("`{name}` is unknown (known names: [{known}]; text needs quotes)")
            })?;
        }
        Node::Comprehension(name, parts) => {
            let [source, inner @ ..] = &mut **parts;
            resolve(source, locals, variables, constants)?;
            locals.push(name.clone());
            inner.iter_mut().try_for_each(|part| resolve(part, locals, variables, constants))?;
            locals.pop();
        }
        _ => {
            let mut children = node.children().iter_mut();
            children.try_for_each(|child| resolve(child, locals, variables, constants))?;
        }
    }
    Ok(())
}

struct Parser<'a> {
    rest: &'a [&'a str],
    depth: usize,
    /// The name of the dictionary in `p["chunk"]`, Kernel Tuner's way to read a parameter.
    table: &'a str,
    /// How many nodes have been copied for chained comparisons. Nested chains grow exponentially.
    copied: usize,
}

impl<'a> Parser<'a> {
    fn eat(&mut self, wanted: &str) -> bool {
        tokens::eat(&mut self.rest, wanted)
    }

    fn expect(&mut self, wanted: &str) -> Parsed<()> {
        if self.eat(wanted) {
            Ok(())
        } else {
            Err(format!("{}; expected `{wanted}`", self.unexpected()))
        }
    }

    fn unexpected(&self) -> String {
        match self.rest {
            [] => "it ends too early".into(),
            ["&", ..] | ["|", ..] | ["!", ..] => "write `and`, `or` and `not`, as in Python".into(),
            ["=", ..] => "write `==` to compare".into(),
            [token, ..] => format!("unexpected `{token}`"),
        }
    }

    fn nested(&mut self, parse: impl FnOnce(&mut Self) -> Parsed) -> Parsed {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(format!("it nests more than {MAX_DEPTH} deep"));
        }
        let node = parse(self);
        self.depth -= 1;
        node
    }

    fn expression(&mut self) -> Parsed {
        self.nested(|parser| {
            let first = parser.disjunction()?;
            if !parser.eat("if") {
                return Ok(first);
            }
            let condition = parser.disjunction()?;
            parser.expect("else")?;
            Ok(Node::Choose([condition, first, parser.expression()?].into()))
        })
    }

    fn disjunction(&mut self) -> Parsed {
        let mut node = self.conjunction()?;
        while self.eat("or") {
            node = Node::Or([node, self.conjunction()?].into());
        }
        Ok(node)
    }

    fn conjunction(&mut self) -> Parsed {
        let mut node = self.negation()?;
        while self.eat("and") {
            node = Node::And([node, self.negation()?].into());
        }
        Ok(node)
    }

    fn negation(&mut self) -> Parsed {
        if self.eat("not") {
            Ok(Node::Not(self.nested(Self::negation)?.into()))
        } else {
            self.chain()
        }
    }

    /// Parses comparisons. `a < b < c` becomes `a < b and b < c`.
    fn chain(&mut self) -> Parsed {
        let left = self.arithmetic(1)?;
        let Some(comparison) = self.comparison() else { return Ok(left) };
        let mut link = (comparison, [left, self.arithmetic(1)?]);
        let mut links = Vec::new();
        while let Some(comparison) = self.comparison() {
            self.copied += size(&mut link.1[1]);
            if self.copied > MAX_LIST_TOKENS {
                return Err("it chains too many comparisons".into());
            }
            let next = (comparison, [link.1[1].clone(), self.arithmetic(1)?]);
            links.push(std::mem::replace(&mut link, next));
        }
        let compare = |(comparison, pair): (_, [Node; 2])| Node::Compare(comparison, pair.into());
        Ok(links
            .into_iter()
            .rfold(compare(link), |rest, link| Node::And([compare(link), rest].into())))
    }

    fn comparison(&mut self) -> Option<Comparison> {
        let (comparison, rest) = match self.rest {
            ["is", "not", rest @ ..] => (Comparison::NotEqual, rest),
            ["not", "in", rest @ ..] => (Comparison::NotIn, rest),
            [token, rest @ ..] => (Comparison::infix(token)?, rest),
            [] => return None,
        };
        self.rest = rest;
        Some(comparison)
    }

    fn arithmetic(&mut self, least_precedence: u8) -> Parsed {
        let mut node = self.unary()?;
        while let [token, rest @ ..] = self.rest
            && let Some((operator, precedence)) = Binary::infix(token)
            && precedence >= least_precedence
        {
            self.rest = rest;
            node = Node::Binary(operator, [node, self.arithmetic(precedence + 1)?].into());
        }
        Ok(node)
    }

    fn unary(&mut self) -> Parsed {
        let signs =
            [("-", 0, Binary::Subtract), ("+", 0, Binary::Add), ("~", -1, Binary::Subtract)];
        if let Some((_, from, operator)) = signs.into_iter().find(|(sign, ..)| self.eat(sign)) {
            let operands = [Node::Constant(Value::Int(from)), self.nested(Self::unary)?];
            return Ok(Node::Binary(operator, operands.into()));
        }
        let mut node = self.atom()?;
        while self.eat("[") {
            node = Node::Binary(Binary::Index, [node, self.expression()?].into());
            self.expect("]")?;
        }
        if self.eat("**") {
            node = Node::Binary(Binary::Power, [node, self.nested(Self::unary)?].into());
        }
        Ok(node)
    }

    fn atom(&mut self) -> Parsed {
        let (node, rest) = match self.rest {
            [table, "[", key, "]", rest @ ..] if *table == self.table && unquote(key).is_some() => {
                (Node::Local(unquote(key).unwrap_or_default()), rest)
            }
            ["math" | "np" | "numpy", ".", name, "(", rest @ ..] | [name, "(", rest @ ..]
                if tokens::is_name(name) =>
            {
                self.rest = rest;
                let function = Function::named(name)?;
                return Ok(Node::Call(function, self.sequence(")")?.into_arguments()));
            }
            [open @ ("(" | "[" | "{"), rest @ ..] => {
                self.rest = rest;
                let close = match *open {
                    "(" => ")",
                    "[" => "]",
                    _ => "}",
                };
                return Ok(match self.sequence(close)? {
                    Sequence::Bare(node) if close == ")" => node,
                    Sequence::Comprehension(node) => node,
                    items => Node::List(items.into_arguments()),
                });
            }
            [token, rest @ ..] if let Some(value) = literal(token) => (Node::Constant(value), rest),
            [name, rest @ ..] if tokens::is_name(name) => (Node::Local((*name).into()), rest),
            _ => return Err(self.unexpected()),
        };
        self.rest = rest;
        Ok(node)
    }

    fn sequence(&mut self, close: &str) -> Parsed<Sequence> {
        let mut items = Vec::new();
        while !self.eat(close) {
            let item = self.expression()?;
            if items.is_empty() && self.rest.first() == Some(&"for") {
                let node = self.loops(item)?;
                return self.expect(close).map(|()| Sequence::Comprehension(node));
            }
            if items.is_empty() && self.eat(close) {
                return Ok(Sequence::Bare(item));
            }
            items.push(item);
            if !self.eat(",") {
                self.expect(close)?;
                break;
            }
        }
        Ok(Sequence::Items(items))
    }

    /// The `for .. in .. if ..` clauses that follow `item`.
    fn loops(&mut self, item: Node) -> Parsed {
        let ["for", name, "in", rest @ ..] = self.rest else { return Ok(Node::List(vec![item])) };
        self.rest = rest;
        let source = self.disjunction()?;
        let mut filter = Node::Constant(true.into());
        while self.eat("if") {
            filter = Node::And([filter, self.disjunction()?].into());
        }
        let inner = self.nested(|parser| parser.loops(item))?;
        Ok(Node::Comprehension((*name).into(), [source, filter, inner].into()))
    }
}

/// What stands between brackets.
enum Sequence {
    /// One expression and no comma.
    Bare(Node),
    Items(Vec<Node>),
    Comprehension(Node),
}

impl Sequence {
    fn into_arguments(self) -> Vec<Node> {
        match self {
            Self::Bare(node) | Self::Comprehension(node) => vec![node],
            Self::Items(nodes) => nodes,
        }
    }
}

fn size(node: &mut Node) -> usize {
    1 + node.children().iter_mut().map(size).sum::<usize>()
}

fn unquote(token: &str) -> Option<String> {
    let inside = |quote| token.strip_prefix(quote)?.strip_suffix(quote);
    let text = inside('"').or(inside('\''))?;
    Some(text.replace("\\\"", "\"").replace("\\'", "'").replace("\\\\", "\\"))
}

fn literal(token: &str) -> Option<Value> {
    if let Some(text) = unquote(token) {
        return Some(text.into());
    }
    let digits = if tokens::is_name(token) { token.into() } else { token.replace('_', "") };
    let radix = |prefix, radix| i64::from_str_radix(digits.strip_prefix(prefix)?, radix).ok();
    let int = radix("0x", 16).or(radix("0o", 8)).or(radix("0b", 2)).map(Value::Int);
    int.or(Some(Value::parse(&digits)).filter(|value| !matches!(value, Value::Text(_))))
}

//! Follows the constants of preprocessed code, and answers the queries among them.

use std::collections::HashMap;

use super::overrides::VALUE_PREFIX;
use crate::syntax::constant::{self, Constant};
use crate::syntax::cxx::{self, ScopeKind};
use crate::syntax::fortran::{self, Class, Declaration, UnitKind};
use crate::syntax::lines::Line;
use crate::syntax::{Element, Language, Scalar};
use crate::{Config, Value, tokens};

/// A query is `QUERY line type ANSWER size;`.
pub const QUERY: &str = "wakeline_query";
pub const ANSWER: &str = "wakeline_size";

/// The type and the size of an argument.
#[derive(Debug, Clone)]
pub struct Resolved {
    pub element: Result<Element, String>,
    /// One number for each item of the comma list.
    pub values: Result<Vec<Value>, String>,
}

impl Default for Resolved {
    fn default() -> Self {
        let lost = || "the preprocessor did not keep it".to_string();
        Self { element: Err(lost()), values: Err(lost()) }
    }
}

/// The answers to the queries of each line.
pub fn resolve(
    lines: &[Line],
    language: Language,
    parameters: &Config,
) -> HashMap<usize, Vec<Resolved>> {
    let mut table = Table {
        language,
        parameters,
        scoped: HashMap::new(),
        exported: HashMap::new(),
        answers: HashMap::new(),
    };
    match language {
        Language::Cxx => table.follow_cxx(lines),
        Language::Fortran => table.follow_fortran(lines),
    }
    table.answers
}

struct Table<'a> {
    language: Language,
    parameters: &'a Config,
    /// By scope and name.
    scoped: HashMap<(usize, String), Constant>,
    /// Those of namespaces, classes and modules, which other scopes can name or import.
    exported: HashMap<String, Constant>,
    answers: HashMap<usize, Vec<Resolved>>,
}

impl Table<'_> {
    fn follow_cxx(&mut self, lines: &[Line]) {
        let outline = cxx::Outline::new(lines, |_| true);
        for statement in &outline.statements {
            let words = &outline.tokens[statement.tokens.clone()];
            let scopes = || outline.enclosing(statement.scope).collect::<Vec<_>>();
            if words.contains(&QUERY) {
                // Inside the brackets of a call, as in a lambda, a `;` does not end the statement.
                words.split(|&word| word == ";").for_each(|query| self.answer(query, &scopes()));
                continue;
            }
            let constants = cxx::constants(words);
            let owner = statement.opens.unwrap_or(statement.scope);
            if constants.is_empty()
                && matches!(outline.scopes[owner].kind, ScopeKind::Function | ScopeKind::Block)
            {
                // A variable hides a constant of the same name.
                for name in cxx::declared(words) {
                    self.scoped.entry((owner, name.into())).or_insert(Err(not_constant(name)));
                }
            }
            let mut last = Ok(Value::Int(-1));
            for cxx::Constant { name, ty, value } in constants {
                last = match value {
                    [] => last.map(|last| Value::Int(last.as_int().unwrap_or(0).wrapping_add(1))),
                    _ => self.evaluate(value, &scopes(), ty),
                };
                let scopes = scopes();
                self.scoped.insert((statement.scope, name.into()), last.clone());
                if matches!(
                    outline.scopes[statement.scope].kind,
                    ScopeKind::Namespace | ScopeKind::Class
                ) {
                    let mut path = name.to_string();
                    for owner in scopes.iter().map(|&scope| outline.name(scope)) {
                        self.export(path.clone(), &last);
                        path = if owner.is_empty() { path } else { format!("{owner}::{path}") };
                    }
                }
            }
        }
    }

    fn follow_fortran(&mut self, lines: &[Line]) {
        let outline = fortran::Outline::new(lines, |_| true);
        for (at, line) in lines.iter().enumerate() {
            let (words, unit) = (fortran::words(line), outline.unit_of[at]);
            self.answer(&words, &outline.around(at));
            if outline.classes[at] == Class::Use {
                for rename in words.windows(3).filter(|words| words[1] == "=>") {
                    let value = self.lookup(rename[2], &[]);
                    self.scoped.insert((unit, rename[0].to_lowercase()), value);
                }
            }
            let Some(declaration) = Declaration::parse(&words, outline.classes[at]) else {
                continue;
            };
            let ty = declaration.head.first().map(|word| match &*word.to_lowercase() {
                "real" | "double" => Scalar::F64,
                _ => Scalar::Signed(8),
            });
            for entity in declaration.entities.iter().filter(|_| !declaration.is_constant()) {
                self.scoped.insert((unit, entity[0].to_lowercase()), Err(not_constant(entity[0])));
            }
            for (name, value) in declaration.constants() {
                let value = self.evaluate(value, &outline.around(at), ty);
                if outline.units[unit].kind == UnitKind::Module {
                    self.export(name.to_lowercase(), &value);
                }
                self.scoped.insert((unit, name.to_lowercase()), value);
            }
        }
    }

    fn export(&mut self, name: String, value: &Constant) {
        let ambiguous = format!("several scopes define `{name}` with different values");
        let known = self.exported.entry(name).or_insert_with(|| value.clone());
        if known != value {
            *known = Err(ambiguous);
        }
    }

    fn lookup(&self, name: &str, scopes: &[usize]) -> Constant {
        let plain = name.strip_prefix(VALUE_PREFIX).unwrap_or(name);
        if self.parameters.get(plain).is_some() {
            return Err(format!(
                "it depends on the parameter `{plain}`, but all configurations get the same arguments"
            ));
        }
        let key =
            if self.language == Language::Fortran { name.to_lowercase() } else { name.into() };
        let scoped = scopes.iter().find_map(|&scope| self.scoped.get(&(scope, key.clone())));
        let intrinsic = || constant::intrinsic_kind(&key).map(|kind| Ok(Value::Int(kind)));
        scoped
            .or(self.exported.get(&key))
            .cloned()
            .or_else(intrinsic)
            .unwrap_or_else(|| Err(not_constant(name)))
    }

    fn evaluate(&self, words: &[&str], scopes: &[usize], ty: Option<Scalar>) -> Constant {
        let value = constant::evaluate(words, self.language, &|name| self.lookup(name, scopes))?;
        Ok(ty.map_or(value.clone(), |ty| constant::convert(&value, ty)))
    }

    fn answer(&mut self, words: &[&str], scopes: &[usize]) {
        let Some(start) = words.iter().position(|&word| word == QUERY) else { return };
        let [line, rest @ ..] = &words[start + 1..] else { return };
        let (Ok(line), Some(middle)) = (line.parse(), rest.iter().position(|&word| word == ANSWER))
        else {
            return;
        };
        let values = tokens::items(&rest[middle + 1..]).into_iter();
        let values = values.map(|item| self.evaluate(item, scopes, None)).collect();
        let element = self.element(&rest[..middle], scopes);
        self.answers.entry(line).or_default().push(Resolved { element, values });
    }

    fn element(&self, words: &[&str], scopes: &[usize]) -> Result<Element, String> {
        if let Some(parameter) = words.iter().find(|word| self.parameters.get(word).is_some()) {
            self.lookup(parameter, scopes)?;
        }
        if self.language == Language::Cxx {
            return Ok(Scalar::named(words).map_or(Element::User, Element::Scalar));
        }
        let lower: Vec<_> = words.iter().map(|word| word.to_lowercase()).collect();
        let lower: Vec<_> = lower.iter().map(String::as_str).collect();
        let kind = |kind: &[&str]| self.evaluate(kind, scopes, None).map(|kind| kind.as_int());
        let element = match lower[..] {
            ["double", "precision"] => Element::fortran("real", Some(8)),
            ["complex", "*", bytes] => Element::fortran("complex", kind(&[bytes, "/", "2"])?),
            [name, "*", bytes] => Element::fortran(name, kind(&[bytes])?),
            [name, "(", "kind", "=", ref inside @ .., ")"] | [name, "(", ref inside @ .., ")"]
                if name != "type" =>
            {
                Element::fortran(name, kind(inside)?)
            }
            [name] if let Some(element) = Element::fortran(name, None) => Some(element),
            _ => Scalar::named(&lower).map(Element::Scalar),
        };
        element.ok_or_else(|| {
            let name = words.concat();
            format!("`{name}` is not a number type; declare other types in an `initialize` block")
        })
    }
}

fn not_constant(name: &str) -> String {
    format!("`{name}` is not a macro, a constant or a dimension; give it as a dimension")
}

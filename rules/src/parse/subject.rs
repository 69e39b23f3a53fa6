//! Parses `trace`, and the methods that give parts of it.

use std::sync::Arc;

use syn::{Expr, GenericArgument, RangeLimits, Type};

use super::expression::{bare, names};
use super::scope::{Binding, Scope};
use crate::mistake::{Place, Result, leak, suggestion};
use crate::rule::{Choice, Derivation, Subject};

const METHODS: [&str; 6] =
    ["regions", "processes", "only", "slice", "assume_complete", "with_clock_skew"];

/// A list of parts that no loop or index has chosen from yet.
struct List(Arc<Subject>, Place, Derivation);

impl List {
    fn choice(&mut self) -> &mut Choice {
        let (Derivation::Regions(_, choice) | Derivation::Processes(choice)) = &mut self.2 else {
            unreachable!("only these two give lists")
        };
        choice
    }

    fn skip(mut self, count: usize) -> Self {
        let Choice { skip, take } = self.choice();
        (*skip, *take) = (skip.saturating_add(count), take.saturating_sub(count));
        self
    }

    fn take(mut self, count: usize) -> Self {
        self.choice().take = self.choice().take.min(count);
        self
    }
}

impl Scope {
    /// Whether `expression` starts with the name of a subject.
    pub fn is_about_subject(&self, expression: &Expr) -> bool {
        match bare(expression) {
            Expr::MethodCall(call) => self.is_about_subject(&call.receiver),
            Expr::Index(index) => self.is_about_subject(&index.expr),
            other => {
                matches!(&names(other)[..], [name] if matches!(self.get(name), Some(Binding::Subject(_))))
            }
        }
    }

    pub fn derive(
        &mut self,
        from: Arc<Subject>,
        at: Place,
        derivation: Derivation,
    ) -> Arc<Subject> {
        self.subjects += 1;
        Arc::new(Subject { number: self.subjects - 1, origin: Some((from, at, derivation)) })
    }

    /// One trace, or one for each round of the loops around it.
    pub fn subject(&mut self, expression: &Expr) -> Result<Arc<Subject>> {
        let call = match bare(expression) {
            Expr::MethodCall(call) => call,
            Expr::Index(index) => {
                let List(from, at, derivation) =
                    self.list_of_parts(&index.expr)?.skip(self.count(&index.index)?).take(1);
                return Ok(self.derive(from, at, derivation));
            }
            other => {
                return match self.get(&names(other).join("::")) {
                    Some(Binding::Subject(subject)) => Ok(Arc::clone(subject)),
                    _ => {
                        self.refuse(other, "expected `trace`, which is the input, or a part of it")
                    }
                };
            }
        };
        let (from, name) = (self.subject(&call.receiver)?, call.method.to_string());
        let derivation = match (&*name, &Vec::from_iter(&call.args)[..]) {
            ("clone", []) => return Ok(from),
            ("assume_complete", []) => Derivation::AssumeComplete,
            ("with_clock_skew", [bound]) => Derivation::ClockSkew(self.duration(bound)?),
            ("only", []) if let Some(only) = from.only_type() => {
                return self
                    .refuse(&call.method, format!("this part has only `{only}` events already"));
            }
            ("only", []) if let Some(name) = type_argument(call) => Derivation::Only(leak(name)),
            ("slice", [range]) if let Expr::Range(range) = bare(range) => {
                let index =
                    |end: &Option<Box<Expr>>| end.as_deref().map(|it| self.count(it)).transpose();
                let is_closed = matches!(range.limits, RangeLimits::Closed(_));
                Derivation::Slice(
                    index(&range.start)?,
                    index(&range.end)?.map(|end| end.saturating_add(is_closed.into())),
                )
            }
            ("regions" | "processes", _) => {
                return self.refuse(
                    call,
                    format!("`{name}` gives a list: write `for part in trace.{name}(..) {{ .. }}`"),
                );
            }
            _ => return self.refuse_method(call),
        };
        Ok(self.derive(from, self.place(&call.method), derivation))
    }

    /// What the variable of a `for` over `expression` stands for.
    pub fn each_of(&mut self, expression: &Expr) -> Result<Arc<Subject>> {
        let List(from, at, derivation) = self.list_of_parts(expression)?;
        Ok(self.derive(from, at, derivation))
    }

    fn list_of_parts(&mut self, expression: &Expr) -> Result<List> {
        let expected = "expected a list of parts: `trace.regions(name)` or `trace.processes()`";
        let Expr::MethodCall(call) = bare(expression) else {
            return self.refuse(expression, expected);
        };
        let (at, name) = (self.place(&call.method), call.method.to_string());
        match (&*name, &Vec::from_iter(&call.args)[..]) {
            ("iter" | "into_iter", []) => self.list_of_parts(&call.receiver),
            ("skip", [count]) => Ok(self.list_of_parts(&call.receiver)?.skip(self.count(count)?)),
            ("take", [count]) => Ok(self.list_of_parts(&call.receiver)?.take(self.count(count)?)),
            ("processes", []) => {
                Ok(List(self.subject(&call.receiver)?, at, Derivation::Processes(Choice::ALL)))
            }
            ("regions", [name]) => {
                let from = self.subject(&call.receiver)?;
                if let Some(only) = from.only_type() {
                    return Err(at.mistake(format!(
                        "this part has only `{only}` events: take its regions before `only`"
                    )));
                }
                Ok(List(from, at, Derivation::Regions(self.matcher(name)?, Choice::ALL)))
            }
            _ if METHODS[2..].contains(&&*name) => self.refuse(expression, expected),
            _ => self.refuse_method(call),
        }
    }

    fn refuse_method<T>(&self, call: &syn::ExprMethodCall) -> Result<T> {
        let name = call.method.to_string();
        let message = match &*name {
            "regions" => "write `regions(name)`".into(),
            "only" => "write `only::<Type>()`".into(),
            "slice" => "write `slice(start..end)`".into(),
            "with_clock_skew" => "write `with_clock_skew(Duration::from_millis(5))`".into(),
            "processes" | "assume_complete" => format!("`{name}` takes no arguments"),
            "ranks" => "rules know no method `ranks` of a trace; did you mean `processes`?".into(),
            _ => {
                format!("rules know no method `{name}` of a trace; {}", suggestion(&name, &METHODS))
            }
        };
        self.refuse(&call.method, message)
    }
}

/// `Type` for `only::<path::Type>()`.
fn type_argument(call: &syn::ExprMethodCall) -> Option<String> {
    let GenericArgument::Type(Type::Path(path)) = call.turbofish.as_ref()?.args.first()? else {
        return None;
    };
    Some(path.path.segments.last()?.ident.to_string())
}

//! Turns an expression that tests a value into the matcher of `wakeline::matchers` that it names.

use std::ops::Bound::{self, Excluded, Included, Unbounded};
use std::ops::RangeBounds;
use std::sync::Arc;

use quote::ToTokens;
use syn::punctuated::Punctuated;
use syn::{Expr, Pat, RangeLimits, Token};
use wakeline_syntax::mistakes::{MATCHERS, check_arguments};
use wakeline_syntax::source;
use wakeline_trace::__private::WholeMessage;
use wakeline_trace::FieldValue;
use wakeline_trace::matchers::{self as library, Length, Matcher, satisfies};

use super::expression::{bare, names};
use super::scope::{Binding, Scope};
use crate::datum::{Datum, Kind};
use crate::expression::{Comparison, compare};
use crate::misfits::{note_collection, note_comparison, note_part_of_text};
use crate::mistake::{Place, Result, leak, suggestion};
use crate::pattern::Test;

fn described(
    words: impl Into<String>,
    test: impl Fn(&Datum) -> bool + Send + Sync + 'static,
) -> Test {
    Test(Arc::new(satisfies(leak(words), test)))
}

/// Raises the mistake that a matcher for `expected` has met `value`. In Rust it would not have compiled.
#[cold]
fn misfit(at: Place, expected: &str, value: &Datum) -> ! {
    at.mistake(format!(
        "this tests {expected}, but the field holds {}, such as {value:?}",
        value.kind()
    ))
    .raise()
}

fn compared(at: Place, comparison: Comparison, value: &Datum, with: &Datum) -> bool {
    note_comparison(at, value, with, comparison.is_equality());
    compare(comparison, value, with).unwrap_or_else(|problem| at.mistake(problem).raise())
}

fn comparing(at: Place, comparison: Comparison, with: Datum) -> Test {
    let describe = |matcher: &dyn Matcher<Datum>| matcher.description();
    let words = match comparison {
        Comparison::Equal => describe(&library::eq(with.clone())),
        Comparison::NotEqual => describe(&library::ne(with.clone())),
        Comparison::Less => describe(&library::lt(with.clone())),
        Comparison::AtMost => describe(&library::le(with.clone())),
        Comparison::Greater => describe(&library::gt(with.clone())),
        Comparison::AtLeast => describe(&library::ge(with.clone())),
    };
    described(words, move |value| compared(at, comparison, value, &with))
}

fn on_text(
    at: Place,
    matcher: impl Matcher<str> + Matcher<FieldValue> + Send + Sync + 'static,
) -> Test {
    described(Matcher::<str>::description(&matcher), move |value| match value {
        Datum::Text(text) => matcher.matches(text.as_str()),
        Datum::Dynamic(value) => matcher.matches(value),
        _ => misfit(at, "text", value),
    })
}

/// `matcher` makes a matcher that looks for `part` in text.
fn on_part<M: Matcher<str> + Matcher<FieldValue> + Send + Sync + 'static>(
    at: Place,
    part: String,
    matcher: fn(String) -> M,
) -> Test {
    let test = on_text(at, matcher(part.clone()));
    described(test.description(), move |value| {
        if let Datum::Dynamic(value) = value {
            note_part_of_text(at, value, &part);
        }
        test.matches(value)
    })
}

/// A matcher for dynamic values, which also takes those of `kind`.
fn on_dynamic(
    at: Place,
    kind: Kind,
    matcher: impl Matcher<FieldValue> + Send + Sync + 'static,
) -> Test {
    described(matcher.description(), move |value| match value {
        Datum::Dynamic(value) => {
            match kind {
                Kind::Dynamic => note_collection(at, value),
                Kind::Number => {
                    note_comparison(at, &Datum::Dynamic(value.clone()), &Datum::Int(0), false)
                }
                _ => {}
            }
            matcher.matches(value)
        }
        _ if value.kind() == kind => matcher.matches(&value.to_dynamic()),
        _ if kind == Kind::Dynamic => misfit(at, "a collection", value),
        _ => misfit(at, &kind.to_string(), value),
    })
}

/// `test` for the elements of a collection.
fn on_element(test: Test) -> impl Matcher<FieldValue> + Send + Sync {
    satisfies(leak(test.description()), move |value: &FieldValue| {
        test.matches(&Datum::Dynamic(value.clone()))
    })
}

fn length(at: Place, test: Test) -> Test {
    described(format!("a length of {}", test.description()), move |value| {
        let length = match value {
            Datum::Text(text) => text.len(),
            Datum::Dynamic(value) => value.length(),
            _ => misfit(at, "a length", value),
        };
        test.matches(&Datum::Int(length as i128))
    })
}

pub fn null(at: Place) -> Test {
    on_dynamic(at, Kind::Variant, library::is_null())
}

/// What a string literal means as a whole field. `is_message` says that the field is that of a `TracingEvent`.
pub fn text_literal(at: Place, text: String, is_message: bool) -> Test {
    if !is_message {
        let (expected, test) =
            (Datum::Text(text.as_str().into()), on_text(at, library::text(text)));
        return described(test.description(), move |value| {
            note_comparison(at, value, &expected, true);
            test.matches(value)
        });
    }
    let whole = WholeMessage(leak(text));
    described(Matcher::<str>::description(&whole), move |value| match value {
        Datum::Text(text) => whole.matches(text.as_str()),
        _ => misfit(at, "text", value),
    })
}

impl Scope {
    pub fn matcher(&self, expression: &Expr) -> Result<Test> {
        let (expression, at) = (bare(expression), self.place(expression));
        match expression {
            Expr::Path(_)
                if let [name] = &names(expression)[..]
                    && let Some(Binding::Matcher(test)) = self.get(name) =>
            {
                Ok(test.clone())
            }
            Expr::Call(call) if !names(&call.func).iter().any(|name| name == "Duration") => {
                self.matcher_call(call)
            }
            Expr::Closure(closure) => {
                self.closure(closure, source::text(&Vec::from_iter(closure.to_token_stream())))
            }
            Expr::Range(range) => self.range(range),
            Expr::Array(_) | Expr::Macro(_) => self.elements(expression),
            _ => Ok(comparing(at, Comparison::Equal, self.constant(expression)?)),
        }
    }

    fn matcher_call(&self, call: &syn::ExprCall) -> Result<Test> {
        let (name, at) = (names(&call.func).pop().unwrap_or_default(), self.place(call));
        let tokens = Vec::from_iter(call.args.to_token_stream());
        check_arguments(&name, &tokens).map_err(|error| self.mistake_of(error))?;
        let compare = |comparison, with| Ok(comparing(at, comparison, self.constant(with)?));
        let shared = |matcher: Arc<dyn Matcher<Datum> + Send + Sync>| Ok(Test(matcher));
        match (&*name, &Vec::from_iter(&call.args)[..]) {
            ("eq", [with]) if matches!(bare(with), Expr::Array(_) | Expr::Macro(_)) => {
                self.elements(with)
            }
            ("eq", [with]) => compare(Comparison::Equal, with),
            ("ne", [with]) => compare(Comparison::NotEqual, with),
            ("lt", [with]) => compare(Comparison::Less, with),
            ("le", [with]) => compare(Comparison::AtMost, with),
            ("gt", [with]) => compare(Comparison::Greater, with),
            ("ge", [with]) => compare(Comparison::AtLeast, with),
            ("near", [target, tolerance]) => Ok(on_dynamic(
                at,
                Kind::Number,
                library::near(self.float(target)?, self.tolerance(tolerance)?),
            )),
            ("near_relative", [target, tolerance]) => Ok(on_dynamic(
                at,
                Kind::Number,
                library::near_relative(self.float(target)?, self.tolerance(tolerance)?),
            )),
            ("is_nan", []) => Ok(on_dynamic(at, Kind::Number, library::is_nan())),
            ("is_null", []) => Ok(null(at)),
            ("text", [text]) => Ok(on_text(at, library::text(self.text(text)?))),
            ("starts_with", [text]) => Ok(on_part(at, self.text(text)?, library::starts_with)),
            ("ends_with", [text]) => Ok(on_part(at, self.text(text)?, library::ends_with)),
            ("contains", [text]) => Ok(on_part(at, self.text(text)?, library::contains)),
            ("regex", [pattern]) => {
                let text = self.text(pattern)?;
                regex::Regex::new(&text)
                    .map_err(|error| self.place(pattern).mistake(error.to_string()))?;
                Ok(on_text(at, library::regex(text)))
            }
            ("len", [test]) => Ok(length(at, self.matcher(test)?)),
            ("is_empty", []) => Ok(length(at, comparing(at, Comparison::Equal, Datum::Int(0)))),
            ("each", [test]) => {
                Ok(on_dynamic(at, Kind::Dynamic, library::each(on_element(self.matcher(test)?))))
            }
            ("has_element", [test]) => Ok(on_dynamic(
                at,
                Kind::Dynamic,
                library::has_element(on_element(self.matcher(test)?)),
            )),
            ("has_field", [key, value]) => {
                let matcher = wakeline_trace::has_field(
                    leak(self.text(key)?),
                    self.constant(value)?.to_dynamic(),
                );
                Ok(on_dynamic(at, Kind::Dynamic, matcher))
            }
            ("elements", [list]) => self.elements(list),
            ("not", [test]) => shared(Arc::new(library::not(self.matcher(test)?))),
            ("any_of", [list]) => shared(Arc::new(library::any_of(self.matchers(list)?))),
            ("all_of", [list]) => shared(Arc::new(library::all_of(self.matchers(list)?))),
            ("anything", []) => shared(Arc::new(library::anything())),
            ("satisfies", [words, test]) if let Expr::Closure(closure) = bare(test) => {
                self.closure(closure, self.text(words)?)
            }
            _ => {
                let known = Vec::from_iter(MATCHERS.split_whitespace().chain(["has_field"]));
                if known.contains(&&*name) {
                    return Err(at.mistake(format!("`{name}` takes other arguments")));
                }
                let advice = match &*name {
                    "gte" | "geq" | "at_least" => "did you mean `ge`?".into(),
                    "lte" | "leq" | "at_most" => "did you mean `le`?".into(),
                    _ => suggestion(&name, &known),
                };
                self.refuse(&call.func, format!("there is no matcher `{name}`; {advice}"))
            }
        }
    }

    /// The items of an array, a tuple or a `vec!`.
    pub fn list(&self, list: &Expr) -> Result<Vec<Expr>> {
        let items = match bare(list) {
            Expr::Array(array) => array.elems.clone(),
            Expr::Tuple(tuple) => tuple.elems.clone(),
            Expr::Macro(call) if call.mac.path.is_ident("vec") => {
                let items =
                    call.mac.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated);
                items.map_err(|error| self.mistake_of(error))?
            }
            _ => return self.refuse(list, "expected a list, such as `[1, 2]`"),
        };
        Ok(items.into_iter().collect())
    }

    fn matchers(&self, list: &Expr) -> Result<Vec<Test>> {
        self.list(list)?.iter().map(|item| self.matcher(item)).collect()
    }

    fn elements(&self, list: &Expr) -> Result<Test> {
        let tests = Vec::from_iter(self.matchers(list)?.into_iter().map(on_element));
        Ok(on_dynamic(self.place(list), Kind::Dynamic, library::elements(tests)))
    }

    fn range(&self, range: &syn::ExprRange) -> Result<Test> {
        let end_of =
            |end: &Option<Box<Expr>>| end.as_deref().map(|it| self.constant(it)).transpose();
        let (at, is_closed) = (self.place(range), matches!(range.limits, RangeLimits::Closed(_)));
        let (start, end) = (end_of(&range.start)?, end_of(&range.end)?);
        let holds = if is_closed { Comparison::AtMost } else { Comparison::Less };
        if start.iter().zip(&end).any(|(start, end)| compare(holds, start, end) == Ok(false)) {
            return Err(at.mistake("this range is empty, so it can never match"));
        }
        let shown =
            |end: &Option<Datum>| end.as_ref().map_or_else(String::new, |it| format!("{it:?}"));
        let words = format!(
            "a value in {}..{}{}",
            shown(&start),
            if is_closed { "=" } else { "" },
            shown(&end)
        );
        let bounds: (Bound<_>, Bound<_>) = (
            start.map_or(Unbounded, Included),
            end.map_or(Unbounded, if is_closed { Included } else { Excluded }),
        );
        Ok(described(words, move |value| {
            let is_before_end = match bounds.end_bound() {
                Included(end) => compared(at, Comparison::AtMost, value, end),
                Excluded(end) => compared(at, Comparison::Less, value, end),
                Unbounded => true,
            };
            is_before_end
                && !matches!(&bounds.0, Included(start) if !compared(at, Comparison::AtLeast, value, start))
        }))
    }

    fn closure(&self, closure: &syn::ExprClosure, words: String) -> Result<Test> {
        fn name(parameter: &Pat) -> Option<String> {
            match parameter {
                Pat::Ident(name) => Some(name.ident.to_string()),
                Pat::Type(typed) => name(&typed.pat),
                Pat::Reference(reference) => name(&reference.pat),
                _ => None,
            }
        }

        let Some(parameter) =
            closure.inputs.first().filter(|_| closure.inputs.len() == 1).and_then(name)
        else {
            return self.refuse(closure, "write a closure as `|value| condition`");
        };
        let body = self.expression(&closure.body, &[parameter])?;
        Ok(described(words, move |value| body.holds(&|_| value.clone())))
    }

    pub fn text(&self, expression: &Expr) -> Result<String> {
        match self.constant(expression)? {
            Datum::Text(text) => Ok(text.to_string()),
            other => self.refuse(expression, format!("expected text, but this is {other:?}")),
        }
    }

    fn float(&self, expression: &Expr) -> Result<f64> {
        self.constant(expression)?
            .as_float()
            .ok_or_else(|| self.place(expression).mistake("expected a number"))
    }

    fn tolerance(&self, expression: &Expr) -> Result<f64> {
        let tolerance = Some(self.float(expression)?).filter(|tolerance| *tolerance >= 0.0);
        tolerance.ok_or_else(|| self.place(expression).mistake("a tolerance must be zero or more"))
    }
}

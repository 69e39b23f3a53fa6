//! Finds the mistakes in a rule on a trace that rustc would find in a test: unknown types and fields, and values
//! that do not fit their fields. Each would make a step match nothing, and a claim of absence pass.

use foldhash::HashSet;
use wakeline_core::internal::{Bindings, Explanation, Probe};
use wakeline_core::{AnyEvent, Value};
use wakeline_trace::__private::for_rules::{TRACING_TYPES, was_saved_with};
use wakeline_trace::{Trace, UntypedEvent};

use super::built_in::BUILT_IN;
use super::leaf::{StepType, UNTYPED, is_tracing, test_untyped};
use crate::mistake::{Mistake, Place, Result, nearest};
use crate::pattern::{Assertion, Captures, Field, Form, Term};

/// The untyped events that Wakeline's own Kokkos tool writes.
const KOKKOS_TYPES: [&str; 2] = ["DualViewSync", "DualViewModify"];

/// What is known of a program's own types.
pub struct OwnTypes<'a> {
    /// The first event of each type and variant.
    examples: Vec<&'a UntypedEvent>,
    /// The names that a `use` in the rules vouches for.
    declared: &'a [&'static str],
}

impl<'a> OwnTypes<'a> {
    pub fn new(trace: &'a Trace, declared: &'a [&'static str]) -> Self {
        let mut seen = HashSet::default();
        let is_new = |event: &&UntypedEvent| {
            seen.insert((event.path.as_ptr(), event.variant.map(str::as_ptr)))
        };
        Self { examples: trace.of::<UntypedEvent>().filter(is_new).collect(), declared }
    }

    /// Checks that something of this type could be in the trace.
    pub fn check_name(&self, own: StepType, at: Place) -> Result<()> {
        let (name, variant) = match own {
            StepType::Named(name) => (name, None),
            StepType::Variant(name, variant) => (name, Some(variant)),
            _ => return Ok(()),
        };
        let is_declared = |name| self.declared.contains(&name);
        let is_known = is_declared(name) || is_tracing(name) || KOKKOS_TYPES.contains(&name);
        if !is_known && !self.examples.iter().any(|event| StepType::Named(name).has(event)) {
            let built_in = BUILT_IN
                .iter()
                .map(|it| it.example.event_name())
                .chain([UNTYPED])
                .chain(TRACING_TYPES)
                .chain(KOKKOS_TYPES);
            let found = self
                .examples
                .iter()
                .flat_map(|event| [event.name].into_iter().chain(event.variant));
            let near = nearest(name, built_in.chain(found))
                .map_or_else(String::new, |near| format!("Did you mean `{near}`? "));
            return Err(at.mistake(format!(
                "`{name}` is no built-in event, and the input has none of that name. {near}If it is a type of your \
                 program's that may be absent, declare it: `use my_program::{name};`"
            )));
        }
        let Some(variant) = variant.filter(|variant| !is_declared(variant)) else { return Ok(()) };
        let of_type = Vec::from_iter(self.examples.iter().filter(|event| event.name == name));
        let variants = of_type.iter().filter_map(|event| event.variant);
        match nearest(variant, variants.clone()) {
            _ if !of_type.is_empty() && variants.clone().next().is_none() => Err(at.mistake(format!("`{name}` is no enum"))),
            Some(near) if variants.clone().all(|it| it != variant) && strsim::osa_distance(near, variant) <= 2 => Err(at.mistake(format!(
                "the input has no `{name}::{variant}`. Did you mean `{near}`? If not, declare it: `use {name}::{variant};`"
            ))),
            _ => Ok(()),
        }
    }

    /// Checks that a step, which is written as `source`, names one type of the input at most.
    fn check_modules(&self, own: StepType, source: &str) -> std::result::Result<(), String> {
        let (StepType::Named(_) | StepType::Variant(..)) = own else { return Ok(()) };
        let paths = self.examples_of(own).filter(|event| !is_tracing(event.name));
        let mut paths = paths.map(|event| event.path.split('<').next().unwrap_or_default());
        let Some(path) = paths.next() else { return Ok(()) };
        if let Some(other) = paths.find(|other| *other != path) {
            return Err(format!(
                "this could be `{path}` or `{other}`: write `UntypedEvent {{ path: \"{path}\", fields: {{ .. }} }}`"
            ));
        }
        let mut modules = source.split("::").take_while(|it| !it.starts_with(char::is_uppercase));
        let is_own =
            |it: &str| path.split("::").chain(["", "crate", "self", "super"]).any(|own| own == it);
        match modules.find(|module| !is_own(module)) {
            Some(module) => Err(format!(
                "the input has `{path}`, which is not in `{module}`: if you mean that type, leave the modules out"
            )),
            None => Ok(()),
        }
    }

    /// The examples that a step of this type is tried on.
    fn examples_of(&self, own: StepType) -> impl Iterator<Item = &UntypedEvent> {
        self.examples.iter().copied().filter(move |event| own.has(event))
    }
}

/// `only` is the type to which the assertion's subject is narrowed, if it is.
pub fn check_steps(
    assertion: &Assertion,
    trace: &Trace,
    types: &OwnTypes<'_>,
    only: Option<&'static str>,
) -> Result<()> {
    // With an explanation, a test goes through all its fields, and so raises the mistakes in each.
    let try_with = |test: &mut dyn FnMut(&mut Probe<'_>)| {
        test(&mut Probe {
            bindings: Some(&mut Bindings::default()),
            explanation: Some(&mut Explanation::default()),
        })
    };
    let captures = Captures::new(&assertion.captures);
    for Term { place, form, source, .. } in assertion.alternatives.iter().map(|it| &it.term) {
        let (path, fields) = match form {
            Form::Any => continue,
            Form::Struct { path, fields } if !path.is_empty() => (path, fields),
            _ => {
                return Err(place.mistake(
                    "the input is a Wakeline trace: write a step as `Type { field: value }`",
                ));
            }
        };
        let own = StepType::of(path);
        types.check_name(own, *place)?;
        types.check_modules(own, source).map_err(|problem| place.mistake(problem))?;
        if let StepType::BuiltIn(built_in) = own {
            refuse_negative(fields, &*built_in.example)?;
        }
        check_presence(own, path.len() > 1, trace, types, only)
            .map_err(|problem| place.mistake(problem))?;
        Mistake::caught(|| match own {
            StepType::BuiltIn(built_in) => {
                try_with(&mut |probe| _ = captures.test_fields(fields, &*built_in.example, probe))
            }
            _ => types.examples_of(own).for_each(|event| {
                try_with(&mut |probe| _ = test_untyped(own, fields, event, &captures, probe))
            }),
        })?;
    }
    Mistake::caught(|| assertion.check_processes(&captures, try_with))?;
    assertion.check_process_names(|| {
        trace.processes().iter().filter_map(|own| Some(own.process()?.name.to_string())).collect()
    })
}

/// C++ programmers write -1 for the greatest unsigned number, which a rule would take as it stands.
fn refuse_negative(fields: &[Field], example: &dyn AnyEvent) -> Result<()> {
    let mut result = Ok(());
    example.event_fields(&mut |own| {
        let Some(Field { term, .. }) = fields.iter().find(|it| it.name == own.name) else { return };
        match (own.value, &term.form) {
            (Value::Unsigned(_), Form::Test(_)) if term.source.starts_with('-') => {
                result = Err(term.place.mistake(format!("`{}` is never negative", own.name)));
            }
            (Value::Nested(inner), Form::Struct { fields, .. }) if result.is_ok() => {
                result = refuse_negative(fields, inner);
            }
            _ => {}
        }
    });
    result
}

/// Checks that the subject can hold events of this type, and that the name means only one thing.
fn check_presence(
    own: StepType,
    is_qualified: bool,
    trace: &Trace,
    types: &OwnTypes<'_>,
    only: Option<&'static str>,
) -> std::result::Result<(), String> {
    let name = match own {
        StepType::BuiltIn(built_in) => built_in.example.event_name(),
        StepType::Untyped => UNTYPED,
        StepType::Named(name) => types.examples_of(own).next().map_or(name, |event| event.name),
        StepType::Variant(name, _) => name,
    };
    let is_own = !matches!(own, StepType::BuiltIn(_));
    let is_held = |only| {
        only == name
            || is_own
                && (only == UNTYPED
                    || name == UNTYPED && matches!(StepType::of(&[only]), StepType::Named(_)))
    };
    if let Some(only) = only.filter(|only| !is_held(*only)) {
        Err(format!("`{name}` cannot occur in a part that has only `{only}`"))
    } else if let Err(problem) = check_saved(trace, own, name) {
        Err(problem)
    } else if let Some(namesake) =
        types.examples_of(StepType::Named(name)).next().filter(|_| !is_own && !is_qualified)
    {
        let step = match namesake.variant {
            Some(variant) => format!("{}::{variant}", namesake.name),
            None => format!("UntypedEvent {{ name: \"{name}\" }}"),
        };
        Err(format!(
            "both a built-in event and one of the program's are called `{name}`: write `events::{name}` or `{step}`"
        ))
    } else {
        Ok(())
    }
}

/// Checks that the trace was saved with the type `own`, which is called `name`. No list of types covers
/// `UntypedEvent`, which stands for all of them.
pub fn check_saved(trace: &Trace, own: StepType, name: &str) -> std::result::Result<(), String> {
    if matches!(own, StepType::BuiltIn(_)) || was_saved_with(trace, name) {
        return Ok(());
    }
    let lacking = if name == UNTYPED { "some types".into() } else { format!("`{name}`") };
    Err(format!("the trace was saved without {lacking}; save one that has all the types"))
}

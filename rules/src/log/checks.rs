//! Finds the mistakes in a rule that only a log can show.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashSet;
use serde_json::Value;
use wakeline_trace::__private::for_rules::{find_key, letters_of_key};

use super::lines::Log;
use crate::mistake::Result;
use crate::pattern::{Assertion, Field, Form, Question, Term};
use crate::tuning::LETTERS_PER_TYPO;

pub fn check_steps(assertion: &Assertion, log: &Log) -> Result<()> {
    if let Some((place, _)) = assertion.durations.first().filter(|_| !log.has_times) {
        return Err(place
            .mistake("`within` needs the times of the lines: name their key with `--time-field`"));
    }
    let mut seen = HashSet::default();
    let layouts =
        log.blocks().flat_map(|block| &block.layouts).filter(|it| seen.insert(Arc::as_ptr(it)));
    let lines = Vec::from_iter(layouts.map(|layout| &layout.skeleton));
    for alternative in &assertion.alternatives {
        let term = &alternative.term;
        if matches!(assertion.question, Question::HappensBefore | Question::Concurrent) {
            return Err(term.place.mistake(
                "a JSON log does not show what waits for what: write `contains_in_order!`",
            ));
        } else if let Some(field) =
            alternative.process.iter().flatten().find(|field| field.name != "name")
        {
            return Err(field.place.mistake(
                "the process of a JSON log has only a `name`, which is that of its file",
            ));
        }
        refuse_types(term)?;
        refuse_misspelt_keys(term, &lines)?;
    }
    assertion
        .check_process_names(|| log.each_file().iter().map(|(_, name)| name.to_string()).collect())
}

fn refuse_types(term: &Term) -> Result<()> {
    match &term.form {
        Form::Struct { path, .. } if path.is_empty() => Err(term.place.mistake("for an array, write `elements((a, b))`")),
        Form::Struct { .. } => Err(term.place.mistake(
            "the input is a JSON log, which has no types: write a step as `{ key: value }`, and text in double quotes",
        )),
        _ => term.parts().into_iter().try_for_each(refuse_types),
    }
}

/// A key that none of the `objects` has, but that is a slip of the fingers away from one that they have, is most
/// likely a mistake, and would let a claim of absence pass. With `key: _`, its absence is the claim.
fn refuse_misspelt_keys(term: &Term, objects: &[&Value]) -> Result<()> {
    let Form::Keys(keys) = &term.form else { return Ok(()) };
    for Field { name, place, term } in keys {
        let inner = |object| match find_key(object, name)? {
            std::borrow::Cow::Borrowed(inner) => Some(inner),
            std::borrow::Cow::Owned(_) => None,
        };
        let found = Vec::from_iter(objects.iter().copied().filter_map(inner));
        if found.is_empty() && leads_into_array(name, objects) {
            return Err(place.mistake(
                "an array has no keys: write `items: has_element(has_field(\"key\", value))` for any of its \
                 elements, or `\"items.0.key\"` for the first",
            ));
        } else if found.is_empty() && !matches!(term.form, Form::Any) {
            // Lines may have `a.b` as one key, where the rule has `a: { b }`.
            let (mut known, depth) = (BTreeSet::new(), name.matches('.').count());
            objects.iter().for_each(|object| add_keys(object, "", depth, &mut known));
            if let Form::Keys(_) = term.form
                && let Some(whole) = known.iter().find(|it| it.starts_with(&format!("{name}.")))
            {
                return Err(place.mistake(format!(
                    "no line has the key `{name}`, but some have `{whole}`: write `\"{whole}\": ..`"
                )));
            }
            if let Some(near) = known.iter().find(|known| is_misspelling(name, known)) {
                let advice = format!("To say that none has `{name}`, write `{name}: _`");
                return Err(place.mistake(format!(
                    "no line has the key `{name}`; did you mean `{near}`? {advice}"
                )));
            }
        }
        refuse_misspelt_keys(term, &found)?;
    }
    Ok(())
}

/// Whether `key` asks an array for something other than an index, or asks for elements as a JSON path would.
fn leads_into_array(key: &str, objects: &[&Value]) -> bool {
    let is_no_index = |rest: &str| !rest.starts_with(|first: char| first.is_ascii_digit());
    let is_array =
        |object: &Value, key: &str| find_key(object, key).is_some_and(|it| it.is_array());
    !objects.is_empty() && objects.iter().all(|it| it.is_array()) && is_no_index(key)
        || key.match_indices(['.', '[']).any(|(at, sign)| {
            (sign == "[" || is_no_index(&key[at + 1..]))
                && objects.iter().any(|object| is_array(object, &key[..at]))
        })
}

/// Adds the keys of `object`, and with dots those of the objects up to `depth` further in.
fn add_keys(object: &Value, prefix: &str, depth: usize, keys: &mut BTreeSet<String>) {
    for (key, inner) in object.as_object().into_iter().flatten() {
        if let Some(depth) = depth.checked_sub(1) {
            add_keys(inner, &format!("{prefix}{key}."), depth, keys);
        }
        keys.insert(format!("{prefix}{key}"));
    }
}

fn is_misspelling(key: &str, known: &str) -> bool {
    let [key, known] = [key, known]
        .map(|key| String::from_utf8_lossy(&Vec::from_iter(letters_of_key(key))).into_owned());
    let allowed = (key.len().max(known.len()) / LETTERS_PER_TYPO).min(2);
    key.len().abs_diff(known.len()) <= allowed && strsim::osa_distance(&key, &known) <= allowed
}

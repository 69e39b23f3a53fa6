//! Parses sequences and steps. `term` parses what is inside a step.

use proc_macro2::{Delimiter, TokenTree};
use syn::Result;

use crate::ast::{Item, Step, TermKind};
use crate::term::{self, Position};
use crate::tokens::{bail, enclosed, error, is_joint, is_punct, is_word, split_commas};

pub fn arrow(tokens: &[TokenTree]) -> Option<usize> {
    (0..tokens.len()).find(|&at| is_joint(tokens.get(at), '=') && is_punct(tokens.get(at + 1), '>'))
}

/// An empty sequence is an error at `whole`, since it could only pass by accident. `in_group` tells
/// whether the sequence is within an `any_order`.
pub fn sequence(tokens: &[TokenTree], whole: &[TokenTree], in_group: bool) -> Result<Vec<Item>> {
    let parts = split_commas(tokens)?;
    if parts.is_empty() {
        bail!(whole, "list at least one step: with none, any events would pass");
    }
    parts.into_iter().map(|part| item(part, in_group)).collect()
}

fn item(tokens: &[TokenTree], in_group: bool) -> Result<Item> {
    if is_punct(tokens.first(), '!') {
        if in_group {
            bail!(tokens, "`any_order` has no gaps to guard: put the `!step` before or after it");
        }
        return Ok(Item::Not(tokens[0].span(), single_step(&tokens[1..], tokens, "`!`")?));
    }
    let Some(arguments) = combinator_arguments(tokens) else { return step(tokens).map(Item::Step) };
    if tokens.len() > 2 {
        let message = format!("`{}(..)` takes no `|` or `if`: put those on its steps", tokens[0]);
        return Err(error(&tokens[2..], message));
    }
    let arguments = split_commas(&arguments)?;
    let list = arguments.last().and_then(|last| Some((enclosed(last, Delimiter::Bracket)?, *last)));
    if is_word(tokens.first(), "within") {
        let (Some((list, whole)), [duration, _]) = (list, &arguments[..]) else {
            bail!(tokens, "write `within(duration, [step, step])`, with the steps in brackets");
        };
        if in_group {
            bail!(&tokens[..1], "`within` does not go inside `any_order`: put it around the group");
        }
        let (keyword, duration) = (tokens[0].span(), duration.to_vec());
        return Ok(Item::Within { keyword, duration, body: sequence(&list, whole, false)? });
    }
    match (is_word(tokens.first(), "repeat"), &arguments[..], list) {
        (true, [count, _], Some((list, whole))) => {
            let body = sequence(&list, whole, in_group)?;
            Ok(Item::Repeat { count: count.to_vec(), body, fresh: Vec::new() })
        }
        (true, ..) => bail!(tokens, "write `repeat(count, [step, step])`"),
        (false, ..) if in_group => {
            Err(error(&tokens[..1], "`any_order` does not nest: list these steps in the outer one"))
        }
        (false, [_], Some((list, _))) if !list.is_empty() => {
            let member = |member: &[TokenTree]| match enclosed(member, Delimiter::Bracket) {
                Some(steps) => sequence(&steps, member, true),
                None => item(member, true).map(|item| vec![item]),
            };
            split_commas(&list)?.into_iter().map(member).collect::<Result<_>>().map(Item::AnyOrder)
        }
        (false, ..) => bail!(tokens, "write `any_order([step, step])`"),
    }
}

/// The arguments of `repeat(..)`, `any_order(..)` or `within(..)`.
fn combinator_arguments(tokens: &[TokenTree]) -> Option<Vec<TokenTree>> {
    let arguments = enclosed(tokens.get(1..2)?, Delimiter::Parenthesis)?;
    // A helper function of the user's may be called `within` too, but it takes neither steps nor a list last.
    let has_steps = || {
        let is_step = |part: &&[TokenTree]| {
            enclosed(part, Delimiter::Bracket).is_some()
                || step(part)
                    .is_ok_and(|step| matches!(step.alternatives[0].kind, TermKind::Struct { .. }))
        };
        split_commas(&arguments).is_ok_and(|parts| {
            parts.last().is_some_and(is_step)
                || parts.first().is_some_and(|it| enclosed(it, Delimiter::Bracket).is_some())
        })
    };
    let is_form = ["repeat", "any_order"].iter().any(|word| is_word(tokens.first(), word));
    (is_form || is_word(tokens.first(), "within") && has_steps()).then_some(arguments)
}

/// Parses a step where no sequence may stand. `context` names the place for error messages.
pub fn single_step(tokens: &[TokenTree], whole: &[TokenTree], context: &str) -> Result<Step> {
    if tokens.is_empty() {
        bail!(whole, "{context} needs a step, such as `Type {{ field: value }}`");
    }
    let is_list = enclosed(tokens, Delimiter::Bracket).is_some();
    if is_list || is_punct(tokens.first(), '!') || combinator_arguments(tokens).is_some() {
        bail!(
            tokens,
            "{context} takes one step, with no `[..]`, `!`, `repeat`, `any_order` or `within`"
        );
    }
    step(tokens)
}

fn step(tokens: &[TokenTree]) -> Result<Step> {
    if is_word(tokens.first(), "shared")
        && matches!(tokens.get(1), Some(TokenTree::Ident(next)) if next != "if")
    {
        bail!(&tokens[..1], "`shared` goes before the brackets: `trigger => shared [step, step]`");
    } else if let Some(arrow) = arrow(tokens) {
        bail!(&tokens[arrow..arrow + 2], "`=>` belongs in `for_every!`, after the trigger");
    }
    let keyword = (0..tokens.len()).find(|&index| is_word(tokens.get(index), "if"));
    let (tests, guard) = match keyword {
        Some(at) if at == 0 || at + 1 == tokens.len() => {
            bail!(&tokens[at..=at], "write a guard as `step if condition`")
        }
        Some(at) => (&tokens[..at], &tokens[at + 1..]),
        None => (tokens, &[][..]),
    };
    let (tests, process) = match (0..tests.len()).find(|&index| is_word(tests.get(index), "in")) {
        Some(at) if at > 0 => (&tests[..at], Some(term::process(&tests[at..])?)),
        _ => (tests, None),
    };
    let alternatives = term::alternatives(tests, Position::Step)?;
    let (source, captures, reads) = (crate::source::text(tokens), Vec::new(), Vec::new());
    Ok(Step {
        alternatives,
        process,
        guard: guard.to_vec(),
        source,
        captures,
        optional: Vec::new(),
        reads,
    })
}

//! Parses a macro's arguments, down to sequences and steps. `term` parses what is inside a step.

use proc_macro2::{Delimiter, Ident, Span, TokenTree};
use syn::{Error, Result};

use super::ast::{Invocation, Item, Macro, Step};
use super::term::{self, Position};
use crate::tokens::{self, bail, enclosed, error, is_joint, is_punct, is_word, split_commas};
use crate::tuning::MAX_PATTERN_DEPTH;

pub fn call(name: &Ident, arguments: &[TokenTree]) -> Result<Invocation> {
    check_depth(arguments, 0)?;
    let name = name.to_string();
    let (kind, usage) = match name.as_str() {
        "contains_in_order" => (Macro::InOrder, "(events, [step, step])"),
        "contains_exactly" => (Macro::Exactly, "(events, [step, step])"),
        "contains_none" => (Macro::None, "(events, step)"),
        "contains_times" => (Macro::Times, "(events, step, count)"),
        "for_every" => (Macro::ForEvery, "(events, trigger => [step, step])"),
        "happens_before" | "concurrent" => (Macro::Order, "(trace, step, step)"),
        "eventually" | "eventually_async" => {
            (Macro::Wait, "(source, [step, step], timeout = duration)")
        }
        "force_order" => (Macro::ForceOrder, "([step, step], timeout = duration)"),
        "pattern" => (Macro::Pattern, "[step, step]"),
        _ => (Macro::Step, "(Type { field: value })"),
    };
    let usage = format!("write `{name}!{usage}`");
    let misuse = |at: &[TokenTree]| error(at, &usage);
    let (subject, times, timeout, message, items) = Default::default();
    let mut call =
        Invocation { kind, name, subject, trigger: None, items, times, timeout, message };

    let parts = split_commas(arguments)?;
    let mut message = &[][..];
    let pattern = match (kind, &parts[..]) {
        (Macro::Pattern, [only]) if arrow(only).is_some() => *only,
        (Macro::Pattern, [_, ..]) => arguments,
        (Macro::Step, [only]) => *only,
        (Macro::Step, [_, extra, ..]) => return Err(misuse(extra)),
        (Macro::ForceOrder, [pattern, rest @ ..]) => match take_timeout(&mut call, rest)? {
            [] => *pattern,
            [extra, ..] => return Err(misuse(extra)),
        },
        (Macro::Wait, [subject, pattern, rest @ ..]) => {
            (call.subject, message) = (subject.to_vec(), take_timeout(&mut call, rest)?);
            *pattern
        }
        (Macro::Order, [subject, first, second, message @ ..]) => {
            let side =
                |tokens| single_step(tokens, tokens, &format!("each side of `{}!`", call.name));
            call.items = vec![Item::Step(side(first)?), Item::Step(side(second)?)];
            (call.subject, call.message) = (subject.to_vec(), message_tokens(message, &usage)?);
            return Ok(call);
        }
        (_, [subject, pattern, rest @ ..]) => {
            call.subject = subject.to_vec();
            let mut rest = rest.iter();
            if kind == Macro::Times {
                call.times = rest.next().ok_or_else(|| misuse(&[]))?.to_vec();
                term::reject_bit_operators(&call.times)?;
            }
            message = rest.as_slice();
            *pattern
        }
        _ => return Err(Error::new(Span::call_site(), &usage)),
    };

    let list = enclosed(pattern, Delimiter::Bracket);
    call.items = match (kind, arrow(pattern), list) {
        (Macro::ForEvery | Macro::Pattern, Some(arrow), _) => {
            let (trigger, response) = (&pattern[..arrow], &pattern[arrow + 2..]);
            let response = enclosed(response, Delimiter::Bracket).ok_or_else(|| {
                error(&pattern[arrow..], "write what must follow in brackets: `=> [step, step]`")
            })?;
            call.trigger = Some(single_step(trigger, pattern, "a trigger")?);
            sequence(&response, &pattern[arrow + 2..], false)?
        }
        (Macro::Pattern, None, None) => sequence(pattern, pattern, false)?,
        (Macro::Exactly, _, Some(list)) if list.is_empty() => Vec::new(),
        (Macro::Wait, Some(arrow), _) => bail!(
            &pattern[arrow..arrow + 2],
            "no wait can know that the last trigger has come: wait for the end of the work, and then use \
             `for_every!`"
        ),
        (
            Macro::InOrder
            | Macro::Exactly
            | Macro::None
            | Macro::Pattern
            | Macro::Wait
            | Macro::ForceOrder,
            _,
            Some(list),
        ) => sequence(&list, pattern, false)?,
        (Macro::Wait | Macro::None | Macro::Times | Macro::Step, None, _) => {
            vec![Item::Step(single_step(pattern, pattern, &format!("`{}!`", call.name))?)]
        }
        _ => return Err(misuse(pattern)),
    };
    call.message = message_tokens(message, &usage)?;
    match (kind, trailing_negation(&call.items)) {
        (Macro::Exactly, _) => reject_negations(&call.items)?,
        (Macro::Wait, Some(bang)) => bail!(
            at bang,
            "no wait can decide a `!step` at the end, since its event may still come: add the step that \
             ends the gap, or use `contains_none!` afterwards"
        ),
        (Macro::ForceOrder, Some(bang)) => bail!(
            at bang,
            "a `!step` at the end would stop its events for ever: add the step that lets them go, or use `hold`"
        ),
        _ => {}
    }
    Ok(call)
}

/// Moves a leading `timeout = duration` into `call`, and returns the other arguments.
fn take_timeout<'a>(
    call: &mut Invocation,
    arguments: &'a [&'a [TokenTree]],
) -> Result<&'a [&'a [TokenTree]]> {
    let Some((first, rest)) = arguments.split_first() else { return Ok(arguments) };
    if !is_word(first.first(), "timeout") || !is_punct(first.get(1), '=') {
        return Ok(arguments);
    } else if first.len() == 2 {
        bail!(first, "give a `Duration` after `timeout =`");
    }
    call.timeout = first[2..].to_vec();
    Ok(rest)
}

/// The `!` of a `!step` that no step follows.
fn trailing_negation(items: &[Item]) -> Option<Span> {
    match items.last()? {
        Item::Not(bang, _) => Some(*bang),
        Item::Repeat { body, .. } => trailing_negation(body),
        _ => None,
    }
}

fn check_depth(tokens: &[TokenTree], depth: usize) -> Result<()> {
    tokens.iter().try_for_each(|token| match token {
        TokenTree::Group(group) if depth == MAX_PATTERN_DEPTH => {
            bail!(at group.span_open(), "brackets may nest {MAX_PATTERN_DEPTH} deep at most")
        }
        TokenTree::Group(group) => check_depth(&tokens::group_contents(group), depth + 1),
        _ => Ok(()),
    })
}

fn message_tokens(parts: &[&[TokenTree]], usage: &str) -> Result<Vec<TokenTree>> {
    match parts.first() {
        None => return Ok(Vec::new()),
        Some([TokenTree::Literal(text)]) if text.to_string().ends_with(['"', '#']) => {}
        Some([TokenTree::Group(group)]) if group.delimiter() == Delimiter::None => {}
        Some([.., bang, TokenTree::Group(_)]) if is_punct(Some(bang), '!') => {}
        Some(other) => bail!(other, "{usage}; only a format string may follow"),
    }
    let parts = parts.iter().map(|part| tokens::stream(part));
    Ok(quote::quote!(#(#parts),*).into_iter().collect())
}

fn arrow(tokens: &[TokenTree]) -> Option<usize> {
    (0..tokens.len()).find(|&at| is_joint(tokens.get(at), '=') && is_punct(tokens.get(at + 1), '>'))
}

/// An empty sequence is an error at `whole`, since it could only pass by accident. `in_group` tells
/// whether the sequence is within an `any_order`.
fn sequence(tokens: &[TokenTree], whole: &[TokenTree], in_group: bool) -> Result<Vec<Item>> {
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

/// The arguments of `repeat(..)` or `any_order(..)`.
fn combinator_arguments(tokens: &[TokenTree]) -> Option<Vec<TokenTree>> {
    let is_form = is_word(tokens.first(), "repeat") || is_word(tokens.first(), "any_order");
    enclosed(tokens.get(1..2).filter(|_| is_form)?, Delimiter::Parenthesis)
}

/// Parses a step where no sequence may stand. `context` names the place for error messages.
fn single_step(tokens: &[TokenTree], whole: &[TokenTree], context: &str) -> Result<Step> {
    if tokens.is_empty() {
        bail!(whole, "{context} needs a step, such as `Type {{ field: value }}`");
    }
    let is_list = enclosed(tokens, Delimiter::Bracket).is_some();
    if is_list || is_punct(tokens.first(), '!') || combinator_arguments(tokens).is_some() {
        bail!(tokens, "{context} takes one step, with no `[..]`, `!`, `repeat` or `any_order`");
    }
    step(tokens)
}

fn step(tokens: &[TokenTree]) -> Result<Step> {
    if let Some(arrow) = arrow(tokens) {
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
    let alternatives = term::alternatives(tests, Position::Step)?;
    let (source, captures, reads) = (super::source::text(tokens), Vec::new(), Vec::new());
    Ok(Step { alternatives, guard: guard.to_vec(), source, captures, reads })
}

fn reject_negations(items: &[Item]) -> Result<()> {
    items.iter().try_for_each(|item| match item {
        &Item::Not(bang, _) => bail!(
            at bang,
            "`contains_exactly!` leaves no gaps, so this would always pass: remove the `!step`"
        ),
        Item::Repeat { body, .. } => reject_negations(body),
        _ => Ok(()),
    })
}

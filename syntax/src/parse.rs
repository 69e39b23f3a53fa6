//! Parses a macro's arguments.

use proc_macro2::{Delimiter, Ident, Span, TokenTree};
use syn::{Error, Result};

use crate::ast::{Invocation, Item, Macro};
use crate::sequence::{arrow, sequence, single_step};
use crate::term;
use crate::tokens::{self, bail, enclosed, error, is_punct, is_word, split_commas};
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
        "preceded_by" => (Macro::PrecededBy, "(events, trigger, [earlier step, later step])"),
        "at_most_open" => (Macro::AtMostOpen, "(events, limit, opening step => closing step)"),
        "in_same_order" => (Macro::InSameOrder, "(events, first step, second step)"),
        "find_all" => (Macro::FindAll, "(events, [step, step])"),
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
    let (subject, trigger, is_shared, items, times, timeout, message) = Default::default();
    let mut call =
        Invocation { kind, name, subject, trigger, is_shared, items, times, timeout, message };

    let all = split_commas(arguments)?;
    let mut parts = &all[..];
    if !matches!(kind, Macro::Pattern | Macro::Step | Macro::ForceOrder) {
        call.subject = parts.split_off_first().map(|subject| subject.to_vec()).unwrap_or_default();
    }
    let is_list = |tokens| enclosed(tokens, Delimiter::Bracket).is_some();
    let message = match (kind, parts) {
        (Macro::Pattern, [only]) if arrow(only).is_some() => {
            with_trigger(&mut call, only).map(|()| &[][..])?
        }
        (Macro::Pattern, [only]) if is_list(only) => steps(&mut call, only).map(|()| &[][..])?,
        (Macro::Pattern, [_, ..]) => {
            call.items = sequence(arguments, arguments, false)?;
            &[]
        }
        (Macro::Step | Macro::Times, [step, rest @ ..])
            if !is_list(step) && arrow(step).is_none() =>
        {
            steps(&mut call, step)?;
            match (kind, rest) {
                (Macro::Step, []) => rest,
                (Macro::Times, [count, message @ ..]) => {
                    term::reject_bit_operators(count)?;
                    call.times = count.to_vec();
                    message
                }
                _ => return Err(misuse(rest.first().copied().unwrap_or_default())),
            }
        }
        (Macro::Order | Macro::InSameOrder, [first, second, message @ ..]) => {
            let side =
                |tokens| single_step(tokens, tokens, &format!("each side of `{}!`", call.name));
            call.items = vec![Item::Step(side(first)?), Item::Step(side(second)?)];
            message
        }
        (Macro::ForEvery, [pattern, message @ ..]) if arrow(pattern).is_some() => {
            with_trigger(&mut call, pattern).map(|()| message)?
        }
        (Macro::AtMostOpen, [limit, pair, message @ ..]) if arrow(pair).is_some() => {
            call.times = limit.to_vec();
            with_trigger(&mut call, pair).map(|()| message)?
        }
        (Macro::PrecededBy, [trigger, earlier, message @ ..])
            if !is_list(trigger) && arrow(trigger).is_none() =>
        {
            call.trigger = Some(single_step(trigger, trigger, "a trigger")?);
            steps(&mut call, earlier).map(|()| message)?
        }
        (Macro::Wait, [pattern, ..]) if let Some(arrow) = arrow(pattern) => bail!(
            &pattern[arrow..arrow + 2],
            "no wait can know that the last trigger has come: wait for the end of the work, and then use \
             `for_every!`"
        ),
        (Macro::Wait, [pattern, rest @ ..]) => {
            steps(&mut call, pattern).and_then(|()| take_timeout(&mut call, rest))?
        }
        (Macro::ForceOrder, [pattern, rest @ ..]) if is_list(pattern) => {
            steps(&mut call, pattern)?;
            take_timeout(&mut call, rest)?
                .first()
                .map_or(Ok(&[][..]), |extra| Err(misuse(extra)))?
        }
        (Macro::Exactly, [pattern, message @ ..])
            if enclosed(pattern, Delimiter::Bracket).is_some_and(|it| it.is_empty()) =>
        {
            message
        }
        (Macro::InOrder | Macro::Exactly, [pattern, message @ ..]) if is_list(pattern) => {
            steps(&mut call, pattern).map(|()| message)?
        }
        (Macro::None | Macro::FindAll, [pattern, message @ ..]) if arrow(pattern).is_none() => {
            steps(&mut call, pattern).map(|()| message)?
        }
        (_, [first, ..]) => return Err(misuse(first)),
        (_, []) => return Err(Error::new(Span::call_site(), &usage)),
    };
    call.message = message_tokens(message, &usage)?;
    Ok(call)
}

/// Takes a `[sequence]`, or one step with no brackets.
fn steps(call: &mut Invocation, tokens: &[TokenTree]) -> Result<()> {
    call.items = match enclosed(tokens, Delimiter::Bracket) {
        Some(list) => sequence(&list, tokens, false)?,
        None => {
            let context = if matches!(call.kind, Macro::Step | Macro::Times) {
                "`NAME!`"
            } else {
                "with no brackets, `NAME!`"
            };
            vec![Item::Step(single_step(tokens, tokens, &context.replace("NAME", &call.name))?)]
        }
    };
    Ok(())
}

/// Takes `trigger => [steps]` or `trigger => shared [steps]`. In `at_most_open!` it is `step => step`.
fn with_trigger(call: &mut Invocation, tokens: &[TokenTree]) -> Result<()> {
    let arrow = arrow(tokens).expect("the caller has seen one");
    call.trigger = Some(single_step(&tokens[..arrow], tokens, "a trigger")?);
    let mut response = &tokens[arrow + 2..];
    if call.kind == Macro::AtMostOpen {
        let closing = enclosed(response, Delimiter::Bracket)
            .filter(|list| split_commas(list).is_ok_and(|it| it.len() == 1));
        call.items = vec![Item::Step(single_step(
            closing.as_deref().unwrap_or(response),
            tokens,
            "the closing side",
        )?)];
        return Ok(());
    }
    call.is_shared = is_word(response.first(), "shared");
    response = &response[usize::from(call.is_shared)..];
    let list = enclosed(response, Delimiter::Bracket).ok_or_else(|| {
        let shared = if call.is_shared { "shared " } else { "" };
        error(
            &tokens[arrow..],
            format!("write what must follow in brackets: `=> {shared}[step, step]`"),
        )
    })?;
    call.items = sequence(&list, response, false)?;
    Ok(())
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

/// Refuses brackets that nest too deep. `depth` is that of `tokens`.
pub fn check_depth(tokens: &[TokenTree], depth: usize) -> Result<()> {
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

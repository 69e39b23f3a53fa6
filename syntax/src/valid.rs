//! Rejects the patterns that a macro could not decide, or that would pass whatever the events are.

use proc_macro2::Span;
use syn::Result;

use crate::ast::{Invocation, Item, Macro};
use crate::tokens::bail;

const NO_START: &str = "`within` counts from the event before it, and there is none: put the step that starts \
                        the time before it, as in `[Request, within(limit, [Response])]`";

pub fn check(call: &mut Invocation) -> Result<()> {
    let negation = |item: &Item| if let Item::Not(bang, _) = item { Some(*bang) } else { None };
    let window =
        |item: &Item| if let Item::Within { keyword, .. } = item { Some(*keyword) } else { None };
    match (call.kind, trailing_negation(&call.items)) {
        (Macro::ForceOrder | Macro::Step, _) if let Some(at) = find(&call.items, &process) => {
            bail!(
                at at,
                "only an assertion on a trace can test an event's process: remove `in Process {{ .. }}`"
            )
        }
        (Macro::Exactly, _) if let Some(bang) = find(&call.items, &negation) => bail!(
            at bang,
            "`contains_exactly!` leaves no gaps, so this would always pass: remove the `!step`"
        ),
        (Macro::ForceOrder, _) if let Some(keyword) = find(&call.items, &window) => bail!(
            at keyword,
            "an order cannot make anything happen in time: remove `within`, or give `timeout = duration` \
             after the steps"
        ),
        (Macro::Wait, Some(bang)) => bail!(
            at bang,
            "no wait can decide a `!step` at the end, since its event may still come: add the step that \
             ends the gap, or use `contains_none!` afterwards"
        ),
        (Macro::ForceOrder, Some(bang)) => bail!(
            at bang,
            "a `!step` at the end would stop its events for ever: add the step that lets them go, or use `hold`"
        ),
        (Macro::PrecededBy, None) if let [Item::Not(bang, _), ..] = call.items[..] => bail!(
            at bang,
            "here a `!step` guards the time from the first event on, and not the gap before the trigger: \
             write the oldest step first, as in `[Open(?f), !Close(?f)]`"
        ),
        _ if call.trigger.is_some() => Ok(()),
        _ => anchor_first_window(&mut call.items),
    }
}

/// The `Process` of a step that has an `in`.
fn process(item: &Item) -> Option<Span> {
    match item {
        Item::Step(step) | Item::Not(_, step) => Some(step.process.as_ref()?.tokens[0].span()),
        Item::AnyOrder(members) => members.iter().find_map(|member| find(member, &process)),
        _ => None,
    }
}

/// The first item, at any depth, of which `test` gives a span.
fn find(items: &[Item], test: &dyn Fn(&Item) -> Option<Span>) -> Option<Span> {
    items.iter().find_map(|item| match item {
        Item::Repeat { body, .. } | Item::Within { body, .. } => {
            test(item).or_else(|| find(body, test))
        }
        _ => test(item),
    })
}

/// The `!` of a `!step` that no step follows.
fn trailing_negation(items: &[Item]) -> Option<Span> {
    match items.last()? {
        Item::Not(bang, _) => Some(*bang),
        Item::Repeat { body, .. } | Item::Within { body, .. } => trailing_negation(body),
        _ => None,
    }
}

/// A `within` with no step before it counts from its own first step, so that step is moved in front of it.
fn anchor_first_window(items: &mut Vec<Item>) -> Result<()> {
    let Some(first) = items.iter().position(|item| !matches!(item, Item::Not(..))) else {
        return Ok(());
    };
    match &mut items[first] {
        Item::Within { keyword, body, .. } => {
            anchor_first_window(body)?;
            if !matches!(body[..], [Item::Step(_), _, ..]) {
                bail!(at * keyword, "{NO_START}");
            }
            let anchor = body.remove(0);
            items.insert(first, anchor);
            Ok(())
        }
        Item::Repeat { body, .. } => {
            match body.iter().find(|item| !matches!(item, Item::Not(..))) {
                Some(Item::Within { keyword, .. }) => bail!(at * keyword, "{NO_START}"),
                _ => anchor_first_window(body),
            }
        }
        _ => Ok(()),
    }
}

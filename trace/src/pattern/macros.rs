//! The assertion macros. Each passes `$crate` on, so that it works under any name.

/// Asserts that events match the steps in this order. Other events may come between.
///
/// The first argument is a [`Trace`](crate::Trace), a slice, an array, a `Vec` or an iterator. The
/// result has one field for each capture. A format string and its arguments may follow the pattern.
///
/// | A step | Matches |
/// |---|---|
/// | `Type { field: .. }`, `Enum::Variant(..)` | that type or variant, if the listed fields match |
/// | `helper(..)`, `{ expr }` | what that [`Matcher`](crate::matchers::Matcher) accepts |
/// | `_` | any event |
/// | `a \| b` | either |
/// | `step if guard` | the step, if the guard holds; the guard reads captures by name |
/// | `!step` | no such event between the neighbouring steps |
/// | `repeat(n, [..])` | the sequence, `n` times |
/// | `within(duration, [..])` | the sequence, no later than this after the event before it |
/// | `any_order([..])` | each member, on distinct events. Members may be sequences, and may interleave |
///
/// A field takes a value, a [matcher](crate::matchers), a closure, a nested pattern, `a | b`, `_`,
/// or a capture `?name`, which binds at its first use and must be equal at the others.
///
/// ```
/// use wakeline::contains_in_order;
///
/// #[derive(Debug)]
/// enum Order { Placed { id: u32, total: f64 }, Paid(u32), Refunded(u32) }
///
/// let log = [
///     Order::Placed { id: 1, total: 120.0 },
///     Order::Placed { id: 2, total: 250.0 },
///     Order::Refunded(1),
///     Order::Paid(2),
/// ];
/// let found = contains_in_order!(log, [
///     Order::Placed { id: ?order, total: gt(100.0) },
///     !Order::Refunded(?order),
///     Order::Paid(?order),
/// ]);
/// assert_eq!(found.order, 2);
/// ```
///
/// # Panics
///
/// With a report, unless some choice of events satisfies the whole pattern.
#[macro_export]
macro_rules! contains_in_order {
    ($($input:tt)*) => { $crate::__private::translate_pattern!($crate contains_in_order $($input)*) };
}

/// Asserts that the steps match all the events, with none before, between or after.
///
/// It takes the same arguments as [`contains_in_order!`], but no `!step`.
///
/// ```
/// wakeline::contains_exactly!([None, Some(1), Some(2)], [None, repeat(2, [Some(gt(0))])]);
/// ```
///
/// # Panics
///
/// With a report, if the steps do not match or the trace is incomplete.
#[macro_export]
macro_rules! contains_exactly {
    ($($input:tt)*) => { $crate::__private::translate_pattern!($crate contains_exactly $($input)*) };
}

/// Asserts that a step, or a `[sequence]`, matches nowhere.
///
/// ```
/// let log = [Ok(1), Err("busy"), Ok(2)];
/// wakeline::contains_none!(log, Err("denied"));
/// wakeline::contains_none!(log, [Ok(?n), Ok(?n)], "a number was given out twice");
/// ```
///
/// # Panics
///
/// With a report, if it matches or the trace is incomplete.
#[macro_export]
macro_rules! contains_none {
    ($($input:tt)*) => { $crate::__private::translate_pattern!($crate contains_none $($input)*) };
}

/// Asserts how many events match a step. The count is a number, a range or a matcher.
///
/// ```
/// let log = [Ok(1), Err("busy"), Ok(2)];
/// wakeline::contains_times!(log, Ok(_), 2);
/// wakeline::contains_times!(log, Err(_), le(1));
/// ```
///
/// # Panics
///
/// With a report, if the count differs or the trace is incomplete.
#[macro_export]
macro_rules! contains_times {
    ($($input:tt)*) => { $crate::__private::translate_pattern!($crate contains_times $($input)*) };
}

/// Asserts that a sequence follows each event that matches a trigger. No two triggers share an
/// event of that sequence, unless it is written `=> shared [..]`.
///
/// ```
/// #[derive(Debug)]
/// enum File { Open(u32), Close(u32) }
///
/// let log = [File::Open(3), File::Open(4), File::Close(4), File::Close(3)];
/// wakeline::for_every!(log, File::Open(?fd) => [!File::Open(?fd), File::Close(?fd)]);
/// ```
///
/// # Panics
///
/// With a report, if a trigger lacks its events, there is no trigger, or the trace is incomplete.
#[macro_export]
macro_rules! for_every {
    ($($input:tt)*) => { $crate::__private::translate_pattern!($crate for_every $($input)*) };
}

/// Asserts that a sequence comes before each event that matches a trigger. One event may serve many triggers.
///
/// The steps are in the order of the events. A `!step` at their end guards the gap up to the trigger, and a
/// `within` counts back from the event after it.
///
/// ```
/// #[derive(Debug)]
/// enum File { Open(u32), Write(u32), Close(u32) }
/// use File::*;
///
/// let log = [Open(3), Write(3), Write(3), Close(3)];
/// wakeline::preceded_by!(log, Write(?fd), [Open(?fd), !Close(?fd)]);
/// ```
///
/// # Panics
///
/// With a report, if a trigger lacks its events, there is no trigger, or the trace is incomplete.
#[macro_export]
macro_rules! preceded_by {
    ($($input:tt)*) => { $crate::__private::translate_pattern!($crate preceded_by $($input)*) };
}

/// Asserts that no more than so many events are open at once. An event that matches the first step opens. One
/// that matches the second closes the oldest open one that it fits, if there is any.
///
/// ```
/// #[derive(Debug)]
/// enum Pool { Acquire(u32), Release(u32) }
/// use Pool::*;
///
/// let log = [Acquire(1), Acquire(2), Release(1), Acquire(3)];
/// wakeline::at_most_open!(log, 2, Acquire(?slot) => Release(?slot));
/// ```
///
/// # Panics
///
/// With a report, if too many are open, none opens, or the trace is incomplete.
#[macro_export]
macro_rules! at_most_open {
    ($($input:tt)*) => { $crate::__private::translate_pattern!($crate at_most_open $($input)*) };
}

/// Asserts "first in, first out": the nth event that matches the second step comes after the nth that matches
/// the first, and has the same captured values. Events of the first step may be left over at the end.
///
/// ```
/// #[derive(Debug)]
/// enum Rpc { Request(u32), Response(u32) }
/// use Rpc::*;
///
/// let log = [Request(1), Request(2), Response(1), Request(3), Response(2)];
/// wakeline::in_same_order!(log, Request(?id), Response(?id));
/// ```
///
/// # Panics
///
/// With a report, if the orders differ, either step matches no event, or the trace is incomplete.
#[macro_export]
macro_rules! in_same_order {
    ($($input:tt)*) => { $crate::__private::translate_pattern!($crate in_same_order $($input)*) };
}

/// Lists the matches of a step or a `[sequence]`, as a `Vec` of [`Found`](crate::Found).
///
/// Matches may interleave, but share no event. They are in the order of their first events, and each has the
/// earliest events that those before it have left.
///
/// ```
/// #[derive(Debug)]
/// enum Rpc { Request(u32), Response(u32) }
/// use Rpc::*;
///
/// let log = [Request(1), Request(2), Response(2), Response(1)];
/// for found in wakeline::find_all!(log, [Request(?id), Response(?id)]) {
///     println!("request {} was open for {} events", found.id, found.positions[1] - found.positions[0]);
/// }
/// ```
///
/// # Panics
///
/// With a report, if there is no match, or the trace is incomplete.
#[macro_export]
macro_rules! find_all {
    ($($input:tt)*) => { $crate::__private::translate_pattern!($crate find_all $($input)*) };
}

/// Builds a [`Pattern`](crate::Pattern) from steps, or from `trigger => [steps]`.
///
/// Where the assertion macros borrow the variables that they name, this one moves them.
///
/// ```
/// let rises = wakeline::pattern![Some(?low), Some(?high) if high > low];
/// assert!(rises.check(&[Some(2), Some(3)]).is_ok());
/// assert!(rises.check(&[Some(3), Some(2)]).is_err());
/// ```
#[macro_export]
macro_rules! pattern {
    ($($input:tt)*) => { $crate::__private::translate_pattern!($crate pattern $($input)*) };
}

/// Builds one step as a [`Matcher`](crate::matchers::Matcher), for a helper function to return or
/// a recorder to filter with. It moves the variables that it names.
///
/// ```
/// use wakeline::{matchers::Matcher, prelude::*};
///
/// fn fence_on(dev_id: u32) -> impl Matcher<BeginFence> {
///     step!(BeginFence { dev_id, cause: FenceCause::Explicit })
/// }
///
/// let fence = BeginFence { dev_id: 1, ..BeginFence::default() };
/// assert!(fence_on(1).matches(&fence));
/// contains_none!([fence], fence_on(2));
/// ```
#[macro_export]
macro_rules! step {
    ($($input:tt)*) => { $crate::__private::translate_pattern!($crate step $($input)*) };
}

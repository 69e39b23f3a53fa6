//! Compile errors for the things that are often given to an assertion or a wait in place of events.
//!
//! The macros call a method on their first argument. Each trait here gives that method to a wrong type, with a
//! bound that no type meets. The compiler then prints that bound's message, and not a list of missing methods.

use std::future::Future;
use std::sync::mpsc::Receiver;

use crate::recorder::Recording;
use crate::trace::Trace;

macro_rules! wrong {
    ($($method:ident { $($trait:ident $bound:ident [$([$($generics:tt)*] $type:ty),+] $message:literal, $label:literal;)+ })+) => {$($(
        #[diagnostic::on_unimplemented(message = $message, label = $label)]
        pub trait $bound {
            type Never;
        }

        /// See the module.
        pub trait $trait {
            /// It cannot be called.
            fn $method(&self) -> Self::Never
            where
                Self: $bound,
            {
                unreachable!("no type meets the bound")
            }
        }

        $(impl<$($generics)*> $trait for $type {})+
    )+)+};
}

wrong! {
    as_trace_slice_or_iterator {
        Unfinished IsFinished [[S: ?Sized] Recording<S>]
            "this recording is still running",
            "call `.finish()` on it, or `.snapshot()` for the events so far; to wait for events, use `eventually!`";
        Unawaited IsAwaited [[F: Future] F] "this is a future, and not its events", "add `.await`";
        Undrained IsDrained [[T] Receiver<T>]
            "this is a channel, and not its events",
            "call `.try_iter()` for the events so far; to wait for events, use `eventually!`";
        Paired IsTraceAlone [[T, S: ?Sized] (T, Trace<S>)]
            "this is a value and a trace", "take it apart: `let (value, trace) = ..`";
        Wrapped IsUnwrapped [[T, E] Result<T, E>, [T] Option<T>]
            "the events are inside a `Result` or an `Option`", "add `?` or `.unwrap()`";
    }
    as_recording_channel_iterator_or_stream {
        Finished IsRunning [[S: ?Sized] Trace<S>, [T] Vec<T>]
            "no more events can come here, so there is nothing to wait for",
            "wait on the `Recording` before `finish()`, or use `contains_in_order!` on these events";
    }
}

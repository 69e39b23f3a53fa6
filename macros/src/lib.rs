//! The procedural macros of Wakeline. **Do not depend on this crate: use `wakeline` or
//! `wakeline-core`**, which re-export the macros with examples.
//!
//! | Module | Macros | Feature |
//! |---|---|---|
//! | `event` | `#[derive(Event)]` | |
//! | `set` | `#[event_set]` | |
//! | `pattern` | the assertion macros, `pattern!` and `step!` | `assertions` |
//! | `test` | `#[wakeline::test]` | `assertions` |
//! | `kernel` | `#[kernel]` and `#[device]` | `kernel` |
//!
//! Every library that emits events waits for this crate to build, so each feature holds back what
//! such a library does not need. Only `kernel` uses syn's full parser.

mod attributes;
mod event;
#[cfg(feature = "kernel")]
mod kernel;
#[cfg(feature = "assertions")]
mod pattern;
mod set;
#[cfg(feature = "assertions")]
mod test;

use attributes::default_crate_path;
use proc_macro::TokenStream;
use syn::parse_quote;

/// Makes a struct or an enum an event, with a `Display`, matcher constructors and `partial()`.
///
/// | Attribute | On | Effect |
/// |---|---|---|
/// | `#[event(ignore)]` | a field | `partial()` and a printed trace leave it out |
/// | `#[event(id)]` | a field | `partial()` leaves it out |
/// | `#[event(nested)]` | a field that is an event | `partial()` and printing go into it |
/// | `#[event(no_display)]` | the type | you write `Display` yourself |
/// | `#[event(crate = path)]` | the type | where Wakeline is, if renamed or re-exported |
#[proc_macro_derive(Event, attributes(event))]
pub fn derive_event(item: TokenStream) -> TokenStream {
    event::derive(item.into(), default_crate_path()).into()
}

/// Makes a struct or an enum an event. It is `wakeline::Event` for a crate that depends on
/// `wakeline-core` alone, and takes the same options.
#[proc_macro_derive(CoreEvent, attributes(event))]
pub fn derive_core_event(item: TokenStream) -> TokenStream {
    event::derive(item.into(), parse_quote!(::wakeline_core)).into()
}

/// Makes an enum a closed list of event types. A member is `Type` or `Name(path::Type)`.
///
/// The enum gets `Debug`, `Clone` and a `From` for each member. Put other derives below this
/// attribute. It takes `crate = path` if Wakeline is renamed or re-exported.
#[proc_macro_attribute]
pub fn event_set(options: TokenStream, item: TokenStream) -> TokenStream {
    set::event_set(options.into(), item.into(), default_crate_path()).into()
}

/// Makes an enum a closed list of event types. It is `wakeline::event_set` for a crate that depends on
/// `wakeline-core` alone, and takes the same options.
#[proc_macro_attribute]
pub fn core_event_set(options: TokenStream, item: TokenStream) -> TokenStream {
    set::event_set(options.into(), item.into(), parse_quote!(::wakeline_core)).into()
}

/// Makes a function a test that runs in a process of its own. Every recording and listener in it
/// receives the events of all its threads and tasks, and none of other tests.
///
/// The function may be `async`, and may take a `Recording`, which has time stamps and starts before
/// the body. With the feature `tracing`, the events of `tracing` and `log` are recorded too. If the
/// test fails in any way, even by crashing, its last events are printed.
///
/// Put other test attributes, such as `#[tokio::test]` or `#[rstest]`, beneath this one. It takes
/// `crate = path` if Wakeline is renamed or re-exported.
#[cfg(feature = "assertions")]
#[proc_macro_attribute]
pub fn test(options: TokenStream, item: TokenStream) -> TokenStream {
    test::first_stage(options.into(), item.into()).into()
}

/// The second stage of `#[wakeline::test]`.
#[cfg(feature = "assertions")]
#[doc(hidden)]
#[proc_macro_attribute]
pub fn isolated_test(options: TokenStream, item: TokenStream) -> TokenStream {
    test::second_stage(options.into(), item.into()).into()
}

/// What the assertion macros, `pattern!` and `step!` expand to.
#[cfg(feature = "assertions")]
#[doc(hidden)]
#[proc_macro]
pub fn translate_pattern(input: TokenStream) -> TokenStream {
    pattern::translate(input.into()).into()
}

/// Makes a function, or the methods of an `impl` block, launchable on every execution space.
#[cfg(feature = "kernel")]
#[proc_macro_attribute]
pub fn kernel(options: TokenStream, item: TokenStream) -> TokenStream {
    kernel::expand_kernel(options.into(), item.into()).into()
}

/// Makes a function callable from kernels, or a struct usable in them.
#[cfg(feature = "kernel")]
#[proc_macro_attribute]
pub fn device(options: TokenStream, item: TokenStream) -> TokenStream {
    kernel::expand_device(options.into(), item.into()).into()
}

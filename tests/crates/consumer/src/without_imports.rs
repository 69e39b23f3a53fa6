//! No prelude, no imports, and the names that generated code might lean on mean other things.
#![no_implicit_prelude]
#![allow(dead_code, non_camel_case_types, unused_macros)]

mod std {}
mod core {}
mod wakeline {}
struct Result;
struct Option;
struct Some;
struct None;
struct Ok;
struct Err;
struct Vec;
struct Box;
struct bool;
struct usize;
struct str;
struct Captures;

macro_rules! format_args {
    () => {};
}

macro_rules! matches {
    () => {};
}

/// A struct.
#[derive(::renamed::Event, ::core::fmt::Debug, ::core::clone::Clone)]
#[event(crate = ::renamed)]
pub struct Sent<T> {
    /// A generic field.
    pub payload: T,
    /// A nested one.
    #[event(nested)]
    pub state: State,
}

/// An enum.
#[derive(::renamed::Event, ::core::fmt::Debug, ::core::clone::Clone)]
#[event(crate = ::renamed)]
pub enum State {
    /// With a field.
    Tried(u8),
    /// With none.
    Idle,
}

/// A set.
#[::renamed::event_set(crate = ::renamed)]
pub enum Both {
    /// A generic member.
    Sent(Sent<u8>),
    /// A plain one.
    State,
}

/// Uses every macro and every form, with variables named like the macros' own.
fn assert_all(log: &[Both]) -> u8 {
    let (event, probe, values, over, verdict, capture0) = (1, 2, 3, 4, 5, 6);
    let found = ::renamed::contains_in_order!(log, [
        Sent::<u8> { payload: ?n @ gt(event), state: State::Tried(probe | values) | State::Idle },
        !State::Idle,
        repeat(1, [any_order([State::Tried(?m) if m > n, _])]),
    ], "{over}");
    ::renamed::contains_exactly!(log, [_, State::Tried(|n| *n < verdict), State::Idle]);
    ::renamed::contains_none!(log, ::renamed::step!(State::Tried(capture0)));
    ::renamed::contains_times!(log, State::matcher().idle(), ge(1));
    ::renamed::for_every!(log, Sent::<u8> => [State::Idle]);
    ::renamed::pattern![State::Tried(?n)].check(log).unwrap().n + found.n
}

#[::core::prelude::v1::test]
fn the_macros_need_no_imports() {
    let sent = Both::Sent(Sent { payload: 2, state: State::Idle });
    let log = [sent, Both::State(State::Tried(4)), Both::State(State::Idle)];
    ::std::assert_eq!(assert_all(&log), 6);
    ::std::assert!(::std::panic::catch_unwind(|| assert_all(&log[1..])).is_err());
}

#[::renamed::test(crate = ::renamed)]
async fn nor_does_the_test_attribute(events: ::renamed::Recording<State>) -> ::std::io::Result<()> {
    let worker = ::std::thread::Builder::new().spawn(|| ::renamed::emit(State::Idle))?;
    ::std::future::ready(worker.join()).await.unwrap();
    let trace = events.finish();
    ::renamed::contains_exactly!(trace, [State::Idle]);
    ::std::assert!(::renamed::pattern![State::Idle].check_none(&trace).is_err());
    ::std::io::Result::Ok(())
}

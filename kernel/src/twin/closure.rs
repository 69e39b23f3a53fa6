//! Closures. Like a helper, a closure is inlined wherever it is called.
//!
//! The twin of a closure is a `Val<F>`, where `F` is the type of a real closure with the same
//! signature and no body. That lets rustc check it against a bound such as `impl Fn(f64) -> f64`,
//! and infer the types of its parameters from one.

use std::rc::Rc;

use super::call::Frame;
use super::repr::{Object, Repr};
use super::val::{Val, dummy};
use crate::data::Data;
use crate::ir;

/// A closure while it is traced.
#[derive(Clone)]
pub(super) struct Closure {
    /// The places of the variables that it captures.
    captures: Vec<Repr>,
    is_move: bool,
    is_consumed_by_calls: bool,
    /// The function that it is written in, whose rule for overflow it follows.
    frame: Frame,
    /// Traces the body, given the captures and the arguments.
    body: Rc<Body<'static>>,
}

type Body<'a> = dyn Fn(&[Repr], &[Repr]) -> Repr + 'a;

impl Object for Closure {
    /// A copy, which has its own copies of the variables that a `move` closure owns.
    fn snapshot(&self) -> Repr {
        let own = |capture: &Repr| if self.is_move { capture.moved() } else { capture.clone() };
        let captures = self.captures.iter().map(own).collect();
        Repr::Object(Rc::new(Self { captures, ..self.clone() }))
    }
}

impl Repr {
    /// Traces a call of this closure, or of the one that it refers to.
    pub fn call(&self, arguments: &[Repr]) -> Repr {
        let closure: &Closure = self.behind_references().object();
        let copy = closure.is_consumed_by_calls.then(|| closure.snapshot());
        let closure = copy.as_ref().map_or(closure, Repr::object);
        closure.frame.during(|| (closure.body)(&closure.captures, arguments))
    }
}

/// Marks a helper's argument whose only bound is `FnOnce`. If it is `Copy` too, the helper can call
/// it again, and each call then starts from the same state.
pub fn consumed_by_calls<F>(argument: Val<F>) -> Val<F> {
    let Repr::Object(_) = argument.0 else { return argument };
    let closure = Closure { is_consumed_by_calls: true, ..argument.0.object::<Closure>().clone() };
    Repr::Object(Rc::new(closure)).typed()
}

/// A list of `Val`s, as `(a, (b, (c, ())))`.
pub trait List {
    fn to_places(&self, places: &mut Places);

    fn from_places(places: &mut Places) -> Self;
}

/// The members of a [`List`] without their types, last first.
#[derive(Default)]
pub struct Places(Vec<Repr>);

impl List for () {
    fn to_places(&self, _: &mut Places) {}

    fn from_places(_: &mut Places) {}
}

impl<T, Rest: List> List for (Val<T>, Rest) {
    fn to_places(&self, places: &mut Places) {
        self.1.to_places(places);
        places.0.push(self.0.0.clone());
    }

    fn from_places(places: &mut Places) -> Self {
        (places.0.pop().expect("a place for each member").typed(), Rest::from_places(places))
    }
}

fn untyped(list: &impl List) -> Vec<Repr> {
    let mut places = Places::default();
    list.to_places(&mut places);
    places.0.into_iter().rev().collect()
}

fn typed<L: List>(places: &[Repr]) -> L {
    L::from_places(&mut Places(places.iter().rev().cloned().collect()))
}

/// The twin of a closure. The first two closures are never called: one has the signature, and the
/// other calls it, which gives the types of the parameters and the result.
pub fn closure<F, Captures: List, Arguments: List, Output>(
    _: &Val<F>,
    _: F,
    _: impl FnOnce(F, Arguments) -> Output,
    is_move: bool,
    captures: Captures,
    body: fn(Captures, Arguments) -> Val<Output>,
) -> Val<F> {
    let body: Rc<Body<'_>> =
        Rc::new(move |captures, arguments| body(typed(captures), typed(arguments)).0);
    // SAFETY: only the lifetime changes. The closure holds just a function pointer, which borrows
    // nothing, and passes it `Val`s, whose lifetimes are phantom.
    let body = unsafe { std::mem::transmute::<Rc<Body<'_>>, Rc<Body<'static>>>(body) };
    let (captures, frame) = (untyped(&captures), Frame::current());
    Closure { captures, is_move, is_consumed_by_calls: false, frame, body }.snapshot().typed()
}

/// The result type of a closure that exists only for its signature.
pub fn no_result<T>() -> T {
    unreachable!("a signature is never called")
}

/// A call of a closure, whose arguments are yet to be evaluated.
pub struct ClosureCall<Output> {
    closure: Repr,
    output: Val<Output>,
}

impl<Output: Data> ClosureCall<Output> {
    /// The second closure calls the first, so that rustc infers the types. It is never run.
    pub fn of<F>(closure: Val<F>, _: impl FnOnce(F) -> Output) -> Self {
        Self { closure: closure.0, output: Val::inference_slot() }
    }

    pub fn with(self, arguments: impl List) -> Val<Output> {
        // A rejected coercion leaves an argument whose contents do not match its type.
        if ir::is_rejected() {
            return dummy();
        }
        Val::infer_as(&self.output, self.closure.call(&untyped(&arguments)).typed())
    }
}

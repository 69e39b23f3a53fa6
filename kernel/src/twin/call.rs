//! Function calls. A callee's twin runs inside its caller's twin, so every call is inlined in the
//! shader.

use std::any::{TypeId, type_name};
use std::cell::Cell;
use std::marker::PhantomData;

use super::val::{Val, constant, dummy};
use crate::arithmetic::integer::Overflow;
use crate::data::Data;
use crate::ir::{self, Precision, Value};
use crate::tuning::MAX_CALL_DEPTH;

thread_local! {
    static INNERMOST: Cell<Frame> = const { Cell::new(Frame { depth: 0, is_const: false, overflow: Overflow::Wraps, precision: Precision::Exact }) };
}

/// What the code that is being traced takes from the function that it is written in.
#[derive(Clone, Copy)]
pub(super) struct Frame {
    depth: u32,
    is_const: bool,
    overflow: Overflow,
    precision: Precision,
}

impl Frame {
    pub fn current() -> Self {
        INNERMOST.get()
    }

    /// Traces the body of a closure that was written in this frame.
    pub fn during<R>(self, body: impl FnOnce() -> R) -> R {
        let _call = Call { caller: Self { depth: Self::current().depth, ..self }.make_innermost() };
        body()
    }

    /// Returns the frame that was the innermost.
    fn make_innermost(self) -> Self {
        let outer = INNERMOST.replace(self);
        if outer.precision != self.precision {
            ir::replace_precision(self.precision);
        }
        outer
    }
}

/// How the function that is being traced treats integer overflow.
pub(super) fn overflow() -> Overflow {
    INNERMOST.get().overflow
}

/// The result of a call of `min` or `max`. A `const fn` calls Rust's own, which may choose between 0 and
/// -0 differently from a batch, so the CPU must run it natively.
pub(super) fn extreme(result: Value) -> Value {
    if INNERMOST.get().is_const && result.ty.is_float() && ir::is_for_host() {
        ir::reject("a `const fn` takes a minimum or a maximum of floats");
    }
    result
}

/// What `default` gives, as a constant. A user's `Default` may do anything, and the CPU can call it each
/// time, so the CPU runs such a kernel natively.
pub fn default_value<T: Data>(default: impl FnOnce() -> T) -> Val<T> {
    if ir::is_for_host() && type_name::<T>().replace("core::option::", "").contains("::") {
        ir::reject("it calls a `Default` that is not Rust's own");
        return dummy();
    }
    constant(default())
}

/// A guard that each twin holds while it runs. It tracks the call depth, the overflow rule and
/// whether `fast_math` is on.
pub struct Call {
    caller: Frame,
}

impl Call {
    /// Returns `None` if the shader has been rejected. The twin must then return at once, which
    /// ends any recursion. A function that does not set `fast_math` takes its caller's.
    pub fn enter(
        name: &str,
        is_const: bool,
        checks_overflow: bool,
        fast_math: Option<bool>,
    ) -> Option<Self> {
        let caller = INNERMOST.get();
        if caller.depth == MAX_CALL_DEPTH {
            ir::reject(format_args!(
                "`{name}` is recursive, or its calls nest more than {MAX_CALL_DEPTH} deep"
            ));
        }
        // A `const fn` cannot call this function, yet the caller compiled. So on the CPU the name
        // resolves to another function.
        if caller.is_const && !is_const {
            ir::reject(format_args!(
                "a `const fn` calls a `{name}` that is not `#[device]` and hides one that is"
            ));
        }
        if ir::is_rejected() {
            return None;
        }
        // Natively, `sum` and a generic `+` are checked if whichever crate compiles them is. A check too many
        // only sends a batch to the native function.
        let others_check = cfg!(debug_assertions) || caller.overflow == Overflow::Faults;
        let checks_overflow = checks_overflow || others_check && ir::is_for_host();
        let overflow = if checks_overflow { Overflow::Faults } else { Overflow::Wraps };
        let precision = match fast_math {
            None => caller.precision,
            Some(true) => Precision::Fast,
            Some(false) => Precision::Exact,
        };
        Frame { depth: caller.depth + 1, is_const, overflow, precision }.make_innermost();
        Some(Self { caller })
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        self.caller.make_innermost();
    }
}

/// The function that a name resolves to at some place in the program.
///
/// A free function's twin is found through a generated type with the function's name. A plain
/// function of that name can hide the `#[device]` function without hiding the type, and the GPU
/// would then run different code from the CPU. So the caller passes a `Callee` for what the name
/// means to it, and the twin compares that with its own function. Rust cannot compare the two types
/// at compile time, so the error comes from the GPU's launch.
pub struct Callee<Output> {
    id: TypeId,
    name: &'static str,
    output: PhantomData<Output>,
}

impl<Output> Callee<Output> {
    /// The closure calls the function, so that rustc infers its generics. It is never run.
    pub fn of<F>(_: F, _: impl FnOnce(F) -> Output) -> Self {
        Self { id: typeid::of::<F>(), name: type_name::<F>(), output: PhantomData }
    }

    /// Rejects the shader unless both are the same function.
    pub fn require_same(self, helper: Self) {
        if self.id != helper.id {
            ir::reject(format_args!(
                "it calls `{}`, which is not `#[device]` and hides `{}`",
                self.name, helper.name
            ));
        }
    }
}

//! Calls. A callee's twin runs inside its caller's, so every call is inlined.

use std::any::{TypeId, type_name};
use std::cell::Cell;
use std::marker::PhantomData;

use crate::arithmetic::integer::Overflow;
use crate::ir;
use crate::tuning::MAX_CALL_DEPTH;

thread_local! {
    static INNERMOST: Cell<Frame> = const { Cell::new(Frame { depth: 0, is_const: false, overflow: Overflow::Wraps }) };
}

#[derive(Clone, Copy)]
struct Frame {
    depth: u32,
    is_const: bool,
    overflow: Overflow,
}

/// The rule of the function being traced.
pub(super) fn overflow() -> Overflow {
    INNERMOST.get().overflow
}

/// Lives while a function's twin runs.
pub struct Call {
    caller: Frame,
}

impl Call {
    /// `None` tells the twin to return at once.
    pub fn enter(name: &str, is_const: bool, checks_overflow: bool) -> Option<Self> {
        let caller = INNERMOST.get();
        if caller.depth == MAX_CALL_DEPTH {
            ir::reject(format_args!(
                "`{name}` is recursive, or its calls nest more than {MAX_CALL_DEPTH} deep"
            ));
        }
        // Rust has let the caller compile, so it found some other function by this name.
        if caller.is_const && !is_const {
            ir::reject(format_args!(
                "a `const fn` calls a `{name}` that is not `#[device]` and hides one that is"
            ));
        }
        if ir::is_rejected() {
            return None;
        }
        let overflow = if checks_overflow { Overflow::Faults } else { Overflow::Wraps };
        INNERMOST.set(Frame { depth: caller.depth + 1, is_const, overflow });
        Some(Self { caller })
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        INNERMOST.set(self.caller);
    }
}

/// What a function's name means in some place. A twin is found through a type of the same name,
/// which a plain function does not hide, so the twin compares its caller's meaning with its own.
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

    pub fn require_same(self, helper: Self) {
        if self.id != helper.id {
            ir::reject(format_args!(
                "it calls `{}`, which is not `#[device]` and hides `{}`",
                self.name, helper.name
            ));
        }
    }
}

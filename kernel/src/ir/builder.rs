//! The shader that is being built on this thread. It is thread-local so that operators such as
//! `a + b` can record statements without being passed a builder.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fmt::Display;

use wakeline_core::{Error, ErrorKind, Result};

use super::tree::{Block, Operation, Relations, Shader, Source, Statement, Value, Variable, depth};
use super::types::{Precision, Type};
use crate::tuning::{MAX_HOST_STATEMENTS, MAX_NESTING_DEPTH, MAX_STATEMENTS};

/// The first variable of every shader, which holds the invocation's [fault](super::fault) code.
pub(crate) const FAULT: Variable = Variable { id: 0, ty: Type::U32 };

#[derive(Default)]
pub(super) struct Builder {
    pub shader: Shader,
    /// The blocks that enclose the one being written, outermost first. That one is `shader.body`.
    pub outer: Vec<Block>,
    /// How many jump scopes have been opened.
    pub scopes: u32,
    /// The known minimum and maximum of some unsigned results, by their numbers.
    pub bounds: HashMap<u32, (i64, i64)>,
    /// How some unsigned results relate to other values, by their numbers.
    pub relations: HashMap<u32, Relations>,
    /// The `U64` results that are near another value, by their numbers: that value, and the least
    /// and the greatest amount by which they exceed it.
    pub neighbours: HashMap<u32, (Value, i64, i64)>,
    /// Consecutive checks with the same fault code that are not yet recorded: the code, and whether
    /// all passed.
    pub pending_checks: Option<(u32, Value)>,
    /// Whether the shader is for the [CPU](super::host).
    pub is_for_host: bool,
    /// The precision that float operations are being recorded with.
    pub precision: Precision,
    statements: usize,
    rejection: Option<Error>,
}

thread_local! {
    static BUILDER: RefCell<Option<Builder>> = const { RefCell::new(None) };
}

pub(super) fn with_builder<R>(action: impl FnOnce(&mut Builder) -> R) -> R {
    BUILDER.with_borrow_mut(|builder| action(builder.as_mut().expect("no shader is being built")))
}

/// Runs `body`, and returns the operations that it performed on [`Value`]s as a shader. Calls may
/// nest.
///
/// # Errors
///
/// `Unsupported` if a traced kernel is recursive or too large.
pub fn build(workgroup_size: [u32; 3], body: impl FnOnce()) -> Result<Shader> {
    struct Restore(Option<Builder>);
    impl Drop for Restore {
        fn drop(&mut self) {
            BUILDER.set(self.0.take());
        }
    }

    let _restore = Restore(BUILDER.replace(Some(Builder::default())));
    with_builder(|Builder { shader, .. }| {
        shader.workgroup_size = workgroup_size;
        shader.variables.push(FAULT.ty);
    });
    push(Statement::Set(FAULT, Value::u32(0)));
    body();
    if with_builder(|builder| depth(&builder.shader.body)) > MAX_NESTING_DEPTH {
        reject(format_args!("its branches and loops nest more than {MAX_NESTING_DEPTH} deep"));
    }
    let builder = with_builder(std::mem::take);
    match builder.rejection {
        Some(error) => Err(error),
        None => Ok(builder.shader),
    }
}

/// Makes [`build`] return `Unsupported`. Tracing continues to the end, but skips all further calls.
pub(crate) fn reject(reason: impl Display) {
    with_builder(|builder| {
        builder.rejection.get_or_insert_with(|| Error::new(ErrorKind::Unsupported, reason));
    });
}

/// Whether [`build`] is going to return an error.
pub fn is_rejected() -> bool {
    with_builder(|builder| builder.rejection.is_some())
}

/// Whether the code traced so far has a loop whose length depends on the kernel or its data.
pub fn has_user_loops() -> bool {
    with_builder(|builder| builder.shader.has_user_loops)
}

/// Records that the shader has such a loop.
pub fn note_user_loop() {
    with_builder(|builder| builder.shader.has_user_loops = true);
}

pub(crate) fn push(statement: Statement) {
    let (statements, most) = with_builder(|builder| {
        builder.shader.body.push(statement);
        builder.statements += 1;
        (builder.statements, if builder.is_for_host { MAX_HOST_STATEMENTS } else { MAX_STATEMENTS })
    });
    if statements == most {
        reject(format_args!("it has more than {most} operations once calls are inlined"));
    }
}

/// How many results have been numbered.
pub(super) fn value_count() -> u32 {
    with_builder(|builder| builder.shader.values)
}

/// Numbers a new result. The caller must push the statement that defines it.
pub(super) fn new_value(ty: Type) -> Value {
    with_builder(|builder| {
        builder.shader.values += 1;
        Value { ty, source: Source::Computed(builder.shader.values - 1) }
    })
}

/// Numbers a new result that stands for `old`, and so has its type and its precision.
pub(crate) fn new_value_like(old: Value) -> Value {
    let new = new_value(old.ty);
    with_builder(|Builder { shader, .. }| {
        let precision = shader.precision_of(old);
        shader
            .precisions
            .extend((precision != Precision::Exact).then_some((shader.values - 1, precision)));
    });
    new
}

/// Runs `rewrite`, which records statements in place of others, so they do not count towards the limit.
pub(crate) fn without_counting<T>(rewrite: impl FnOnce() -> T) -> T {
    let counted =
        with_builder(|builder| std::mem::replace(&mut builder.statements, MAX_STATEMENTS));
    let result = rewrite();
    with_builder(|builder| builder.statements = counted);
    result
}

pub(crate) fn workgroup_size() -> [u32; 3] {
    with_builder(|builder| builder.shader.workgroup_size)
}

pub(super) fn define(ty: Type, operation: Operation) -> Value {
    let value = new_value(ty);
    let is_arithmetic = match operation {
        Operation::Unary(..) | Operation::Binary(..) | Operation::FusedMultiplyAdd(_) => {
            ty.is_float()
        }
        Operation::Compare(_, x, _) | Operation::Convert(x) => x.ty.is_float(),
        _ => false,
    };
    with_builder(|Builder { shader, precision, .. }| {
        if is_arithmetic && *precision != Precision::Exact {
            shader.precisions.insert(shader.values - 1, *precision);
        }
    });
    push(Statement::Define(value, operation));
    value
}

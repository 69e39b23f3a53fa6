//! The shader under construction on this thread.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fmt::Display;
use std::ops::Range;

use wakeline_core::{Error, ErrorKind, Result};

use super::tree::{Block, Operation, Shader, Source, Statement, Value, Variable, depth};
use super::types::Type;
use crate::tuning::{MAX_NESTING_DEPTH, MAX_STATEMENTS};

/// The first variable of every shader.
pub(super) const FAULT: Variable = Variable { id: 0, ty: Type::U32 };

#[derive(Default)]
pub(super) struct Builder {
    pub shader: Shader,
    /// The blocks around the one being written, which is `shader.body`.
    pub outer: Vec<Block>,
    pub scopes: u32,
    /// The least and greatest that some `U64` results can be.
    pub bounds: HashMap<u32, (i64, i64)>,
    /// A run of checks with one fault code, not yet recorded: the code, and whether all hold.
    pub pending_checks: Option<(u32, Value)>,
    /// The numbers of the values that were computed inside [`approximately`], in order.
    approximate: Vec<Range<u32>>,
    statements: usize,
    rejection: Option<Error>,
}

thread_local! {
    static BUILDER: RefCell<Option<Builder>> = const { RefCell::new(None) };
}

pub(super) fn with_builder<R>(action: impl FnOnce(&mut Builder) -> R) -> R {
    BUILDER.with_borrow_mut(|builder| action(builder.as_mut().expect("no shader is being built")))
}

/// Records what `body` does with values as a shader. Calls may nest.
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
    with_builder(|builder| builder.shader.variables.push(FAULT.ty));
    push(Statement::Set(FAULT, Value::u32(0)));
    body();
    if with_builder(|builder| depth(&builder.shader.body)) > MAX_NESTING_DEPTH {
        reject(format_args!("its branches and loops nest more than {MAX_NESTING_DEPTH} deep"));
    }
    let builder = with_builder(std::mem::take);
    match builder.rejection {
        Some(error) => Err(error),
        None => Ok(Shader { workgroup_size, ..builder.shader }),
    }
}

/// Makes the build fail. Tracing goes on, but calls are no longer followed.
pub(crate) fn reject(reason: impl Display) {
    with_builder(|builder| {
        builder.rejection.get_or_insert_with(|| Error::new(ErrorKind::Unsupported, reason));
    });
}

/// Whether the build will fail.
pub fn is_rejected() -> bool {
    with_builder(|builder| builder.rejection.is_some())
}

/// Whether what has been traced so far has a loop whose length is up to the kernel or its data.
pub fn has_user_loops() -> bool {
    with_builder(|builder| builder.shader.has_user_loops)
}

pub fn note_user_loop() {
    with_builder(|builder| builder.shader.has_user_loops = true);
}

/// Lets the float operations in `compute` be the device's own, which may be a few units off in a
/// quotient and may take subnormal numbers as zero.
pub(crate) fn approximately<T>(compute: impl FnOnce() -> T) -> T {
    let (start, outer) = with_builder(|builder| (builder.shader.values, builder.approximate.len()));
    let result = compute();
    with_builder(|builder| {
        builder.approximate.truncate(outer);
        builder.approximate.push(start..builder.shader.values);
    });
    result
}

pub fn is_approximate(value: Value) -> bool {
    let Source::Computed(number) = value.source else { return false };
    with_builder(|Builder { approximate, .. }| {
        let at = approximate.partition_point(|range| range.end <= number);
        approximate.get(at).is_some_and(|range| range.contains(&number))
    })
}

pub(super) fn push(statement: Statement) {
    let statements = with_builder(|builder| {
        builder.shader.body.push(statement);
        builder.statements += 1;
        builder.statements
    });
    if statements == MAX_STATEMENTS {
        reject(format_args!("it has more than {MAX_STATEMENTS} operations once calls are inlined"));
    }
}

pub(super) fn new_value(ty: Type) -> Value {
    with_builder(|builder| {
        builder.shader.values += 1;
        Value { ty, source: Source::Computed(builder.shader.values - 1) }
    })
}

pub(super) fn define(ty: Type, operation: Operation) -> Value {
    let value = new_value(ty);
    push(Statement::Define(value, operation));
    value
}

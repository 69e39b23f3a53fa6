//! The shader under construction on this thread.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fmt::Display;
use std::ops::Range;

use wakeline_core::{Error, ErrorKind, Result};

use super::{Block, Operation, Shader, Source, Statement, Type, Value, Variable};

/// Far above what a driver compiles in reasonable time. Inlining can grow exponentially.
const MAX_STATEMENTS: usize = 1 << 20;

/// Lavapipe silently ignores conditions that nest more than 80 deep.
const MAX_DEPTH: usize = 64;

#[derive(Default)]
pub(super) struct Builder {
    pub shader: Shader,
    /// The blocks around the one being written, which is `shader.body`.
    pub outer: Vec<Block>,
    pub scopes: u32,
    /// The least and greatest that some `U64` results can be.
    pub bounds: HashMap<u32, (i64, i64)>,
    /// A run of checks with one fault code, not yet recorded: the code, and whether all hold.
    pub checks: Option<(u32, Value)>,
    /// The numbers of the values that were computed inside [`approximately`], in order.
    approximate: Vec<Range<u32>>,
    statements: usize,
    refusal: Option<Error>,
}

thread_local! {
    static BUILDER: RefCell<Option<Builder>> = const { RefCell::new(None) };
}

pub(super) fn with<R>(action: impl FnOnce(&mut Builder) -> R) -> R {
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
    let fault = Variable::new(Value::u32(0));
    debug_assert_eq!(fault, super::fault::FAULT);
    body();
    if with(|builder| super::control::depth(&builder.shader.body)) > MAX_DEPTH {
        refuse(format_args!("its branches and loops nest more than {MAX_DEPTH} deep"));
    }
    let builder = with(std::mem::take);
    match builder.refusal {
        Some(error) => Err(error),
        None => Ok(Shader { workgroup_size, ..builder.shader }),
    }
}

/// Makes the build fail. Tracing goes on, but calls are no longer followed.
pub fn refuse(reason: impl Display) {
    with(|builder| {
        builder.refusal.get_or_insert_with(|| Error::new(ErrorKind::Unsupported, reason));
    });
}

/// Whether the build will fail.
pub fn is_refused() -> bool {
    with(|builder| builder.refusal.is_some())
}

/// Whether what has been traced so far has a loop whose length is up to the kernel or its data.
pub fn has_user_loops() -> bool {
    with(|builder| builder.shader.has_user_loops)
}

pub fn note_user_loop() {
    with(|builder| builder.shader.has_user_loops = true);
}

/// Lets the float operations in `compute` be the device's own, which may be a few units off in a
/// quotient and may take subnormal numbers as zero.
pub fn approximately<T>(compute: impl FnOnce() -> T) -> T {
    let (start, outer) = with(|builder| (builder.shader.values, builder.approximate.len()));
    let result = compute();
    with(|builder| {
        builder.approximate.truncate(outer);
        builder.approximate.push(start..builder.shader.values);
    });
    result
}

pub fn is_approximate(value: Value) -> bool {
    let Source::Computed(number) = value.source else { return false };
    with(|Builder { approximate, .. }| {
        let at = approximate.partition_point(|range| range.end <= number);
        approximate.get(at).is_some_and(|range| range.contains(&number))
    })
}

pub(super) fn push(statement: Statement) {
    let statements = with(|builder| {
        builder.shader.body.push(statement);
        builder.statements += 1;
        builder.statements
    });
    if statements == MAX_STATEMENTS {
        refuse(format_args!("it has more than {MAX_STATEMENTS} operations once calls are inlined"));
    }
}

pub(super) fn fresh(ty: Type) -> Value {
    with(|builder| {
        builder.shader.values += 1;
        Value { ty, source: Source::Computed(builder.shader.values - 1) }
    })
}

pub(super) fn define(ty: Type, operation: Operation) -> Value {
    let value = fresh(ty);
    push(Statement::Define(value, operation));
    value
}

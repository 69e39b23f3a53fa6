//! Jumps out of nested code, for `return`, `break` and `continue`.

use super::builder::{push, with_builder};
use super::control::{
    append, append_if, block, break_if, break_loop, close_block, if_then, open_block,
};
use super::fault::flush_checks;
use super::tree::{Block, Statement, Value, Variable, any};

/// A stretch of code that can be left from any depth of branches and loops.
pub(crate) struct JumpScope(u32);

impl JumpScope {
    pub(crate) fn open() -> Self {
        open_block();
        with_builder(|builder| {
            builder.scopes += 1;
            Self(builder.scopes)
        })
    }

    /// Jumps to the end of the scope.
    pub(crate) fn leave(&self) {
        flush_checks();
        push(Statement::Leave(self.0));
    }

    /// Ends the scope. SPIR-V can break out of only one loop at a time, so each jump is rewritten
    /// to set a flag that skips the rest of the scope.
    pub(crate) fn close(self) {
        let body = close_block();
        if any(&body, &|statement| self.is_left_by(statement)) {
            let left = Variable::new(Value::bool(false));
            self.append_with_flag(body, left, false);
        } else {
            append(body);
        }
    }

    fn is_left_by(&self, statement: &Statement) -> bool {
        matches!(statement, Statement::Leave(scope) if *scope == self.0)
    }

    /// Appends `body` with its jumps replaced by setting `left`. Inside a loop, a jump also breaks.
    /// Outside one, the statements after it run only if `left` is unset. Those tests follow each
    /// other rather than nest, so that many jumps do not make the shader deep.
    fn append_with_flag(&self, body: Block, left: Variable, in_loop: bool) {
        let rewrite = |body, in_loop| block(|| self.append_with_flag(body, left, in_loop));
        let (mut rest, mut is_guarded) = (body.into_iter(), false);
        while rest.len() > 0 {
            let is_reached = if is_guarded { !left.get() } else { Value::bool(true) };
            let may_leave = |statement: &Statement| {
                any(std::slice::from_ref(statement), &|inner| self.is_left_by(inner))
            };
            let plain = rest.as_slice().iter().take_while(|it| !may_leave(it)).count();
            if_then(is_reached, || {
                append(rest.by_ref().take(plain).collect());
                match rest.next() {
                    None => {}
                    Some(Statement::If { condition, then, otherwise }) => {
                        append_if(condition, rewrite(then, in_loop), rewrite(otherwise, in_loop));
                    }
                    Some(Statement::Loop(body)) => {
                        push(Statement::Loop(rewrite(body, true)));
                        if in_loop {
                            break_if(left.get());
                        }
                    }
                    Some(_) => {
                        left.set(Value::bool(true));
                        if in_loop {
                            break_loop();
                        }
                        rest = Block::new().into_iter();
                    }
                }
            });
            is_guarded = !in_loop;
        }
    }
}

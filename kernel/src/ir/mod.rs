mod bounds;
mod builder;
mod control;
mod fault;
mod memory;
mod scope;
mod tree;
mod types;
mod value;

pub(crate) use scope::JumpScope;
pub use {builder::*, control::*, fault::*, memory::*, tree::*, types::Type, value::Operand};

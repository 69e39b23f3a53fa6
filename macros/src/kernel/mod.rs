mod atomic_path;
mod body;
mod classify;
mod device;
mod dispatch;
mod function;
mod functor;
mod hidden_methods;
mod method_lookup;
mod names;
mod narrowing;
mod options;
mod signature;
mod syntax;
mod twin;

pub use dispatch::{expand_device, expand_kernel};

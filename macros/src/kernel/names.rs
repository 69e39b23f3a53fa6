//! The names of generated items that several files must agree on. `wakeline-kernel` uses the same
//! prefixes for the built-in methods.

use proc_macro2::Span;
use quote::format_ident;
use syn::Ident;

/// `name` with a prefix. It keeps the span, so errors point at `name` and hygiene treats both alike.
pub fn prefixed(prefix: &str, name: &Ident) -> Ident {
    format_ident!("{prefix}{}", name, span = name.span())
}

/// The twin of a method or an associated function.
pub fn twin(function: &Ident) -> Ident {
    prefixed("trace_", function)
}

/// What a twin calls in place of a method.
pub fn twin_method(function: &Ident) -> Ident {
    prefixed("__method_", function)
}

/// What the CPU's code calls in place of a method or an associated function.
pub fn cpu_method(function: &Ident) -> Ident {
    prefixed("__device_", function)
}

/// What the CPU's code calls in a `fast_math` function. Floats have cheaper variants of some methods.
pub fn fast_cpu_method(function: &Ident) -> Ident {
    let has_variant = ["sin", "cos", "sin_cos", "tan", "powf"].iter().any(|name| function == name);
    if has_variant { prefixed("__fast_", function) } else { cpu_method(function) }
}

/// A twin's parameter, which its body then takes apart with the function's own pattern.
pub fn argument(position: usize) -> Ident {
    format_ident!("__argument_{position}", span = Span::mixed_site())
}

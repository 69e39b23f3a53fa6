//! The built-in methods of numbers that yield to a program's own of the same name. The module
//! `method_table` of `wakeline-kernel` explains how.

use syn::{Error, Ident, ReceiverKind, Result, Signature};

#[rustfmt::skip]
const NAMES: [&str; 27] = [
    "asinh", "acosh", "atanh", "is_subnormal", "next_up", "next_down", "midpoint",
    "cmp", "partial_cmp", "total_cmp", "to_le_bytes", "to_be_bytes", "to_ne_bytes",
    "checked_add", "checked_sub", "checked_mul", "checked_div", "checked_rem", "checked_div_euclid",
    "checked_rem_euclid", "checked_neg", "checked_shl", "checked_shr", "checked_pow",
    "checked_ilog2", "checked_abs", "checked_add_signed",
];

/// Whether device code calls a method of this name on a copy of its receiver.
pub fn is_yielding(method: &Ident) -> bool {
    NAMES.iter().any(|name| method == name)
}

/// Rejects a method that would change only that copy.
pub fn check(signature: &Signature) -> Result<()> {
    let name = &signature.ident;
    match signature.receiver().map(|receiver| &receiver.kind) {
        Some(ReceiverKind::Reference(.., Some(_))) if is_yielding(name) => Err(Error::new_spanned(
            name,
            format!(
                "numbers have a `{name}` too, so in a kernel it cannot take `&mut self`: rename it"
            ),
        )),
        _ => Ok(()),
    }
}

//! The fields of a struct of views. Such a struct is not `Data`, so a field is found by its name.

use super::repr::Repr;
use super::val::{Val, constant};
use crate::param::ViewStruct;

/// The struct with these fields, whose types do not matter.
pub fn view_struct<S, const N: usize>(fields: [Val<()>; N]) -> Val<S> {
    Repr::Parts(fields.into_iter().map(|field| field.0).collect()).typed()
}

/// The counterparts of the methods of a `Val` of `Data`, which method lookup prefers wherever those
/// apply.
pub trait ViewStructFields<S> {
    fn named_field<F>(&self, part: impl FnOnce(S) -> F, name: &str) -> Val<F>;

    fn named_variant_field<F>(&self, part: impl FnOnce(S) -> Option<F>, name: &str) -> Val<F> {
        self.named_field(|whole| part(whole).expect("a struct has one variant"), name)
    }

    fn is_variant(&self, _: impl FnOnce(S) -> bool) -> Val<bool> {
        constant(true)
    }
}

impl<S: ViewStruct> ViewStructFields<S> for Val<S> {
    fn named_field<F>(&self, _: impl FnOnce(S) -> F, name: &str) -> Val<F> {
        let Repr::Parts(fields) = &self.0 else { unreachable!("a struct of views has parts") };
        let position = S::NAMES.iter().position(|own| *own == name).expect("rustc found the field");
        fields[position].clone().typed()
    }
}

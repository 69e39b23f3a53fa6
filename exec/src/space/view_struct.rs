//! Passes a struct of views to a kernel. For `Csr<'a>`, `#[device]` writes a struct `CsrViews<E>`
//! that owns the views, and implements [`OwnsViews`] for it.

use std::marker::PhantomData;

use wakeline_kernel::param::{Struct, ViewStruct};

use super::bound::AsArgument;
use super::interface::ExecutionSpace;
use crate::launch::{Arguments, ViewArgument};

/// The argument for a parameter of the type `S`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not hold the views of `{S}`",
    note = "for a parameter `Name<'_>`, pass a reference to a `NameViews`"
)]
pub trait OwnsViews<S, E: ExecutionSpace> {
    /// The argument for each field.
    fn fields(&self) -> FieldArguments<S, E>;
}

/// The arguments for the fields of `S`, whose positions count from its first field.
pub struct FieldArguments<S, E: ExecutionSpace>(Arguments<E>, PhantomData<S>);

impl<S: ViewStruct, E: ExecutionSpace> FieldArguments<S, E> {
    /// Takes the fields as nested pairs.
    #[inline(always)]
    #[expect(private_bounds)]
    pub fn new(fields: impl AsArgument<S::Fields, E>) -> Self {
        let mut arguments = Arguments::default();
        fields.pass(0)(&mut arguments);
        Self(arguments, PhantomData)
    }
}

impl<S, E: ExecutionSpace, Owner: OwnsViews<S, E>> AsArgument<Struct<S>, E> for &Owner {
    #[inline(always)]
    fn pass(self, first: u16) -> impl FnOnce(&mut Arguments<E>) {
        let Arguments { views, words, .. } = self.fields().0;
        move |all| {
            let moved =
                |view: ViewArgument<E>| ViewArgument { position: first + view.position, ..view };
            all.views.extend(views.into_iter().map(moved));
            all.words.extend(words);
        }
    }
}

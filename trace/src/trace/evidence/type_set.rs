//! A set of event types as a value, so that evidence need not be generic.

use std::any::TypeId;

use wakeline_core::EventSet;

/// The identity and the functions of an [`EventSet`].
#[derive(Clone, Copy)]
pub(crate) struct TypeSet {
    pub id: TypeId,
    pub includes: fn(TypeId) -> bool,
    for_each_path: fn(&mut dyn FnMut(&'static str)),
}

impl TypeSet {
    pub const fn of<S: EventSet + ?Sized>() -> &'static Self {
        const { &Self { id: TypeId::of::<S>(), includes: S::includes, for_each_path: S::for_each_path } }
    }

    pub fn is_all(&self) -> bool {
        self.id == TypeId::of::<dyn wakeline_core::AnyEvent>()
    }

    /// Whether the set lists a type whose path passes `test`. The set of all types lists none.
    pub fn names(&self, test: impl Fn(&str) -> bool) -> bool {
        let mut is_named = false;
        (self.for_each_path)(&mut |path| is_named = is_named || test(path));
        is_named
    }

    /// Like [`names`](Self::names), but true for the set of all types.
    pub fn may_hold(&self, test: impl Fn(&str) -> bool) -> bool {
        self.is_all() || self.names(test)
    }
}

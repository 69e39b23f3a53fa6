//! x

use std::any::TypeId;

use wakeline_core::EventSet;

/// An [`EventSet`] as a value.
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

    /// Whether it names a type whose path passes `test`. The set of all types names none.
    pub fn names(&self, test: impl Fn(&str) -> bool) -> bool {
        let mut is_named = false;
        (self.for_each_path)(&mut |path| is_named = is_named || test(path));
        is_named
    }

    pub fn may_hold(&self, test: impl Fn(&str) -> bool) -> bool {
        self.is_all() || self.names(test)
    }
}

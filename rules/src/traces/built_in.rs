//! The built-in types of event, by name.

use std::rc::Rc;
use std::sync::LazyLock;

use wakeline_core::{AnyEvent, Event};
use wakeline_trace::__private::LeafBuilder;
use wakeline_trace::__private::for_rules::{BuiltInVisitor, Leaf, for_each_built_in, only};
use wakeline_trace::Trace;

use crate::pattern::{Captures, Field};

type MakeLeaf = for<'p> fn(&'p [Field], Rc<Captures>) -> Box<dyn Leaf<Trace> + 'p>;

pub struct BuiltIn {
    /// An event of the type, which shows its name and its fields.
    pub example: Box<dyn AnyEvent>,
    pub leaf: MakeLeaf,
    pub only: fn(&Trace) -> Trace,
}

pub static BUILT_IN: LazyLock<Vec<BuiltIn>> = LazyLock::new(|| {
    struct List(Vec<BuiltIn>);

    impl BuiltInVisitor for List {
        fn visit<E: Event + Default>(&mut self) {
            self.0.push(BuiltIn {
                example: Box::new(E::default()),
                leaf: leaf::<E>,
                only: only::<E>,
            });
        }
    }

    let mut list = List(Vec::new());
    for_each_built_in(&mut list);
    list.0
});

pub fn built_in(name: &str) -> Option<&'static BuiltIn> {
    BUILT_IN.iter().find(|it| it.example.event_name() == name)
}

fn leaf<E: Event>(fields: &[Field], captures: Rc<Captures>) -> Box<dyn Leaf<Trace> + '_> {
    LeafBuilder::UNKNOWN
        .shape(captures, |event: &E, captures, probe| captures.test_fields(fields, event, probe))
}

//! Matchers for lengths and elements.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::fmt;
use std::rc::Rc;
use std::sync::Arc;

use wakeline_core::Label;
use wakeline_core::internal::{AsValue, Converted};

use super::{IntoMatcher, Matcher, MatcherList};

/// What [`len`] and [`is_empty`] take: collections, and text, which counts bytes.
pub trait Length {
    /// The number of elements or bytes.
    fn length(&self) -> usize;
}

/// What [`each`], [`has_element`] and [`elements`] take.
pub trait Elements {
    /// The type of one element.
    type Element;

    /// The elements, in the collection's order.
    fn elements(&self) -> impl Iterator<Item = &Self::Element>;
}

macro_rules! lengths {
    ($([$($generics:tt)*] $type:ty;)+) => {$(
        impl<$($generics)*> Length for $type {
            fn length(&self) -> usize {
                self.len()
            }
        }
    )+};
}

macro_rules! collections {
    ($([$($generics:tt)*] $type:ty;)+) => {$(
        lengths!([$($generics)*] $type;);

        impl<$($generics)*> Elements for $type {
            type Element = E;

            fn elements(&self) -> impl Iterator<Item = &E> {
                self.iter()
            }
        }
    )+};
}

macro_rules! pointers {
    ($([$($bound:tt)*] $pointer:ty;)+) => {$(
        impl<C: Length + ?Sized $($bound)*> Length for $pointer {
            fn length(&self) -> usize {
                (**self).length()
            }
        }

        impl<C: Elements + ?Sized $($bound)*> Elements for $pointer {
            type Element = C::Element;

            fn elements(&self) -> impl Iterator<Item = &C::Element> {
                (**self).elements()
            }
        }
    )+};
}

lengths!([] str; [] String; [] Label; [K, V] BTreeMap<K, V>; [K, V, S] HashMap<K, V, S>;);
collections! {
    [E] [E];
    [E, const N: usize] [E; N];
    [E] Vec<E>;
    [E] VecDeque<E>;
    [E] BTreeSet<E>;
    [E, S] HashSet<E, S>;
}
pointers!([] &C; [] Box<C>; [] Rc<C>; [] Arc<C>; [+ ToOwned] Cow<'_, C>;);

pub struct Len<M, K>(Converted<M, K>);

/// A collection or text whose length is `length`: a number or a matcher.
///
/// ```
/// # use wakeline::matchers::*;
/// let matcher = len(ge(2));
/// assert!(matcher.matches(&[1, 2]) && !matcher.matches(&[1]));
/// ```
pub fn len<K, M: IntoMatcher<usize, K>>(length: M) -> Len<M, K> {
    Len(length.into_matcher())
}

/// A collection or text of length 0.
///
/// ```
/// # use wakeline::matchers::*;
/// let matcher = is_empty();
/// assert!(matcher.matches("") && !matcher.matches("a"));
/// ```
pub fn is_empty() -> Len<usize, AsValue> {
    len(0)
}

impl<T: Length + ?Sized, K, M: IntoMatcher<usize, K>> Matcher<T> for Len<M, K> {
    fn matches(&self, value: &T) -> bool {
        self.0.matches(&value.length())
    }

    fn describe(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a length of {}", self.0.description())
    }
}

macro_rules! quantifiers {
    ($($(#[$doc:meta])* $function:ident $name:ident $method:ident $words:literal;)+) => {$(
        pub struct $name<M, K>(Converted<M, K>);

        $(#[$doc])*
        pub fn $function<M, K>(matcher: M) -> $name<M, K> {
            $name(Converted::new(matcher))
        }

        impl<T: Elements + ?Sized, K, M: IntoMatcher<T::Element, K>> Matcher<T> for $name<M, K> {
            fn matches(&self, value: &T) -> bool {
                value.elements().$method(|element| self.0.matches(element))
            }

            fn describe(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, $words, self.0.description())
            }
        }
    )+};
}

quantifiers! {
    /// A collection whose elements all match. An empty one does.
    ///
    /// ```
    /// # use wakeline::matchers::*;
    /// let matcher = each(gt(0));
    /// assert!(matcher.matches(&[1, 2]) && !matcher.matches(&[1, 0]));
    /// ```
    each Each all "each element to be {}";
    /// A collection with at least one element that matches.
    ///
    /// ```
    /// # use wakeline::matchers::*;
    /// let matcher = has_element(2);
    /// assert!(matcher.matches(&[1, 2]) && !matcher.matches(&[1, 3]));
    /// ```
    has_element HasElement any "some element to be {}";
}

pub struct ElementsAre<L, K>(Converted<L, K>);

/// A collection with one element for each of `matchers`, in order: `elements((1, gt(1)))`.
///
/// ```
/// # use wakeline::matchers::*;
/// let matcher = elements((1, gt(1)));
/// assert!(matcher.matches(&[1, 5]) && !matcher.matches(&[5, 1]));
/// ```
pub fn elements<L, K>(matchers: L) -> ElementsAre<L, K> {
    ElementsAre(Converted::new(matchers))
}

impl<T: Elements + ?Sized, K, L: MatcherList<T::Element, K>> Matcher<T> for ElementsAre<L, K> {
    fn matches(&self, value: &T) -> bool {
        let (list, mut elements) = (&self.0.0, value.elements());
        (0..list.count()).all(|index| elements.next().is_some_and(|e| list.accepts_at(index, e)))
            && elements.next().is_none()
    }

    fn describe(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("[")?;
        self.0.0.describe_all(", ", f)?;
        f.write_str("]")
    }
}

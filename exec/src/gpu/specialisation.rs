//! Chooses what a large launch's shader may assume about its [words](super::abi).
//!
//! A shader that knows the extents and the integer arguments needs few bounds checks, no divisions, and
//! can unroll short loops. So a kernel's first *variant* assumes that all of them stay as they are. If
//! a later launch breaks that promise, the next variant assumes less about the words that have changed:
//! that they stay below a size of the launch, that they fit 31 bits, or nothing.

use std::collections::HashMap;
use std::hash::Hash;
use std::iter;

use super::abi::{Fact, Role, VECTOR_ALIGNMENT};
use super::tuning::{MAX_EXACT_VARIANTS, MAX_VARIANTS, MIN_LIMITING_SIZE};

/// The greatest size of a narrow launch.
const NARROW: u64 = i32::MAX as u64;

/// The variants of each kernel, in the order in which they were made.
pub(super) struct Variants<K>(HashMap<K, Vec<&'static [Fact]>, foldhash::fast::FixedState>);

impl<K> Default for Variants<K> {
    fn default() -> Self {
        Self(HashMap::default())
    }
}

impl<K: Clone + Eq + Hash> Variants<K> {
    /// A fact that holds for each word, or none at all if the kernel has used up its variants.
    pub fn choose(&mut self, kernel: &K, words: &[u64], roles: &[Role]) -> &'static [Fact] {
        let known = self.0.get(kernel).map_or(&[][..], |it| it);
        let holds =
            |facts: &[Fact]| iter::zip(facts, words).all(|(fact, &word)| fact.holds_for(word));
        if let Some(facts) = known.iter().find(|facts| holds(facts)) {
            return facts;
        }
        if known.len() == MAX_VARIANTS {
            return &[];
        }
        // Views of other extents are another problem, such as the next level of a multigrid.
        let is_same_problem = |facts: &[Fact]| {
            let mut extents = facts.iter().zip(words).zip(roles).filter(|it| *it.1 == Role::Extent);
            known.len() >= MAX_EXACT_VARIANTS
                || extents.all(|((fact, &word), _)| fact.holds_for(word))
        };
        let exact = iter::zip(words, roles).map(|(&word, &role)| strongest(word, role));
        let facts: Vec<_> = match known.iter().rfind(|facts| is_same_problem(facts)) {
            _ if known.len() == MAX_VARIANTS - 1 => exact.map(Fact::without_its_value).collect(),
            Some(earlier) => widened(earlier, words, roles),
            None => exact.collect(),
        };
        // There are few, and each is in the key of a shader, which is never freed.
        let facts = &*facts.leak();
        self.0.entry(kernel.clone()).or_default().push(facts);
        facts
    }
}

impl Fact {
    /// What is left for the last variant, which should suit most later launches.
    fn without_its_value(self) -> Self {
        match self {
            Self::Exactly(word @ ..=NARROW) => Self::Between(least(word, word), NARROW),
            _ => Self::Unknown,
        }
    }
}

/// A size that has never been 0 is expected not to become so. `n - 1` then needs no 64 bits.
fn least(a: u64, b: u64) -> u64 {
    a.min(b).min(1)
}

fn strongest(word: u64, role: Role) -> Fact {
    match role {
        Role::Other => Fact::Unknown,
        Role::Address if word.is_multiple_of(VECTOR_ALIGNMENT) => Fact::Aligned,
        Role::Address => Fact::Unknown,
        Role::Extent | Role::Bound | Role::Derived => Fact::Exactly(word),
    }
}

/// Facts that hold wherever the `earlier` ones do, and for `words` too.
fn widened(earlier: &[Fact], words: &[u64], roles: &[Role]) -> Vec<Fact> {
    let size = |at: usize| {
        let is_size =
            matches!(roles[at], Role::Extent | Role::Bound) && words[at] >= MIN_LIMITING_SIZE;
        (is_size && earlier[at] == Fact::Exactly(words[at])).then(|| [words[at] - 1, words[at]])
    };
    let limits: Vec<_> = (0..words.len()).filter_map(size).flatten().collect();
    let widen = |((&fact, &word), &role): ((&Fact, &u64), &Role)| match fact {
        _ if fact.holds_for(word) => fact,
        Fact::Exactly(old @ low) | Fact::Between(low, old) if old.max(word) <= NARROW => {
            let fitting =
                limits.iter().copied().filter(|&it| role == Role::Bound && it >= old.max(word));
            Fact::Between(least(low, word), fitting.fold(NARROW, u64::min))
        }
        _ => Fact::Unknown,
    };
    earlier.iter().zip(words).zip(roles).map(widen).collect()
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use proptest::prelude::*;

    use super::*;
    use Fact::*;

    const ROLES: [Role; 4] = [Role::Address, Role::Extent, Role::Bound, Role::Other];

    #[test]
    fn an_argument_that_counts_up_to_an_extent_takes_two_variants() {
        let mut variants = Variants::default();
        let mut choose = |step| variants.choose(&(), &[256, 1000, step, step], &ROLES);
        assert_eq!(choose(0), [Aligned, Exactly(1000), Exactly(0), Unknown]);
        for step in 1..1000 {
            assert_eq!(choose(step), [Aligned, Exactly(1000), Between(0, 999), Unknown]);
        }
        assert_eq!(choose(5000)[2], Between(0, NARROW));
        assert_eq!(choose(u64::MAX)[2], Unknown);
    }

    #[test]
    fn the_first_few_extents_get_a_variant_each_and_the_others_share_one() {
        let mut variants = Variants::default();
        let extents = (100..200).map(|extent| variants.choose(&(), &[8, extent, 5, 0], &ROLES));
        let (exact, shared): (Vec<_>, Vec<_>) = extents.partition(|it| matches!(it[1], Exactly(_)));
        assert_eq!(exact.len(), MAX_EXACT_VARIANTS);
        assert!(shared.iter().all(|it| *it == [Unknown, Between(1, NARROW), Exactly(5), Unknown]));
    }

    #[test]
    fn the_facts_always_hold_and_the_variants_are_few() {
        let word = prop_oneof![0_u64..40, 990_u64..1010, NARROW - 2..NARROW + 2, any::<u64>()];
        let launches = prop::collection::vec(prop::collection::vec(word, 16), 100);
        let mut runner = proptest::test_runner::TestRunner::deterministic();
        let check = |launches: Vec<Vec<u64>>| {
            let (mut variants, mut seen) = (Variants::default(), HashSet::new());
            let mut words = launches[0].clone();
            for (number, next) in launches.iter().enumerate() {
                words[number % 16] = next[0];
                let facts = variants.choose(&(), &words, &ROLES.repeat(4));
                prop_assert!(iter::zip(facts, &words).all(|(fact, &word)| fact.holds_for(word)));
                seen.insert(facts);
            }
            prop_assert!(seen.len() <= MAX_VARIANTS + 1);
            Ok(())
        };
        runner.run(&launches, check).unwrap();
    }
}

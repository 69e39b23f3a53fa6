//! Enums, and the patterns that take them apart.

use std::cmp::Ordering;

use wakeline::Result;
use wakeline::kernel::Data;
use wakeline::prelude::*;

use crate::oracle::{agree, combinations};

wakeline_tests::both_spaces!(
    variants_are_built_and_matched,
    patterns_look_through_references,
    enums_nest_in_structs_arrays_and_each_other,
    fieldless_enums_are_cast_and_compared,
    equality_is_the_derived_one_or_your_own,
    alternatives_bind_names,
    conditions_bind_names,
    an_enum_is_an_argument_and_a_reduced_value,
);

#[device]
#[derive(Debug, Clone, Copy, PartialEq)]
enum Hit {
    Miss,
    Wall { depth: f32, side: i32 },
    Ball(u64, bool),
}

#[device]
impl Hit {
    fn new(n: u32) -> Self {
        match n % 3 {
            0 => Self::Miss,
            1 => Hit::Wall { side: -(n as i32), depth: n as f32 / 2.0 },
            _ => Self::Ball(u64::from(n) << 33, n > 3),
        }
    }

    fn score(&self) -> u64 {
        match self {
            Self::Miss => 1,
            Self::Wall { side: -1, .. } => 2,
            Self::Wall { depth, side } => (*depth * 10.0) as u64 + side.unsigned_abs() as u64,
            Self::Ball(id, true) => id + 3,
            &Self::Ball(id, _) => id + 4,
        }
    }

    fn deepen(&mut self) {
        match self {
            Self::Wall { depth, .. } => *depth += 1.0,
            Self::Ball(_, is_hot) => *is_hot = !*is_hot,
            Self::Miss => *self = Self::Ball(7, false),
        }
    }
}

fn variants_are_built_and_matched<E: ExecutionSpace>(exec: &E) {
    const FAR: Hit = Hit::Wall { depth: 2.0, side: -4 };
    let function = function!(|n: u32| -> [u64; 3] {
        use Hit::Miss;
        let hit = Hit::new(n);
        let kind = match hit {
            Miss => 0,
            FAR => 1,
            Hit::Wall { depth, .. } if depth > 3.0 => 2,
            Hit::Ball(..) => 3,
            _ => 4,
        };
        [kind, hit.score(), matches!(hit, Hit::Ball(_, false) | Hit::Miss).into()]
    });
    agree(exec, 0..9, function);
}

fn patterns_look_through_references<E: ExecutionSpace>(exec: &E) {
    let function = function!(|n: u32| -> [u64; 3] {
        let mut hits = [Hit::new(n), Hit::new(n + 1)];
        hits[n as usize % 2].deepen();
        let mut pair = (n, [1_u64, 2]);
        let (count, [_, last]) = &mut pair;
        *last += u64::from(*count);
        let both = match (&hits[0], &&hits[1]) {
            (Hit::Wall { side, .. }, Hit::Ball(id, _)) => id + *side as u32 as u64,
            (.., Hit::Miss) => 5,
            _ => 6,
        };
        [hits[0].score() ^ hits[1].score(), pair.1[1], both]
    });
    agree(exec, 0..9, function);
}

#[device]
#[derive(Clone, Copy)]
enum Either<A, B> {
    Left(A),
    Right { value: B },
}

#[device]
#[derive(Clone, Copy)]
enum Only {
    One(i64, u32),
}

fn enums_nest_in_structs_arrays_and_each_other<E: ExecutionSpace>(exec: &E) {
    #[device]
    #[derive(Clone, Copy)]
    struct Ray {
        id: u32,
        only: Only,
        hits: [Hit; 3],
        last: Either<Hit, Option<[u32; 2]>>,
        weight: u64,
    }

    let function = function!(|n: u32| -> [u64; 4] {
        let last = if n.is_multiple_of(2) {
            Either::Left(Hit::new(n))
        } else {
            Either::Right { value: if n > 4 { Some([n, 8]) } else { None } }
        };
        let mut ray = Ray { id: n, only: Only::One(-3, n), hits: [Hit::Miss; 3], last, weight: 9 };
        ray.hits[n as usize % 3] = Hit::new(n + 1);
        let Only::One(_, own) = ray.only;
        let inner = match ray.last {
            Either::Left(Hit::Ball(id, _)) => id,
            Either::Left(other) => other.score(),
            Either::Right { value: Some([a, b]) } => u64::from(a * b),
            Either::Right { value: None } => 0,
        };
        [inner, ray.hits[n as usize / 4].score(), ray.weight, u64::from(ray.id + own)]
    });
    agree(exec, 0..12, function);
}

fn fieldless_enums_are_cast_and_compared<E: ExecutionSpace>(exec: &E) {
    #[device]
    #[derive(Clone, Copy, PartialEq)]
    enum Axis {
        X,
        Y,
        Z,
    }

    #[device]
    #[derive(Clone, Copy, PartialEq)]
    #[repr(i64)]
    enum Charge {
        Down = -1,
        Neutral,
        Huge = 1 << 40 | 5,
    }

    #[device]
    #[derive(Clone, Copy)]
    enum Single {
        Seven = 7,
    }

    let function = function!(|n: usize| -> [i64; 7] {
        let axis = [Axis::X, Axis::Y, Axis::Z][n];
        let charge = [Charge::Huge, Charge::Down, Charge::Neutral][axis as usize];
        let (single, order) = (Single::Seven, [Ordering::Less, Ordering::Greater][n % 2]);
        [
            charge as i64,
            (charge as u32).into(),
            Axis::Z as i64,
            (axis == Axis::Y).into(),
            (charge != Charge::Down).into(),
            single as i64,
            order as i64,
        ]
    });
    agree(exec, 0..4, function);
}

fn equality_is_the_derived_one_or_your_own<E: ExecutionSpace>(exec: &E) {
    #[device]
    #[derive(Clone, Copy)]
    struct Parity(u32);

    #[device]
    impl PartialEq for Parity {
        fn eq(&self, other: &Self) -> bool {
            assert!(self.0 != 0, "zero has no parity here");
            self.0 % 2 == other.0 % 2
        }
    }

    #[device]
    #[derive(Clone, Copy, PartialEq)]
    struct Tagged(u32, Option<Parity>);

    let function = function!(|[a, b]: [u32; 2]| -> [u32; 5] {
        let tagged = |n: u32| Tagged(n / 4, if n == 3 { None } else { Some(Parity(n)) });
        let not_a_number = Hit::Wall { depth: f32::NAN, side: 0 };
        [
            (Hit::new(a) == Hit::new(b)).into(),
            (tagged(a) != tagged(b)).into(),
            ([a, 1] == [b, 1]).into(),
            ((a, Some(b)) == (b, Some(2))).into(),
            (not_a_number == Hit::Wall { depth: f32::NAN, side: 0 }).into(),
        ]
    });
    agree(exec, combinations(&[0, 1, 2, 3, 4, 6]), function);
}

fn alternatives_bind_names<E: ExecutionSpace>(exec: &E) {
    let function = function!(|[a, b]: [u32; 2]| -> [u32; 3] {
        let mut either = if a < b { Either::Left(a) } else { Either::Right { value: b + 10 } };
        let (Either::Left(inner) | Either::Right { value: inner }) = &mut either;
        *inner += 100;
        let (Either::Left(mut copy) | Either::Right { value: mut copy }) = either;
        copy += 1;
        let first_that_matches = match (a, b, 5) {
            (0, x, y) | (y, 0..2, x) => x * 10 + y,
            _ => 99,
        };
        [copy, first_that_matches, matches!(either, Either::Left(100)).into()]
    });
    agree(exec, combinations(&[0, 1, 2]), function);
}

fn conditions_bind_names<E: ExecutionSpace>(exec: &E) {
    let function = function!(|[a, b]: [u32; 2]| -> [u64; 4] {
        let id = 50;
        let chained = if let Hit::Wall { side, .. } = Hit::new(a)
            && 12 / b > 2
            && let Hit::Ball(id, _) = Hit::new(side.unsigned_abs() + b)
        {
            id
        } else if let 0..3 = a {
            id + 1
        } else {
            id
        };
        let (mut hit, mut turns) = (Hit::new(a), 0);
        while let Hit::Wall { depth, .. } = &mut hit
            && *depth < 4.0
        {
            *depth += 1.5;
            turns += 1;
        }
        let guarded = match Hit::new(b) {
            Hit::Ball(big, _) if let Hit::Miss = Hit::new(a) => big,
            _ => 0,
        };
        let Hit::Ball(id, _) = Hit::new(a + b) else {
            return [chained, turns, guarded, id];
        };
        [chained, turns, guarded, id]
    });
    agree(exec, combinations(&[0, 1, 2, 3, 4, 5, 7]), function);
}

fn an_enum_is_an_argument_and_a_reduced_value<E: ExecutionSpace>(exec: &E) -> Result<()> {
    struct Deepest;

    #[device]
    impl Reducer<Hit> for Deepest {
        fn identity() -> Hit {
            Hit::Miss
        }

        fn join(a: Hit, b: Hit) -> Hit {
            match (a, b) {
                (Hit::Wall { depth: old, .. }, Hit::Wall { depth, .. }) if depth > old => b,
                (Hit::Wall { .. }, _) => a,
                (_, Hit::Wall { .. }) => b,
                _ => Hit::Miss,
            }
        }
    }

    #[kernel]
    fn cast(i: usize, at_five: Option<Hit>) -> Hit {
        if let (5, Some(hit)) = (i, at_five) { hit } else { Hit::new(i as u32) }
    }

    let deep = Hit::Wall { depth: 1e9, side: 3 };
    assert_eq!(exec.parallel_reduce("", 0..1, Deepest, cast(None))?, Hit::Miss);
    assert_eq!(exec.parallel_reduce("", 0..999, Deepest, cast(None))?, Hit::new(997));
    assert_eq!(exec.parallel_reduce("", 0..999, Deepest, cast(Some(deep)))?, deep);
    Ok(())
}

#[test]
fn a_tag_that_no_variant_has_gives_the_first_variant() {
    fn from<T: Data>(word: u64) -> T {
        T::from_bits(&mut |_| word)
    }

    assert_eq!(from::<Hit>(2), Hit::Ball(2, false));
    for word in [3, 1 << 31, u64::MAX] {
        assert_eq!(from::<(Hit, Option<u32>, Ordering)>(word), (Hit::Miss, None, Ordering::Less));
    }
}

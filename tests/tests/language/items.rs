//! Generics, helpers from elsewhere, functors, and what the macros must leave alone.

use wakeline::prelude::*;
use wakeline_test_kernels::complex::{self, Complex};

use crate::oracle::{agree, combinations};

wakeline_tests::both_spaces!(
    kernels_are_generic_over_types_and_constants,
    helpers_and_operators_come_from_another_crate,
    a_trait_chooses_the_code,
    a_tag_chooses_a_functor_s_kernel,
    the_macros_use_no_name_of_the_caller_s,
);

fn kernels_are_generic_over_types_and_constants<E: ExecutionSpace>(exec: &E) {
    #[kernel]
    fn polynomial<T, const N: usize>(i: usize, y: &mut T, coefficients: [T; N])
    where
        T: Number,
    {
        for coefficient in coefficients {
            *y = *y * i.cast() + coefficient;
        }
    }

    let (floats, integers) = (exec.view("floats", 3).unwrap(), exec.view("integers", 3).unwrap());
    exec.parallel_for("", 0..3, polynomial(&floats, [0.5_f32, 1.0])).unwrap();
    exec.parallel_for("", 0..3, polynomial::<i64, 3, _>(&integers, [1, 0, -2])).unwrap();
    assert_eq!(floats.to_vec().unwrap(), [1.0, 1.5, 2.0]);
    assert_eq!(integers.to_vec().unwrap(), [-2, -1, 2]);
}

fn helpers_and_operators_come_from_another_crate<E: ExecutionSpace>(exec: &E) {
    use complex::escape_time as renamed;

    let function = function!(|[re, im]: [f64; 2]| -> [f64; 5] {
        let mut z = 2.0 * Complex::new(re, im) + -Complex::I;
        z.conjugate();
        z += z * z;
        let narrow = Complex::<f32>::new(re as f32, im as f32);
        let times = [complex::escape_time::<_, 30>(z), renamed::<f32, 50>(narrow)];
        [z.parts()[0], z.parts()[1], z.abs() * 2.0, times[0].into(), times[1].into()]
    });
    agree(exec, combinations(&[-1.5, -0.75, -0.1, 0.0, 0.3, 0.6]), function);
}

fn a_trait_chooses_the_code<E: ExecutionSpace>(exec: &E) {
    #[device]
    trait Potential: wakeline::kernel::Data {
        fn at(&self, x: f64) -> f64;

        fn force(&self, x: f64) -> f64 {
            self.at(x - 0.5) - self.at(x + 0.5)
        }
    }

    #[device]
    #[derive(Clone, Copy)]
    struct Spring(f64);

    #[device]
    #[derive(Clone, Copy)]
    struct Gravity;

    #[device]
    impl Potential for Spring {
        fn at(&self, x: f64) -> f64 {
            0.5 * self.0 * x * x
        }
    }

    #[device]
    impl Potential for Gravity {
        fn at(&self, x: f64) -> f64 {
            10.0 * x
        }
    }

    #[kernel]
    fn pull<P: Potential>(i: usize, potential: P) -> f64 {
        potential.force(i as f64)
    }

    assert_eq!(exec.parallel_reduce("", 0..4, Sum, pull(Spring(2.0))).unwrap(), -12.0);
    assert_eq!(exec.parallel_reduce("", 0..4, Sum, pull(Gravity)).unwrap(), -40.0);
}

pub struct Heat<T: Float, E: ExecutionSpace> {
    now: View<T, E>,
    next: View<T, E>,
    rate: T,
}

pub struct Step;
pub struct Total;

#[kernel]
impl<T: Float, E: ExecutionSpace> Heat<T, E> {
    const REACH: usize = 1;

    fn step(_: Step, i: usize, next: &mut T, now: &[T], rate: T) {
        *next = now[i] + rate * (now[i - Self::REACH] - now[i] - now[i] + now[i + Self::REACH]);
    }

    fn total(_: Total, _i: usize, next: &T) -> T {
        *next
    }
}

fn a_tag_chooses_a_functor_s_kernel<E: ExecutionSpace>(exec: &E) {
    let now = exec.view_from("now", &[0.0, 0.0, 8.0, 0.0, 0.0]).unwrap();
    let heat = Heat { now, next: exec.view("next", 5).unwrap(), rate: 0.25_f64 };
    let trace = record(|| exec.parallel_for("", 1..4, heat.kernel(Step)).unwrap());
    assert_eq!(heat.next.to_vec().unwrap(), [0.0, 2.0, 4.0, 2.0, 0.0]);
    assert_eq!(exec.parallel_reduce("", 0..5, Sum, heat.kernel(Total)).unwrap(), 8.0);
    contains_in_order!(trace, [BeginParallelFor { name: "step" }]);
}

#[test]
fn a_functor_can_be_for_one_space() {
    struct Ramp {
        out: View<u32, Cpu>,
    }

    #[kernel(space = Cpu)]
    impl Ramp {
        fn step(_: Step, i: usize, out: &mut u32) {
            *out = i as u32;
        }
    }

    let exec = Cpu::new();
    let ramp = Ramp { out: exec.view("out", 3).unwrap() };
    exec.parallel_for("", 0..3, ramp.kernel(Step)).unwrap();
    assert_eq!(ramp.out.to_vec().unwrap(), [0, 1, 2]);
}

/// Both globs have an `Atomic`.
mod by_glob {
    use std::sync::atomic::*;

    use wakeline::prelude::*;

    #[kernel]
    fn count(_i: usize, total: Atomic<u32>) {
        super::by_name::bump(&total);
    }

    #[test]
    fn atomic_means_the_kernel_s_handle() {
        let (exec, len) = (Cpu::new(), AtomicUsize::new(5).into_inner());
        let total = exec.view("total", 1).unwrap();
        exec.parallel_for("", 0..len, count(&total)).unwrap();
        assert_eq!(total.to_vec().unwrap(), [5]);
    }
}

#[deny(unused_imports)]
mod by_name {
    use wakeline::kernel::{Atomic, device};

    #[device]
    pub fn bump(total: &Atomic<u32>) {
        total.add(0, 1);
    }
}

#[test]
fn a_device_trait_still_makes_objects() {
    #[device]
    trait Square {
        fn area(&self) -> u32;
    }

    #[device]
    impl Square for u32 {
        fn area(&self) -> u32 {
            *self * *self
        }
    }

    assert_eq!((&3_u32 as &dyn Square).area(), 9);
}

#[no_implicit_prelude]
#[allow(dead_code, non_snake_case)]
mod hostile {
    mod std {}
    mod core {}
    mod wakeline {}
    struct Val;
    struct Some;
    struct E(u32);

    #[renamed::kernel::device(crate = self::renamed)]
    #[derive(Clone, Copy, PartialEq)]
    enum Option {
        None,
        Ok { r#in: u32 },
    }

    use ::wakeline as renamed;

    #[renamed::kernel::device(crate = self::renamed)]
    fn constant(r#loop: u32) -> u32 {
        let next = r#loop.checked_add(1);
        (0..2).map(|k| k * next.unwrap_or(0)).sum()
    }

    #[renamed::kernel::kernel(crate = self::renamed)]
    pub fn r#match(i: usize, N: u32, __branch: &[u32]) -> u32 {
        let __return = __branch[1..][i];
        if N > 0 { constant(__return) * N } else { 0 }
    }
}

fn the_macros_use_no_name_of_the_caller_s<E: ExecutionSpace>(exec: &E) {
    #[kernel]
    fn diagnostic(i: usize) -> u32 {
        #[device]
        fn bits(n: usize) -> u32 {
            n.count_ones()
        }
        bits(i) + i.count_ones()
    }

    assert_eq!(exec.parallel_reduce("", 0..4, Sum, diagnostic()).unwrap(), 8);
    let x = exec.view_from("x", &[9, 1, 2]).unwrap();
    assert_eq!(exec.parallel_reduce("", 0..2, Sum, hostile::r#match(10, &x)).unwrap(), 50);
}

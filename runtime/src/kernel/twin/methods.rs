//! The methods that kernels can call on numbers, slices and handles.
//!
//! `x.sqrt()` becomes `stand_in.trace_sqrt(receiver)`. The stand-in is a real value of `x`'s type,
//! there only for rustc to find the method by, among these and the `#[device]` ones alike.

use std::marker::PhantomData;

use super::call::overflow;
use super::sequence::Counted;
use super::val::{Shape, Val, constant, nothing, zeroed};
use super::view::{Parameter, Storage, Usage, View};
use crate::kernel::data::{Data, Element, Scalar};
use crate::kernel::handles::{Atomic, Grid, Scatter};
use crate::kernel::ir::{self, AtomicOp, Binary, Type, Value};
use crate::kernel::meaning::integer::Overflow::Wraps;
use crate::kernel::meaning::{
    atomic, bits, exponential, float, fused, integer, number, trigonometry,
};
use crate::kernel::number::{Float, Integer, Number};
use crate::kernel::param::{Atomics, Cells, Scatters};

/// A glob import of this names nothing, so it cannot hide a name of the kernel's.
pub mod traits {
    pub use super::{
        FloatMethods as _, IntegerMethods as _, NumberMethods as _, ScalarMethods as _,
        SliceMethods as _,
    };
}

/// What a method was called on. The stand-in's type keeps rustc from following a user's `Deref`
/// to a method, which would get the wrong place.
pub struct Receiver<T> {
    place: Shape,
    before_arguments: Option<Shape>,
    stand_in: PhantomData<T>,
}

impl<T> Receiver<T> {
    fn new(place: &Shape) -> Self {
        Self { place: place.clone(), before_arguments: None, stand_in: PhantomData }
    }

    /// A `self` that is taken by value is read before the arguments, which might change it.
    pub fn read_now(self) -> Self {
        Self { before_arguments: Some(self.place.snapshot()), ..self }
    }

    pub fn by_value(self) -> Val<T> {
        self.before_arguments.unwrap_or_else(|| self.place.snapshot()).typed()
    }

    pub fn by_reference<'a>(self) -> Val<&'a T> {
        Val::borrow(&self.place.typed())
    }

    pub fn by_mutable_reference<'a>(self) -> Val<&'a mut T> {
        Val::borrow_mut(&self.place.typed())
    }

    fn scalar(self) -> Value {
        self.by_value().0.slots()[0].get()
    }

    fn view<Item: Data>(&self) -> View {
        View::of::<Item>(&self.place)
    }
}

macro_rules! receivers {
    ($([$($generics:tt)*] $Type:ty => $StandIn:ty = $stand_in:expr;)*) => {$(
        impl<$($generics)*> Val<$Type> {
            pub fn receiver(&self) -> ($StandIn, Receiver<$StandIn>) {
                ($stand_in, Receiver::new(&self.0))
            }
        }
    )*};
}
receivers! {
    [T: Data] T => T = zeroed();
    [T: Data] [T] => [T; 0] = [];
    [T: Data, const R: usize] Grid<'_, T, R> => Cells<T, R> = Cells(PhantomData);
    [T: Data] Atomic<'_, T> => Atomics<T> = Atomics(PhantomData);
    [T: Data] Scatter<'_, T> => Scatters<T> = Scatters(PhantomData);
}

/// One value or two, as a method's result.
trait Scalars {
    fn into_val<T: Data>(self) -> Val<T>;
}

impl Scalars for Value {
    fn into_val<T: Data>(self) -> Val<T> {
        debug_assert_eq!(T::types(), [self.ty()]);
        Val::of(&[self])
    }
}

impl Scalars for (Value, Value) {
    fn into_val<T: Data>(self) -> Val<T> {
        Val::of(&[self.0, self.1])
    }
}

/// Methods on a scalar, each with a body in terms of [`Value`]s.
macro_rules! methods {
    ($($name:ident($x:ident $(, $argument:ident: $Argument:ty)*) -> $Output:ty = $body:expr;)*) => {$(
        fn $name(&self, this: Receiver<Self> $(, $argument: Val<$Argument>)*) -> Val<$Output> {
            let $x = this.scalar();
            $(let $argument = $argument.value();)*
            $body.into_val()
        }
    )*};
}

pub trait ScalarMethods: Scalar {
    fn trace_from<U: Scalar>(value: Val<U>) -> Val<Self> {
        Val::cast(value)
    }

    fn trace_into<U: Scalar>(&self, this: Receiver<Self>) -> Val<U> {
        Val::<Self>::cast(this.by_value())
    }
}

impl<T: Scalar> ScalarMethods for T {}

pub trait NumberMethods: Number {
    fn trace_cast<U: Number>(&self, this: Receiver<Self>) -> Val<U> {
        self.trace_into(this)
    }

    methods! {
        trace_min(x, y: Self) -> Self = number::min(x, y);
        trace_max(x, y: Self) -> Self = number::max(x, y);
        trace_lesser(x, y: Self) -> Self = number::min(x, y);
        trace_greater(x, y: Self) -> Self = number::max(x, y);
        trace_clamp(x, min: Self, max: Self) -> Self = number::clamp(x, min, max);
        trace_abs(x) -> Self = number::abs(x, overflow());
        trace_signum(x) -> Self = number::signum(x);
        trace_div_euclid(x, y: Self) -> Self = number::div_euclid(x, y);
        trace_rem_euclid(x, y: Self) -> Self = number::rem_euclid(x, y);
    }
}

impl<T: Number> NumberMethods for T {}

pub trait IntegerMethods: Integer {
    methods! {
        trace_wrapping_add(x, y: Self) -> Self = integer::wrapping(Binary::Add, x, y);
        trace_wrapping_sub(x, y: Self) -> Self = integer::wrapping(Binary::Sub, x, y);
        trace_wrapping_mul(x, y: Self) -> Self = x * y;
        trace_wrapping_div(x, y: Self) -> Self = integer::divide(Binary::Div, x, y, Wraps);
        trace_wrapping_rem(x, y: Self) -> Self = integer::divide(Binary::Rem, x, y, Wraps);
        trace_wrapping_neg(x) -> Self = -x;
        trace_wrapping_abs(x) -> Self = number::abs(x, Wraps);
        trace_wrapping_shl(x, count: u32) -> Self = integer::binary(Binary::Shl, x, count, Wraps);
        trace_wrapping_shr(x, count: u32) -> Self = integer::binary(Binary::Shr, x, count, Wraps);
        trace_wrapping_pow(x, exponent: u32) -> Self = integer::pow(x, exponent, Wraps);
        trace_saturating_add(x, y: Self) -> Self = integer::saturating(Binary::Add, x, y);
        trace_saturating_sub(x, y: Self) -> Self = integer::saturating(Binary::Sub, x, y);
        trace_saturating_mul(x, y: Self) -> Self = integer::saturating(Binary::Mul, x, y);
        trace_overflowing_add(x, y: Self) -> (Self, bool) = integer::overflowing(Binary::Add, x, y);
        trace_overflowing_sub(x, y: Self) -> (Self, bool) = integer::overflowing(Binary::Sub, x, y);
        trace_overflowing_mul(x, y: Self) -> (Self, bool) = integer::overflowing(Binary::Mul, x, y);
        trace_pow(x, exponent: u32) -> Self = integer::pow(x, exponent, overflow());
        trace_div_ceil(x, y: Self) -> Self = integer::div_ceil(x, y);
        trace_is_multiple_of(x, y: Self) -> bool = y.equals(0).select(x, x % y.max(1)).equals(0);
        trace_abs_diff(x, y: Self) -> Self::Unsigned = bits::unsigned(integer::wrapping(Binary::Sub, x.max(y), x.min(y)));
        trace_unsigned_abs(x) -> Self::Unsigned = bits::unsigned(number::abs(x, Wraps));
        trace_is_positive(x) -> bool = x.gt(0);
        trace_is_negative(x) -> bool = x.lt(0);
        trace_is_power_of_two(x) -> bool = x.differs(0) & (x & (x - 1)).equals(0);
        trace_ilog2(x) -> u32 = integer::ilog2(x);
        trace_count_ones(x) -> u32 = bits::count_ones(x);
        trace_count_zeros(x) -> u32 = bits::count_ones(!x);
        trace_leading_zeros(x) -> u32 = bits::leading_zeros(x);
        trace_leading_ones(x) -> u32 = bits::leading_zeros(!x);
        trace_trailing_zeros(x) -> u32 = bits::trailing_zeros(x);
        trace_trailing_ones(x) -> u32 = bits::trailing_zeros(!x);
        trace_rotate_left(x, count: u32) -> Self = bits::rotate_left(x, count);
        trace_rotate_right(x, count: u32) -> Self = bits::rotate_left(x, -count);
        trace_reverse_bits(x) -> Self = bits::reverse(x);
        trace_swap_bytes(x) -> Self = bits::swap_bytes(x);
    }
}

impl<T: Integer> IntegerMethods for T {}

pub trait FloatMethods: Float {
    fn trace_from_bits(bits: Val<Self::Bits>) -> Val<Self> {
        Val::scalar(bits.value().bitcast(Self::TYPE))
    }

    methods! {
        trace_to_bits(x) -> Self::Bits = bits::unsigned(x);
        trace_is_nan(x) -> bool = float::is_nan(x);
        trace_is_finite(x) -> bool = float::is_finite(x);
        trace_is_infinite(x) -> bool = float::is_infinite(x);
        trace_is_normal(x) -> bool = float::is_normal(x);
        trace_is_sign_negative(x) -> bool = float::is_sign_negative(x);
        trace_is_sign_positive(x) -> bool = !float::is_sign_negative(x);
        trace_copysign(x, sign: Self) -> Self = float::copysign(x, sign);
        trace_floor(x) -> Self = float::floor(x);
        trace_ceil(x) -> Self = float::ceil(x);
        trace_trunc(x) -> Self = float::trunc(x);
        trace_fract(x) -> Self = x - float::trunc(x);
        trace_round(x) -> Self = float::round(x);
        trace_round_ties_even(x) -> Self = float::round_ties_even(x);
        trace_recip(x) -> Self = float::divide(x.like(1), x);
        trace_mul_add(x, factor: Self, term: Self) -> Self = fused::mul_add(x, factor, term);
        trace_sqrt(x) -> Self = float::sqrt(x);
        trace_hypot(x, y: Self) -> Self = float::hypot(x, y);
        trace_powi(x, exponent: i32) -> Self = float::powi(x, exponent);
        trace_cbrt(x) -> Self = exponential::cbrt(x);
        trace_powf(x, exponent: Self) -> Self = exponential::powf(x, exponent);
        trace_exp(x) -> Self = exponential::exp(x);
        trace_exp2(x) -> Self = exponential::exp2(x);
        trace_exp_m1(x) -> Self = exponential::exp_m1(x);
        trace_ln(x) -> Self = exponential::ln(x);
        trace_ln_1p(x) -> Self = exponential::ln_1p(x);
        trace_log2(x) -> Self = exponential::log2(x);
        trace_log10(x) -> Self = exponential::log10(x);
        trace_log(x, base: Self) -> Self = float::divide(exponential::ln(x), exponential::ln(base));
        trace_sinh(x) -> Self = exponential::sinh(x);
        trace_cosh(x) -> Self = exponential::cosh(x);
        trace_tanh(x) -> Self = exponential::tanh(x);
        trace_sin(x) -> Self = trigonometry::sin_cos(x).0;
        trace_cos(x) -> Self = trigonometry::sin_cos(x).1;
        trace_sin_cos(x) -> (Self, Self) = trigonometry::sin_cos(x);
        trace_tan(x) -> Self = trigonometry::tan(x);
        trace_asin(x) -> Self = trigonometry::asin(x);
        trace_acos(x) -> Self = trigonometry::acos(x);
        trace_atan(x) -> Self = trigonometry::atan2(x, x.like(1));
        trace_atan2(y, x: Self) -> Self = trigonometry::atan2(y, x);
        trace_to_degrees(x) -> Self = x * constant(Self::ONE.to_degrees()).value();
        trace_to_radians(x) -> Self = x * constant(Self::ONE.to_radians()).value();
    }
}

impl<T: Float> FloatMethods for T {}

macro_rules! length_methods {
    ($($visibility:ident)?) => {
        $($visibility)? fn trace_len(&self, this: Receiver<Self>) -> Val<usize> {
            Val::scalar(this.view::<T>().len().convert(usize::TYPE))
        }

        $($visibility)? fn trace_is_empty(&self, this: Receiver<Self>) -> Val<bool> {
            Val::scalar(this.view::<T>().len().equals(0))
        }
    };
}

pub trait SliceMethods<T: Data>: Sized {
    length_methods!();

    fn trace_swap(&self, this: Receiver<Self>, a: Val<usize>, b: Val<usize>) -> Val<()> {
        let items: Val<[T]> = this.place.typed();
        let (a, b) = (items.index(a), items.index(b));
        let first = a.read();
        Val::set(&a, b.read());
        Val::set(&b, first);
        nothing()
    }

    fn trace_fill(&self, this: Receiver<Self>, value: Val<T>) -> Val<()> {
        let (turns, item) = Counted::open(this.place.typed::<[T]>().iter_mut());
        Val::<T>::set(&item, value);
        turns.close();
        nothing()
    }
}

impl<T: Data, const N: usize> SliceMethods<T> for [T; N] {}

impl<T: Data, const R: usize> Cells<T, R> {
    pub fn trace_extents(&self, this: Receiver<Self>) -> Val<[usize; R]> {
        let extents = this.view::<T>().extents;
        Val::of(&extents.iter().map(|extent| extent.convert(usize::TYPE)).collect::<Vec<_>>())
    }
}

/// The parameter behind a handle, and the checked position of an element in it.
fn locate(view: &View, index: Val<usize>) -> (&Parameter, Value) {
    let Storage::Parameter(parameter) = &view.storage else { unreachable!("not a handle") };
    (parameter, view.checked(&[index.value().convert(Type::U64)]))
}

impl<T: Number> Atomics<T> {
    length_methods!(pub);

    pub fn trace_add(&self, this: Receiver<Self>, index: Val<usize>, value: Val<T>) -> Val<()> {
        Self::update(AtomicOp::Add, true, &this, index, value);
        nothing()
    }

    pub fn trace_fetch_add(
        &self,
        this: Receiver<Self>,
        index: Val<usize>,
        value: Val<T>,
    ) -> Val<T> {
        Self::update(AtomicOp::Add, false, &this, index, value)
    }

    pub fn trace_min(&self, this: Receiver<Self>, index: Val<usize>, value: Val<T>) -> Val<()> {
        Self::update(AtomicOp::Min, false, &this, index, value);
        nothing()
    }

    pub fn trace_max(&self, this: Receiver<Self>, index: Val<usize>, value: Val<T>) -> Val<()> {
        Self::update(AtomicOp::Max, false, &this, index, value);
        nothing()
    }

    fn update(
        op: AtomicOp,
        only_adds: bool,
        this: &Receiver<Self>,
        index: Val<usize>,
        value: Val<T>,
    ) -> Val<T> {
        let (view, value) = (this.view::<T>(), value.value());
        let (parameter, position) = locate(&view, index);
        let usage = parameter.usage.get();
        parameter.usage.set(Usage { only_adds: usage.only_adds && only_adds, ..usage });
        let update = || match parameter.sums {
            Some(sums) => {
                sums.add(position, value);
                value
            }
            None => atomic::update(op, parameter.address_of(position), value),
        };
        Val::scalar(ir::choose(!ir::has_faulted(), update, || value))
    }
}

impl<T: Element> Scatters<T> {
    length_methods!(pub);

    pub fn trace_set(&self, this: Receiver<Self>, index: Val<usize>, value: Val<T>) -> Val<()> {
        let view = this.view::<T>();
        let (parameter, position) = locate(&view, index);
        Shape::Slots(parameter.slots_at(position)).assign(&value.0);
        nothing()
    }
}

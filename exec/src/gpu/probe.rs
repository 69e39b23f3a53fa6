//! Finds out which float operations a device computes exactly, by running them once at start-up.
//!
//! Vulkan lets a quotient or a root be a few units off, a multiply-add round twice, and subnormal
//! numbers count as zero. A driver's name does not tell what it does. An instruction that gets any
//! case here wrong is replaced in every kernel.

use std::sync::atomic::Ordering::Relaxed;
use std::{array, iter};

use wakeline_core::{Error, ErrorKind, Result};
use wakeline_kernel::ir::{self, Type, Unary, Value};
use wakeline_kernel::{Data, Float, Number};

use super::abi::HEADER_WORDS;
use super::limits::{Exact, Features, Limits};
use super::vulkan::{CompiledShader, Device, Stream};
use super::{shortcuts, spirv};

const THREADS: u32 = 64;
const CASES: usize = 1280;
const OPERANDS: usize = 3;
const RESULTS: usize = 9;
/// The position, among the results, of the one that is converted to `f32` and back.
const NARROWED: usize = 8;
/// The words of one case, for one type.
const WORDS: usize = OPERANDS + RESULTS + shortcuts::RESULTS;

/// What the device computes from `[a, b, c]`. `expected` is the same in Rust.
fn results([a, b, c]: [Value; OPERANDS]) -> [Value; RESULTS] {
    let (root, narrowed) = (a.unary(Unary::Sqrt), a.convert(Type::F32).convert(a.ty()));
    [a + b, a * b, a / b, a / 49, root, a.native_mul_add(b, c), a * 0.0, a + 0.0, narrowed]
}

fn expected<T: Float>([a, b, c]: [T; OPERANDS]) -> [T; RESULTS] {
    let (zero, narrowed) = (T::ZERO, a.cast::<f32>().cast());
    [a + b, a * b, a / b, a / 49.cast(), a.sqrt(), a.mul_add(b, c), a * zero, a + zero, narrowed]
}

/// The device's limits, with its features as the probe shows them.
pub(super) fn limits(device: &'static Device) -> Result<Limits> {
    let mut limits = device.limits;
    let features = &mut limits.features;
    let (narrow, wide) = (cases::<f32>(), cases::<f64>());
    let words = run(device, iter::zip(&narrow, &wide).flat_map(|(a, b)| [words(a), words(b)]))?;
    let found = |first: usize| words.chunks(WORDS).skip(first).step_by(2);
    let tried = (with_shortcuts(&narrow, found(0)), with_shortcuts(&wide, found(1)));
    let (narrow, wide) = (Findings::of(&narrow, found(0)), Findings::of(&wide, found(1)));
    if !narrow.rounds_to_nearest {
        let message = format!("the Vulkan device \"{}\" does not round to nearest", device.name);
        return Err(Error::new(ErrorKind::Unsupported, message));
    }
    let float64 = features.float64 && wide.rounds_to_nearest;
    *features = Features {
        float64,
        exact_32: narrow.exact,
        exact_64: wide.exact,
        shortcuts: shortcuts::judge(
            &tried.0,
            &tried.1,
            [&narrow, &wide].map(|it| it.exact.subnormals),
        ),
        fused_multiply_add: narrow.fuses && (!float64 || wide.fuses),
        may_flush_32: !device.is_software,
        rewrites_floats: narrow.rewrites || float64 && wide.rewrites,
        ..*features
    };
    Ok(limits)
}

fn with_shortcuts<'a, T: Float>(
    cases: &[[T; OPERANDS]],
    found: impl Iterator<Item = &'a [u64]>,
) -> Vec<shortcuts::Case<T>> {
    let results = |words: &[u64]| {
        array::from_fn(|at| <T as Data>::from_bits(&mut |_| words[OPERANDS + RESULTS + at]))
    };
    iter::zip(cases.iter().copied(), found.map(results)).collect()
}

/// Special values, whole numbers and their squares, numbers that are hard to round, and numbers of
/// every size with random bits.
fn cases<T: Float>() -> Vec<[T; OPERANDS]> {
    let from_bits = |bits: u64| <T as Data>::from_bits(&mut |_| bits);
    let infinity = bits(T::GREATEST);
    let least_normal = infinity & infinity.wrapping_neg();
    let special = [0, 1, least_normal - 1, least_normal + 1, bits(T::ONE), infinity - 1, infinity];
    let special = special.map(from_bits).into_iter().chain([
        -T::ZERO,
        -T::ONE,
        0.5.cast(),
        (-0.25).cast(),
        2.5.cast(),
        T::NAN,
    ]);
    let pairs = special.clone().flat_map(|a| special.clone().map(move |b| [a, b, b]));
    let whole = (1..100).map(|n: u32| [n * n, n, 1].map(Number::cast));
    let hard = shortcuts::hard_cases::<T>().map(|a| [a, 3.cast(), -a]);
    let mut state = 1_u64;
    let mut random = move |below: u64| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state ^ state >> 29) % below
    };
    let seeded = (0..).map(|case: u32| {
        let (first, count) = match case % 4 {
            0 => (0, infinity),
            _ => (bits(T::ONE), 2 * least_normal),
        };
        let [a, b] = [(); 2].map(|()| from_bits(first + random(count)));
        // Only a fused operation finds what rounding the product has lost.
        [a, b, -(a * b)]
    });
    pairs.chain(whole).chain(hard).chain(seeded).take(CASES).collect()
}

fn bits<T: Float>(x: T) -> u64 {
    let mut word = 0;
    Data::to_bits(&x, &mut |_, bits| word = bits);
    word
}

fn words<T: Float>(operands: &[T; OPERANDS]) -> [u64; WORDS] {
    array::from_fn(|at| operands.get(at).map_or(0, |&x| bits(x)))
}

/// Runs the cases on the device, and returns them with their results. They alternate between `f32`
/// and `f64`.
fn run(device: &'static Device, cases: impl Iterator<Item = [u64; WORDS]>) -> Result<Vec<u64>> {
    let features = &device.limits.features;
    let shader = ir::build([THREADS, 1, 1], || {
        let case = (ir::workgroup_id(0) * THREADS + ir::local_id(0)).convert(Type::U64);
        let first = ir::argument(Type::U64, 8 * HEADER_WORDS as u32) + case * (16 * WORDS);
        let types = iter::once(Type::F32).chain(features.float64.then_some(Type::F64));
        for (ty, start) in types.zip([0, WORDS]) {
            let word = |at: usize| first + 8 * (start + at);
            let operands = array::from_fn(|at| ir::load(ty, word(at)));
            let results = results(operands).into_iter().chain(shortcuts::results(operands));
            (OPERANDS..).zip(results).for_each(|(at, result)| ir::store(word(at), result));
        }
    })?;
    // SAFETY: `lower` gives valid SPIR-V for these features, with no descriptors.
    let shader =
        unsafe { CompiledShader::new(device, &spirv::lower(&shader, features)?, shader, None)? };
    let (shader, cases) = (&*Box::leak(Box::new(shader)), Vec::from_iter(cases.flatten()));
    let stream = Stream::new(device, device.limits)?;
    let answer = stream.enqueue(0, |recording| {
        let slot = recording.readback(cases.len())?;
        // SAFETY: the slot is in this recording's read-back memory, which is reset only after its
        // log is cleared. Each thread reads and writes only the words of its own case there.
        unsafe {
            iter::zip(slot.words(), &cases).for_each(|(word, &value)| word.store(value, Relaxed));
            let size = (CASES as u64 / u64::from(THREADS), CASES as u64);
            recording.dispatch(shader, None, &[slot.address], size, u32::MAX);
            let answer = recording.log.answer(slot);
            recording.log.end_unit();
            Ok(answer)
        }
    })?;
    stream.drain()?;
    answer.wait().clone().map_err(|fault| fault.report())
}

/// Whether the driver compiles a shader whose threads each have an array of this size.
pub(super) fn takes_local_array(device: &Device, bytes: u64) -> bool {
    let shader = ir::build([THREADS, 1, 1], || {
        let array = ir::Array::local(Type::U32, u32::try_from(bytes / 4).unwrap_or(u32::MAX));
        // The indices are unknown to the driver, so it must keep the whole array.
        let (address, count) = (ir::argument(Type::U64, 0), ir::argument(Type::U32, 8));
        ir::for_range(Value::u32(0), count, 1, |at| array.set(at, at));
        ir::store(address, array.get(ir::local_id(0) * count));
    });
    let compiled = shader.and_then(|shader| {
        let words = spirv::lower(&shader, &device.limits.features)?;
        // SAFETY: `lower` gives valid SPIR-V for these features, with no descriptors.
        unsafe { CompiledShader::new(device, &words, shader, None) }
    });
    // SAFETY: it has just been compiled for this device.
    compiled.map(|unused| unsafe { unused.destroy(device) }).is_ok()
}

struct Findings {
    rounds_to_nearest: bool,
    exact: Exact,
    fuses: bool,
    rewrites: bool,
}

impl Findings {
    fn of<'a, T: Float>(cases: &[[T; OPERANDS]], found: impl Iterator<Item = &'a [u64]>) -> Self {
        let is_subnormal = |x: T| x != T::ZERO && x.is_finite() && !x.is_normal();
        // For each operation: whether it is right without subnormal numbers, and with them.
        let mut is_right = [[true; RESULTS]; 2];
        for (operands, words) in iter::zip(cases, found) {
            for (at, expected) in expected(*operands).into_iter().enumerate() {
                let found = <T as Data>::from_bits(&mut |_| words[OPERANDS + at]);
                let is_tiny = operands.iter().chain([&expected]).any(|&x| is_subnormal(x));
                let is_tiny = is_tiny || at == NARROWED && operands[0].cast::<f32>().is_subnormal();
                // A device may decide to flush before it rounds up to the least normal number.
                let is_tiny = is_tiny || is_subnormal(expected * 0.75.cast());
                is_right[usize::from(is_tiny)][at] &=
                    bits(found) == bits(expected) || found.is_nan() && expected.is_nan();
            }
        }
        let [normal, tiny] = is_right;
        let subnormals = tiny[0] && tiny[1];
        let [_, _, quotient, by_constant, roots, fuses, ..] =
            array::from_fn::<_, RESULTS, _>(|at| normal[at] && (tiny[at] || !subnormals));
        let [sum, product, .., times_zero, plus_zero, narrowed] = normal;
        Self {
            rounds_to_nearest: sum && product,
            exact: Exact { division: quotient && by_constant, roots, subnormals },
            fuses,
            rewrites: !(times_zero && plus_zero && narrowed),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn findings(device: impl Fn([f64; OPERANDS], &mut [f64; RESULTS])) -> Findings {
        let cases = cases::<f64>();
        let found = Vec::from_iter(cases.iter().map(|&operands| {
            let mut results = expected(operands);
            device(operands, &mut results);
            Vec::from_iter(operands.into_iter().chain(results).map(f64::to_bits))
        }));
        Findings::of(&cases, found.iter().map(Vec::as_slice))
    }

    #[test]
    fn each_liberty_that_vulkan_allows_is_noticed_and_blamed_on_its_operation() {
        let summary = |it: Findings| {
            [it.exact.division, it.exact.roots, it.exact.subnormals, it.fuses, !it.rewrites]
        };
        let all_but = |wrong: usize| array::from_fn(|at| at != wrong);
        let flush = |x: &mut f64| *x = if x.is_subnormal() { 0_f64.copysign(*x) } else { *x };
        assert_eq!(summary(findings(|_, _| ())), [true; 5]);
        assert_eq!(summary(findings(|[a, b, _], it| it[2] = a * b.recip())), all_but(0));
        assert_eq!(summary(findings(|[a, ..], it| it[3] = a * 49_f64.recip())), all_but(0));
        assert_eq!(summary(findings(|_, it| it[4] = it[4].recip().recip())), all_but(1));
        assert_eq!(summary(findings(|_, it| it.iter_mut().for_each(flush))), all_but(2));
        assert_eq!(summary(findings(|[a, b, c], it| it[5] = a * b + c)), all_but(3));
        assert_eq!(summary(findings(|[a, ..], it| it[7] = a)), all_but(4));
        assert_eq!(summary(findings(|[a, ..], it| it[8] = a)), all_but(4));
        assert!(!findings(|_, it| it[0] = it[0].next_down()).rounds_to_nearest);
    }
}

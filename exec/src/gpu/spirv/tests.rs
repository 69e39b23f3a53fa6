//! Lowers for devices other than the one at hand. The validation layer checks the shaders that run.

use std::io::Write;
use std::process::{Command, Stdio};

use wakeline_core::ErrorKind;
use wakeline_kernel::ir::{self, Type};
use wakeline_kernel::param::{Description, Kind};
use wakeline_kernel::prelude::*;
use wakeline_kernel::{Binding, Body, Program};

use crate::gpu::limits::{Exact, Features, Shortcuts};

const EXACT: Exact = Exact { division: true, roots: true, subnormals: true };

pub(in crate::gpu) const EVERYTHING: Features = Features {
    reconverges: true,
    runs_in_step: false,
    float64: true,
    int64_atomics: true,
    storage_8: true,
    storage_16: true,
    float32_atomic_add: true,
    float64_atomic_add: true,
    preserve_special_floats_32: true,
    preserve_special_floats_64: true,
    preserve_subnormals_32: true,
    preserve_subnormals_64: true,
    fused_multiply_add: true,
    exact_32: EXACT,
    exact_64: EXACT,
    shortcuts: Shortcuts {
        simple_32: true,
        simple_64: true,
        quotients: true,
        roots_32: true,
        roots_64: true,
        exp2: true,
    },
    may_flush_32: true,
    rewrites_floats: true,
};

#[cfg(feature = "cpu")]
pub(in crate::gpu) fn least_limits(features: Features) -> crate::gpu::limits::Limits {
    crate::gpu::limits::Limits {
        features,
        calibrates: false,
        submission_nanos: 1e8,
        workgroups: 65_535,
        workgroup_size: 128,
        shared_bytes: 16_384,
        push_words: 16,
        allocation_bytes: 1 << 30,
        truncates_loops: false,
        lanes: 32,
        has_subgroups: true,
        scans_in_one_pass: false,
        scan_polls: 0,
        scans_backwards: false,
        treats_launches_as_large: false,
    }
}

#[kernel]
#[allow(dead_code)]
fn floats<T: Float>(i: usize, totals: Atomic<T>, x: &[T]) {
    let (a, b) = (x[i], x[0]);
    totals.add(0, a.mul_add(b, a / b).sqrt() % a.sin());
    totals.min(2, a.asinh().acosh().atanh().midpoint(b).next_down());
    totals.store(0, totals.fetch_sub(1, totals.swap(2, totals.load(3))));
    let _ = totals.compare_exchange(0, a, totals.fetch_min(1, b));
    totals.max(1, a.powf(b).atan2(a.cast::<i64>().cast()));
}

#[kernel]
#[allow(dead_code)]
fn integers<T: Integer>(i: usize, totals: Atomic<T>, x: &[T]) {
    let count = x[i].reverse_bits().leading_zeros();
    totals.min(0, totals.fetch_add(1, (x[i] % x[0]) << count));
    let bits = totals.fetch_and(0, totals.fetch_or(1, totals.fetch_xor(2, totals.load(3))));
    totals.store(0, totals.fetch_sub(1, totals.swap(2, bits)));
    let _ = totals.compare_exchange(0, x[i], totals.fetch_max(1, bits));
}

#[device]
#[derive(Clone, Copy, PartialEq)]
enum Sample<T> {
    Missing,
    Range { low: T, high: T },
}

#[device]
fn span<T: Integer>(items: &[T], at: usize) -> Result<Sample<T>, u32> {
    let Some(&low) = items.get(at) else { return Ok(Sample::Missing) };
    Ok(Sample::Range {
        low,
        high: low.checked_mul(items.last().copied().ok_or(0_u32)?).ok_or(1_u32)?,
    })
}

#[kernel]
#[allow(dead_code)]
fn enums_and_iterators<T: Integer>(i: usize, totals: Atomic<T>, x: &[T]) {
    let mut large = x.iter().enumerate().filter(|&(_, item)| *item > x[i]).skip(1).take(i);
    while let Some((at, _)) = large.next()
        && let Ok(sample @ Sample::Range { low, high }) = span(x, at)
        && sample != Sample::Missing
    {
        let near: [T; 40] = std::array::from_fn(|k| low + k.cast());
        totals.min(0, near.map(|item| item % high).iter().take_while(|&&item| item > low).sum());
    }
    let at = x.iter().position(|item| item.checked_pow(3).is_none());
    totals.min(at.unwrap_or(1), *x.iter().max_by_key(|item| item.count_ones()).unwrap());
}

/// The SPIR-V of a kernel for a device with these features.
fn lowered<B: Body>(features: &Features) -> wakeline_core::Result<Vec<u32>> {
    let program = Program::of::<B>();
    let trace = || {
        let bind = |param: &Description| {
            assert_ne!(param.kind, Kind::Uniform);
            let (address, len) = (ir::argument(Type::U64, 0), ir::argument(Type::U32, 8));
            Binding::View {
                address,
                extents: vec![len],
                strides: vec![len.like(1)],
                own: None,
                sums: None,
                colour_steps: None,
                margin: None,
                has_other_writers: false,
            }
        };
        program.trace(&[ir::local_id(0)], &program.params().iter().map(bind).collect::<Vec<_>>());
    };
    lower(&ir::build([64, 1, 1], || crate::gpu::rewrite::traced(features, false, trace))?, features)
}

use super::lower;

pub(in crate::gpu) fn complaints(words: &[u32]) -> Option<String> {
    let mut command = Command::new("spirv-val");
    command.args(["--target-env", "vulkan1.2", "-"]).stdin(Stdio::piped()).stderr(Stdio::piped());
    let mut validator = command.spawn().expect("spirv-val is installed");
    validator.stdin.take().unwrap().write_all(bytemuck::cast_slice(words)).unwrap();
    let output = validator.wait_with_output().unwrap();
    (!output.status.success()).then(|| String::from_utf8_lossy(&output.stderr).into_owned())
}

#[test]
#[ignore = "needs spirv-val"]
fn shaders_are_valid_with_and_without_each_feature() {
    let wide_only = Features { float64: true, int64_atomics: true, ..Features::default() };
    let narrow = [
        lowered::<floats<f32>>,
        lowered::<integers<i32>>,
        lowered::<integers<u32>>,
        lowered::<enums_and_iterators<i32>>,
    ];
    let wide = [
        lowered::<floats<f64>>,
        lowered::<integers<i64>>,
        lowered::<integers<u64>>,
        lowered::<enums_and_iterators<u64>>,
    ];
    let estimating = Features { exact_32: Exact::default(), ..EVERYTHING };
    for (kernels, least) in [(narrow, Features::default()), (wide, wide_only)] {
        for lowered in kernels {
            assert_eq!(complaints(&lowered(&least).unwrap()), None);
            assert_eq!(complaints(&lowered(&estimating).unwrap()), None);
            let mut words = lowered(&EVERYTHING).unwrap();
            assert_eq!(complaints(&words), None);
            words.pop();
            assert!(complaints(&words).is_some());
        }
    }
}

/// A launch's plan does not depend on its space, so the views here are the CPU's.
#[test]
#[cfg(feature = "cpu")]
#[ignore = "needs spirv-val"]
fn shaders_for_colours_segments_and_layouts_are_valid() -> wakeline_core::Result<()> {
    use crate::gpu::plan::plan_launch;
    use crate::launch::{Launch, TypedLaunch};
    use crate::prelude::*;

    #[kernel]
    fn smooth([i, j]: [usize; 2], u: InPlace<i16, 2>, row: Row<i16>, flags: Atomic<u8, 2>) {
        u.set(u[[i - 1, j]] + u[[j, i]] + row[0]);
        let _ = flags.compare_exchange([i, j], flags.fetch_or([j, i], 1), flags.load([0, 0]));
    }

    #[kernel]
    fn assign(_i: usize, to: SegmentMut<u8>, from: Segment<u8>) {
        to.fill(from[0]);
    }

    #[kernel]
    fn gather(at: [usize; 6], to: &mut u8, from: Grid<u8, 6>) {
        *to = from[at];
    }

    let cpu = Cpu::new();
    let (u, rows) = (cpu.view_column_major("u", [4; 2])?, cpu.view_nd("rows", [4; 3])?);
    let (flags, bytes) = (cpu.view_nd("flags", [4; 2])?, cpu.view("bytes", 64)?);
    let (narrow, wide) = (cpu.view::<u32>("narrow", 5)?, cpu.view::<u64>("wide", 5)?);
    let (other, block) = (cpu.view("other", 4)?, bytes.reshape([2; 6])?);
    let stride = |step| Coloured::stride([1..3, 1..3], [2, step], [1, 1]);
    let colours = [Coloured::red([1..3, 1..3]), stride(2), stride(1 << 31)];
    let mut launches: Vec<Box<Launch<'_, Cpu>>> = vec![
        TypedLaunch::each("", &(0..4), assign((&bytes, &narrow), (&other, &wide)))?.boxed(),
        TypedLaunch::each("", &(0..4), assign((&bytes, &wide), (&other, &narrow)))?.boxed(),
        TypedLaunch::each(
            "",
            &[2; 6].map(|n| 0..n),
            gather(&cpu.view_column_major("to", [2; 6])?, &block),
        )?
        .boxed(),
    ];
    for colour in colours {
        launches.push(TypedLaunch::each("", &colour, smooth(&u, &rows, &flags))?.boxed());
    }
    for features in [Features::default(), EVERYTHING] {
        let limits = least_limits(features);
        let mut shaders = 0;
        for launch in &launches {
            let validate = |spec: crate::gpu::skeleton::ShaderSpec| {
                Ok(complaints(&lower(&spec.build(&features)?, &features)?))
            };
            for step in plan_launch(&limits, &[launch], |_| 0, &validate)?.steps {
                assert_eq!(step.shader, None, "{}", launch.label);
                shaders += 1;
            }
        }
        assert_eq!(shaders, 10, "written segments take three");
    }
    Ok(())
}

#[test]
fn a_missing_feature_is_named() {
    for (lowered, features, name) in [
        (
            lowered::<floats<f64>> as fn(&Features) -> _,
            Features { float64: false, ..EVERYTHING },
            "shaderFloat64",
        ),
        (lowered::<floats<f64>>, Features { int64_atomics: false, ..EVERYTHING }, "Int64Atomics"),
        (lowered::<integers<u64>>, Features::default(), "Int64Atomics"),
    ] {
        let error = lowered(&features).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Unsupported);
        assert!(error.to_string().contains(name), "{error}");
    }
    assert!(lowered::<floats<f32>>(&Features::default()).is_ok());
}

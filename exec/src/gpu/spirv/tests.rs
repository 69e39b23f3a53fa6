//! Lowers for devices other than the one at hand. The validation layer checks the shaders that run.

use std::io::Write;
use std::process::{Command, Stdio};

use wakeline_core::ErrorKind;
use wakeline_kernel::ir::{self, Shader, Type};
use wakeline_kernel::param::{Description, Kind};
use wakeline_kernel::prelude::*;
use wakeline_kernel::{Binding, Body, Program};

use crate::gpu::limits::{Exact, Features};

const EXACT: Exact = Exact { division: true, roots: true, subnormals: true };

const EVERYTHING: Features = Features {
    reconverges: true,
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
    may_flush_32: true,
    rewrites_floats: true,
};

#[kernel]
#[allow(dead_code)]
fn floats<T: Float>(i: usize, totals: Atomic<T>, x: &[T]) {
    let (a, b) = (x[i], x[0]);
    totals.add(0, a.mul_add(b, a / b).sqrt() % a.sin());
    totals.max(1, a.powf(b).atan2(a.cast::<i64>().cast()));
}

#[kernel]
#[allow(dead_code)]
fn integers<T: Integer>(i: usize, totals: Atomic<T>, x: &[T]) {
    let count = x[i].reverse_bits().leading_zeros();
    totals.min(0, totals.fetch_add(1, (x[i] % x[0]) << count));
}

fn shader<B: Body>() -> Shader {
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
            }
        };
        program.trace(&[ir::local_id(0)], &program.params().iter().map(bind).collect::<Vec<_>>());
    };
    ir::build([64, 1, 1], trace).unwrap()
}

fn lower(shader: &Shader, features: &Features) -> wakeline_core::Result<Vec<u32>> {
    super::lower(shader, features, 0)
}

fn complaints(words: &[u32]) -> Option<String> {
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
    let narrow = [shader::<floats<f32>>(), shader::<integers<i32>>(), shader::<integers<u32>>()];
    let wide = [shader::<floats<f64>>(), shader::<integers<i64>>(), shader::<integers<u64>>()];
    for (shaders, least) in [(narrow, Features::default()), (wide, wide_only)] {
        for shader in shaders {
            assert_eq!(complaints(&lower(&shader, &least).unwrap()), None);
            let mut words = lower(&shader, &EVERYTHING).unwrap();
            assert_eq!(complaints(&words), None);
            words.pop();
            assert!(complaints(&words).is_some());
        }
    }
}

#[test]
fn a_missing_feature_is_named() {
    for (shader, features, name) in [
        (shader::<floats<f64>>(), Features { float64: false, ..EVERYTHING }, "shaderFloat64"),
        (shader::<floats<f64>>(), Features { int64_atomics: false, ..EVERYTHING }, "Int64Atomics"),
        (shader::<integers<u64>>(), Features::default(), "Int64Atomics"),
    ] {
        let error = lower(&shader, &features).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Unsupported);
        assert!(error.to_string().contains(name), "{error}");
    }
    assert!(lower(&shader::<floats<f32>>(), &Features::default()).is_ok());
}

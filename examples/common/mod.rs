//! What the examples share.

/// Defines `main`, which calls `run` on the CPU and on the GPU if there is one, and a test for each.
/// The features that follow `run` are those that it needs of a GPU.
macro_rules! on_both_spaces {
    ($run:ident $(, $feature:ident)*) => {
        fn main() -> wakeline::Result<()> {
            println!("== CPU");
            $run(&wakeline::Cpu::new())?;
            match wakeline::Gpu::new() {
                $(Ok(gpu) if !gpu.supports(wakeline::GpuFeature::$feature) => {
                    let (device, feature) = (gpu.device_name(), stringify!($feature));
                    println!("Ran on the CPU only: {device} lacks {feature}");
                    Ok(())
                })*
                Ok(gpu) => {
                    println!("== GPU: {}", gpu.device_name());
                    $run(&gpu)
                }
                Err(cause) if cause.kind() == wakeline::ErrorKind::NoDevice => {
                    println!("Ran on the CPU only: {cause}");
                    Ok(())
                }
                Err(cause) => Err(cause),
            }
        }

        #[test]
        fn on_the_cpu() -> wakeline::Result<()> {
            $run(&wakeline::Cpu::new())
        }

        #[test]
        #[ignore = "needs a Vulkan driver"]
        fn on_the_gpu() -> wakeline::Result<()> {
            $run(&wakeline::Gpu::new()?)
        }
    };
}
pub(crate) use on_both_spaces;

/// For the tests that show that each assertion can fail: `words` must be in the failure's report.
#[cfg(test)]
#[track_caller]
pub fn assert_caught<T>(words: &str, mistake: impl FnOnce() -> T) {
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(mistake)).map(drop);
    let report = outcome.expect_err("no assertion failed").downcast::<String>().unwrap();
    // A verdict that only lacks evidence has not caught the mistake.
    assert!(report.contains(words) && !report.contains("the verdict depends on"), "{report}");
}

/// Runs an example with an `extra` event after each `Cause`, which an assertion must catch.
#[cfg(test)]
#[track_caller]
pub fn assert_extra_caught<Cause: wakeline::Event, Extra: wakeline::Event>(
    run: fn(&wakeline::Cpu) -> wakeline::Result<()>,
    words: &str,
    extra: fn(&Cause) -> Extra,
) {
    let _intruder = wakeline::listen(move |cause: &Cause| wakeline::emit(extra(cause)));
    assert_caught(words, || run(&wakeline::Cpu::new()));
}

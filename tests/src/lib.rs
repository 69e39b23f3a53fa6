//! What the integration tests share.

#[cfg(doctest)]
mod manual;

/// Makes a test for each space from each `fn name<E: ExecutionSpace>(exec: &E)`, which may return a
/// `Result`. The CPU gets a second one, in which kernels run in batches where the processor has them.
/// Plain `cargo test` lists the GPU's as ignored; `scripts/test` runs them.
#[macro_export]
macro_rules! both_spaces {
    ($($name:ident),+ $(,)?) => {
        mod cpu {$(
            #[test]
            fn $name() -> impl ::std::process::Termination {
                super::$name(&::wakeline::Cpu::new())
            }
        )+}

        mod batches {$(
            #[test]
            fn $name() -> impl ::std::process::Termination {
                ::wakeline::Cpu::forcing_batches(|_| super::$name(&::wakeline::Cpu::new()))
            }
        )+}

        mod gpu {$(
            #[test]
            #[ignore = "needs a Vulkan driver"]
            fn $name() -> impl ::std::process::Termination {
                super::$name(&::wakeline::Gpu::new().unwrap())
            }
        )+}
    };
}

/// Runs the calling test again in a process of its own and returns true, unless this is that process.
///
/// A test whose threads emit with no scope starts with this. Other tests' recordings could not tell those
/// threads from their own. Unlike `#[wakeline::test]`, it leaves the test's recordings scoped.
pub fn ran_alone() -> bool {
    const IS_ALONE: &str = "WAKELINE_TESTS_ALONE";
    if std::env::var_os(IS_ALONE).is_some() {
        return false;
    }
    let mut again = std::process::Command::new(std::env::current_exe().unwrap());
    again.args([std::thread::current().name().unwrap(), "--exact", "--include-ignored"]);
    let output = again.env(IS_ALONE, "1").output().unwrap();
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    assert!(output.status.success() && stdout.contains(" 1 passed"), "{stdout}{stderr}");
    true
}

//! What the integration tests share.

#[cfg(doctest)]
mod manual;

/// Makes a test for each space from each `fn name<E: ExecutionSpace>(exec: &E)`, which may return a
/// `Result`. Plain `cargo test` lists the GPU's as ignored; `scripts/test` runs them.
#[macro_export]
macro_rules! both_spaces {
    ($($name:ident),+ $(,)?) => {
        mod cpu {$(
            #[test]
            fn $name() -> impl ::std::process::Termination {
                super::$name(&::wakeline::Cpu::new())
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

//! What the examples share.

/// Defines `main`, which calls `run` on the CPU and on the GPU if there is one, and a test for each.
macro_rules! on_both_spaces {
    ($run:ident) => {
        fn main() -> wakeline::Result<()> {
            println!("== CPU");
            $run(&wakeline::Cpu::new())?;
            match wakeline::Gpu::new() {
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

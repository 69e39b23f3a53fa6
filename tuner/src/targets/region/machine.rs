//! Describes the machine for the cache key, since a time holds only where it was measured.

use std::fs;

/// The variables that steer the OpenMP and OpenACC runtimes, or choose a GPU.
const RUNTIME_PREFIXES: &[&str] =
    &["OMP_", "GOMP_", "KMP_", "ACC_", "NV_ACC_", "CUDA_VISIBLE", "ROCR_", "HIP_VISIBLE"];

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// The processor, the accelerators and the runtimes' environment variables.
pub fn fingerprint() -> String {
    let processors = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let is_model =
        |line: &&str| ["model", "flags", "CPU part"].iter().any(|key| line.starts_with(key));
    let first_processor = processors.lines().take_while(|line| !line.is_empty());
    let mut facts: Vec<String> = first_processor.filter(is_model).map(Into::into).collect();

    // PCI class 0x03 is a GPU, and 0x12 another accelerator.
    for device in fs::read_dir("/sys/bus/pci/devices").into_iter().flatten().flatten() {
        let read = |name| fs::read_to_string(device.path().join(name)).unwrap_or_default();
        if ["0x03", "0x12"].iter().any(|class| read("class").starts_with(class)) {
            facts.push(read("vendor") + &read("device"));
        }
    }
    let variables =
        std::env::vars_os().map(|(name, value)| format!("{}={}", name.display(), value.display()));
    facts.extend(variables.filter(|it| RUNTIME_PREFIXES.iter().any(|start| it.starts_with(start))));
    facts.sort();
    format!("{} {} cores {facts:?}", std::env::consts::ARCH, cores())
}

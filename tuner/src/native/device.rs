//! Names the hardware that a cached time was measured on.

use std::fs;

/// The variables that steer the OpenMP and OpenACC runtimes, or choose a GPU.
const RUNTIME_PREFIXES: &[&str] =
    &["OMP_", "GOMP_", "KMP_", "ACC_", "NV_ACC_", "CUDA_VISIBLE", "ROCR_", "HIP_VISIBLE"];

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

pub fn fingerprint() -> String {
    let processors = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let is_model =
        |line: &&str| ["model", "flags", "CPU part"].iter().any(|key| line.starts_with(key));
    let mut facts: Vec<String> = processors
        .lines()
        .take_while(|line| !line.is_empty())
        .filter(is_model)
        .map(Into::into)
        .collect();

    // PCI class 0x03 is a GPU, and 0x12 another accelerator.
    for device in fs::read_dir("/sys/bus/pci/devices").into_iter().flatten().flatten() {
        let read = |name| fs::read_to_string(device.path().join(name)).unwrap_or_default();
        if ["0x03", "0x12"].iter().any(|class| read("class").starts_with(class)) {
            facts.push(read("vendor") + &read("device"));
        }
    }
    let variables =
        std::env::vars_os().map(|(name, value)| format!("{}={}", name.display(), value.display()));
    facts.extend(
        variables
            .filter(|variable| RUNTIME_PREFIXES.iter().any(|prefix| variable.starts_with(prefix))),
    );
    facts.sort();
    format!("{} {} cores {facts:?}", std::env::consts::ARCH, cores())
}

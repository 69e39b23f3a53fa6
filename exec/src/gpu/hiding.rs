//! Hides what a device offers beyond Vulkan's promises, so that a program can be tested as it would
//! run on a lesser one.

use wakeline_core::{Error, ErrorKind, Result};

use super::limits::Limits;

const HIDE: &str = "WAKELINE_HIDE";

/// Lowers the limits as `WAKELINE_HIDE` says.
pub(super) fn apply(limits: &mut Limits) -> Result<()> {
    let names = std::env::var(HIDE).unwrap_or_default();
    names.split(',').map(str::trim).try_for_each(|name| hide(limits, name))
}

fn hide(limits: &mut Limits, name: &str) -> Result<()> {
    let features = &mut limits.features;
    match name {
        "" => {}
        "f64" => (features.float64, features.float64_atomic_add) = (false, false),
        "atomics64" => {
            (features.int64_atomics, features.float64_atomic_add) = (false, false);
            limits.scans_in_one_pass = false;
        }
        "arithmetic" => {
            (features.exact_32, features.exact_64, features.shortcuts) = Default::default();
            (features.may_flush_32, features.fused_multiply_add) = (false, false);
            (features.float32_atomic_add, features.float64_atomic_add) = (false, false);
        }
        "bytes" => (features.storage_8, features.storage_16) = (false, false),
        "calibration" => limits.calibrates = false,
        "subgroups" => (limits.has_subgroups, limits.scans_in_one_pass) = (false, false),
        "sizes" => limits.treats_launches_as_large = true,
        "limits" => {
            // The least that Vulkan 1.2 allows.
            (limits.workgroups, limits.workgroup_size) = (65_535, 128);
            (limits.shared_bytes, limits.push_words) = (16 << 10, 128 / 8);
            limits.allocation_bytes = limits.allocation_bytes.min(1 << 30);
            limits.scans_in_one_pass = false;
        }
        _ => {
            let known = "f64, atomics64, arithmetic, bytes, calibration, subgroups, limits, sizes";
            let message = format!("{HIDE} names {name:?}, which is none of {known}");
            return Err(Error::new(ErrorKind::InvalidArgument, message));
        }
    }
    Ok(())
}

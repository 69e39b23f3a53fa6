//! Keeps the driver's compiled pipelines on disk, a file for each, where the driver does not.

use std::env;
use std::ffi::OsString;
use std::path::{self, PathBuf};

use ash::prelude::VkResult;
use ash::vk;
use vulkano::device::physical::{DriverId, PhysicalDevice};

use super::cache_folder::{CacheFolder, hash};

const VARIABLE: &str = "WAKELINE_CACHE";

/// Room for thousands of kernels.
const MAX_BYTES: u64 = 128 << 20;

/// Vulkan has no query for whether a driver keeps a cache on disk. These desktop drivers do.
const HAVE_THEIR_OWN: [DriverId; 7] = [
    DriverId::NvidiaProprietary,
    DriverId::AMDProprietary,
    DriverId::AMDOpenSource,
    DriverId::IntelProprietaryWindows,
    DriverId::IntelOpenSourceMesa,
    DriverId::MesaRADV,
    DriverId::MesaLLVMpipe,
];

pub(super) struct PipelineCache {
    folder: CacheFolder,
    /// Part of every key. Some drivers crash on the data of another version instead of ignoring it.
    driver: u64,
}

impl PipelineCache {
    pub fn of(physical: &PhysicalDevice) -> Option<Self> {
        let it = physical.properties();
        let has_its_own = it.driver_id.is_some_and(|id| HAVE_THEIR_OWN.contains(&id));
        let folder = CacheFolder::new(location(has_its_own, |name| env::var_os(name))?, MAX_BYTES);
        let build = (it.driver_version, &it.driver_info, it.pipeline_cache_uuid, usize::BITS);
        Some(Self { folder, driver: hash((it.vendor_id, it.device_id, build)) })
    }

    /// Calls `compile` with a Vulkan cache that holds what an earlier run stored for `source`, and
    /// stores what the driver adds to it. If that fails, it calls `compile` with a null cache.
    ///
    /// # Safety
    /// `device` was opened on the physical device of this cache.
    pub unsafe fn compile(
        &self,
        device: &ash::Device,
        source: &[u32],
        compile: impl Fn(vk::PipelineCache) -> VkResult<vk::Pipeline>,
    ) -> VkResult<vk::Pipeline> {
        let key = hash((self.driver, source));
        let stored = self.folder.load(key).unwrap_or_default();
        let mut info = vk::PipelineCacheCreateInfo::default();
        if !stored.is_empty() {
            info = info.initial_data(&stored);
        }
        // SAFETY: the checksum shows that the data is what this driver gave for this device. Only
        // this thread has the cache, and a pipeline outlives the cache that it was made with.
        let pipeline = unsafe {
            device.create_pipeline_cache(&info, None).and_then(|cache| {
                let pipeline = compile(cache);
                // A driver's data may differ from run to run, but grows only if it had to compile.
                match device.get_pipeline_cache_data(cache) {
                    Ok(data) if pipeline.is_ok() && data.len() != stored.len() => {
                        self.folder.store(key, &data);
                    }
                    _ => {}
                }
                device.destroy_pipeline_cache(cache, None);
                pipeline
            })
        };
        pipeline.or_else(|_| compile(vk::PipelineCache::null()))
    }
}

/// The cache's folder, or `None` if there is to be no cache.
fn location(has_its_own: bool, variable: impl Fn(&str) -> Option<OsString>) -> Option<PathBuf> {
    match variable(VARIABLE).filter(|it| !it.is_empty()) {
        Some(word) if word.eq_ignore_ascii_case("off") || word == "0" => None,
        // The program may change its working folder later.
        Some(folder) => path::absolute(folder).ok(),
        None if has_its_own => None,
        None => {
            let absolute = |name| variable(name).map(PathBuf::from).filter(|it| it.is_absolute());
            let in_home = if cfg!(target_vendor = "apple") { "Library/Caches" } else { ".cache" };
            let caches = absolute(if cfg!(windows) { "LOCALAPPDATA" } else { "XDG_CACHE_HOME" });
            Some(caches.or_else(|| Some(absolute("HOME")?.join(in_home)))?.join("wakeline"))
        }
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn the_variable_overrides_the_driver_and_the_home() {
        let chosen = |has_its_own, variables: &[(&str, &str)]| {
            let get = |name: &str| variables.iter().find(|it| it.0 == name).map(|it| it.1.into());
            location(has_its_own, get).map(|path| path.display().to_string())
        };
        let home = ("HOME", "/h");
        assert_eq!(chosen(false, &[]), None);
        assert_eq!(chosen(true, &[home]), None);
        assert_eq!(chosen(false, &[home]).unwrap(), "/h/.cache/wakeline");
        assert_eq!(chosen(false, &[home, (VARIABLE, "")]).unwrap(), "/h/.cache/wakeline");
        assert_eq!(chosen(false, &[home, ("XDG_CACHE_HOME", "x")]).unwrap(), "/h/.cache/wakeline");
        assert_eq!(chosen(false, &[home, ("XDG_CACHE_HOME", "/x")]).unwrap(), "/x/wakeline");
        assert_eq!(chosen(false, &[home, (VARIABLE, "off")]), None);
        assert_eq!(chosen(true, &[home, (VARIABLE, "/mine")]).unwrap(), "/mine");
    }
}

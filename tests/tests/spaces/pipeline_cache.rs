//! Compiled kernels on disk. Each run is a child, since a process compiles a kernel only once.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs, thread};

use wakeline::Result;
use wakeline::prelude::*;

use crate::gpu_only::{CHILD, run_child};

#[kernel]
fn square(i: usize, y: &mut u32) {
    *y = (i * i) as u32;
}

#[kernel]
fn element(_i: usize, y: &u32) -> u32 {
    *y
}

/// The other tests run this in a child.
#[test]
#[ignore = "needs a Vulkan driver"]
fn kernels_give_right_results() -> Result<()> {
    let exec = Gpu::new()?;
    let y = exec.view("y", 100)?;
    exec.parallel_for("square", 0..100, square(&y))?;
    assert_eq!(exec.parallel_reduce("sum", 0..100, Sum, element(&y))?, 328_350);
    if let Ok(folder) = env::var(CHILD).as_deref()
        && folder == "off"
    {
        assert!(!Path::new(folder).exists());
    }
    Ok(())
}

fn run_with(folder: &Path) {
    let folder = folder.to_str().unwrap();
    run_child("pipeline_cache::kernels_give_right_results", folder, &[("WAKELINE_CACHE", folder)]);
}

fn files_in(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.map(|path| (path.clone(), fs::read(path).unwrap())).collect()
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn runs_at_once_fill_the_cache_and_a_later_run_changes_nothing() {
    let parent = tempfile::tempdir().unwrap();
    let folder = parent.path().join("not made yet");
    thread::scope(|scope| (0..3).for_each(|_| _ = scope.spawn(|| run_with(&folder))));
    let first = files_in(&folder);
    assert!(first.len() >= 2);
    run_with(&folder);
    assert_eq!(files_in(&folder), first);
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn damaged_truncated_and_foreign_files_are_replaced() {
    let folder = tempfile::tempdir().unwrap();
    run_with(folder.path());
    let whole = files_in(folder.path());
    for turn in 0..4 {
        let others = whole.values().cycle().skip(1);
        let mut spoiled = whole.clone();
        for (place, (contents, other)) in spoiled.values_mut().zip(others).enumerate() {
            match (place + turn) % 4 {
                0 => *contents.last_mut().unwrap() ^= 1,
                1 => contents.truncate(contents.len() / 2),
                2 => contents.clear(),
                _ => contents.clone_from(other),
            }
        }
        spoiled.iter().for_each(|(path, contents)| fs::write(path, contents).unwrap());
        run_with(folder.path());
        let mended = files_in(folder.path());
        assert!(spoiled.iter().all(|(path, contents)| mended[path] != *contents));
    }
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn a_cache_that_is_off_or_cannot_be_written_is_no_error() {
    run_with(Path::new("off"));

    // Permissions would not stop the superuser, but things of the wrong kind do.
    let folder = tempfile::tempdir().unwrap();
    run_with(folder.path());
    let paths = Vec::from_iter(files_in(folder.path()).into_keys());
    run_with(&paths[0].join("below a file"));
    for path in &paths {
        fs::remove_file(path).and_then(|()| fs::create_dir(path)).unwrap();
    }
    run_with(folder.path());
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), paths.len());
}

//! Compiles and runs the Rust snippets of the README and the manual.

#[doc = include_str!("../../docs/recording.md")]
struct Recording;

#[doc = include_str!("../../docs/testing.md")]
struct Testing;

#[doc = include_str!("../../docs/waiting.md")]
struct Waiting;

#[doc = include_str!("../../docs/steering.md")]
struct Steering;

#[doc = include_str!("../../docs/libraries.md")]
struct Libraries;

#[doc = include_str!("../../docs/tracing.md")]
struct Tracing;

#[doc = include_str!("../../docs/patterns.md")]
struct Patterns;

#[doc = include_str!("../../docs/invariants.md")]
struct Invariants;

#[doc = include_str!("../../docs/recipes.md")]
struct Recipes;

#[doc = include_str!("../../docs/trace-files.md")]
struct TraceFiles;

#[doc = include_str!("../../docs/processes.md")]
struct Processes;

#[doc = include_str!("../../docs/migrating.md")]
struct Migrating;

#[cfg(feature = "spaces")]
#[doc = include_str!("../../docs/kernel-language.md")]
struct KernelLanguage;

#[cfg(feature = "spaces")]
#[doc = include_str!("../../docs/random.md")]
struct Random;

#[doc = include_str!("../../docs/ordering.md")]
struct Ordering;

#[cfg(feature = "spaces")]
#[doc = include_str!("../../docs/kernels.md")]
struct Kernels;

#[cfg(feature = "spaces")]
#[doc = include_str!("../../docs/teams.md")]
struct Teams;

#[cfg(feature = "spaces")]
#[doc = include_str!("../../docs/sorting.md")]
struct Sorting;

#[cfg(feature = "spaces")]
#[doc = include_str!("../../docs/elements.md")]
struct Elements;

#[cfg(feature = "spaces")]
#[doc = include_str!("../../docs/pipelines.md")]
struct Pipelines;

#[cfg(feature = "spaces")]
#[doc = include_str!("../../docs/timing.md")]
struct Timing;

#[cfg(feature = "spaces")]
#[doc = include_str!("../../docs/tuning.md")]
struct Tuning;

#[cfg(feature = "spaces")]
#[doc = include_str!("../../README.md")]
struct Readme;

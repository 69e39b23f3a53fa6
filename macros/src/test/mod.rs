//! `#[wakeline::test]`, which expands in two stages.
//!
//! The first stage replaces the `Recording` parameter with a local variable, and adds the second
//! stage as the function's last attribute. Other test attributes, such as `#[tokio::test]` and
//! `#[rstest]`, therefore expand in between. The second stage then wraps all that they added in the
//! code that starts the test's own process. With only one stage, the parent process would start
//! runtimes and run fixtures too.

mod function;
mod stages;

pub use stages::{first_stage, second_stage};

//! `#[wakeline::test]`: beside other attributes, and with each way in which a test can end.

mod attributes;
mod endings;
mod outcomes;

mod function;
mod stages;

pub use stages::{first_stage, second_stage};

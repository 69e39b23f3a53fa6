//! One instance's work, in order. Batches are numbered from 1, and each goes through these states:
//!
//! | State | File | Ends when |
//! |---|---|---|
//! | open | `batch` | it is full, somebody waits for it, or the background thread finds it waiting |
//! | in flight | `submit` | the device has finished it, and the batches that it waited for are retired |
//! | retired | `retire` | its recording is reused for a later batch |
//!
//! `stamps` adds time stamps between the commands.

mod batch;
mod retire;
mod stamps;
mod submit;

pub(crate) use batch::Stream;

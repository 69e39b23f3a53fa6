use googletest::prelude::*;
use renamed::prelude::*;

use crate::Job;

#[gtest]
fn both_preludes_share_a_test() -> Result<()> {
    let log = vec![Job::Queued { id: 1 }, Job::Done(1, 0.5)];
    let found = contains_in_order!(log, [Job::Queued { id: ?id @ not(gt(1)) }, Job::Done(?id)]);
    verify_that!(log, contains(eq(&Job::Queued { id: 1 })))?;
    verify_that!(found.id, not(gt(1)))?;
    verify_that!(renamed::pattern![Job::Done(gt(1))].check(&log), err(anything()))
}

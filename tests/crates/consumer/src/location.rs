use std::cell::Cell;
use std::panic;

use crate::Job;

#[test]
fn a_failure_points_at_the_assertion() {
    thread_local!(static PLACE: Cell<Option<(String, u32)>> = const { Cell::new(None) });
    let print = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        PLACE.set(panic.location().map(|place| (place.file().to_owned(), place.line())));
        print(panic);
    }));
    let log = [Job::Queued { id: 1 }];
    let (line, failing) = (line!(), || renamed::contains_none!(log, Job::Queued));
    assert!(panic::catch_unwind(failing).is_err());
    assert_eq!(PLACE.take(), Some((file!().to_owned(), line)));
}

//! Faults in the allocations, copies and launches of both spaces.

use wakeline::prelude::*;
use wakeline::{Error, ErrorKind, Result};
use wakeline_tests::both_spaces;

use crate::spawn;

both_spaces!(
    a_solvers_third_allocation_fails,
    a_failed_launch_or_copy_changes_nothing,
    a_pipeline_and_a_graph_end_with_the_fault,
    a_launch_can_be_held,
);

#[kernel]
fn add_one(_i: usize, y: &mut u32) {
    *y += 1;
}

fn no_room() -> Error {
    Error::new(ErrorKind::OutOfMemory, "no room")
}

fn a_solvers_third_allocation_fails<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let solver = || {
        ["x", "r", "p", "q"]
            .into_iter()
            .map(|label| exec.view::<f32>(label, 8))
            .collect::<Result<Vec<_>>>()
    };
    let _third = inject(step!(AllocateData), no_room).after(2).times(1);
    let (error, trace) = record_with(|| solver().err().unwrap());
    assert_eq!(error.kind(), ErrorKind::OutOfMemory);
    assert_eq!(
        error.to_string(),
        r#"cannot allocate view "p" of [8] elements of 4 bytes: no room"#
    );
    contains_in_order!(
        trace,
        [AllocateData { alloc: Allocation { label: "p" } }, InjectedFault, DeallocateData]
    );
    trace.check()?;
    solver().map(drop)
}

fn a_failed_launch_or_copy_changes_nothing<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let y = exec.view_from("y", &[1_u32; 4])?;
    let faults = (inject(step!(BeginParallelFor), no_room), inject(step!(BeginDeepCopy), no_room));
    let trace = record(|| {
        let error = exec.parallel_for("add one", 0..4, add_one(&y)).unwrap_err();
        assert!(
            error.to_string().contains("add one") && error.kind() == ErrorKind::OutOfMemory,
            "{error}"
        );
        assert!(y.copy_from(&[7; 4]).is_err() && exec.fill(&y, 9).is_err() && y.to_vec().is_err());
    });
    contains_exactly!(
        trace,
        [
            BeginParallelFor,
            InjectedFault,
            EndParallelFor,
            repeat(3, [BeginDeepCopy, InjectedFault, EndDeepCopy]),
        ]
    );
    drop(faults);
    assert_eq!(y.to_vec()?, [1; 4]);
    Ok(())
}

fn a_pipeline_and_a_graph_end_with_the_fault<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let y = exec.view::<u32>("y", 4)?;
    let second = inject(step!(BeginParallelFor { name: "second" }), no_room);
    let stages = exec.scheduler().schedule().parallel_for("first", 0..4, add_one(&y)).parallel_for(
        "second",
        0..4,
        add_one(&y),
    );
    assert!(stages.parallel_for("third", 0..4, add_one(&y)).sync_wait().is_err());
    assert_eq!((y.to_vec()?, second.fired()), (vec![1; 4], 1));

    let _submission = inject(step!(GraphSubmit), no_room).times(1);
    let run =
        || exec.graph_scheduler().schedule().parallel_for("node", 0..4, add_one(&y)).sync_wait();
    assert!(run().is_err() && run().is_ok());
    assert_eq!(y.to_vec()?, [2; 4]);
    Ok(())
}

fn a_launch_can_be_held<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let (y, gate) = (exec.view::<u32>("y", 4)?, hold(step!(BeginParallelFor)));
    let (instance, view) = (exec.clone(), y.clone());
    let launcher = spawn(move || instance.parallel_for("add one", 0..4, add_one(&view)));
    gate.reached();
    assert_eq!(y.to_vec()?, [0; 4]);
    gate.release();
    launcher.join().unwrap()?;
    assert_eq!(y.to_vec()?, [1; 4]);
    Ok(())
}

//! Runs a tree of stages.

use std::sync::atomic::{AtomicBool, Ordering};

use wakeline_core::{Result, region};

use super::frontier::Frontier;
use super::stage::{Halt, Stage};

/// The name of the fence before a stage on the host.
const TO_HOST: &str = "schedule_from";

/// Runs the stages after `frontier`, and leaves their unfinished work in it, even if they halt.
pub(super) fn run(
    stages: &mut [Stage<'_>],
    frontier: &mut Frontier,
    stop: &AtomicBool,
) -> Result<(), Halt> {
    for stage in stages {
        if stop.load(Ordering::Relaxed) {
            return Err(Halt::Stopped);
        }
        match stage {
            Stage::Launch(node, placement) => {
                let instance = &placement.as_ref().expect("only a placed pipeline runs").instance;
                frontier.advance(instance, || node.submit(&**instance))?;
            }
            Stage::Graph(graph, instance) => frontier.advance(instance, || graph.submit())?,
            Stage::Host(action) => {
                frontier.fence(TO_HOST)?;
                action()?;
            }
            Stage::Region(name, stages) => {
                let _region = region(&*name);
                run(stages, frontier, stop)?;
            }
            Stage::Repeat(stages, is_done) => loop {
                run(stages, frontier, stop)?;
                frontier.fence(TO_HOST)?;
                if is_done()? {
                    break;
                }
                if stop.load(Ordering::Relaxed) {
                    return Err(Halt::Stopped);
                }
            },
            Stage::Branches(branches) => {
                // All waits come before any launch. Otherwise one branch would wait for another
                // branch's work too.
                branches.iter().try_for_each(|branch| await_start(branch, frontier))?;
                let mut ends = Vec::new();
                let outcome = branches
                    .iter_mut()
                    .try_for_each(|branch| run(branch, ends.push_mut(frontier.clone()), stop));
                *frontier = Frontier::union(ends);
                outcome?;
            }
        }
    }
    Ok(())
}

/// Makes the first work of the stages come after `frontier`.
fn await_start(stages: &[Stage<'_>], frontier: &Frontier) -> Result<()> {
    match stages.first() {
        None => Ok(()),
        Some(Stage::Launch(_, placement)) => {
            placement.iter().try_for_each(|it| frontier.wait_for_conflicts(&*it.instance))
        }
        Some(Stage::Graph(_, instance)) => frontier.wait_for_conflicts(&**instance),
        Some(Stage::Host(_)) => frontier.clone().fence(TO_HOST),
        Some(outer) => outer.parts().iter().try_for_each(|part| await_start(part, frontier)),
    }
}

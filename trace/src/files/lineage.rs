//! Works out which process of a merged trace started which, from the ancestors that their files list.

use crate::map::Map;
use crate::trace::{Parent, Trace};

/// For each trace, the nearest of its process's ancestors that has a trace too. `machines` has the number of
/// each one's clock, within which ids are unique.
pub fn parents(traces: &[Trace], machines: &[u32]) -> Vec<Option<Parent>> {
    // A test and its programs share a machine whatever their clocks say. That machine is `None` here.
    let is_from_test = |trace: &Trace| trace.saved().is_some_and(|saved| saved.is_from_test);
    let test = traces.iter().position(|trace| trace.saved().is_none());
    let mut by_id = Map::default();
    for (number, trace) in traces.iter().enumerate() {
        let id = trace.own_process().id;
        by_id.insert((Some(machines[number]), id), number);
        if is_from_test(trace) || test == Some(number) {
            by_id.insert((None, id), number);
        }
    }
    let parent = |(trace, &machine): (&Trace, &u32)| {
        let saved = trace.saved()?;
        let machine = (!saved.is_from_test).then_some(machine);
        let known = saved.ancestors.iter().find_map(|&id| by_id.get(&(machine, id)));
        let known = known.map(|&member| Parent { member, is_nearest: true });
        let test = test.filter(|_| saved.is_from_test);
        known.or(test.map(|member| Parent { member, is_nearest: false }))
    };
    traces.iter().zip(machines).map(parent).collect()
}

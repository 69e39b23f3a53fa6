//! Searches from the end of the events, where a pattern's later steps tie together what its earlier ones bind.
//!
//! Forwards, `[Open(?f), Login(?u), Access(?u, ?f)]` tries each pair of a file and a user. Backwards, each
//! `Access` names both.

use super::plan::Plan;
use super::syntax::Definition;

/// The mirrored plan, if it has fewer such products than `plan`.
pub(super) fn better_mirrored(
    plan: &Plan,
    definition: &Definition<'_>,
    events: usize,
) -> Option<Plan> {
    // A window counts from the event that is matched before it, so it would change its meaning.
    let own = if definition.captures.len() > 1 && plan.windows.is_empty() {
        products(plan).len()
    } else {
        0
    };
    (own > 0)
        .then(|| Plan::of(definition, events, true))
        .filter(|mirrored| products(mirrored).len() < own)
}

/// Whether the plan has a product that no `!step` cuts short. If it has none, it may well be quick as it is.
pub(super) fn has_open_product(plan: &Plan) -> bool {
    products(plan).into_iter().any(|stage| plan.stages[stage].forbidden.is_empty())
}

/// The stage of each node that binds a variable for later, while others are kept that do not narrow the choice.
fn products(plan: &Plan) -> Vec<usize> {
    let (mut is_bound, mut kept_until, mut found) =
        (vec![false; plan.last_uses.len()], 0, Vec::new());
    for (index, stage) in plan.stages.iter().enumerate() {
        for node in stage.forbidden.end..stage.forbidden.end + stage.size {
            let is_narrowed = plan.captures(node).iter().any(|&variable| is_bound[variable]);
            let last_use = plan
                .captures(node)
                .iter()
                .map(|&variable| plan.last_uses[variable].stage)
                .max()
                .unwrap_or(0);
            found.extend((!is_narrowed && last_use > index && kept_until > index).then_some(index));
            kept_until = kept_until.max(last_use);
            plan.captures(node).iter().for_each(|&variable| is_bound[variable] = true);
        }
    }
    found
}

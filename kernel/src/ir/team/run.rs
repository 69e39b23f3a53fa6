//! The start and the end of a team's trace.

use super::barriers::Placement;
use super::context::Context;
use super::predication;
use super::shape::TeamShape;
use super::sinking::with_late_barriers;
use super::survey::Survey;
use crate::ir::{self, Value};

/// Appends `body` as the code of a workgroup's teams, with the barriers that it needs. Only the first
/// `busy_teams` run it, of which there must be one. It gets the team's number in the workgroup.
pub fn run(shape: TeamShape, survey: &Survey, busy_teams: Value, body: impl FnOnce(Value)) {
    let team = Context::new(shape, Some(survey));
    let number = team.team.convert(busy_teams.ty());
    let block = with_barriers(&team, || body(number));
    let is_busy = if shape.teams == 1 { Value::bool(true) } else { number.lt(busy_teams) };
    if shape.shares_subgroups() {
        predication::append(block, is_busy);
    } else {
        ir::if_then(is_busy, || ir::append(block));
    }
}

/// Traces `body` to see what it needs. The statements that this appends must never run.
pub fn survey(body: impl FnOnce()) -> Survey {
    let team = Context::new(TeamShape::SINGLE, None);
    ir::append(with_barriers(&team, body));
    team.survey.take()
}

fn with_barriers(team: &std::rc::Rc<Context>, body: impl FnOnce()) -> ir::Block {
    ir::open_block();
    team.during(body);
    let placement = Placement { phases: &team.phases.borrow(), scope: team.shape.scope() };
    with_late_barriers(placement.with_barriers(&ir::close_block()))
}

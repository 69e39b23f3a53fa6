//! The specification patterns of Dwyer, Avrunin and Corbett ("Patterns in property specifications for finite-state
//! verification", 1999), each in a scope, on the sessions of a web service.

use std::collections::{HashMap, HashSet};

use wakeline::prelude::*;

use crate::property::{Domain, FRESH as U, Property, all, interleave, note};
use Session::*;

#[derive(Debug, Clone, Copy)]
enum Session {
    Start,
    Login(u32),
    Query(u32),
    Reply(u32),
    Charge { user: u32, cents: i64 },
    Warn(u32),
    Audit(u32),
    Logout(u32),
    Ban(u32),
}

fn log(events: usize) -> Vec<Session> {
    let mut log = interleave(events, |_, user, rng| {
        let mut script = Vec::new();
        for _ in 0..rng.u8(1..3) {
            script.push(Login(user));
            (0..rng.u8(1..4)).for_each(|_| script.extend([Query(user), Reply(user)]));
            (0..rng.u8(..3)).for_each(|_| script.push(Warn(user)));
            script.extend([Charge { user, cents: rng.i64(1..10_000) }, Audit(user), Logout(user)]);
        }
        script.extend((rng.u8(..4) == 0).then_some(Ban(user)));
        script
    });
    log.insert(0, Start);
    log
}

pub(crate) fn properties() -> Vec<Property> {
    let domain = Domain { log, subject: |log| log };
    vec![
        domain.property("universality: each charge is positive", &[Charge { user: U, cents: 0 }], |log| contains_none!(log, Charge { cents: le(0) }), |log| all!(log, { Charge { cents, .. } => cents > 0 })),
        domain.property("absence before: no query before the start", &[Start], |log| contains_none!(log, [Query, Start]), |log| { let mut has_query = false; all!(log, { Query(_) => note(std::mem::replace(&mut has_query, true)), Start => !has_query }) }),
        domain.property("absence after: no login after a ban", &[Ban(U), Login(U)], |log| contains_none!(log, [Ban(?u), Login(?u)]), |log| { let mut banned = HashSet::new(); all!(log, { Ban(user) => note(banned.insert(user)), Login(user) => !banned.contains(&user) }) }),
        domain.property("absence until: no query while logged out", &[Logout(U), Query(U)], |log| contains_none!(log, [Logout(?u), !Login(?u), Query(?u)]), |log| { let mut out = HashSet::new(); all!(log, { Logout(user) => note(out.insert(user)), Login(user) => note(out.remove(&user)), Query(user) => !out.contains(&user) }) }),
        domain.property("existence between: each session is audited", &[Login(U), Logout(U)], |log| contains_none!(log, [Login(?u), !Audit(?u), Logout(?u)]), |log| { let mut due = HashSet::new(); all!(log, { Login(user) => note(due.insert(user)), Audit(user) => note(due.remove(&user)), Logout(user) => !due.contains(&user) }) }),
        domain.property("bounded existence: two warnings a session", &[Warn(U), Warn(U), Warn(U)], |log| contains_none!(log, [Warn(?u), repeat(2, [!Logout(?u), Warn(?u)])]), |log| { let mut warnings = HashMap::new(); all!(log, { Warn(user) => *warnings.entry(user).and_modify(|count| *count += 1).or_insert(1) <= 2, Logout(user) => note(warnings.remove(&user)) }) }),
        domain.property("precedence: a charge needs a login", &[Charge { user: U, cents: 1 }], |log| preceded_by!(log, Charge { user: ?u }, [Login(?u)]), |log| { let mut known = HashSet::new(); all!(log, { Login(user) => note(known.insert(user)), Charge { user, .. } => known.contains(&user) }) }),
        domain.property("response: a query gets a reply", &[Query(U)], |log| for_every!(log, Query(?u) => shared [Reply(?u)]), |log| { let mut due = HashSet::new(); all!(log, { Query(user) => note(due.insert(user)), Reply(user) => note(due.remove(&user)) }) && due.is_empty() }),
        domain.property("response between: a reply before the logout", &[Query(U), Logout(U), Reply(U)], |log| for_every!(log, Query(?u) => shared [!Logout(?u), Reply(?u)]), |log| { let mut due = HashSet::new(); all!(log, { Query(user) => note(due.insert(user)), Reply(user) => note(due.remove(&user)), Logout(user) => !due.contains(&user) }) && due.is_empty() }),
        domain.property("response chain: audit, then logout", &[Charge { user: U, cents: 1 }, Logout(U), Audit(U)], |log| for_every!(log, Charge { user: ?u } => shared [Audit(?u), Logout(?u)]), |log| { let mut is_audited = HashMap::new(); all!(log, { Charge { user, .. } => note(is_audited.insert(user, false)), Audit(user) => note(is_audited.get_mut(&user).map(|it| *it = true)), Logout(user) if is_audited.get(&user) == Some(&true) => note(is_audited.remove(&user)) }) && is_audited.is_empty() }),
        domain.property("precedence chain: login, then query", &[Query(U), Login(U), Reply(U)], |log| preceded_by!(log, Reply(?u), [Login(?u), Query(?u)]), |log| { let mut has_asked = HashMap::new(); all!(log, { Login(user) => note(has_asked.entry(user).or_insert(false)), Query(user) => note(has_asked.get_mut(&user).map(|it| *it = true)), Reply(user) => has_asked.get(&user) == Some(&true) }) }),
        domain.property("constrained chain: no ban before the reply", &[Login(U), Query(U), Ban(U), Reply(U)], |log| for_every!(log, Login(?u) => shared [Query(?u), !Ban(?u), Reply(?u)]), |log| { let mut has_asked = HashMap::new(); all!(log, { Ban(user) => note(has_asked.get_mut(&user).map(|it| *it = false)), Login(user) => note(has_asked.insert(user, false)), Query(user) => note(has_asked.get_mut(&user).map(|it| *it = true)), Reply(user) if has_asked.get(&user) == Some(&true) => note(has_asked.remove(&user)) }) && has_asked.is_empty() }),
    ]
}

//! Files and who reads them, after the examples of DejaVu (Havelund, Peled and Ulus, "First order temporal logic
//! monitoring with BDDs", 2017).

use std::collections::{HashMap, HashSet};

use wakeline::prelude::*;

use crate::property::{Domain, FRESH as F, Property, WORKERS, all, interleave, note};
use File::*;

/// What a file server logs.
#[derive(Debug, Clone, Copy)]
#[expect(missing_docs)]
pub enum File {
    Login(u32),
    Open { file: u32, writable: bool },
    Read { user: u32, file: u32 },
    Write(u32),
    Close(u32),
    Logout(u32),
}

/// A log that satisfies every property.
pub fn log(events: usize) -> Vec<File> {
    interleave(events, |worker, user, rng| {
        let mut script = vec![Login(user)];
        for _ in 0..rng.u8(1..4) {
            let (file, writable) = (worker + WORKERS * rng.u32(..2000), rng.bool());
            script.extend([Open { file, writable }, Read { user, file }]);
            script.extend((0..rng.u8(..4)).filter(|_| writable).map(|_| Write(file)));
            script.push(Close(file));
        }
        script.push(Logout(user));
        script
    })
}

pub(crate) fn properties() -> Vec<Property> {
    let domain = Domain { log, subject: |log| log };
    vec![
        domain.property("only an open file is closed", &[Open { file: F, writable: true }, Close(F), Close(F)], |log| preceded_by!(log, Close(?f), [Open { file: ?f }, !Close(?f)]), |log| { let mut open = HashSet::new(); all!(log, { Open { file, .. } => note(open.insert(file)), Close(file) => open.remove(&file) }) }),
        domain.property("only a writable file is written", &[Open { file: F, writable: false }, Write(F)], |log| preceded_by!(log, Write(?f), [Open { file: ?f, writable: true }, !Close(?f)]), |log| { let mut open = HashSet::new(); all!(log, { Open { file, writable: true } => note(open.insert(file)), Close(file) => note(open.remove(&file)), Write(file) => open.contains(&file) }) }),
        domain.property("a file is closed before it is opened again", &[Open { file: F, writable: true }, Open { file: F, writable: true }, Close(F)], |log| for_every!(log, Open { file: ?f } => [!Open { file: ?f }, Close(?f)]), |log| { let mut open = HashSet::new(); all!(log, { Open { file, .. } => open.insert(file), Close(file) => note(open.remove(&file)) }) && open.is_empty() }),
        domain.property("at most 32 files are open", &[Open { file: F, writable: true }; 33], |log| at_most_open!(log, 32, Open { file: ?f } => Close(?f)), |log| { let (mut open, mut total) = (HashMap::new(), 0); all!(log, { Open { file, .. } => { *open.entry(file).or_insert(0) += 1; total += 1; total <= 32 }, Close(file) => note(open.get_mut(&file).filter(|count| **count > 0).map(|count| (*count, total) = (*count - 1, total - 1))) }) }),
        domain.property("a read needs a login and an opening", &[Login(F), Read { user: F, file: F }], |log| preceded_by!(log, Read { ?user, ?file }, [any_order([Login(?user), Open { ?file }])]), |log| { let (mut users, mut files) = (HashSet::new(), HashSet::new()); all!(log, { Login(user) => note(users.insert(user)), Open { file, .. } => note(files.insert(file)), Read { user, file } => users.contains(&user) && files.contains(&file) }) }),
    ]
}

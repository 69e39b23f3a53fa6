//! What tracing reveals about a kernel or a reducer, and a cache so that each is traced for it only
//! once.

use std::any::TypeId;
use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::{PoisonError, RwLock};

use wakeline_core::Result;

use crate::binding::Usage;
use crate::index::MAX_RANK;
use crate::ir::team::Survey;
use crate::ir::{self, Shader, Statement, Value};
use crate::passes::Sharing;
use crate::tuning::{MAX_SHARING_KERNEL_VALUES, MAX_SMALL_KERNEL_VALUES, VALUES_PER_INSTRUCTION};

/// What tracing reveals about a kernel's body or a reducer's `join`.
#[derive(Debug)]
pub struct Analysis {
    /// How the kernel uses each parameter after the index.
    pub usage: Vec<Usage>,
    /// Whether it has a loop whose length depends on the kernel or its data.
    pub has_loops: bool,
    /// Whether it has no loops and few operations, so that a shader can afford many copies of it.
    pub is_small: bool,
    /// What a copy of it costs, in values. A float function counts as the values that would take as long
    /// to compile. Local arrays count too, since each copy has its own and a thread has little room.
    pub weight: u32,
    /// How many bytes its loads read, if each runs once.
    pub loaded_bytes: u32,
    /// What its phases need, if it takes a team.
    pub team: Survey,
    /// For each axis of the index, what neighbours along it could share.
    pub sharing: [Sharing; MAX_RANK],
    /// For each of its parameters' [words](crate::param::Description::words), whether it is an integer or
    /// a `bool` that is passed by value.
    pub integer_words: Vec<bool>,
}

impl Analysis {
    /// `index` has the values that the kernel was given as its index.
    pub(crate) fn of(
        traced: Result<Shader>,
        (usage, team): (Vec<Usage>, Survey),
        index: &[Value],
        integer_words: Vec<bool>,
    ) -> Self {
        // The GPU reports a rejected kernel when it is launched. The CPU still runs it, and must
        // assume the worst about it.
        let worst = Self {
            usage: vec![Usage::default(); usage.len()],
            has_loops: true,
            is_small: false,
            weight: u32::MAX,
            loaded_bytes: 0,
            team: Survey::default(),
            sharing: Default::default(),
            integer_words,
        };
        let Ok(shader) = traced else { return worst };
        let (has_loops, values) = (shader.has_user_loops, shader.values + shader.function_values);
        let is_small = !has_loops && values <= MAX_SMALL_KERNEL_VALUES;
        let sharing = std::array::from_fn(|axis| {
            let coordinate = index.get(axis).filter(|_| values <= MAX_SHARING_KERNEL_VALUES);
            coordinate.map(|&it| Sharing::along(it, &shader.body)).unwrap_or_default()
        });
        let (mut loaded_bytes, mut weight) = (0, shader.values);
        weight = weight.saturating_add(shader.local_bytes().saturating_mul(2).min(1 << 30) as u32);
        ir::visit(&shader.body, &mut |statement| match statement {
            Statement::Load { lanes, .. } => {
                loaded_bytes += lanes[0].ty.size() * lanes.len() as u32
            }
            Statement::Define(value, how) => {
                weight += (VALUES_PER_INSTRUCTION * how.extra_values(value.ty)) as u32
            }
            _ => {}
        });
        Self { usage, has_loops, is_small, weight, loaded_bytes, team, sharing, ..worst }
    }
}

/// The analysis of the kernel or reducer `id`. `analyze` runs only if none is cached.
pub(crate) fn cached(id: TypeId, analyze: impl FnOnce() -> Analysis) -> &'static Analysis {
    thread_local! {
        /// This thread's last answer. Building a graph asks several times in a row for each node,
        /// and this saves it the lock.
        static LATEST: Cell<Option<(TypeId, &'static Analysis)>> = const { Cell::new(None) };
    }
    let latest = LATEST.get().filter(|(latest, _)| *latest == id);
    let latest = latest.unwrap_or_else(|| (id, cached_for_process(id, analyze)));
    LATEST.set(Some(latest));
    latest.1
}

fn cached_for_process(id: TypeId, analyze: impl FnOnce() -> Analysis) -> &'static Analysis {
    static KNOWN: RwLock<BTreeMap<TypeId, &Analysis>> = RwLock::new(BTreeMap::new());
    if let Some(known) = KNOWN.read().unwrap_or_else(PoisonError::into_inner).get(&id) {
        return known;
    }
    let analysis = analyze();
    let mut known = KNOWN.write().unwrap_or_else(PoisonError::into_inner);
    known.entry(id).or_insert_with(|| Box::leak(Box::new(analysis)))
}

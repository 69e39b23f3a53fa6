//! `wakeline diff`.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use wakeline::events::*;
use wakeline::{Activity, AnyEvent, Label, Trace};

use crate::{Result, join, non_negative, print};

#[derive(clap::Args)]
pub struct Args {
    /// The trace to compare with
    before: PathBuf,
    /// The new trace
    after: PathBuf,
    /// How much the mean time of a kernel, fence or copy must grow to count as slower
    #[arg(long, value_name = "PERCENT", default_value_t = 25.0, value_parser = non_negative)]
    slower_by: f64,
    /// How much time that growth must cost, over all its runs
    #[arg(long, value_name = "MILLISECONDS", default_value_t = 1.0, value_parser = non_negative)]
    at_least: f64,
    /// Compare only counts and sizes
    #[arg(long)]
    ignore_time: bool,
}

/// The events that the comparison rests on.
#[wakeline::event_set]
enum Counted {
    BeginParallelFor,
    BeginParallelReduce,
    BeginParallelScan,
    BeginFence,
    BeginDeepCopy,
    AllocateData,
    GraphAddNode,
    GraphSubmit,
}

/// What is counted together.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Item {
    Kernel(Activity, Label),
    GraphNode(Label),
    GraphSubmit,
    Fence(Label),
    Copy {
        to: Label,
        from: Label,
    },
    /// The profile knows copies by their destination alone.
    CopiesInto(Label),
    Allocation {
        space: Label,
        label: Label,
    },
}

impl Item {
    /// With its bytes.
    fn of(event: &dyn AnyEvent) -> Option<(Self, u64)> {
        let kernel = |activity, name: &Label| Self::Kernel(activity, name.clone());
        let item = if let Some(BeginParallelFor { name, .. }) = event.downcast_ref() {
            kernel(Activity::ParallelFor, name)
        } else if let Some(BeginParallelReduce { name, .. }) = event.downcast_ref() {
            kernel(Activity::ParallelReduce, name)
        } else if let Some(BeginParallelScan { name, .. }) = event.downcast_ref() {
            kernel(Activity::ParallelScan, name)
        } else if let Some(BeginFence { name, .. }) = event.downcast_ref() {
            Self::Fence(name.clone())
        } else if let Some(GraphAddNode { name, .. }) = event.downcast_ref() {
            Self::GraphNode(name.clone())
        } else if let Some(BeginDeepCopy { dst, src, .. }) = event.downcast_ref() {
            return Some((Self::Copy { to: dst.label.clone(), from: src.label.clone() }, dst.size));
        } else if let Some(AllocateData { alloc }) = event.downcast_ref() {
            let Allocation { space, label, size, .. } = alloc.clone();
            return Some((Self::Allocation { space, label }, size));
        } else {
            event.is::<GraphSubmit>().then_some(Self::GraphSubmit)?
        };
        Some((item, 0))
    }

    fn timed(activity: Activity, label: Label) -> Option<Self> {
        match activity {
            Activity::Fence => Some(Self::Fence(label)),
            Activity::Copy => Some(Self::CopiesInto(label)),
            _ => activity.is_kernel().then_some(Self::Kernel(activity, label)),
        }
    }
}

impl fmt::Display for Item {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Kernel(activity, label) => write!(f, "parallel_{activity} {label:?}"),
            Self::GraphNode(label) => write!(f, "graph node {label:?}"),
            Self::GraphSubmit => f.write_str("graph submission"),
            Self::Fence(label) => write!(f, "fence {label:?}"),
            Self::Copy { to, from } => write!(f, "copy to {to:?} from {from:?}"),
            Self::CopiesInto(label) => write!(f, "copy to {label:?}"),
            Self::Allocation { space, label } => write!(f, "allocation {label:?} in {space:?}"),
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Totals {
    count: u64,
    bytes: u128,
    timed_runs: u64,
    time: Duration,
}

impl Totals {
    fn mean(&self) -> Option<Duration> {
        self.time.as_nanos().checked_div(self.timed_runs.into()).map(Duration::from_nanos_u128)
    }
}

struct Summary {
    items: HashMap<Item, Totals>,
    is_timed: bool,
}

fn summarise(path: &Path) -> Result<Summary> {
    let trace = Trace::load(path)?;
    trace.has_all::<Counted>().map_err(|doubt| format!("{path:?} cannot be compared: {doubt}"))?;
    let mut items = HashMap::<Item, Totals>::new();
    for (item, bytes) in trace.events().filter_map(Item::of) {
        let totals = items.entry(item).or_default();
        totals.count += 1;
        totals.bytes += u128::from(bytes);
    }
    let profile = trace.profile().ok();
    for row in profile.iter().flat_map(|profile| profile.rows()) {
        if let Some(item) = Item::timed(row.activity, row.label.clone()) {
            let totals = items.entry(item).or_default();
            totals.timed_runs += row.timing.count();
            totals.time = totals.time.saturating_add(row.timing.total());
        }
    }
    Ok(Summary { items, is_timed: profile.is_some() })
}

pub fn run(args: Args) -> Result<ExitCode> {
    let (before, after) = join(|| summarise(&args.before), || summarise(&args.after));
    let (before, after) = (before?, after?);
    let mut items = BTreeMap::<&Item, [Totals; 2]>::new();
    for (side, summary) in [&before, &after].into_iter().enumerate() {
        summary.items.iter().for_each(|(item, it)| items.entry(item).or_default()[side] = *it);
    }
    let counts = items.iter().filter_map(|(item, totals)| count_change(item, totals));
    let times = items.iter().filter_map(|(item, totals)| slowdown(item, totals, &args));
    let lines: Vec<_> = counts.chain(times).collect();
    let verdict = match lines.len() {
        0 => "no differences".into(),
        1 => "1 difference".into(),
        count => format!("{count} differences"),
    };
    let has_times = before.is_timed && after.is_timed;
    let note = if has_times || args.ignore_time { "" } else { "; a trace has no times to compare" };
    print(format_args!("{}{verdict}{note}\n", lines.concat()))?;
    Ok(u8::from(!lines.is_empty()).into())
}

fn count_change(item: &Item, [before, after]: &[Totals; 2]) -> Option<String> {
    let change = match after.count.cmp(&before.count) {
        std::cmp::Ordering::Greater => "added",
        std::cmp::Ordering::Less => "lost",
        std::cmp::Ordering::Equal if before.bytes != after.bytes => "resized",
        std::cmp::Ordering::Equal => return None,
    };
    let mut line = format!("{change:8}{item}: {} -> {}", before.count, after.count);
    if before.bytes != after.bytes {
        line += &format!(", {} -> {} bytes", before.bytes, after.bytes);
    }
    Some(line + "\n")
}

fn slowdown(item: &Item, [before, after]: &[Totals; 2], args: &Args) -> Option<String> {
    let (old, new) = before.mean().zip(after.mean()).filter(|_| !args.ignore_time)?;
    let growth = new.saturating_sub(old);
    let percent = 100.0 * growth.div_duration_f64(old.max(Duration::from_nanos(1)));
    let milliseconds = 1e3 * growth.as_secs_f64() * after.timed_runs as f64;
    (percent > args.slower_by && milliseconds >= args.at_least)
        .then(|| format!("slower  {item}: mean {old:.2?} -> {new:.2?}, +{percent:.0}%\n"))
}

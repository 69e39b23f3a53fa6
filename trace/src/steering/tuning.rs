//! The numbers of steering that were chosen by judgement or by measurement. `docs/steering.md` quotes the
//! first two. The environment's scale for time-outs applies to those that say so.

use std::time::Duration;

/// How long a thread stays stopped after a steered thread has panicked. The panic may be caught, and the
/// test may go on to release the thread itself. It is scaled.
pub const GRACE_AFTER_PANIC: Duration = Duration::from_secs(1);

/// How long a waiter whose turn it is waits for the other threads to settle. A thread that runs for longer
/// is taken to be busy with something else, and is not waited for again. It is scaled.
pub const LONGEST_SETTLING: Duration = Duration::from_millis(50);

/// How often a stopped thread looks for a panic or a changed time-out. A panic hook must take no lock that
/// the panicking code may hold, so it cannot wake the thread.
pub const RECHECK_INTERVAL: Duration = Duration::from_millis(250);

/// The shortest and the longest sleep between two looks at the running threads. In between, it is an eighth
/// of the time so far.
pub const SETTLING_NAPS: [Duration; 2] = [Duration::from_micros(20), Duration::from_millis(1)];

/// How many looks in a row must find no thread running. One look can miss a thread that is woken during it.
/// A task yields between looks, which lets the other tasks of its thread reach their events.
pub const QUIET_LOOKS: u32 = 3;

/// Where the system does not tell which threads run, they count as settled after this long with no event.
pub const QUIET_TIME: Duration = Duration::from_millis(1);

/// How many waiters a report lists.
pub const WAITERS_SHOWN: usize = 8;

/// How many changes of priority a run of `shake` makes, of which it draws one. With d - 1 changes, PCT finds
/// the bugs that need d events in a certain order, and most bugs need two or three.
pub const PRIORITY_CHANGES: [usize; 8] = [0, 1, 1, 1, 2, 2, 3, 8];

/// The range of the extra delays at such changes. They let a thread that sleeps or reads a
/// file for a moment get ahead.
pub const DELAYS: [Duration; 2] = [Duration::from_micros(100), Duration::from_millis(10)];

/// A waiter starves once this many events have passed it, and it has waited for the run's patience. Shorter runs
/// then follow their seeds alone.
pub const EVENTS_BEFORE_STARVING: usize = 32;

/// The range of that patience. A long one lets a thread get far ahead, and a short one lets a run with a polling
/// loop end soon.
pub const PATIENCE: [Duration; 2] = [Duration::from_millis(5), Duration::from_millis(100)];

/// How many events of a run `shake` keeps, which bounds its memory.
pub const MOST_SHAKEN_EVENTS: usize = 1 << 20;

/// A run that keeps emitting is taken for a livelock after this many time-outs.
pub const TIMEOUTS_IN_A_RUN: u32 = 6;

/// How many events of a failed run `shake` prints. They are the last.
pub const SHAKEN_EVENTS_SHOWN: usize = 64;

/// How many runs in a row a shorter order must fail before `shake` adopts it, and how many before it prints it.
pub const REPLAYS: [usize; 2] = [2, 10];

/// If a failed run has no more threads than this, its printed order has a step of each. Otherwise, of two.
pub const THREADS_ALL_NAMED: usize = 4;

/// How long `shake` looks for a shorter order. It is scaled.
pub const SHRINKING_TIME: Duration = Duration::from_secs(10);

/// A replay is stuck if nothing moves for twice as long as the failed run took, but at least for this long.
pub const LEAST_REPLAY_TIMEOUT: Duration = Duration::from_millis(30);

//! The numbers that were chosen by judgement or by measurement, each with what it trades off.
//!
//! Only the work budget and the limits beside it can change a verdict. The others set a speed or the length of a message.

// The work budget of a pattern search. `docs/patterns.md` quotes the first two.

/// The moves that any search may make before it gives up as undecided. It bounds how long a pattern
/// with exponentially many choices can hold up a test.
pub const BASE_BUDGET: u64 = 5_000_000;

/// The further moves allowed for each event and each alternative of a step, so that a linear search
/// of a long trace stays within its budget.
pub const MOVES_PER_TEST: u64 = 8;

/// How many comparisons of captured values count as one move. Values without `Hash` are compared
/// pair by pair, and the budget must bound that work too.
pub const COMPARISONS_PER_MOVE: u64 = 8;

/// The most steps, with repeats unrolled, that an order may have and that a monitor follows. The plan is
/// made before any event is known, so this bounds its memory. `docs/steering.md` quotes it.
pub const MAX_LIVE_PLAN: usize = 1 << 20;

/// The most partial matches that a monitor keeps, which take some hundreds of megabytes. Past this, a wait
/// runs the search at each event that its last step accepts.
pub const MAX_MONITOR_STATES: usize = 1 << 21;

/// An assertion runs twice as often for each place in its pattern that makes an ambiguous comparison. With more
/// places than this, it is refused.
pub const MAX_AMBIGUOUS_SITES: usize = 6;

// The speed of a pattern search. `cargo bench --bench matching` measures it.

/// How many of a step's matches are tried in turn for the wanted captures before all its matches
/// are indexed. Indexing reads the whole trace, and the wanted event is usually among the next few.
pub const ROWS_BEFORE_INDEXING: usize = 8;

/// The most matches whose captured values are looked up together. A larger batch overlaps more
/// cache misses, but tests more events beyond the one that the search needs.
pub const ROWS_PER_BATCH: usize = 64;

/// Once guards have rejected this many events, their comparisons become queries. That reads the whole trace, which
/// an assertion that passes early should not.
pub const REJECTIONS_BEFORE_INDEXING: u64 = 32;

/// A greedy step leaves a guard that rejects more events than this to the search, which remembers its failures.
pub const REJECTIONS_IN_A_GREEDY_STEP: usize = 8;

/// A sweep takes a pass over the hits for each node, so it is for plans of at most this many.
pub const NODES_SWEPT: usize = 12;

/// A sweep leaves an event to the search once a guard has rejected this many partners for it.
pub const REJECTIONS_IN_A_SWEEP: usize = 24;

/// How many stages the search tries greedily before it makes a choice. It bounds the work that a long `repeat`
/// does twice.
pub const STAGES_LOOKED_AHEAD: usize = 8;

/// A stage is examined for a segment once it has tried this many further events, and one more for each
/// [`EVENTS_PER_RETRY`] events of the subject. Until then, the first match is the one with the earliest events.
pub const RETRIES_BEFORE_A_SEGMENT: usize = 16;

/// See [`RETRIES_BEFORE_A_SEGMENT`].
pub const EVENTS_PER_RETRY: usize = 8;

/// How many moves a search makes forwards if it would rather go backwards. Short logs then get the earliest match,
/// and a report that follows the steps.
pub const MOVES_BEFORE_TURNING_ROUND: u64 = 20_000;

/// For how many of its steps `for_every!` tries a bipartite matching. Each takes a pass over all triggers.
pub const NODES_MATCHED: usize = 3;

/// Up to this many items, an invariant on an iterator with no known end is checked after each. From there on it is
/// checked whenever their number has doubled.
pub const EVENTS_SEARCHED_ONE_BY_ONE: usize = 64;

/// A search state that failed in fewer moves is cheaper to try again than to store in a hash map.
pub const MOVES_WORTH_REMEMBERING: u64 = 16;

/// About as many captured values as a core's own cache holds. Look-ups among more are prefetched.
/// Without that, the benchmark `matching` took about a quarter longer on 4 million events with
/// scattered ids.
pub const VALUES_IN_CACHE: usize = 1 << 15;

/// The hash table of captured values grows when its chains are longer than this on average.
pub const VALUES_PER_BUCKET: usize = 2;

/// While it is small, it has this many times as many buckets.
pub const SPARE_BUCKETS: usize = 16;

/// How many events ahead a search first looks for the end of a run (see `trace::runs`) when all
/// events of the type are in one column. It bounds the work that is wasted if a match comes early.
pub const RUN_WINDOW: usize = 128;

/// How many events that window grows by for each event that the search has passed without a match.
pub const RUN_WINDOW_GROWTH: usize = 16;

/// The first window when each event in it must be examined, because the type has several columns or
/// the trace skips events. It is smaller because it costs more for each event.
pub const MIXED_RUN_WINDOW: usize = 16;

// Listeners and filters.

/// A timer asks a device for finished work once in this many queued events. Asking costs a driver
/// call, and not asking keeps events and time stamps in memory.
pub const EVENTS_PER_DEVICE_POLL: usize = 128;

/// Up to this many threads keep their empty stack of open regions, which spares an allocation at
/// their next push. Each task counts as a thread, so keeping all would leak.
pub const IDLE_THREADS_KEPT: usize = 64;

// Limits that keep messages short, however long the trace or the pattern is.

/// The steps that a report lists before the one that failed.
pub const STEPS_BEFORE: usize = 10;

/// The steps that a report lists after the one that failed.
pub const STEPS_AFTER: usize = 5;

/// A step with more characters does not push the column of outcomes further right.
pub const WIDEST_ALIGNED_STEP: usize = 72;

/// The nearest misses in a report. `docs/patterns.md` quotes this.
pub const MISSES_SHOWN: usize = 3;

/// The differing fields that a report lists for each nearest miss.
pub const DIFFERENCES_SHOWN: usize = 4;

/// How many equally near misses are formatted, in order to rank them by the similarity of their
/// text. It bounds the time that a report takes.
pub const MISSES_RANKED: usize = 256;

/// The matches that a report marks when a count is wrong.
pub const COUNTED_MATCHES_SHOWN: usize = 4;

/// The open events that a report of `at_most_open!` lists.
pub const OPEN_EVENTS_SHOWN: usize = 12;

/// A report shows all events of a trace that has no more than this.
pub const EVENTS_SHOWN_IN_FULL: usize = 16;

/// Of a longer trace, the events that a report shows before the place of the failure.
pub const EVENTS_BEFORE: usize = 4;

/// Of a longer trace, the events that a report shows from the place of the failure on.
pub const EVENTS_FROM: usize = 6;

/// The marked events that a report shows on each side of that window.
pub const MARKS_PER_SIDE: usize = 4;

/// The events that a report on order shows at each end of a long path.
pub const PATH_EVENTS_PER_END: usize = 5;

/// The findings that the error of `Trace::check` spells out.
pub const FINDINGS_LISTED: usize = 20;

/// The existing names that a message offers when the requested name matched nothing.
pub const NAMES_SUGGESTED: usize = 12;

/// Printed traces and profiles indent no deeper, so that their size stays linear in their lines.
pub const DEEPEST_INDENT: usize = 32;

/// In a profile's table, a longer name, such as that of a C++ type, gets a line of its own.
pub const WIDEST_PROFILE_NAME: usize = 100;

/// For each step, so many events that lack its key are searched for a similar one. That allocates.
#[cfg(feature = "dynamic")]
pub const EVENTS_SEARCHED_FOR_A_KEY: usize = 256;

/// By Jaro and Winkler's measure, in which `orderid` is 0.94 like `order`, and `sender` 0.7.
#[cfg(feature = "dynamic")]
pub const LEAST_SIMILARITY_OF_KEYS: f64 = 0.9;

/// To show that clock skew cannot change a verdict, each machine's events may be searched together with the events
/// of all `!step`s. That is given up if it would read the hits more than this many times over.
pub const MOST_COPIES_OF_HITS: usize = 16;

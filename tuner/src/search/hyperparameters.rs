//! The numbers that steer the search strategies.
//!
//! Changing one changes which configurations a seed tries. Judge a change with the `tuning`
//! benchmark, which replays recorded searches.

// All strategies.

/// A strategy that ignores results proposes this many rounds of parallel builds at once. More
/// rounds keep the cores busier, and fewer lose less work if the search is killed.
pub const ROUNDS_PER_BATCH: usize = 8;
/// After this many draws in a row of points already tried, few are left, so the list is scanned.
pub const MAX_REPEATED_DRAWS: usize = 200;

// The guided strategy: the initial sample, which is tried before there is a model.

/// The size of the initial sample. It takes at most one part in `INITIAL_BUDGET_PARTS` of the
/// budget, so that a small budget leaves trials for the model.
pub const INITIAL_SAMPLE: usize = 12;
pub const INITIAL_BUDGET_PARTS: usize = 3;
/// Each initial point is the most novel of this many random draws, which spreads the sample.
pub const DRAWS_PER_INITIAL_POINT: usize = 20;
/// The head start of powers of two in the initial sample, in units of squared shared values.
pub const INITIAL_MISALIGNMENT_PENALTY: f64 = 3.0;

// The guided strategy: the points that the model rates in each round.

/// All one-parameter changes of this many best points are rated. Most gains lie near the best.
pub const LEADERS: usize = 4;
/// A parameter with more values than this is sampled evenly, to bound the cost of a round.
pub const NEIGHBOURS_PER_PARAMETER: usize = 64;
/// The values this close to a leader's own are always rated, so that a sampled list is refined.
pub const ADJACENT_VALUES: usize = 2;
/// Mutants change several parameters of one of the `PARENTS` best points at once. They find gains
/// that no single change shows.
pub const MUTANTS: usize = 150;
pub const PARENTS: usize = 8;
pub const CHANGES_PER_MUTANT: std::ops::RangeInclusive<usize> = 2..=4;
/// Random points, which let the search leave the neighbourhood of the leaders.
pub const RANDOM_POINTS: usize = 100;

// The guided strategy: scores and rounds.

/// A score is `-ln(rank + RANK_OFFSET)`. A smaller offset stretches the top of the ranking more.
pub const RANK_OFFSET: f64 = 4.0;
/// The head start of powers of two, which hardware favours, in standard deviations of the scores.
pub const MISALIGNMENT_PENALTY: f64 = 0.6;
/// The search is split into at least this many rounds, so that the model gets to learn even if many
/// builds could run at once.
pub const MIN_ROUNDS: usize = 12;
/// The most points that the model is fitted to, since a fit costs the cube of their number.
pub const MAX_FITTED: usize = 160;
/// Past `MAX_FITTED`, a round proposes one point for this many results, so that fits grow rarer.
pub const RESULTS_PER_PROPOSAL: usize = 40;
/// From this many results on, the weights change slowly and are learned only every other round.
pub const SETTLED_AFTER: usize = 40;

// The Gaussian process.

/// The first guess at the weight of an axis. A difference in kind or in size (coarse) is expected
/// to matter more than one in the exact value or in being a power of two (fine).
pub const COARSE_WEIGHT: f64 = 0.3;
pub const FINE_WEIGHT: f64 = 0.1;
/// A parameter that stays below this probably counts things, and need not prefer powers of two.
pub const MIN_ALIGNED_SIZE: f64 = 16.0;
/// The first guess at the share of the variance that is noise. Medians of times are steady.
pub const NOISE: f64 = 0.01;
/// The least noise, which keeps the covariance matrix invertible.
pub const MIN_NOISE: f64 = 1e-4;
/// The variance of the logarithm of a weight around its first guess. It is wide, so that a few
/// results can outweigh the guess.
pub const PRIOR_VARIANCE: f64 = 3.0;
/// The size of a learning step. It is large, because each round takes only one step.
pub const LEARNING_RATE: f64 = 0.2;
/// The shares of the old mean and of the new value in the running mean square of a gradient. The
/// memory is short, because each result changes the function that is being climbed.
pub const GRADIENT_AVERAGING: (f64, f64) = (0.8, 0.2);
/// It is added to the scale of a gradient, so that a tiny gradient does not take a full step.
pub const GRADIENT_DAMPING: f64 = 0.1;

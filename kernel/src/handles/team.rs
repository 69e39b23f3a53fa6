//! [`Team`], the parameter that makes a kernel run on several threads for each index. The module
//! `phases` has its methods.

/// The threads, called *lanes*, that run one index of a kernel together. The parameter takes no
/// argument at the launch.
///
/// Each [method](Lanes) is a *phase*: a loop whose indices the lanes share out. Code outside the
/// phases behaves as if one thread ran it, and each phase sees what the code before it wrote. On the
/// CPU a team is one thread, and a phase is a plain loop.
///
/// ```
/// use wakeline::prelude::*;
///
/// #[kernel]
/// fn normalise(_row: usize, team: Team, row: &mut [f64]) {
///     let total = team.reduce(0..row.len(), Sum, |k| row[k]);
///     team.each(row, |_, x| *x /= total);
/// }
///
/// let exec = Cpu::new();
/// let rows = exec.view_from("rows", &[1.0, 3.0, 2.0, 2.0])?.reshape([2, 2])?;
/// exec.parallel_for("normalise", 0..2, normalise(&rows))?;
/// assert_eq!(rows.to_vec()?, [0.25, 0.75, 0.5, 0.5]);
/// # Ok::<(), wakeline::Error>(())
/// ```
pub type Team<'a> = &'a mut Lanes;

/// What a [`Team`] refers to.
// A phase borrows it mutably and there is only one, so a phase cannot start another.
pub struct Lanes(());

impl Lanes {
    /// Only a launch may call this, since a kernel with two teams could nest their phases.
    #[doc(hidden)]
    #[inline(always)]
    pub fn for_one_index() -> Self {
        Self(())
    }
}

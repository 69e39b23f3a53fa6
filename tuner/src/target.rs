//! The trait of things that can be tuned. Its implementations are in `targets/`.

use crate::{Config, Outcome, Result};

/// Something to tune: a [region](crate::RegionTarget), a [closure](crate::ClosureTarget), a
/// [replay](crate::Replay) or a type of yours. Any closure from a [`Config`] to an [`Outcome`] is a
/// target too.
///
/// ```
/// use wakeline_tuner::{Config, Outcome, Result, Space, Status, Target, Tuner};
///
/// struct Estimate { cache_bytes: u32 }
///
/// impl Target for Estimate {
///     fn evaluate(&mut self, config: &Config) -> Result<Outcome> {
///         let tile: u32 = config.int("tile")?;
///         Ok(match 8 * tile * tile <= self.cache_bytes {
///             true => Outcome::timed(vec![100.0 / f64::from(tile)]),
///             false => Outcome::failed(Status::Invalid, "the tile does not fit"),
///         })
///     }
/// }
///
/// let space = Space::builder().parameter("tile", [16, 64, 256]).build()?;
/// let report = Tuner::new(&space).run(&mut Estimate { cache_bytes: 32 << 10 })?;
/// assert_eq!(report.best().unwrap().config.to_string(), "tile=64");
/// # Ok::<(), wakeline_tuner::Error>(())
/// ```
pub trait Target {
    /// Tries one configuration.
    ///
    /// # Errors
    /// An error ends the whole search. Report a bad configuration as a failed [`Outcome`].
    fn evaluate(&mut self, config: &Config) -> Result<Outcome>;

    /// Receives the configurations that come next, so that the target can build them in parallel.
    ///
    /// # Errors
    /// As for `evaluate`.
    fn prepare(&mut self, _configs: &[Config]) -> Result<()> {
        Ok(())
    }

    /// How many configurations the target can prepare at once.
    fn width(&self) -> usize {
        1
    }

    /// A text that changes whenever anything but the configuration could change an outcome. It is
    /// the key of cached results, so a target that returns `None` cannot use a cache.
    ///
    /// # Errors
    /// As for `evaluate`.
    fn fingerprint(&self) -> Result<Option<String>> {
        Ok(None)
    }

    /// Whether to reuse a cached outcome that has the same fingerprint. If not, it is run again.
    fn trusts(&self, _cached: &Outcome) -> bool {
        true
    }

    /// Warnings to print with the report.
    fn notes(&self) -> Vec<String> {
        Vec::new()
    }
}

impl<F: FnMut(&Config) -> Outcome> Target for F {
    fn evaluate(&mut self, config: &Config) -> Result<Outcome> {
        Ok(self(config))
    }
}

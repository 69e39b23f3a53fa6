//! Search spaces: parameters, restrictions, and the configurations that satisfy them.
//!
//! A *candidate* is any combination of the parameters' values. It is *valid* if it satisfies every
//! restriction. Inside the crate, a candidate is a [`Point`] or a *row*, which holds the index of
//! each parameter's value.

mod listing;
mod parameter;
mod plan;

use std::collections::HashSet;
use std::fmt;

use fastrand::Rng;

pub(crate) use self::parameter::{Parameter, Point};
use self::plan::Plan;
use crate::limits::MAX_PARAMETERS;
use crate::{Config, Error, ErrorKind, Result, Value, tokens};

/// Collects the parameters and restrictions of a [`Space`].
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct SpaceBuilder {
    parameters: Vec<Parameter>,
    restrictions: Vec<String>,
    constants: Vec<(String, Value)>,
}

impl SpaceBuilder {
    /// Adds a parameter, or replaces the values of one. A repeated value counts once.
    pub fn parameter(mut self, name: &str, values: impl IntoIterator<Item: Into<Value>>) -> Self {
        let mut seen = HashSet::new();
        let values = values.into_iter().map(Into::into);
        let values = values.filter(|value| seen.insert(value.to_string())).collect();
        match self.parameters.iter_mut().find(|known| &*known.name == name) {
            Some(known) => known.values = values,
            None => self.parameters.push(Parameter { name: name.into(), values, stride: 0 }),
        }
        self
    }

    /// Adds a Python expression that every configuration must satisfy. A configuration that makes
    /// the expression divide by zero is left out.
    pub fn restrict(mut self, expression: impl Into<String>) -> Self {
        self.restrictions.push(expression.into());
        self
    }

    /// Names a value for use in restrictions and metrics.
    pub fn constant(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.constants.push((name.into(), value.into()));
        self
    }

    /// Checks the restrictions and lists the valid configurations. A space with too many to list
    /// is sampled instead.
    ///
    /// # Errors
    /// `Expression` for a wrong restriction. `Space` for a parameter with a bad name or no values,
    /// and if nothing is valid.
    pub fn build(self) -> Result<Space> {
        let mut space = self.unlisted()?;
        (space.listed, space.complete) = listing::list(&space.plan, &space.parameters)?;
        space.nonempty()
    }

    /// A space whose valid configurations are those of `rows` that satisfy the restrictions.
    pub(crate) fn build_from<'a>(
        self,
        rows: impl Iterator<Item = &'a Vec<usize>>,
    ) -> Result<Space> {
        let mut space = self.unlisted()?;
        for row in rows {
            if space.plan.accepts(&space.parameters, row)? {
                space.listed.push(space.point(row));
            }
        }
        space.listed.sort_unstable();
        space.listed.dedup();
        space.nonempty()
    }

    pub(crate) fn has_parameters(&self) -> bool {
        !self.parameters.is_empty()
    }

    /// Checks the parameters and compiles the restrictions, but lists nothing yet.
    fn unlisted(mut self) -> Result<Space> {
        let refuse = |message: String| Error::new(ErrorKind::Space, message);
        if self.parameters.len() > MAX_PARAMETERS {
            return Err(refuse(format!("a space has at most {MAX_PARAMETERS} parameters")));
        }
        let mut candidates: Point = 1;
        for Parameter { name, values, stride } in self.parameters.iter_mut().rev() {
            if !tokens::is_name(name) {
                return Err(refuse(format!("`{name}` is not a valid name for a parameter")));
            }
            if values.is_empty() {
                return Err(refuse(format!("parameter `{name}` has no values")));
            }
            *stride = candidates;
            candidates = (candidates.checked_mul(values.len() as Point))
                .ok_or_else(|| refuse("the space has more than 2^128 candidates".into()))?;
        }
        let plan = Plan::new(&self.parameters, &self.restrictions, &self.constants)?;
        let Self { parameters, constants, .. } = self;
        Ok(Space { parameters, constants, plan, candidates, listed: Vec::new(), complete: true })
    }
}

/// The configurations to choose from.
///
/// ```
/// use wakeline_tuner::Space;
///
/// let space = Space::builder()
///     .parameter("x", [1, 2, 4, 8])
///     .parameter("y", 1..=4)
///     .restrict("8 <= x * y <= 16 and not x == y")
///     .build()?;
/// assert_eq!((space.candidates(), space.count()), (16, Some(5)));
/// assert_eq!(space.configs().next().unwrap().to_string(), "x=2 y=4");
/// # Ok::<(), wakeline_tuner::Error>(())
/// ```
pub struct Space {
    parameters: Vec<Parameter>,
    constants: Vec<(String, Value)>,
    plan: Plan,
    candidates: Point,
    /// The first valid points in ascending order; all of them if `complete`.
    listed: Vec<Point>,
    complete: bool,
}

impl Space {
    /// Starts with no parameters.
    pub fn builder() -> SpaceBuilder {
        SpaceBuilder::default()
    }

    /// How many combinations of values there are before the restrictions.
    pub fn candidates(&self) -> u128 {
        self.candidates
    }

    /// How many configurations are valid, or `None` if the space is too large to list.
    pub fn count(&self) -> Option<usize> {
        self.complete.then_some(self.listed.len())
    }

    /// The valid configurations, with the last parameter varying fastest. A space too large to
    /// list yields only its first ones.
    pub fn configs(&self) -> impl ExactSizeIterator<Item = Config> + DoubleEndedIterator {
        self.listed.iter().map(|&point| self.config(point))
    }

    /// Makes sure that at least one valid point is listed, which the search relies on.
    fn nonempty(mut self) -> Result<Self> {
        if self.listed.is_empty() && !self.complete {
            self.listed.extend(self.sample(&mut Rng::with_seed(0))?);
        }
        let message = match (self.listed.is_empty(), self.complete) {
            (false, _) => return Ok(self),
            (true, true) => "no configuration satisfies the restrictions".into(),
            (true, false) => format!(
                "the {} candidates are too many to list, and sampling found none that satisfies \
                 the restrictions",
                self.candidates
            ),
        };
        Err(Error::new(ErrorKind::Space, message))
    }

    pub(crate) fn parameters(&self) -> &[Parameter] {
        &self.parameters
    }

    pub(crate) fn constants(&self) -> &[(String, Value)] {
        &self.constants
    }

    pub(crate) fn listed(&self) -> &[Point] {
        &self.listed
    }

    pub(crate) fn row(&self, point: Point) -> Vec<usize> {
        let index =
            |param: &Parameter| (point / param.stride % param.values.len() as Point) as usize;
        self.parameters.iter().map(index).collect()
    }

    pub(crate) fn point(&self, row: &[usize]) -> Point {
        self.parameters.iter().zip(row).map(|(param, &index)| param.stride * index as Point).sum()
    }

    pub(crate) fn config(&self, point: Point) -> Config {
        let pairs = self.parameters.iter().zip(self.row(point));
        pairs.map(|(param, index)| (param.name.clone(), param.values[index].clone())).collect()
    }

    pub(crate) fn contains(&self, point: Point) -> Result<bool> {
        match self.complete {
            true => Ok(self.listed.binary_search(&point).is_ok()),
            false => self.plan.accepts(&self.parameters, &self.row(point)),
        }
    }

    /// A random valid point, unless they are too rare to find.
    pub(crate) fn sample(&self, random: &mut Rng) -> Result<Option<Point>> {
        match self.complete {
            true => Ok(random.choice(&self.listed).copied()),
            false => self.plan.sample(&self.parameters, random),
        }
    }
}

impl fmt::Debug for Space {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Space");
        fields.field("parameters", &self.parameters).field("count", &self.count()).finish()
    }
}

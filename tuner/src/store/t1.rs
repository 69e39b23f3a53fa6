//! Reads the search space of a T1 file, the input format that several autotuners share.

use std::path::Path;

use serde::Deserialize;

use crate::{Result, SpaceBuilder, Value, files, parse_values};

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Specification {
    configuration_space: ConfigurationSpace,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct ConfigurationSpace {
    tuning_parameters: Vec<TuningParameter>,
    #[serde(default)]
    conditions: Vec<Condition>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct TuningParameter {
    name: String,
    values: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Condition {
    expression: String,
}

impl SpaceBuilder {
    /// Adds the parameters and conditions of a T1 file.
    ///
    /// # Errors
    /// `Io` or `Format` if the file cannot be read, `Expression` for a wrong list of values.
    pub fn t1(mut self, path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let specification: Specification = serde_json::from_str(&files::read_text(path)?)
            .map_err(|cause| files::malformed(path, "a T1 file", cause))?;
        let space = specification.configuration_space;
        for TuningParameter { name, values } in space.tuning_parameters {
            self = match values {
                Value::Text(python) => self.parameter(&name, parse_values(&python)?),
                Value::List(values) => self.parameter(&name, values.iter().cloned()),
                value => self.parameter(&name, [value]),
            };
        }
        Ok(space.conditions.into_iter().fold(self, |all, one| all.restrict(one.expression)))
    }
}

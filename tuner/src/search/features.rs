//! Describes a configuration by numbers, so that a model can say which ones are alike.

use std::collections::BTreeMap;

use crate::space::Parameter;

/// How much a difference is expected to matter before any time is known: in kind or in size, and
/// in the exact value or in being a power of two.
const COARSE: f64 = 0.3;
const FINE: f64 = 0.1;
/// A parameter that stays below this counts things, and has no cause to prefer powers of two.
const LEAST_ALIGNED_SIZE: f64 = 16.0;

/// One way in which configurations can differ. Two lie at most 1 apart on it.
struct Axis {
    /// The coordinate is a sum: for each of these parameters, a term for each of its values.
    terms: Vec<(usize, Vec<f32>)>,
    weight: f64,
}

pub struct Features {
    axes: Vec<Axis>,
    /// For each size that has both kinds of values: which of them are powers of two.
    round: Vec<(usize, Vec<bool>)>,
}

impl Features {
    pub fn new(parameters: &[Parameter]) -> Self {
        let mut features = Self { axes: Vec::new(), round: Vec::new() };
        let mut families = BTreeMap::<_, Vec<_>>::new();
        for (index, of) in parameters.iter().enumerate().filter(|(_, of)| of.values.len() > 1) {
            let mut add =
                |terms, weight| features.axes.push(Axis { terms: vec![(index, terms)], weight });
            let identity = (0..of.values.len()).map(|value| value as f32).collect();
            let numbers: Option<Vec<_>> = of.values.iter().map(|value| value.as_float()).collect();
            let Some(numbers) = numbers.filter(|numbers| numbers.len() > 2) else {
                add(identity, COARSE);
                continue;
            };
            add(identity, FINE);
            let is_size = numbers.iter().all(|&number| number > 0.0);
            let scale: Vec<_> = if is_size {
                numbers.iter().map(|number| number.ln()).collect()
            } else {
                ranks(&numbers)
            };
            add(divided(&scale, range(&scale)), COARSE);

            let is_power =
                |&number: &f64| number.fract() == 0.0 && (number as u64).is_power_of_two();
            let round: Vec<_> = numbers.iter().map(is_power).collect();
            if round.contains(&true) && round.contains(&false) {
                add(round.iter().map(|&round| f32::from(round)).collect(), FINE);
                if numbers.iter().any(|&number| number >= LEAST_ALIGNED_SIZE) {
                    features.round.push((index, round));
                }
            }
            if is_size
                && let Some((stem, axis)) = of.name.rsplit_once('_')
                && axis.len() == 1
            {
                families.entry(stem).or_default().push((index, scale));
            }
        }
        // `block_x` and `block_y` matter through their product.
        for family in families.values().filter(|family| family.len() > 1) {
            let total = family.iter().map(|(_, scale)| range(scale)).sum();
            let terms =
                family.iter().map(|(index, scale)| (*index, divided(scale, total))).collect();
            features.axes.push(Axis { terms, weight: COARSE });
        }
        features
    }

    pub fn weights(&self) -> Vec<f64> {
        self.axes.iter().map(|axis| axis.weight).collect()
    }

    pub fn coordinates(&self, row: &[usize]) -> Vec<f32> {
        let sum =
            |axis: &Axis| axis.terms.iter().map(|(parameter, terms)| terms[row[*parameter]]).sum();
        self.axes.iter().map(sum).collect()
    }

    /// The share of its sizes that are not powers of two, which hardware tends to punish.
    pub fn oddness(&self, row: &[usize]) -> f64 {
        let odd = self.round.iter().filter(|(parameter, round)| !round[row[*parameter]]).count();
        odd as f64 / self.round.len().max(1) as f64
    }
}

fn ranks(numbers: &[f64]) -> Vec<f64> {
    let mut sorted = numbers.to_vec();
    sorted.sort_by(f64::total_cmp);
    numbers.iter().map(|number| sorted.partition_point(|other| other < number) as f64).collect()
}

fn range(scale: &[f64]) -> f64 {
    let (least, most) =
        scale.iter().fold((f64::MAX, f64::MIN), |(least, most), &x| (least.min(x), most.max(x)));
    (most - least).max(f64::EPSILON)
}

fn divided(scale: &[f64], by: f64) -> Vec<f32> {
    scale.iter().map(|x| (x / by) as f32).collect()
}

//! Turns a configuration into coordinates, so that the model can tell which ones are alike.
//!
//! A parameter gives several axes: whether two values are the same, how far apart they are, and
//! whether each is a power of two. Parameters such as `block_x` and `block_y` give one more axis
//! for their product. The search learns how much each axis matters.

use std::collections::BTreeMap;

use super::hyperparameters::{COARSE_WEIGHT, FINE_WEIGHT, MIN_ALIGNED_SIZE};
use crate::space::Parameter;

/// One way in which configurations can differ. The model caps the distance along an axis at 1, so
/// an axis whose coordinates are the values' indices only says whether two values are the same.
struct Axis {
    /// Parameters, each with a term for each of its values. The coordinate is the sum of the terms.
    terms: Vec<(usize, Vec<f32>)>,
    weight: f64,
}

pub struct Features {
    axes: Vec<Axis>,
    /// For each size that has both powers of two and other values: which values are powers of two.
    aligned: Vec<(usize, Vec<bool>)>,
}

impl Features {
    pub fn new(parameters: &[Parameter]) -> Self {
        let mut features = Self { axes: Vec::new(), aligned: Vec::new() };
        let mut families = BTreeMap::<_, Vec<_>>::new();
        for (index, param) in
            parameters.iter().enumerate().filter(|(_, param)| param.values.len() > 1)
        {
            let mut add =
                |terms, weight| features.axes.push(Axis { terms: vec![(index, terms)], weight });
            let identity = (0..param.values.len()).map(|value| value as f32).collect();
            let numbers: Option<Vec<_>> =
                param.values.iter().map(|value| value.as_float()).collect();
            let Some(numbers) = numbers.filter(|numbers| numbers.len() > 2) else {
                add(identity, COARSE_WEIGHT);
                continue;
            };
            add(identity, FINE_WEIGHT);
            let is_size = numbers.iter().all(|&number| number > 0.0);
            let scale: Vec<_> = if is_size {
                numbers.iter().map(|number| number.ln()).collect()
            } else {
                ranks(&numbers)
            };
            add(divided(&scale, range(&scale)), COARSE_WEIGHT);

            let is_power =
                |&number: &f64| number.fract() == 0.0 && (number as u64).is_power_of_two();
            let aligned: Vec<_> = numbers.iter().map(is_power).collect();
            if aligned.contains(&true) && aligned.contains(&false) {
                add(aligned.iter().map(|&aligned| f32::from(aligned)).collect(), FINE_WEIGHT);
                if numbers.iter().any(|&number| number >= MIN_ALIGNED_SIZE) {
                    features.aligned.push((index, aligned));
                }
            }
            if is_size
                && let Some((stem, axis)) = param.name.rsplit_once('_')
                && axis.len() == 1
            {
                families.entry(stem).or_default().push((index, scale));
            }
        }
        // Sizes such as `block_x` and `block_y` get an axis for their product, the total size.
        for family in families.values().filter(|family| family.len() > 1) {
            let total = family.iter().map(|(_, scale)| range(scale)).sum();
            let terms =
                family.iter().map(|(index, scale)| (*index, divided(scale, total))).collect();
            features.axes.push(Axis { terms, weight: COARSE_WEIGHT });
        }
        features
    }

    /// The first guess at the weight of each axis.
    pub fn weights(&self) -> Vec<f64> {
        self.axes.iter().map(|axis| axis.weight).collect()
    }

    pub fn coordinates(&self, row: &[usize]) -> Vec<f32> {
        let sum =
            |axis: &Axis| axis.terms.iter().map(|(parameter, terms)| terms[row[*parameter]]).sum();
        self.axes.iter().map(sum).collect()
    }

    /// The share of a configuration's sizes that are not powers of two.
    pub fn misalignment(&self, row: &[usize]) -> f64 {
        let misaligned =
            self.aligned.iter().filter(|(parameter, aligned)| !aligned[row[*parameter]]).count();
        misaligned as f64 / self.aligned.len().max(1) as f64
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

//! A Gaussian process: a model that predicts the score of a point, and how unsure that prediction
//! is.
//!
//! Two points have the covariance `exp(-Σ weight × distance)`, summed over the axes. The weights
//! are learned from the results.

use super::hyperparameters::{
    GRADIENT_AVERAGING, GRADIENT_DAMPING, LEARNING_RATE, MIN_NOISE, NOISE, PRIOR_VARIANCE,
};

/// The parameters of the covariance function: a weight for each axis, and the noise.
pub struct Covariance {
    /// The first guess at `logs`.
    prior: Vec<f64>,
    /// The logarithm of each weight, and then of the noise.
    logs: Vec<f64>,
    /// The running mean square of each gradient.
    scales: Vec<f64>,
}

impl Covariance {
    pub fn new(weights: &[f64]) -> Self {
        let prior: Vec<_> = weights.iter().copied().chain([NOISE]).map(f64::ln).collect();
        Self { logs: prior.clone(), scales: vec![1.0; prior.len()], prior }
    }

    /// Takes one step of gradient ascent (RMSProp) on the posterior probability of the parameters.
    pub fn learn(&mut self, points: &[&[f32]], scores: &[f64]) {
        let model = self.fit(points, scores);
        let inverse = model.inverse();
        let mut gradient = vec![0.0; self.logs.len()];
        let (noise, axes) = gradient.split_last_mut().expect("the noise is always there");
        for (i, a) in points.iter().enumerate() {
            let influence =
                |j: usize| model.alpha[i] * model.alpha[j] / model.variance - inverse[i][j];
            *noise += 0.5 * influence(i) * model.noise;
            for (j, b) in points[..i].iter().enumerate() {
                let influence = -influence(j) * model.similarity(a, b);
                for (sum, (a, b)) in axes.iter_mut().zip(a.iter().zip(*b)) {
                    *sum += influence * f64::from(distance(*a, *b));
                }
            }
        }
        axes.iter_mut().zip(&model.weights).for_each(|(sum, &weight)| *sum *= f64::from(weight));
        for (index, likelihood) in gradient.into_iter().enumerate() {
            let slope = likelihood - (self.logs[index] - self.prior[index]) / PRIOR_VARIANCE;
            let (old, new) = GRADIENT_AVERAGING;
            self.scales[index] = old * self.scales[index] + new * slope * slope;
            self.logs[index] +=
                LEARNING_RATE * slope / (self.scales[index].sqrt() + GRADIENT_DAMPING);
        }
    }

    pub fn fit<'a>(&self, points: &[&'a [f32]], scores: &[f64]) -> GaussianProcess<'a> {
        let (noise, weights) = self.logs.split_last().expect("the noise is always there");
        let mut model = GaussianProcess {
            weights: weights.iter().map(|log| log.exp() as f32).collect(),
            noise: noise.exp().max(MIN_NOISE),
            points: Vec::new(),
            factor: Vec::new(),
            alpha: Vec::new(),
            mean: 0.0,
            variance: 1.0,
        };
        points.iter().for_each(|point| model.add(point));
        // The mean is weighted by the covariance, so that a cluster of good points counts once.
        let (ones, mut whitened) =
            (model.forward(vec![1.0; scores.len()]), model.forward(scores.to_vec()));
        model.mean = dot(&ones, &whitened) / dot(&ones, &ones);
        whitened.iter_mut().zip(ones).for_each(|(score, one)| *score -= model.mean * one);
        model.variance = (dot(&whitened, &whitened) / scores.len() as f64).max(1e-12);
        model.alpha = model.backward(whitened);
        model
    }
}

fn distance(a: f32, b: f32) -> f32 {
    (a - b).abs().min(1.0)
}

/// The dot product. It keeps four sums, so that the additions do not wait for each other.
fn dot(a: &[f64], b: &[f64]) -> f64 {
    let length = a.len().min(b.len());
    let ((a, a_rest), (b, b_rest)) = (a[..length].as_chunks::<4>(), b[..length].as_chunks::<4>());
    let mut sums = [0.0; 4];
    for (a, b) in a.iter().zip(b) {
        sums = std::array::from_fn(|lane| sums[lane] + a[lane] * b[lane]);
    }
    sums.iter().sum::<f64>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f64>()
}

/// A Gaussian process that has been fitted to some points.
pub struct GaussianProcess<'a> {
    weights: Vec<f32>,
    noise: f64,
    points: Vec<&'a [f32]>,
    /// The rows of the lower Cholesky factor of the covariance.
    factor: Vec<Vec<f64>>,
    /// The inverse covariance times the scores.
    alpha: Vec<f64>,
    mean: f64,
    variance: f64,
}

impl<'a> GaussianProcess<'a> {
    fn similarity(&self, a: &[f32], b: &[f32]) -> f64 {
        let terms = self.weights.iter().zip(a.iter().zip(b));
        (-f64::from(terms.map(|(weight, (a, b))| weight * distance(*a, *b)).sum::<f32>())).exp()
    }

    fn similarities(&self, point: &[f32]) -> Vec<f64> {
        self.points.iter().map(|known| self.similarity(known, point)).collect()
    }

    /// Adds a point whose score is not known yet. Predictions near it keep their mean, and become
    /// more certain.
    pub fn add(&mut self, point: &'a [f32]) {
        let mut row = self.forward(self.similarities(point));
        row.push((1.0 + self.noise - dot(&row, &row)).max(self.noise).sqrt());
        self.factor.push(row);
        self.points.push(point);
    }

    /// Solves `L x = vector`, where `L` is the Cholesky factor.
    fn forward(&self, mut vector: Vec<f64>) -> Vec<f64> {
        for (i, row) in self.factor.iter().enumerate() {
            vector[i] = (vector[i] - dot(&row[..i], &vector)) / row[i];
        }
        vector
    }

    /// Solves `Lᵀ x = vector`.
    fn backward(&self, mut vector: Vec<f64>) -> Vec<f64> {
        for (i, row) in self.factor.iter().enumerate().rev() {
            let solved = vector[i] / row[i];
            vector[..i].iter_mut().zip(row).for_each(|(entry, factor)| *entry -= solved * factor);
            vector[i] = solved;
        }
        vector
    }

    /// The inverse of the covariance matrix.
    fn inverse(&self) -> Vec<Vec<f64>> {
        let count = self.points.len();
        let unit = |i| (0..count).map(|j| f64::from(i == j)).collect();
        (0..count).map(|i| self.backward(self.forward(unit(i)))).collect()
    }

    /// The mean and the standard deviation of the score at `point`.
    pub fn predict(&self, point: &[f32]) -> (f64, f64) {
        let similarities = self.similarities(point);
        let mean = self.mean + dot(&similarities, &self.alpha);
        let whitened = self.forward(similarities);
        (mean, (self.variance * (1.0 - dot(&whitened, &whitened)).max(1e-9)).sqrt())
    }
}

/// The expected improvement: the mean of `max(x, 0)` for a normally distributed `x`.
pub fn expected_improvement(mean: f64, deviation: f64) -> f64 {
    let z = (mean / deviation).abs();
    let density = (-0.5 * z * z).exp() / std::f64::consts::TAU.sqrt();
    // A rational approximation that keeps the far tail positive and in order.
    mean.max(0.0) + deviation * density / (1.0 + 1.25 * z + z * z)
}

//! A Gaussian process that learns how much each axis matters.

/// The share of the variance that is noise, before any time is known.
const NOISE: f64 = 0.01;
/// The variance of the logarithm of each weight around its first guess.
const PRIOR_VARIANCE: f64 = 3.0;
const LEARNING_RATE: f64 = 0.2;

/// The weights of the axes and the noise, as logarithms, fitted by a few steps at a time.
pub struct Kernel {
    prior: Vec<f64>,
    /// One for each axis, then the noise.
    logs: Vec<f64>,
    /// The running mean square of each gradient.
    scales: Vec<f64>,
}

impl Kernel {
    pub fn new(weights: &[f64]) -> Self {
        let prior: Vec<_> = weights.iter().copied().chain([NOISE]).map(f64::ln).collect();
        Self { logs: prior.clone(), scales: vec![1.0; prior.len()], prior }
    }

    /// One step up the posterior of the weights.
    pub fn learn(&mut self, points: &[&[f32]], scores: &[f64]) {
        let model = self.fit(points, scores);
        let inverse = model.inverse();
        let mut gradient = vec![0.0; self.logs.len()];
        let (noise, axes) = gradient.split_last_mut().expect("the noise is always there");
        for (i, a) in points.iter().enumerate() {
            let pull = |j: usize| model.alpha[i] * model.alpha[j] / model.variance - inverse[i][j];
            *noise += 0.5 * pull(i) * model.noise;
            for (j, b) in points[..i].iter().enumerate() {
                let pull = -pull(j) * model.similarity(a, b);
                for (sum, (a, b)) in axes.iter_mut().zip(a.iter().zip(*b)) {
                    *sum += pull * f64::from(apart(*a, *b));
                }
            }
        }
        axes.iter_mut().zip(&model.weights).for_each(|(sum, &weight)| *sum *= f64::from(weight));
        for (index, likelihood) in gradient.into_iter().enumerate() {
            let slope = likelihood - (self.logs[index] - self.prior[index]) / PRIOR_VARIANCE;
            self.scales[index] = 0.8 * self.scales[index] + 0.2 * slope * slope;
            self.logs[index] += LEARNING_RATE * slope / (self.scales[index].sqrt() + 0.1);
        }
    }

    pub fn fit<'a>(&self, points: &[&'a [f32]], scores: &[f64]) -> Model<'a> {
        let (noise, weights) = self.logs.split_last().expect("the noise is always there");
        let mut model = Model {
            weights: weights.iter().map(|log| log.exp() as f32).collect(),
            noise: noise.exp().max(1e-4),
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

fn apart(a: f32, b: f32) -> f32 {
    (a - b).abs().min(1.0)
}

/// Four sums, so that the additions do not wait for each other.
fn dot(a: &[f64], b: &[f64]) -> f64 {
    let length = a.len().min(b.len());
    let ((a, a_rest), (b, b_rest)) = (a[..length].as_chunks::<4>(), b[..length].as_chunks::<4>());
    let mut sums = [0.0; 4];
    for (a, b) in a.iter().zip(b) {
        sums = [
            sums[0] + a[0] * b[0],
            sums[1] + a[1] * b[1],
            sums[2] + a[2] * b[2],
            sums[3] + a[3] * b[3],
        ];
    }
    sums.iter().sum::<f64>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f64>()
}

pub struct Model<'a> {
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

impl<'a> Model<'a> {
    fn similarity(&self, a: &[f32], b: &[f32]) -> f64 {
        let terms = self.weights.iter().zip(a.iter().zip(b));
        (-f64::from(terms.map(|(weight, (a, b))| weight * apart(*a, *b)).sum::<f32>())).exp()
    }

    fn similarities(&self, point: &[f32]) -> Vec<f64> {
        self.points.iter().map(|known| self.similarity(known, point)).collect()
    }

    /// Adds a point with no score: the model grows surer near it, and predicts what it did.
    pub fn add(&mut self, point: &'a [f32]) {
        let mut row = self.forward(self.similarities(point));
        row.push((1.0 + self.noise - dot(&row, &row)).max(self.noise).sqrt());
        self.factor.push(row);
        self.points.push(point);
    }

    fn forward(&self, mut vector: Vec<f64>) -> Vec<f64> {
        for (i, row) in self.factor.iter().enumerate() {
            vector[i] = (vector[i] - dot(&row[..i], &vector)) / row[i];
        }
        vector
    }

    fn backward(&self, mut vector: Vec<f64>) -> Vec<f64> {
        for (i, row) in self.factor.iter().enumerate().rev() {
            let solved = vector[i] / row[i];
            vector[..i].iter_mut().zip(row).for_each(|(entry, factor)| *entry -= solved * factor);
            vector[i] = solved;
        }
        vector
    }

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

/// The mean amount by which a normal variable exceeds zero.
pub fn expected_gain(mean: f64, deviation: f64) -> f64 {
    let z = (mean / deviation).abs();
    let density = (-0.5 * z * z).exp() / std::f64::consts::TAU.sqrt();
    // A rational approximation that keeps the far tail positive and in order.
    mean.max(0.0) + deviation * density / (1.0 + 1.25 * z + z * z)
}

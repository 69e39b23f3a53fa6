//! Reachability between sets of vertices, with no transitive closure.

pub(super) type Vertex = usize;

/// One bit for each target of a pass.
type Mask = u128;
const TARGETS_PER_PASS: usize = Mask::BITS as usize;

/// A directed graph in which every edge leads to a later vertex.
#[derive(Debug, Clone)]
pub(super) struct Dag {
    /// Where each vertex's predecessors start, then where the last one's end.
    starts: Vec<usize>,
    predecessors: Vec<Vertex>,
}

impl Default for Dag {
    fn default() -> Self {
        Self { starts: vec![0], predecessors: Vec::new() }
    }
}

impl Dag {
    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn add(&mut self, after: impl IntoIterator<Item = Vertex>) -> Vertex {
        self.predecessors.extend(after);
        self.starts.push(self.predecessors.len());
        self.len() - 1
    }

    pub fn before(&self, vertex: Vertex) -> &[Vertex] {
        &self.predecessors[self.starts[vertex]..self.starts[vertex + 1]]
    }

    /// For each vertex, whether it is one of `sources` or comes after one.
    pub fn reached_from(&self, sources: &[Vertex]) -> Vec<bool> {
        let mut reached = vec![false; self.len()];
        sources.iter().for_each(|&source| reached[source] = true);
        for vertex in sources.iter().copied().min().unwrap_or(0)..self.len() {
            reached[vertex] |= self.before(vertex).iter().any(|&earlier| reached[earlier]);
        }
        reached
    }

    /// A path from one of `sources` to one of `targets`. No vertex is in both.
    pub fn path(&self, sources: &[Vertex], targets: &[Vertex]) -> Option<Vec<Vertex>> {
        let reached = self.reached_from(sources);
        let target = targets.iter().copied().filter(|&target| reached[target]).min()?;
        let mut is_source = vec![false; self.len()];
        sources.iter().for_each(|&source| is_source[source] = true);
        let back = |&vertex: &Vertex| {
            let earlier = self.before(vertex).iter().copied().find(|&earlier| reached[earlier]);
            earlier.filter(|_| !is_source[vertex])
        };
        let mut path: Vec<_> = std::iter::successors(Some(target), back).collect();
        path.reverse();
        Some(path)
    }

    /// The last vertex that comes before both.
    pub fn fork(&self, pair: [Vertex; 2]) -> Option<Vertex> {
        let leads_to = self.leading_to(&pair);
        leads_to.iter().rposition(|&mask| mask == 0b11)
    }

    /// A source and a target with no path from the one to the other. No vertex is in both.
    pub fn unconnected(&self, sources: &[Vertex], targets: &[Vertex]) -> Option<[Vertex; 2]> {
        let (&last, &first) = (sources.iter().max()?, targets.iter().min()?);
        if first < last {
            return Some([last, first]);
        }
        let gates = self.gates(targets, last);
        if gates.len() > TARGETS_PER_PASS {
            let (mirror, flip) = (self.mirrored(), |vertex| self.len() - 1 - vertex);
            let flipped = |all: &[Vertex]| all.iter().copied().map(flip).collect::<Vec<_>>();
            let exits = mirror.gates(&flipped(sources), flip(first));
            if exits.len() < gates.len() {
                let [target, source] = mirror.shut_out(&flipped(targets), &exits)?;
                return Some([flip(source), flip(target)]);
            }
        }
        self.shut_out(sources, &gates)
    }

    /// Few vertices, such that one up to `last` reaches every target exactly if it reaches all of
    /// these. Each comes with a target that is out of reach when it is.
    fn gates(&self, targets: &[Vertex], last: Vertex) -> Vec<(Vertex, Vertex)> {
        // Every path from a vertex up to `last` to a later one passes through the later one's gate.
        let mut gate: Vec<_> = (0..self.len()).collect();
        for vertex in last + 1..self.len() {
            if let [first, others @ ..] = self.before(vertex)
                && others.iter().all(|&other| gate[other] == gate[*first])
            {
                gate[vertex] = gate[*first];
            }
        }
        let mut gates: Vec<_> = targets.iter().map(|&target| (gate[target], target)).collect();
        gates.sort_unstable();
        gates.dedup_by_key(|(gate, _)| *gate);
        let reached = self.reached_from(&gates.iter().map(|(gate, _)| *gate).collect::<Vec<_>>());
        gates.retain(|(gate, _)| !self.before(*gate).iter().any(|&earlier| reached[earlier]));
        gates
    }

    /// A source that misses a gate, and that gate's target.
    fn shut_out(&self, sources: &[Vertex], gates: &[(Vertex, Vertex)]) -> Option<[Vertex; 2]> {
        gates.chunks(TARGETS_PER_PASS).find_map(|pass| {
            let leads_to = self.leading_to(&pass.iter().map(|(gate, _)| *gate).collect::<Vec<_>>());
            sources.iter().find_map(|&source| {
                let (_, target) = pass.get(leads_to[source].trailing_ones() as usize)?;
                Some([source, *target])
            })
        })
    }

    /// For each vertex, which of `targets` it is or comes before.
    fn leading_to(&self, targets: &[Vertex]) -> Vec<Mask> {
        let mut masks = vec![0; self.len()];
        for (bit, &target) in targets.iter().enumerate() {
            masks[target] |= 1 << bit;
        }
        for vertex in (0..=targets.iter().copied().max().unwrap_or(0)).rev() {
            let mask = masks[vertex];
            if mask != 0 {
                self.before(vertex).iter().for_each(|&earlier| masks[earlier] |= mask);
            }
        }
        masks
    }

    /// The same graph with its edges turned round, numbered from the other end.
    fn mirrored(&self) -> Self {
        let mut successors = vec![Vec::new(); self.len()];
        for vertex in 0..self.len() {
            for &earlier in self.before(vertex) {
                successors[earlier].push(self.len() - 1 - vertex);
            }
        }
        let mut mirror = Self::default();
        for after in successors.into_iter().rev() {
            mirror.add(after);
        }
        mirror
    }
}

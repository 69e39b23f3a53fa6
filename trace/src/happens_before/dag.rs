//! Reachability between two sets of vertices.
//!
//! Vector clocks and a transitive closure both grow with the width of the graph, so neither is
//! used. Whether any path exists takes one sweep over the vertices. To test whether all paths
//! exist, the targets are first replaced by the few fences and joins that dominate them, and each
//! sweep then tests 128 of those.

pub(super) type Vertex = usize;

/// One bit for each of the targets that one sweep tests.
type Mask = u128;
const TARGETS_PER_PASS: usize = Mask::BITS as usize;

/// A dominator, and a target that it dominates.
type Dominated = (Vertex, Vertex);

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

    /// Adds a vertex with these predecessors.
    pub fn add(&mut self, after: impl IntoIterator<Item = Vertex>) -> Vertex {
        self.predecessors.extend(after);
        self.starts.push(self.predecessors.len());
        self.len() - 1
    }

    pub fn predecessors(&self, vertex: Vertex) -> &[Vertex] {
        &self.predecessors[self.starts[vertex]..self.starts[vertex + 1]]
    }

    /// For each vertex, whether it is one of `sources` or comes after one.
    pub fn reached_from(&self, sources: &[Vertex]) -> Vec<bool> {
        let mut reached = vec![false; self.len()];
        sources.iter().for_each(|&source| reached[source] = true);
        for vertex in sources.iter().copied().min().unwrap_or(0)..self.len() {
            reached[vertex] |= self.predecessors(vertex).iter().any(|&earlier| reached[earlier]);
        }
        reached
    }

    /// A path from one of `sources` to one of `targets`. The two sets must be disjoint.
    pub fn path(&self, sources: &[Vertex], targets: &[Vertex]) -> Option<Vec<Vertex>> {
        let reached = self.reached_from(sources);
        let target = targets.iter().copied().filter(|&target| reached[target]).min()?;
        let mut is_source = vec![false; self.len()];
        sources.iter().for_each(|&source| is_source[source] = true);
        let back = |&vertex: &Vertex| {
            let earlier = self.predecessors(vertex).iter().copied().find(|&it| reached[it]);
            earlier.filter(|_| !is_source[vertex])
        };
        let mut path: Vec<_> = std::iter::successors(Some(target), back).collect();
        path.reverse();
        Some(path)
    }

    /// The last vertex that comes before both.
    pub fn common_ancestor(&self, pair: [Vertex; 2]) -> Option<Vertex> {
        let leads_to = self.leading_to(&pair);
        leads_to.iter().rposition(|&mask| mask == 0b11)
    }

    /// A source and a target with no path from the one to the other. The two sets must be disjoint.
    pub fn unconnected(&self, sources: &[Vertex], targets: &[Vertex]) -> Option<[Vertex; 2]> {
        let (&last, &first) = (sources.iter().max()?, targets.iter().min()?);
        if first < last {
            return Some([last, first]);
        }
        let dominators = self.dominators(targets, last);
        if dominators.len() > TARGETS_PER_PASS {
            // Seen from the other end, the sources may have fewer dominators than the targets.
            let (mirror, flip) = (self.mirrored(), |vertex| self.len() - 1 - vertex);
            let flipped = |all: &[Vertex]| all.iter().copied().map(flip).collect::<Vec<_>>();
            let exits = mirror.dominators(&flipped(sources), flip(first));
            if exits.len() < dominators.len() {
                let [target, source] = mirror.find_unreached(&flipped(targets), &exits)?;
                return Some([flip(source), flip(target)]);
            }
        }
        self.find_unreached(sources, &dominators)
    }

    /// A few vertices that can stand for all the targets: a vertex up to `last` reaches every
    /// target exactly if it reaches all of these. Each is paired with a target that cannot be
    /// reached without it.
    fn dominators(&self, targets: &[Vertex], last: Vertex) -> Vec<Dominated> {
        // Every path from a vertex up to `last` to a later vertex `v` passes through
        // `dominator[v]`.
        let mut dominator: Vec<_> = (0..self.len()).collect();
        for vertex in last + 1..self.len() {
            if let [first, others @ ..] = self.predecessors(vertex)
                && others.iter().all(|&other| dominator[other] == dominator[*first])
            {
                dominator[vertex] = dominator[*first];
            }
        }
        let mut pairs: Vec<_> = targets.iter().map(|&target| (dominator[target], target)).collect();
        pairs.sort_unstable();
        pairs.dedup_by_key(|pair| pair.0);
        // A dominator that comes after another is reached whenever that one is.
        let reached = self.reached_from(&pairs.iter().map(|pair| pair.0).collect::<Vec<_>>());
        pairs.retain(|pair| !self.predecessors(pair.0).iter().any(|&earlier| reached[earlier]));
        pairs
    }

    /// A source that does not reach one of the dominators, and the target paired with that
    /// dominator.
    fn find_unreached(&self, sources: &[Vertex], pairs: &[Dominated]) -> Option<[Vertex; 2]> {
        pairs.chunks(TARGETS_PER_PASS).find_map(|pass| {
            let leads_to = self.leading_to(&pass.iter().map(|pair| pair.0).collect::<Vec<_>>());
            sources.iter().find_map(|&source| {
                let (_, target) = pass.get(leads_to[source].trailing_ones() as usize)?;
                Some([source, *target])
            })
        })
    }

    /// For each vertex, a mask of the `targets` that it reaches, itself included.
    fn leading_to(&self, targets: &[Vertex]) -> Vec<Mask> {
        let mut masks = vec![0; self.len()];
        for (bit, &target) in targets.iter().enumerate() {
            masks[target] |= 1 << bit;
        }
        for vertex in (0..=targets.iter().copied().max().unwrap_or(0)).rev() {
            let mask = masks[vertex];
            if mask != 0 {
                self.predecessors(vertex).iter().for_each(|&earlier| masks[earlier] |= mask);
            }
        }
        masks
    }

    /// The same graph with its edges turned round, numbered from the other end.
    fn mirrored(&self) -> Self {
        let mut successors = vec![Vec::new(); self.len()];
        for vertex in 0..self.len() {
            for &earlier in self.predecessors(vertex) {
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

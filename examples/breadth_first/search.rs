//! Breadth-first search, one level at a time.

use wakeline::Result;
use wakeline::prelude::*;

/// The depth of a vertex that no path leads to.
pub const UNREACHED: u32 = u32::MAX;

/// The edges from vertex `v` lead to `targets[starts[v]..starts[v + 1]]`.
#[device]
#[derive(Clone, Copy)]
pub struct Graph<'a> {
    pub starts: &'a [u32],
    pub targets: &'a [u32],
}

/// The `starts` and `targets` of a graph with up to `most_edges` random edges from each vertex.
pub fn random_graph(vertices: u32, most_edges: u32, seed: u64) -> (Vec<u32>, Vec<u32>) {
    let (mut starts, mut targets) = (vec![0], Vec::new());
    for vertex in 0..vertices {
        let mut rng = Rng::new(seed, vertex.into());
        targets.extend((0..rng.range(1, most_edges + 1)).map(|_| rng.range(0, vertices)));
        starts.push(targets.len() as u32);
    }
    (starts, targets)
}

/// Of all the edges that lead to a new vertex, one wins it and puts it in the next frontier.
#[kernel]
fn expand(
    _i: usize,
    vertex: &u32,
    graph: Graph<'_>,
    depths: Atomic<u32>,
    depth: u32,
    next: Scatter<u32>,
    found: Atomic<u32>,
) {
    let vertex = *vertex as usize;
    for &target in &graph.targets[graph.starts[vertex] as usize..graph.starts[vertex + 1] as usize]
    {
        let at = target as usize;
        if depths.load(at) == UNREACHED && depths.compare_exchange(at, UNREACHED, depth).is_ok() {
            next.set(found.fetch_add(0, 1) as usize, target);
        }
    }
}

#[kernel]
fn begin(_i: usize, frontier: &mut u32, depths: Scatter<u32>, source: u32) {
    *frontier = source;
    depths.set(source as usize, 0);
}

/// Tells the host the next frontier's length, and starts the count again.
#[kernel]
fn report(_i: usize, len: &mut u32, found: &mut u32) {
    (*len, *found) = (*found, 0);
}

pub struct Search<E: ExecutionSpace> {
    graph: GraphViews<E>,
    pub depths: View<u32, E>,
    frontiers: [View<u32, E>; 2],
    found: View<u32, E>,
    len: View<u32, E>,
}

impl<E: ExecutionSpace> Search<E> {
    pub fn new(exec: &E, starts: &[u32], targets: &[u32]) -> Result<Self> {
        let vertices = starts.len() - 1;
        Ok(Self {
            graph: GraphViews {
                starts: exec.view_from("starts", starts)?,
                targets: exec.view_from("targets", targets)?,
            },
            depths: exec.view("depths", vertices)?,
            frontiers: [
                exec.view("even frontier", vertices)?,
                exec.view("odd frontier", vertices)?,
            ],
            found: exec.view("found", 1)?,
            len: exec.shared_view("len", 1)?,
        })
    }

    /// Sets `depths` to the number of edges from `source` to each vertex.
    pub fn run(&self, exec: &E, source: u32) -> Result<()> {
        let Self { graph, depths, frontiers: [frontier, next], found, len } = self;
        let (mut frontier, mut next) = (frontier, next);
        exec.fill(depths, UNREACHED)?;
        exec.single("begin", begin(frontier, depths, source))?;
        let (mut depth, mut waiting) = (0, 1);
        while waiting > 0 {
            depth += 1;
            let kernel = expand(frontier, graph, depths, depth, next, found);
            exec.parallel_for("expand", 0..waiting, kernel)?;
            exec.single("report", report(len, found))?;
            waiting = len.on_host()?[0] as usize;
            (frontier, next) = (next, frontier);
        }
        Ok(())
    }
}

//! Joins one value from each lane, in the order of the lanes. Values move by shuffles within a
//! [cluster](super::TeamShape::cluster), and through shared memory between clusters.

use std::iter;

use super::barriers::{Owner, Resource};
use super::context::{Context, Exchange};
use crate::ir::{self, Array, Type, Value};
use crate::tuning::CLUSTER_RADIX;

type Join<'a> = dyn Fn(&[Value], &[Value]) -> Vec<Value> + 'a;

/// An associative operator on values that are lists of scalars.
pub struct Operator<'a> {
    pub identity: Vec<Value>,
    pub join: &'a Join<'a>,
    pub is_commutative: bool,
}

impl Operator<'_> {
    pub(super) fn or_identity(&self, is_there: Value, value: &[Value]) -> Vec<Value> {
        iter::zip(value, &self.identity).map(|(&it, &none)| is_there.select(it, none)).collect()
    }

    fn join_all(&self, values: impl Iterator<Item = Vec<Value>>) -> Vec<Value> {
        values.reduce(|a, b| (self.join)(&a, &b)).expect("there is a value")
    }
}

/// 1, `radix`, `radix` squared and so on, while that is below `end`.
fn powers_below(radix: u32, end: u32) -> impl Iterator<Item = u32> {
    iter::successors(Some(1), move |it| Some(it * radix)).take_while(move |&it| it < end)
}

impl Context {
    /// Gives every lane the leader's value.
    pub(super) fn broadcast(&self, value: Value) -> Value {
        match self.exchange(&[value]) {
            None => self.shuffle(&[value], Value::u32(0))[0],
            Some(buffer) => {
                self.publish(&buffer, self.lane.equals(0), || vec![value]);
                self.in_phase(Owner::Anyone, || self.fetch(&buffer, Value::u32(0))[0])
            }
        }
    }

    /// Gives every lane the join of all lanes' values.
    pub(super) fn join_lanes(&self, operator: &Operator<'_>, mut value: Vec<Value>) -> Vec<Value> {
        let (cluster, clusters) = (self.shape.cluster(), self.shape.clusters());
        let within = self.lane % cluster;
        for distance in powers_below(2, cluster) {
            let theirs = self.shuffle(&value, within ^ distance);
            // A lane whose result is not needed joins nothing, so that it cannot fault.
            let theirs = operator.or_identity((within % (2 * distance)).equals(0), &theirs);
            value = self.in_phase(Owner::Anyone, || (operator.join)(&value, &theirs));
        }
        let Some(buffer) = self.exchange(&value) else {
            return self.shuffle(&value, Value::u32(0));
        };
        self.publish(&buffer, within.equals(0), || value);
        let mut gap = 1;
        let neighbours = |first: Value, gap: u32| {
            let count = CLUSTER_RADIX.min(clusters / gap);
            Vec::from_iter((0..count).map(|at| self.fetch(&buffer, first + at * gap)))
        };
        while clusters / gap > CLUSTER_RADIX {
            let is_first = (self.lane % (cluster * gap * CLUSTER_RADIX)).equals(0);
            let joined = || operator.join_all(neighbours(self.lane / cluster, gap).into_iter());
            self.publish(&buffer, is_first, joined);
            gap *= CLUSTER_RADIX;
        }
        let last = self.in_phase(Owner::Anyone, || neighbours(Value::u32(0), gap));
        operator.join_all(last.into_iter())
    }

    /// Gives each lane the join of the lower lanes' values, and the join of all.
    pub(super) fn scan_lanes(
        &self,
        operator: &Operator<'_>,
        mut value: Vec<Value>,
    ) -> [Vec<Value>; 2] {
        let (cluster, clusters) = (self.shape.cluster(), self.shape.clusters());
        let (within, own) = (self.lane % cluster, self.lane / cluster);
        let below = |value: &[Value], distance: u32| {
            let theirs = self.shuffle(value, (within + (cluster - distance)) % cluster);
            operator.or_identity(within.ge(distance), &theirs)
        };
        for distance in powers_below(2, cluster) {
            let theirs = below(&value, distance);
            value = self.in_phase(Owner::Anyone, || (operator.join)(&theirs, &value));
        }
        let before = below(&value, 1);
        let Some(mut buffer) = self.exchange(&value) else {
            return [before, self.shuffle(&value, Value::u32(cluster - 1))];
        };
        let is_last = within.equals(cluster - 1);
        self.publish(&buffer, is_last, || value);
        let earlier = |buffer: &Exchange, distance: u32| {
            let theirs = self.fetch(buffer, (own + (clusters - distance)) % clusters);
            operator.or_identity(own.ge(distance), &theirs)
        };
        for gap in powers_below(CLUSTER_RADIX, clusters) {
            let next = self.exchange(&operator.identity).expect("there are several clusters");
            let distances = (0..CLUSTER_RADIX.min(clusters / gap)).rev().map(|at| at * gap);
            self.publish(&next, is_last, || {
                operator.join_all(distances.map(|it| earlier(&buffer, it)))
            });
            buffer = next;
        }
        self.in_phase(Owner::Anyone, || {
            let total = self.fetch(&buffer, Value::u32(clusters - 1));
            [(operator.join)(&earlier(&buffer, 1), &before), total]
        })
    }

    /// The value of the lane at position `within` of this lane's cluster.
    fn shuffle(&self, value: &[Value], within: Value) -> Vec<Value> {
        let cluster = self.shape.cluster();
        if cluster == 1 {
            return value.to_vec();
        }
        let lane = (self.thread & (self.shape.subgroup - cluster)) + within;
        value.iter().map(|&scalar| ir::shuffle(scalar, lane)).collect()
    }

    /// A buffer for values like this one, unless the team is a single cluster. Two buffers take
    /// turns, so that lanes can fill one while others still read the other.
    fn exchange(&self, like: &[Value]) -> Option<Exchange> {
        let types: Vec<Type> = like.iter().map(|it| it.ty()).collect();
        let noted = &mut self.survey.borrow_mut().exchanged;
        noted.extend((!noted.contains(&types)).then(|| types.clone()));
        if self.shape.clusters() == 1 {
            return None;
        }
        let mut all = self.exchanges.borrow_mut();
        let alike: Vec<_> = (0..all.len()).filter(|&at| all[at].types == types).collect();
        let buffer = match alike[..] {
            [older, _] => all.remove(older),
            _ => {
                let arrays = types.iter().map(|&ty| Array::shared(ty, self.shape.clusters()));
                Exchange {
                    resource: Resource::Exchange(all.len()),
                    arrays: arrays.collect(),
                    types,
                }
            }
        };
        all.push(buffer.clone());
        Some(buffer)
    }

    /// Has the lanes for which `is_chosen` holds compute a value, and write it as their cluster's.
    fn publish(&self, buffer: &Exchange, is_chosen: Value, value: impl FnOnce() -> Vec<Value>) {
        self.in_phase(Owner::Anyone, || {
            self.note(buffer.resource, true, Owner::Anyone);
            ir::if_then(is_chosen, || {
                let at = self.lane / self.shape.cluster();
                iter::zip(&buffer.arrays, value()).for_each(|(array, it)| array.set(at, it));
            });
        });
    }

    fn fetch(&self, buffer: &Exchange, cluster: Value) -> Vec<Value> {
        self.note(buffer.resource, false, Owner::Anyone);
        buffer.arrays.iter().map(|array| array.get(cluster)).collect()
    }
}

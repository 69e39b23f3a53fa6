//! The stages that launch work on a space.

use std::ops::Range;

use wakeline_core::Result;
use wakeline_core::internal::lock;
use wakeline_kernel::{Data, Element, Reducer, Scalar};

use super::definition::Pipeline;
use super::launch_stage::{LaunchStage, ResultSlot};
use super::schedulers::{Launches, Location, OnSpace};
use super::stage::Stage;
use crate::launch::{Launch, TypedLaunch, copy_launch, decode, fill_launch};
use crate::layout::Indices;
use crate::space::{ExecutionSpace, Kernel, Scan, Target, View};

/// Each of these adds a stage that does what the [`ExecutionSpace`] method of the same name does.
/// All but `parallel_reduce` keep the pipeline's value.
impl<'a, S, V> Pipeline<'a, S, V> {
    /// Runs `kernel` once for each index. An empty label names the stage after its kernel.
    pub fn parallel_for<E: ExecutionSpace, I: Indices>(
        self,
        label: impl AsRef<str>,
        indices: I,
        kernel: impl Kernel<E, I::Index> + 'a,
    ) -> Pipeline<'a, S::Then, V>
    where
        S: Launches<E>,
    {
        self.launch(
            TypedLaunch::each(label.as_ref(), &indices, kernel).map(TypedLaunch::boxed),
            None,
        )
    }

    /// Runs `kernel` on one thread, with index 0.
    pub fn single<E: ExecutionSpace>(
        self,
        label: impl AsRef<str>,
        kernel: impl Kernel<E> + 'a,
    ) -> Pipeline<'a, S::Then, V>
    where
        S: Launches<E>,
    {
        self.parallel_for(label, 0..1, kernel)
    }

    /// Makes the reduction's result the pipeline's value. It adds no fence of its own.
    pub fn parallel_reduce<E: ExecutionSpace, I: Indices, T: Data, R: Reducer<T>>(
        self,
        label: impl AsRef<str>,
        indices: I,
        _reducer: R,
        kernel: impl Kernel<E, I::Index, T> + 'a,
    ) -> Pipeline<'a, S::Then, T>
    where
        S: Launches<E>,
    {
        let launch = TypedLaunch::reduce::<_, T, R>(label.as_ref(), &indices, kernel);
        let result_slot = ResultSlot::<E>::default();
        let Pipeline { body, place, .. } =
            self.launch(launch.map(TypedLaunch::boxed), Some(result_slot.clone()));
        let value = move || {
            let (exec, answer) = lock(&result_slot).take().expect("its stage has run");
            Ok(decode(&exec.words(answer)?))
        };
        Pipeline { body, value: Box::new(value), place }
    }

    /// Leaves a reduction's result in a view of one element.
    pub fn parallel_reduce_into<E: ExecutionSpace, I: Indices, T: Data, R: Reducer<T>>(
        self,
        label: impl AsRef<str>,
        indices: I,
        _reducer: R,
        target: impl Target<T, E>,
        kernel: impl Kernel<E, I::Index, T> + 'a,
    ) -> Pipeline<'a, S::Then, V>
    where
        S: Launches<E>,
    {
        let launch = TypedLaunch::reduce::<_, T, R>(label.as_ref(), &indices, kernel);
        self.launch(launch.map(|launch| launch.into_views(target).boxed()), None)
    }

    /// Computes a prefix sum, or its like for another reducer, of the values that `kernel` returns.
    pub fn parallel_scan<E: ExecutionSpace, T: Element, R: Reducer<T>>(
        self,
        label: impl AsRef<str>,
        range: Range<usize>,
        _reducer: R,
        output: Scan<'_, T, E>,
        kernel: impl Kernel<E, usize, T> + 'a,
    ) -> Pipeline<'a, S::Then, V>
    where
        S: Launches<E>,
    {
        self.launch(
            TypedLaunch::scan::<T, R>(label.as_ref(), range, output.into_parts(), kernel)
                .map(TypedLaunch::boxed),
            None,
        )
    }

    /// Puts `keys` in ascending order.
    pub fn sort<E: ExecutionSpace, K: Scalar + Element>(
        self,
        label: impl AsRef<str>,
        keys: &View<K, E>,
    ) -> Pipeline<'a, S::Then, V>
    where
        S: Launches<E>,
    {
        let launch = TypedLaunch::sort::<K>(label.as_ref(), &keys.window);
        self.launch(launch.map(|launch| Box::new(launch) as _), None)
    }

    /// Puts `keys` in ascending order, and moves each value with its key. The sort is stable.
    pub fn sort_by_key<E: ExecutionSpace, K: Scalar + Element, T: Element>(
        self,
        label: impl AsRef<str>,
        keys: &View<K, E>,
        values: &View<T, E>,
    ) -> Pipeline<'a, S::Then, V>
    where
        S: Launches<E>,
    {
        let launch = TypedLaunch::sort_by_key::<K, T>(label.as_ref(), &keys.window, &values.window);
        self.launch(launch.map(|launch| Box::new(launch) as _), None)
    }

    /// Copies between two views of this space. In a graph, the node's name is `"deep_copy"`.
    pub fn deep_copy<E: ExecutionSpace, T: Element, const R: usize>(
        self,
        destination: &View<T, E, R>,
        source: &View<T, E, R>,
    ) -> Pipeline<'a, S::Then, V>
    where
        S: Launches<E>,
    {
        self.launch(copy_launch::<T, E, R>(&destination.window, &source.window), None)
    }

    /// Sets every element. In a graph, the node's name is `"fill"` and its parameter is `value`.
    pub fn fill<E: ExecutionSpace, T: Element, const R: usize>(
        self,
        view: &View<T, E, R>,
        value: T,
    ) -> Pipeline<'a, S::Then, V>
    where
        S: Launches<E>,
    {
        self.launch(fill_launch::<T, E, R>(&view.window, value), None)
    }

    fn launch<E: ExecutionSpace>(
        self,
        launch: Result<Box<Launch<'a, E>>>,
        result_slot: Option<ResultSlot<E>>,
    ) -> Pipeline<'a, S::Then, V>
    where
        S: Launches<E>,
    {
        let (mut body, place) = (self.body, self.place.after_launch());
        let node = launch.map(|launch| Box::new(LaunchStage { launch, result_slot }));
        body.push(node.map(|node| Stage::Launch(node, place.placement())));
        Pipeline { body, value: self.value, place }
    }
}

impl<'a, S: OnSpace, V> Pipeline<'a, S, V> {
    /// Runs `kernel` on one thread, with the label `"then"`.
    pub fn then<E: ExecutionSpace>(self, kernel: impl Kernel<E> + 'a) -> Pipeline<'a, S::Then, V>
    where
        S: Launches<E>,
    {
        self.single("then", kernel)
    }
}

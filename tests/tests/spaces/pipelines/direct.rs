//! The synchronisation of pipelines that launch directly.

use wakeline::Result;
use wakeline::prelude::*;

use super::{idle, story, story_of};
use crate::kernels::*;

wakeline_tests::both_spaces!(
    one_instance_needs_one_fence,
    a_hop_between_instances_is_a_record_and_a_wait,
    a_hop_to_the_host_is_a_fence,
    branches_are_joined_where_the_first_one_ended,
    a_fork_waits_before_any_branch_launches,
    a_region_adds_no_fence,
    a_loop_has_one_fence_a_round,
    every_kind_of_stage_runs_in_order,
);

fn one_instance_needs_one_fence<E: ExecutionSpace>(exec: &E) {
    let (a, ids) = (exec.scheduler(), [exec.id()]);
    let (twice, built) =
        record_with(|| a.schedule().then(idle()).continues_on(a.clone()).then(idle()));
    assert_eq!(built.len(), 0, "building runs nothing");
    assert_eq!(story_of(&ids, twice), "P(A) P(A) F(A,sync_wait)");
    let started = starts_on(a.clone(), just(()).parallel_for("", 0..3, idle()).then(idle()));
    assert_eq!(story_of(&ids, started), "P(A) P(A) F(A,after dispatch)");
    assert_eq!(story_of(&ids, a.schedule()), "");
}

fn a_hop_between_instances_is_a_record_and_a_wait<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let [other] = exec.partition()?;
    let (a, b, y) = (exec.scheduler(), other.scheduler(), exec.view::<u64>("y", 1)?);
    let there = a.schedule().then(add(&y, 1)).continues_on(b).then(add(&y, 2));
    let story = story_of(&[exec.id(), other.id()], there.continues_on(a).then(idle()));
    assert_eq!(story, "P(A) R(A) W(B) P(B) R(B) W(A) P(A) F(A,sync_wait)");
    assert_eq!(y.to_vec()?, [3]);
    Ok(())
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn a_hop_between_spaces_is_a_fence() -> Result<()> {
    let (gpu, cpu) = (Gpu::new()?, Cpu::new());
    let y = gpu.shared_view::<u64>("y", 1)?;
    let double = |_: usize| y.on_host_mut().unwrap()[0] *= 2;
    let there =
        gpu.scheduler().schedule().then(add(&y, 3)).continues_on(cpu.scheduler()).then(double);
    let story =
        story_of(&[gpu.id(), cpu.id()], there.continues_on(gpu.scheduler()).then(add(&y, 1)));
    assert_eq!(story, "P(A) F(A,dependency) P(B) F(B,dependency) P(A) F(A,sync_wait)");
    assert_eq!(y.on_host()?[0], 7);

    let there = gpu.graph_scheduler().schedule().then(idle()).continues_on(cpu.graph_scheduler());
    let story = story_of(&[gpu.id(), cpu.id()], there.then(idle()));
    assert_eq!(story, "C(A) 1<0 C(B) 1<0 S(A) F(A,dependency) S(B) F(B,sync_wait)");
    Ok(())
}

fn a_hop_to_the_host_is_a_fence<E: ExecutionSpace>(exec: &E) {
    let a = exec.scheduler();
    let on_space = a.schedule().then(idle()).continues_on(Host);
    let work = (just(1).then(|it| it + 1).fork_join((on_space, just(5).then(|it| it * 2))))
        .continues_on(a)
        .then(idle())
        .continues_on(Host)
        .then(|((), ten)| ten + 1);
    let (value, story) = story(&[exec.id()], || work.sync_wait());
    assert_eq!((value.unwrap(), story.as_str()), (Some(11), "P(A) P(A) F(A,schedule_from)"));
}

fn branches_are_joined_where_the_first_one_ended<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let instances = exec.partition::<3>()?;
    let ids = instances.each_ref().map(E::id);
    let on = |at: usize| instances[at].scheduler().schedule().then(idle());
    let joined = || when_all((on(0), on(1))).then(idle());
    assert_eq!(story_of(&ids, when_all((on(0),))), "P(A) F(A,after dispatch)");
    assert_eq!(story_of(&ids, joined()), "P(A) P(B) R(B) W(A) P(A) F(A,sync_wait)");
    assert_eq!(
        story_of(&ids, when_all((joined(), on(2)))),
        "P(A) P(B) R(B) W(A) P(A) P(C) F(A,after dispatch) F(C,after dispatch)"
    );
    let twice = || on(0).then(idle()).continues_on(Host);
    let split = just(()).fork_join((twice(), just(()).then(drop), twice()));
    assert_eq!(story_of(&ids, split), "P(A) P(A) P(A) P(A) F(A,sync_wait)");
    Ok(())
}

fn a_fork_waits_before_any_branch_launches<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let [other] = exec.partition()?;
    let on = |exec: &E| exec.scheduler().schedule().then(idle());
    let story =
        story_of(&[exec.id(), other.id()], on(exec).fork_join((on(exec), on(&other))).then(idle()));
    assert_eq!(story, "P(A) R(A) W(B) P(A) P(B) R(B) W(A) P(A) F(A,sync_wait)");
    Ok(())
}

fn a_region_adds_no_fence<E: ExecutionSpace>(exec: &E) {
    let work =
        exec.scheduler().schedule().then(idle()).then(idle()).scoped_region("both").then(idle());
    assert_eq!(story_of(&[exec.id()], work), "[ P(A) P(A) ] P(A) F(A,sync_wait)");
}

fn a_loop_has_one_fence_a_round<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let y = exec.view::<u64>("y", 4)?;
    let round = exec.scheduler().schedule().parallel_for("add", 0..4, add(&y, 1));
    let work =
        round.parallel_reduce("sum", 0..4, Sum, element(&y)).repeat_until(|&sum| Ok(sum >= 12));
    let (sum, story) = story(&[exec.id()], || work.sync_wait());
    assert_eq!((sum?, story), (Some(12), ["P(A) F(A,schedule_from)"; 3].join(" ")));
    Ok(())
}

fn every_kind_of_stage_runs_in_order<E: ExecutionSpace>(exec: &E) -> Result<()> {
    fn run<E: ExecutionSpace>(exec: &E, scheduler: impl RunsOn<E>) -> Result<Option<Vec<u64>>> {
        let [x, y, z] = ["x", "y", "z"].map(|label| exec.view::<u64>(label, 4).unwrap());
        let sum_of = |view| scheduler.schedule().parallel_reduce("sum", 0..4, Sum, element(view));
        (scheduler.schedule().fill(&x, 2).single("first", add(&x, 1)))
            .parallel_scan("scan", 0..4, Sum, Inclusive(&y), element(&x))
            .deep_copy(&z, &y)
            .parallel_reduce_into("max", 0..4, Max, &x.subview(3..4)?, element(&z))
            .fork_join(vec![sum_of(&x), sum_of(&z)])
            .sync_wait()
    }

    assert_eq!(run(exec, exec.scheduler())?, Some(vec![16, 24]));
    assert_eq!(run(exec, exec.graph_scheduler())?, Some(vec![16, 24]));
    Ok(())
}

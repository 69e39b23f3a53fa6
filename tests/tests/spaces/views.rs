//! Allocating, copying and slicing views.

use wakeline::Result;
use wakeline::prelude::*;

use crate::kernels::*;

wakeline_tests::both_spaces!(
    a_new_view_is_zero_even_in_recycled_memory,
    elements_survive_a_round_trip_at_any_length,
    clones_and_subviews_share_their_elements,
    subviews_with_gaps_are_filled_copied_and_read,
    long_copies_with_gaps_cross_their_chunks,
    parts_of_one_view_can_be_copied_to_each_other,
    copies_cross_between_spaces,
    the_host_uses_a_shared_view_in_place,
    views_and_instances_can_be_dropped_with_work_queued,
);

fn a_new_view_is_zero_even_in_recycled_memory<E: ExecutionSpace>(exec: &E) -> Result<()> {
    for _ in 0..4 {
        let view = exec.view::<u32>("recycled", 1001)?;
        assert_eq!(view.to_vec()?, [0; 1001]);
        exec.fill(&view, u32::MAX)?;
        exec.fence("let it be freed")?;
    }
    Ok(())
}

fn elements_survive_a_round_trip_at_any_length<E: ExecutionSpace>(exec: &E) -> Result<()> {
    for len in [0, 1, 1000, (1 << 20) + 1, (7 << 20) + 3] {
        let mut elements = vec![7_u32; len];
        elements.iter_mut().step_by(101).zip(0..).for_each(|(element, at)| *element = at);
        let view = exec.view_from("numbers", &elements)?;
        assert_eq!((view.len(), view.label()), (len, "numbers"));
        assert!(view.to_vec()? == elements, "at length {len}");
    }
    let triples = [[1.0_f32, 2.0, 3.0], [4.0, 5.0, 6.0]];
    assert_eq!(exec.view_from("triples", &triples)?.subview(1..2)?.to_vec()?, triples[1..]);
    Ok(())
}

fn clones_and_subviews_share_their_elements<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let view = exec.view::<u64>("whole", 6)?;
    exec.parallel_for("number", 0..3, number(&view.clone().subview(1..6)?.subview(1..4)?))?;
    view.subview(0..1)?.copy_from(&[9])?;
    assert_eq!(view.to_vec()?, [9, 0, 0, 1, 2, 0]);
    assert!(view.subview(6..6)?.to_vec()?.is_empty());
    Ok(())
}

fn subviews_with_gaps_are_filled_copied_and_read<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let cube = exec.view_from("cube", &Vec::from_iter(0..24_i32))?.reshape([2, 3, 4])?;
    let core = cube.subview([0..2, 1..3, 1..3])?;
    assert_eq!(core.to_vec()?, [5, 6, 9, 10, 17, 18, 21, 22]);

    let packed = exec.view_nd::<i32, 3>("packed", [2, 2, 2])?;
    exec.deep_copy(&packed, &core)?;
    exec.fill(&core, -1)?;
    cube.subview([1..2, 0..3, 0..1])?.copy_from(&[70, 80, 90])?;
    assert_eq!(packed.to_vec()?, [5, 6, 9, 10, 17, 18, 21, 22]);
    let second_plane = [70, 13, 14, 15, 80, -1, -1, 19, 90, -1, -1, 23];
    assert_eq!(cube.to_vec()?[12..], second_plane);
    Ok(())
}

fn long_copies_with_gaps_cross_their_chunks<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let rows = 70_000;
    let table = exec.view_nd::<u32, 2>("table", [rows, 2])?;
    let (column, numbers) = (table.subview([0..rows, 1..2])?, Vec::from_iter(1..=rows as u32));
    column.copy_from(&numbers)?;
    assert!(column.to_vec()? == numbers);
    assert!(table.to_vec()?.chunks(2).zip(&numbers).all(|(row, &number)| row == [0, number]));
    Ok(())
}

fn parts_of_one_view_can_be_copied_to_each_other<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let ring = exec.view_from("ring", &[0, 1, 2, 3, 0])?;
    exec.deep_copy(&ring.subview(0..1)?, &ring.subview(3..4)?)?;
    exec.deep_copy(&ring.subview(4..5)?, &ring.subview(1..2)?)?;
    assert_eq!(ring.to_vec()?, [3, 1, 2, 3, 1]);

    let rings = exec.view_from("rings", &[0, 1, 2, 0, 0, 3, 4, 0])?.reshape([2, 4])?;
    let columns = |range| rings.subview([0..2, range]);
    exec.deep_copy(&columns(0..1)?, &columns(2..3)?)?;
    assert_eq!(rings.to_vec()?, [2, 1, 2, 0, 4, 3, 4, 0]);
    let graph = exec.graph_scheduler().schedule().fill(&columns(1..2)?, 7);
    graph.deep_copy(&columns(3..4)?, &columns(1..2)?).sync_wait()?;
    assert_eq!(rings.to_vec()?, [2, 7, 2, 7, 4, 7, 4, 7]);
    let shifted = exec.deep_copy(&columns(0..2)?, &columns(1..3)?);
    assert_eq!(shifted.unwrap_err().kind(), wakeline::ErrorKind::Conflict);
    Ok(())
}

fn copies_cross_between_spaces<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let host = Cpu::new();
    let source = host.view_from("source", &Vec::from_iter(0..12_u64))?.reshape([3, 4])?;
    let (middle, back) = (exec.view_nd("middle", [3, 2])?, host.view_nd("back", [3, 3])?);
    exec.deep_copy(&middle, &source.subview([0..3, 1..3])?)?;
    exec.parallel_for("add", 0..6, add(&middle.reshape([6])?, 100))?;
    host.deep_copy(&back.subview([0..3, 0..2])?, &middle)?;
    assert_eq!(back.to_vec()?, [101, 102, 0, 105, 106, 0, 109, 110, 0]);
    Ok(())
}

fn the_host_uses_a_shared_view_in_place<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let shared = exec.shared_view::<u64>("shared", 3)?;
    for round in 0..20 {
        shared.on_host_mut()?.copy_from_slice(&[round, 20, 30]);
        exec.parallel_for("add", 0..3, add(&shared, 1))?;
        assert_eq!(*shared.on_host()?, [round + 1, 21, 31]);
    }
    Ok(())
}

fn views_and_instances_can_be_dropped_with_work_queued<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let [brief] = exec.partition()?;
    let (kept, dropped) = (brief.view::<u64>("kept", 5000)?, brief.view::<u64>("dropped", 5000)?);
    brief.parallel_for("number", 0..5000, number(&dropped))?;
    brief.parallel_for("reverse", 0..5000, reverse_plus_one(&kept, &dropped))?;
    drop(dropped);
    brief.fill(&brief.view::<u64>("successor", 5000)?, 7)?;
    drop(brief);
    assert_eq!(kept.to_vec()?, Vec::from_iter((1..=5000).rev()));
    Ok(())
}

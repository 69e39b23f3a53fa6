//! One step of each example, by the example's own code.

use std::cell::RefCell;
use std::rc::Rc;

use wakeline::Result;
use wakeline::prelude::*;

use crate::case::{Case, of_view, weigh};
use crate::filter::{Filter, disc};
use crate::fluid::Fluid;
use crate::lattice::{Lattice, shear_wave};
use crate::levels::{levels, v_cycle};
use crate::search::{Search, UNREACHED, random_graph};
use crate::transport::{Layer, Slab};

/// A case whose step changes the `state` that its checksum reads.
fn evolving<E: ExecutionSpace, S: 'static>(
    exec: &E,
    state: S,
    step: fn(&mut S, &E) -> Result<()>,
    checksum: impl FnOnce(&S) -> Result<f64>,
) -> Case {
    let state = Rc::new(RefCell::new(state));
    let stepped = state.clone();
    Case::on(
        exec,
        move |it| step(&mut stepped.borrow_mut(), it),
        |()| checksum(&state.borrow()).unwrap(),
    )
}

pub fn lennard_jones<E: ExecutionSpace>(exec: &E, units: usize) -> Result<Case> {
    Ok(evolving(exec, Fluid::new(exec, units, 1)?, Fluid::step, |fluid| fluid.energy(exec)))
}

pub fn lattice_boltzmann<E: ExecutionSpace>(exec: &E, side: usize) -> Result<Case> {
    let lattice = Lattice::new(exec, [side; 3], 0.15, |at| shear_wave(at, [side; 3], 0.02))?;
    Ok(evolving(exec, lattice, Lattice::step, |lattice| {
        Ok(lattice.flow(exec)?.iter().map(|flow| f64::from(flow.velocity[0]).powi(2)).sum())
    }))
}

pub fn multigrid<E: ExecutionSpace>(exec: &E, count: usize) -> Result<Case> {
    let levels = levels(exec, count)?;
    exec.fill(&levels[0].f, 1.0)?;
    let checksum = of_view(&levels[0].u);
    Ok(Case::on(exec, move |it| v_cycle(it, &levels), checksum))
}

pub fn breadth_first<E: ExecutionSpace>(exec: &E, vertices: usize) -> Result<Case> {
    let (starts, targets) = random_graph(vertices as u32, 15, 1);
    let search = Search::new(exec, &starts, &targets)?;
    Ok(evolving(
        exec,
        search,
        |search, exec| search.run(exec, 0),
        |search| {
            let depths = search.depths.to_vec()?.into_iter();
            Ok(weigh(
                &depths.map(|depth| if depth == UNREACHED { 0 } else { depth }).collect::<Vec<_>>(),
            ))
        },
    ))
}

pub fn image_filter<E: ExecutionSpace>(exec: &E, side: usize) -> Result<Case> {
    let image = exec.view_from("image", &disc([side; 2], 1))?.reshape([side; 2])?;
    let filter = Filter::new(exec, [side; 2])?;
    let checksum = of_view(&filter.edges);
    Ok(Case::on(exec, move |it| filter.apply(it, &image), checksum))
}

pub fn monte_carlo<E: ExecutionSpace>(exec: &E, particles: usize) -> Result<Case> {
    let layer = |(thickness, free_path, albedo)| Layer { thickness, free_path, albedo };
    let slab = Slab::new(exec, &[(0.5, 2.0, 0.9), (0.5, 0.5, 0.8), (5.0, 1.0, 0.95)].map(layer))?;
    let checksum = of_view(&slab.tallies);
    Ok(Case::on(exec, move |it| slab.irradiate(it, particles, 1), checksum))
}

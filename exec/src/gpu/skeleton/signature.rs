//! Splits launches into their *signature*, on which the shader's code depends, and the words that
//! the shader gets at run time.

use std::iter;

use smallvec::SmallVec;
use wakeline_kernel::param::Kind;
use wakeline_kernel::{Analysis, ElementLayout, Program, Usage};

use super::chunks::{Chunking, Movement, start_of_unbroken};
use super::indices::DomainShape;
use super::span::access_width;
use crate::claims::Access;
use crate::gpu::abi::{Fact, KernelWords, Role};
use crate::gpu::tuning;
use crate::launch::{Launch, LaunchBackend};
use crate::memory::Window;

/// A launch whose sizes are all below this can use 32 bits, with room for a position to overshoot
/// by a tile.
const NARROW: usize = 1 << 31;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(in crate::gpu) struct Signature {
    pub(super) programs: SmallVec<[&'static Program; 1]>,
    pub(super) domain: DomainShape,
    /// Each distinct view once.
    pub(super) views: SmallVec<[ViewShape; 6]>,
    /// For each view parameter of each kernel, the position of its view in `views`.
    pub(super) passed: SmallVec<[u16; 8]>,
    /// The extents of a full tile of each parameter that is a tile, one after another.
    pub(super) tile_extents: Vec<u64>,
    pub is_narrow: bool,
    /// What the shader assumes about the length and the kernels' words, as far as it assumes anything.
    pub facts: &'static [Fact],
    pub(super) chunking: Option<Chunking>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct ViewShape {
    pub rank: u8,
    /// Whether the stride that is 1, and so is not among the words, is the first and not the last.
    pub is_column_major: bool,
    pub element: &'static ElementLayout,
    pub is_written: bool,
    /// Whether each index of the launch names an element of the view.
    pub matches_domain: bool,
    /// Whether a kernel can see the view's extents, which must then be among the words.
    pub shows_extents: bool,
    /// The capacity of each workgroup's own copy of the view, if it has one.
    pub bins: Option<u32>,
    pub movement: Movement,
    /// How far from each index of the launch the view is known to reach, where a kernel gains by it.
    pub margin: Option<u8>,
}

/// Whether a kernel that takes a view in this way needs only the element at its index in variables.
pub(super) fn can_cache(kind: Kind, usage: Usage) -> bool {
    match kind {
        Kind::ElementMut | Kind::ElementRef | Kind::InPlaceParam => true,
        Kind::Slice | Kind::GridParam => usage.only_at_index,
        _ => false,
    }
}

impl Signature {
    /// The signature of these launches. It also appends the words that `ValueSource` reads: the
    /// length, the domain's, each view's, and each kernel's by-value arguments.
    pub fn of<E: LaunchBackend>(
        fused: &[&Launch<'_, E>],
        address: fn(&Window<E>) -> u64,
        words: &mut KernelWords,
    ) -> Self {
        let domain = &fused[0].domain;
        let mut windows = SmallVec::<[&Window<E>; 6]>::new();
        let (mut views, mut passed) = (SmallVec::<[ViewShape; 6]>::new(), SmallVec::new());
        let operands = fused
            .iter()
            .flat_map(|launch| launch.arguments.views.iter().map(move |it| (launch, it)));
        let mut tile_extents = Vec::new();
        for (launch, operand) in operands {
            if operand.kind == Kind::TileParam {
                tile_extents.extend(launch.arguments.tile_extents(operand));
            }
            let Window { buffer, layout, .. } = &*operand.window;
            let at =
                windows.iter().position(|known| known.is(&operand.window)).unwrap_or_else(|| {
                    windows.push(&operand.window);
                    views.push(ViewShape {
                        rank: layout.rank as u8,
                        is_column_major: layout.is_column_major(),
                        element: buffer.element,
                        is_written: false,
                        matches_domain: layout.rank == domain.rank && domain.fits(&layout.extents),
                        shows_extents: false,
                        bins: None,
                        movement: Movement::ByElement,
                        margin: None,
                    });
                    views.len() - 1
                });
            views[at].is_written |= operand.access() == Access::Write;
            views[at].shows_extents |= !matches!(operand.kind, Kind::ElementMut | Kind::ElementRef);
            if matches!(operand.kind, Kind::GridParam | Kind::InPlaceParam) {
                let has_room = |&reach: &u8| domain.has_margin(layout.shape(), reach.into());
                views[at].margin =
                    views[at].margin.max(launch.usage(operand).reach.filter(has_room));
            }
            passed.push(at as u16);
        }
        let is_narrow = DomainShape::greatest_size(domain) < NARROW
            && windows.iter().all(|Window { layout, .. }| {
                let sizes = layout.shape().iter().chain(&layout.strides[..layout.rank]);
                sizes.fold(layout.span().len(), |most, &size| most.max(size)) < NARROW
            });

        words.push(Role::Derived, domain.len as u64);
        let domain = DomainShape::of(domain, is_narrow, words);
        for (window, view) in windows.iter().zip(&views) {
            let layout = &window.layout;
            words.push(Role::Address, address(window));
            let strides = &layout.strides[usize::from(view.is_column_major)..];
            words.push_sizes(Role::Extent, &strides[..layout.rank - 1]);
            words.push_sizes(Role::Extent, if view.shows_extents { layout.shape() } else { &[] });
        }
        for launch in fused {
            let integers = launch.program.map_or(&[][..], |it| &it.analysis().integer_words);
            assert_eq!(integers.len(), launch.arguments.words.len());
            for (&is_integer, &word) in iter::zip(integers, &launch.arguments.words) {
                words.push(if is_integer { Role::Bound } else { Role::Other }, word);
            }
        }

        let programs =
            fused.iter().map(|launch| launch.program.expect("only the CPU takes closures"));
        Self {
            programs: programs.collect(),
            domain,
            views,
            passed,
            tile_extents,
            is_narrow,
            facts: &[],
            chunking: None,
        }
    }

    /// Gives each workgroup its own copy of the integer views that are only added to, as far as
    /// they fit `shared_bytes`. Returns the capacity of the largest copy.
    pub fn give_bins<E: LaunchBackend>(
        &mut self,
        fused: &[&Launch<'_, E>],
        mut shared_bytes: u32,
    ) -> Option<u32> {
        let uses = fused
            .iter()
            .flat_map(|launch| launch.arguments.views.iter().map(move |view| (launch, view)));
        let uses = uses.zip(&self.passed).map(|((launch, view), &at)| {
            let only_adds = view.kind == Kind::Atomics && launch.may_add_to_copies(view);
            (usize::from(at), only_adds.then_some(view.window.layout.len()))
        });
        for (at, view) in self.views.iter_mut().enumerate() {
            let lens = uses.clone().filter(|(used, _)| *used == at).map(|(_, len)| len);
            let Some(len) = lens.reduce(Option::and).flatten() else { continue };
            // Rounding up keeps the number of different shaders small.
            let capacity = len.max(tuning::MIN_BINS).next_power_of_two();
            let scalar = view.element.scalar().filter(|ty| !ty.is_float() && !ty.is_subword());
            if let Some(scalar) = scalar
                && capacity <= (shared_bytes / scalar.size()) as usize
            {
                view.bins = Some(capacity as u32);
                shared_bytes -= capacity as u32 * scalar.size();
            }
        }
        self.views.iter().filter_map(|view| view.bins).max()
    }

    /// Has workgroups take their indices in [chunks](super::chunks), if a view gains from that, and
    /// returns how many each thread takes at once. Views are staged as far as they fit
    /// `shared_bytes`.
    pub fn give_chunks<E: LaunchBackend>(
        &mut self,
        fused: &[&Launch<'_, E>],
        address: fn(&Window<E>) -> u64,
        (threads, mut shared_bytes): (u32, u64),
    ) -> Option<u32> {
        let uses =
            fused.iter().flat_map(|launch| iter::repeat(launch).zip(&launch.arguments.views));
        let uses = uses.zip(&self.passed);
        // The position, the element size and the first address of each view that chunks can move.
        let unbroken = self.views.iter().enumerate().filter_map(|(at, view)| {
            let mut own = uses.clone().filter(|(_, used)| usize::from(**used) == at).map(|it| it.0);
            let window = &own.clone().next()?.1.window;
            let is_cached =
                view.matches_domain && own.all(|(launch, it)| can_cache(it.kind, launch.usage(it)));
            let start =
                is_cached.then(|| start_of_unbroken(&fused[0].domain, &window.layout))??;
            let size = view.element.size();
            Some((at, size, address(window) + start as u64 * u64::from(size)))
        });
        let unbroken: SmallVec<[_; 6]> = unbroken.collect();
        let chunking = Chunking::for_sizes(unbroken.iter().map(|it| it.1), self.is_small());
        let mut gains = false;
        for (at, size, first) in unbroken {
            let (view, staging) = (&mut self.views[at], chunking.staging_bytes(size, threads));
            if !first.is_multiple_of(access_width(chunking.run * size).into()) {
                continue;
            }
            if view.is_written && chunking.is_split(size) && staging <= shared_bytes {
                (view.movement, shared_bytes) = (Movement::Staged, shared_bytes - staging);
            } else if chunking.run > 1 {
                view.movement = Movement::ByRun;
            }
            gains |= view.movement != Movement::ByElement;
        }
        self.chunking = gains.then_some(chunking);
        self.chunking.map(Chunking::items)
    }

    /// Whether there is one kernel, and it reads or writes more than the elements at its own index.
    pub fn reaches_other_elements<E: LaunchBackend>(fused: &[&Launch<'_, E>]) -> bool {
        matches!(fused, [only] if only.arguments.views.iter().any(|it| !can_cache(it.kind, only.usage(it))))
    }

    /// How many indices a thread loads for at once. Each is a copy of the kernels, which a long kernel or
    /// one with loops does not need in order to keep the memory busy.
    pub fn load_batch(&self) -> u32 {
        let total = |part: fn(&Analysis) -> u32| {
            self.programs
                .iter()
                .fold(0_u32, |sum, it| sum.saturating_add(part(it.analysis())))
                .max(1)
        };
        let affordable = tuning::MAX_BATCH_VALUES / total(|it| it.weight);
        let useful = tuning::MAX_BATCH_BYTES / total(|it| it.loaded_bytes);
        let affordable = affordable.min(useful).clamp(1, tuning::LOAD_BATCH);
        if self.has_loops() { 1 } else { 1 << affordable.ilog2() }
    }

    /// Whether the shader knows the extents of the views, given the role of each word.
    pub fn knows_extents(&self, roles: &[Role]) -> bool {
        let mut extents = iter::zip(self.facts, roles).filter(|it| *it.1 == Role::Extent);
        !self.facts.is_empty() && extents.all(|it| matches!(it.0, Fact::Exactly(_)))
    }

    /// The size of the largest scalar in a view.
    pub fn largest_scalar(&self) -> u32 {
        let mut largest = 1;
        for view in &self.views {
            view.element.for_each_scalar(0, &mut |ty, _| largest = largest.max(ty.size()));
        }
        largest
    }

    pub fn is_small(&self) -> bool {
        matches!(self.programs[..], [only] if only.analysis().is_small)
    }

    /// The bytes that one index loads, supposing that it reads one element of each read-only view
    /// that matches the domain.
    pub fn streamed_bytes(&self) -> u32 {
        let streamed = self.views.iter().filter(|view| view.matches_domain && !view.is_written);
        streamed.map(|view| view.element.size()).sum()
    }

    pub fn has_loops(&self) -> bool {
        self.programs.iter().any(|program| program.analysis().has_loops)
    }
}

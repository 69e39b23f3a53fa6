//! Checks a launch before it runs: its indices must fit its views, and no view that it writes may
//! overlap another argument.

use wakeline_core::{Error, ErrorKind, Result};
use wakeline_kernel::MAX_RANK;
use wakeline_kernel::param::Kind;

use super::arguments::{Arguments, ViewArgument};
use super::typed::{Launch, LaunchBackend, LaunchKind, cannot_launch};
use crate::claims::{Access, ClaimList, merge_claim};
use crate::error::invalid;
use crate::layout::{Colour, Domain};
use crate::memory::Buffer;
use crate::tuning::MAX_TILE_LEN;

impl<E: LaunchBackend> Launch<'_, E> {
    /// Checks everything that the unsafe code of the spaces relies on.
    pub fn check(&self) -> Result<()> {
        self.check_and_list(&mut ClaimList::new())
    }

    /// Like `check`, and also lists the launch's claims.
    #[inline(always)]
    pub(super) fn check_and_list<'l>(
        &'l self,
        claims: &mut ClaimList<'l, Buffer<E>>,
    ) -> Result<()> {
        let (views, is_scan) =
            (&self.arguments.views[..], matches!(self.kind, LaunchKind::Scan { .. }));
        if let Some(lanes) = self.arguments.team_size {
            self.check_team_size(lanes)?;
        }
        let mut repeats = false;
        for (at, view) in views.iter().enumerate() {
            if let Some(misfit) = Misfit::of(view, &self.arguments, &self.domain) {
                return Err(self.misfit(at, misfit));
            }
            if is_scan && view.access() == Access::Write {
                return Err(self.misfit(at, Misfit::WrittenByScan));
            }
            repeats |= merge_claim(claims, view.window.claim(view.access()));
        }
        for (at, output) in (views.len()..).zip(&self.outputs) {
            if is_scan && !self.domain.fits(&output.layout.extents) {
                return Err(self.misfit(at, Misfit::TooShort));
            }
            if !is_scan && output.layout.shape() != [1] {
                return Err(self.misfit(at, Misfit::NotOneElement));
            }
            repeats |= merge_claim(claims, output.claim(Access::Write));
        }
        if repeats { self.check_overlaps() } else { Ok(()) }
    }

    #[inline(never)]
    fn check_team_size(&self, lanes: u32) -> Result<()> {
        let cause = match self.program {
            Some(program) if !program.has_team => invalid(format_args!(
                "it has a `team_size`, but `{}` takes no `Team`; a `workgroup_size` may be meant",
                program.name
            )),
            _ if lanes.is_power_of_two() => return Ok(()),
            _ => invalid(format_args!("a team's size is a power of two, not {lanes}")),
        };
        Err(cannot_launch(&self.label, cause))
    }

    /// The error for the view at position `at` of `windows()`.
    #[cold]
    fn misfit(&self, at: usize, misfit: Misfit) -> Error {
        let (window, _) = self.windows().nth(at).expect("it is one of the windows");
        let (label, shape) = (&window.buffer.label, window.layout.shape());
        let (domain, role, len) = (&self.domain, self.role(at), shape[0]);
        let tile = || self.arguments.tile_extents(&self.arguments.views[at]);
        let cause = match misfit {
            Misfit::TooShort => invalid(format_args!(
                "the range {domain} reaches past view {label:?} ({role}), whose shape is {shape:?}"
            )),
            Misfit::TooFewOffsets => invalid(format_args!(
                "the range {domain} needs an offset at {}, and view {label:?} ({role}) has {len} in all",
                domain.end(0)
            )),
            Misfit::TooFewTiles => invalid(format_args!(
                "the range {domain} counts tiles of {:?}, and reaches past view {label:?} ({role}), whose shape is {shape:?}; launch over its `tiles(..)`",
                tile()
            )),
            Misfit::BadTile => invalid(format_args!(
                "a tile has 1 to {MAX_TILE_LEN} elements, and those of view {label:?} ({role}) have the extents {:?}",
                tile()
            )),
            Misfit::ColumnMajorRow => invalid(format_args!(
                "view {label:?} ({role}) is column-major, so its rows are no slices; take it as a `Grid`, or pass its `transposed()`"
            )),
            Misfit::NotColoured => invalid(format_args!(
                "view {label:?} ({role}) is updated in place, which needs `Coloured` indices"
            )),
            Misfit::NotOneElement => invalid(format_args!(
                "a result needs a view of one element, and {label:?} has {len}"
            )),
            Misfit::WrittenByScan => invalid(format_args!(
                "a scan's kernel may run more than once for an index, so it cannot write view {label:?}"
            )),
        };
        cannot_launch(&self.label, cause)
    }

    #[inline(never)]
    fn check_overlaps(&self) -> Result<()> {
        for (written, (window, _)) in
            self.windows().enumerate().filter(|(_, (_, access))| *access == Access::Write)
        {
            let mut others = self.windows().enumerate().filter(|&(at, _)| !self.scans_in_place(at));
            if let Some((other, _)) =
                others.find(|(at, (it, _))| *at != written && it.overlaps(window))
            {
                let is_scanned = matches!(self.kind, LaunchKind::Scan { .. });
                let advice = "; to scan in place, take the same view as `&T`";
                let advice = if is_scanned { advice } else { "" };
                let (label, written, other) =
                    (&window.buffer.label, self.role(written), self.role(other));
                let message = format!(
                    "view {label:?} is written as {written} and also passed as {other}{advice}"
                );
                return Err(cannot_launch(&self.label, Error::new(ErrorKind::Conflict, message)));
            }
        }
        Ok(())
    }

    /// Whether the kernel's view at position `at` is the output of this scan, and is read only at
    /// the kernel's own index. Each element is then read before it is written.
    pub fn scans_in_place(&self, at: usize) -> bool {
        matches!(self.kind, LaunchKind::Scan { .. })
            && self.arguments.views.get(at).is_some_and(|view| {
                (view.kind == Kind::ElementRef || view.is_narrowed)
                    && view.window.is(&self.outputs[0])
            })
    }

    /// How an error names the view at position `at` of `windows()`.
    #[cold]
    fn role(&self, at: usize) -> String {
        match self.arguments.views.get(at).zip(self.program) {
            Some((view, program)) => {
                let part = if view.kind == Kind::Offsets { "the offsets of " } else { "" };
                format!("{part}`{}`", program.params()[usize::from(view.position)].name)
            }
            None => "the output".into(),
        }
    }
}

enum Misfit {
    TooShort,
    TooFewOffsets,
    TooFewTiles,
    BadTile,
    ColumnMajorRow,
    NotColoured,
    NotOneElement,
    WrittenByScan,
}

impl Misfit {
    /// What keeps the indices of `domain` from taking this view in the way that the kernel does.
    #[inline(always)]
    fn of<E: LaunchBackend>(
        view: &ViewArgument<E>,
        all: &Arguments<E>,
        domain: &Domain,
    ) -> Option<Self> {
        let layout = &view.window.layout;
        match view.kind {
            Kind::RowMut | Kind::RowRef if layout.is_column_major() => Some(Self::ColumnMajorRow),
            Kind::InPlaceParam if domain.colour == Colour::All => Some(Self::NotColoured),
            Kind::TileParam => Self::of_tiles(layout.shape(), all.tile_extents(view), domain),
            Kind::Offsets => (domain.len > 0 && domain.end(0) >= layout.extents[0])
                .then_some(Self::TooFewOffsets),
            kind if kind.is_per_index() || kind == Kind::InPlaceParam => {
                (!domain.fits(&layout.extents)).then_some(Self::TooShort)
            }
            _ => None,
        }
    }

    fn of_tiles(shape: &[usize], tile: &[u64], domain: &Domain) -> Option<Self> {
        let len = tile.iter().fold(1, |len: u64, &extent| len.saturating_mul(extent));
        if !(1..=MAX_TILE_LEN).contains(&len) {
            return Some(Self::BadTile);
        }
        let mut counts = [1; MAX_RANK];
        for ((count, whole), &extent) in counts.iter_mut().zip(shape).zip(tile) {
            *count = whole.div_ceil(extent as usize);
        }
        (!domain.fits(&counts)).then_some(Self::TooFewTiles)
    }
}

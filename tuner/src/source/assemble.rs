//! Gathers what the front end needs to write the program of one configuration.

use super::dialect::present_clauses;
use super::overrides;
use super::parsed::Source;
use super::region::Region;
use crate::frontend::directive::Directive;
use crate::frontend::program::{AddedDirectives, BuildMode, ProgramSpec};
use crate::limits::HEADER_BYTES_WORTH_PRECOMPILING;
use crate::{Config, Result};

impl Source {
    /// Writes a whole source file for one configuration of `region`.
    ///
    /// The file holds the rest of this source, and a C function `wakeline_region` that takes a
    /// pointer to each argument. That function runs the set-up blocks, moves arrays to the device,
    /// calls `wakeline_start()`, runs the region, waits for it, calls `wakeline_stop()`, moves the
    /// arrays back and runs the tear-down blocks.
    ///
    /// # Errors
    /// `Unresolved` for an unknown size or type, `Space` for a value that cannot be a macro.
    ///
    /// # Panics
    /// It may panic if `region` is from another source.
    pub fn assemble(&self, region: &Region, config: &Config) -> Result<String> {
        self.program(region, config, BuildMode::Parallel)
    }

    pub(crate) fn program(
        &self,
        region: &Region,
        config: &Config,
        mode: BuildMode,
    ) -> Result<String> {
        self.language().front_end().program(&self.program_spec(region, config, mode)?)
    }

    pub(super) fn program_spec<'a>(
        &'a self,
        region: &'a Region,
        config: &Config,
        mode: BuildMode,
    ) -> Result<ProgramSpec<'a>> {
        let Self { file, options, probe, blocks, .. } = self;
        let (lines, overrides) =
            overrides::apply(&file.lines, self.language(), &options.dimensions, config)?;
        let (added, arguments) = (self.added_directives(region)?, region.arguments());
        let (active, region) = (&probe.active, &blocks[region.block]);
        Ok(ProgramSpec { file, lines, active, blocks, region, arguments, overrides, added, mode })
    }

    fn added_directives(&self, region: &Region) -> Result<AddedDirectives> {
        let mut arrays = region.arrays()?;
        let Some(dialect) = region.dialect() else { return Ok(AddedDirectives::default()) };
        if !self.directives(region).any(|it| it.offloads() && it.model() == dialect.model) {
            arrays.clear();
        }
        let present = |at| (at, present_clauses(&self.file.lines[at], self.language(), &arrays));
        Ok(AddedDirectives {
            enter_data: arrays.iter().map(|(name, it)| dialect.enter_data(name, it)).collect(),
            present: self.blocks[region.block].inside().map(present).collect(),
            wait: dialect.wait(),
            exit_data: arrays.iter().map(|(name, it)| dialect.exit_data(name, it)).collect(),
        })
    }

    /// The directives of a region, active or not.
    pub(crate) fn directives(&self, region: &Region) -> impl Iterator<Item = Directive> {
        let lexicon = self.language().lexicon();
        self.lines_of(region).iter().filter_map(|line| Directive::parse(line, lexicon))
    }

    /// Whether any code of the file may run on a device.
    pub(crate) fn offloads(&self) -> bool {
        let parse = |line| Directive::parse(line, self.language().lexicon());
        self.file.lines.iter().filter_map(parse).any(|directive| directive.offloads())
    }

    /// The name and text of a header for all builds to share, if precompiling one can save time.
    pub(crate) fn header_to_precompile(&self) -> Option<(&'static str, String)> {
        let is_large = self.probe.system_bytes > HEADER_BYTES_WORTH_PRECOMPILING;
        let header = self.language().front_end().header_to_precompile(&self.file.lines);
        header.filter(|_| is_large && self.compiler.is_gnu_like)
    }
}

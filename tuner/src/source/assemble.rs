//! Makes the source file of one configuration.

use super::parts::{Build, Parts};
use super::writer::Writer;
use super::{Region, Source, cxx_program, fortran_program, overrides};
use crate::syntax::lines::Line;
use crate::syntax::{Directive, Language};
use crate::{Config, Result};

impl Source {
    /// A whole source file for one configuration of `region`: the rest of this file, and a C
    /// function `wakeline_region` that takes a pointer to each argument. That runs the set-up
    /// blocks, moves arrays to the device, calls `wakeline_start()`, runs the region, waits, calls
    /// `wakeline_stop()`, moves them back and runs the tear-down blocks.
    ///
    /// # Errors
    /// `Unresolved` for an unknown size or type, `Space` for a value that cannot be a macro.
    ///
    /// # Panics
    /// It may if `region` is from another source.
    pub fn assemble(&self, region: &Region, config: &Config) -> Result<String> {
        self.program(region, config, Build::Parallel)
    }

    pub(crate) fn program(&self, region: &Region, config: &Config, build: Build) -> Result<String> {
        let (lines, overrides) = overrides::apply(&self.file, &self.options.dimensions, config)?;
        let block = &self.blocks[region.block];
        let offloads = self.directives(region).any(|directive| {
            directive.offloads()
                && Some(directive.model()) == region.dialect().map(|dialect| dialect.model)
        });
        let arrays = region.arrays()?;
        let moved = if offloads { arrays } else { Vec::new() };
        let parts =
            Parts { source: self, region, block, lines, overrides: &overrides, moved, build };
        let mut writer = Writer::new(&self.file, &overrides);
        writer.serial = build != Build::Parallel;
        match self.language() {
            Language::Cxx => cxx_program::write(&parts, &mut writer),
            Language::Fortran => fortran_program::write(&parts, &mut writer)?,
        }
        Ok(writer.text)
    }

    /// The directives of a region, under any configuration.
    pub(crate) fn directives(&self, region: &Region) -> impl Iterator<Item = Directive> {
        let lines = &self.file.lines[self.blocks[region.block].inside()];
        lines.iter().filter_map(|line| Directive::of(line, self.language()))
    }

    /// Whether any code of the file may run on a device.
    pub(crate) fn offloads(&self) -> bool {
        self.file
            .lines
            .iter()
            .filter_map(|line| Directive::of(line, self.language()))
            .any(|directive| directive.offloads())
    }

    /// The standard headers with which the file starts, if precompiling them can pay.
    pub(crate) fn heavy_headers(&self) -> Option<String> {
        const WORTH_BYTES: usize = 100_000;
        let is_standard = |line: &&Line| {
            line.command().is_some_and(|(command, header)| {
                let is_c = ["<math.h>", "<omp.h>", "<openacc.h>", "<string.h>"].contains(&header)
                    || header.starts_with("<std");
                command == "include"
                    && header.starts_with('<')
                    && (is_c || !header.contains(['.', '/']))
            })
        };
        let includes = self.file.lines.iter().take_while(is_standard);
        let text: String = includes.map(|line| format!("#{}\n", line.text)).collect();
        (self.compiler.can_precompile_headers()
            && self.probe.system_bytes > WORTH_BYTES
            && !text.is_empty())
        .then_some(text)
    }
}

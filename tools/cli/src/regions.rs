//! `wakeline regions`: lists the regions of a file, with the types and sizes of their arguments.

use std::path::PathBuf;

use serde::Serialize;
use wakeline_tuner::Value;
use wakeline_tuner::source::{Argument, Region, Size, Source};

use crate::common::{Result, print};
use crate::settings::SourceArgs;

#[derive(clap::Args)]
pub struct Args {
    /// A C++ or Fortran file with `tuner` directives
    file: PathBuf,
    #[command(flatten)]
    source: SourceArgs,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct RegionRow<'a> {
    name: &'a str,
    args: Vec<ArgumentRow<'a>>,
}

#[derive(Serialize)]
struct ArgumentRow<'a> {
    name: &'a str,
    r#type: String,
    /// An array's element count, or a scalar's value.
    size: Value,
}

fn argument_row(argument: &Argument) -> Result<ArgumentRow<'_>> {
    let size = match argument.size()? {
        Size::Array(shape) => Value::Int(shape.count().try_into()?),
        Size::Scalar(value) => value,
    };
    Ok(ArgumentRow { name: argument.name(), r#type: argument.ty().to_string(), size })
}

fn region_row(region: &Region) -> Result<RegionRow<'_>> {
    let args = region.arguments().iter().map(argument_row).collect::<Result<_>>()?;
    Ok(RegionRow { name: region.name(), args })
}

pub fn run(args: Args) -> Result {
    let source = Source::read(&args.file, &args.source.options()?)?;
    let rows: Vec<_> = source.regions().iter().map(region_row).collect::<Result<_>>()?;
    if args.json {
        return print(serde_json::to_string_pretty(&rows)? + "\n");
    }
    if rows.is_empty() {
        return print(format_args!("{} has no regions\n", args.file.display()));
    }
    for (region, row) in source.regions().iter().zip(rows) {
        print(format_args!("{} (line {})\n", row.name, region.line()))?;
        for ArgumentRow { name, r#type, size } in row.args {
            let meaning = if r#type.ends_with('*') {
                format!("{size} elements")
            } else {
                format!("= {size}")
            };
            print(format_args!("  {name:<12} {type:<16} {meaning}\n"))?;
        }
    }
    Ok(())
}

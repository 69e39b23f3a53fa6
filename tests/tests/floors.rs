//! The runtime's modules keep to the floors in `docs/design.md`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{TokenStream, TokenTree};

/// For each module, the names that it takes from the crate's root.
type Imports = BTreeMap<String, BTreeSet<String>>;

fn floors() -> BTreeMap<String, u32> {
    let rows = include_str!("../../docs/design.md").lines().filter_map(|row| {
        let mut cells = row.split('|').skip(1);
        let floor = cells.next()?.trim().parse().ok()?;
        Some(cells.next()?.split('`').skip(1).step_by(2).map(move |name| (name.into(), floor)))
    });
    rows.flatten().collect()
}

/// The files under `path` that are no tests, each with its depth as a module.
fn sources(path: PathBuf, depth: usize) -> Vec<(String, usize)> {
    if path.is_dir() {
        let entries = fs::read_dir(path).unwrap();
        return entries.flat_map(|entry| sources(entry.unwrap().path(), depth + 1)).collect();
    }
    let is_test = path.to_string_lossy().ends_with("tests.rs");
    let depth = depth - usize::from(path.ends_with("mod.rs"));
    Vec::from_iter((!is_test).then(|| (fs::read_to_string(path).unwrap(), depth)))
}

/// Collects what follows `crate::`, or enough of `super::` to reach the root from `depth`.
/// `$crate::` is left out, since it is the user's code that names it.
fn scan(tokens: TokenStream, depth: usize, names: &mut BTreeSet<String>) {
    let tokens = Vec::from_iter(tokens.into_iter().filter(|it| it.to_string() != ":"));
    let is = |at: usize, back: usize, word: &str| {
        back <= at
            && !matches!(tokens[at - back], TokenTree::Group(_))
            && tokens[at - back].to_string() == word
    };
    for (at, token) in tokens.iter().enumerate() {
        let is_in_root =
            is(at, 1, "crate") && !is(at, 2, "$") || (1..=depth).all(|back| is(at, back, "super"));
        match token {
            TokenTree::Ident(name) if is_in_root => drop(names.insert(name.to_string())),
            TokenTree::Group(list) if is_in_root => {
                let list = Vec::from_iter(list.stream().into_iter().map(|it| it.to_string()));
                names.extend(list.split(|it| it == ",").filter_map(|path| path.first().cloned()));
            }
            TokenTree::Group(_) if is(at, 2, "mod") && is(at, 1, "tests") => {}
            TokenTree::Group(inner) => {
                scan(inner.stream(), depth + usize::from(is(at, 2, "mod")), names)
            }
            _ => {}
        }
    }
}

fn is_definition(line: &str, name: &str) -> bool {
    let words =
        || line.split(|it: char| !it.is_alphanumeric() && it != '_').filter(|it| !it.is_empty());
    line.contains(name)
        && match Vec::from_iter(words())[..] {
            ["pub", "struct" | "enum" | "trait" | "type" | "fn", it, ..] | ["macro_rules", it] => {
                it == name
            }
            ["pub", "use", "wakeline_macros", ref macros @ ..] => macros.contains(&name),
            _ => false,
        }
}

/// A name that the root re-exports counts as the lowest module that defines it.
fn runtime_imports(floors: &BTreeMap<String, u32>) -> Imports {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../runtime/src");
    let paths = fs::read_dir(root).unwrap().map(|entry| entry.unwrap().path());
    let modules =
        BTreeMap::from_iter(paths.filter(|path| !path.ends_with("lib.rs")).map(|path| {
            (path.file_stem().unwrap().to_string_lossy().into_owned(), sources(path, 1))
        }));
    assert!(modules.keys().eq(floors.keys()), "each module needs a floor: {:?}", modules.keys());
    let home = |name: String| {
        let defines = |text: &str| text.lines().any(|line| is_definition(line, &name));
        let homes = modules.iter().filter(|(_, files)| files.iter().any(|(text, _)| defines(text)));
        let lowest =
            || homes.map(|(module, _)| module).min_by_key(|module| floors[*module]).cloned();
        if floors.contains_key(&name) { Some(name.clone()) } else { lowest() }.unwrap_or(name)
    };
    let imports = modules.iter().map(|(module, files)| {
        let mut names = BTreeSet::new();
        files.iter().for_each(|(text, depth)| scan(text.parse().unwrap(), *depth, &mut names));
        // The root's own hook, by which a listener's first event starts what the environment asks for.
        names.remove("before_first_event");
        (module.clone(), names.into_iter().map(home).filter(|it| it != module).collect())
    });
    imports.collect()
}

fn breaches(floors: &BTreeMap<String, u32>, mut imports: Imports) -> Vec<String> {
    let mut breaches = Vec::new();
    for (module, used) in &mut imports {
        for higher in used.extract_if(.., |it| floors.get(it).is_none_or(|&it| it > floors[module]))
        {
            breaches.push(format!("{module} imports {higher}, which is not below it"));
        }
    }
    // What is left once modules that import nothing have been taken away, again and again.
    while let Some((leaf, _)) = { imports.extract_if(.., |_, used| used.is_empty()).next() } {
        imports.values_mut().for_each(|used| used.retain(|it| *it != leaf));
    }
    breaches.extend((!imports.is_empty()).then(|| format!("there is a cycle in {imports:?}")));
    breaches
}

#[test]
fn no_module_imports_from_above_or_in_a_cycle() {
    let floors = floors();
    let imports = runtime_imports(&floors);
    assert_eq!(breaches(&floors, imports.clone()), [""; 0]);

    for (module, source, words) in [
        ("kernel", "use crate::{event::Label, exec::View};", "kernel imports exec"),
        ("trace", "fn f() { super::listen::emit(1) }", "trace imports listen"),
        ("matchers", "mod inner { use super::super::matching::Pattern; }", "a cycle"),
    ] {
        let mut worse = imports.clone();
        scan(source.parse().unwrap(), 1, worse.get_mut(module).unwrap());
        assert!(breaches(&floors, worse).concat().contains(words), "{source}");
    }
}

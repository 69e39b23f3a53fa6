//! Makes the labels of unnamed Kokkos kernels readable.
//!
//! Kokkos labels such a kernel with the type of its functor, and then `/` and the type of its work
//! tag if it has one. Older versions take those from `typeid`, which gives mangled names.

use std::fmt;

use cpp_demangle::{DemangleOptions, Symbol};

/// A mangled name can refer to its own parts, so a short one can stand for gigabytes.
const LONGEST_NAME: usize = 1 << 16;

/// The label in C++ syntax, or `None` if it is not mangled.
pub fn demangle(label: &str) -> Option<String> {
    match label.split_once('/') {
        Some((functor, tag)) => Some(format!("{}/{}", type_name(functor)?, type_name(tag)?)),
        None if could_be_chosen(label) => None,
        None => type_name(label),
    }
}

/// Whether a person may have chosen this label, though it is the mangled name of a class in no
/// namespace, as `2D` or `5point` might be. The number is the length of the name.
fn could_be_chosen(label: &str) -> bool {
    let name = label.trim_start_matches(|it: char| it.is_ascii_digit());
    label[..label.len() - name.len()].parse() == Ok(name.len())
        && (name.len() < 3 || !name.contains(|it: char| it.is_ascii_uppercase() || it == '_'))
}

fn type_name(mangled: &str) -> Option<String> {
    // A functor is a class. Labels such as `f` and `Pi` would be read as `float` and `int*`.
    if !mangled.starts_with(|first| matches!(first, '1'..='9' | 'N' | 'Z')) {
        return None;
    }
    let mut name = BoundedText(String::new());
    Symbol::new(mangled).ok()?.structured_demangle(&mut name, &DemangleOptions::new()).ok()?;
    Some(name.0)
}

struct BoundedText(String);

impl fmt::Write for BoundedText {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0 += text;
        if self.0.len() > LONGEST_NAME { Err(fmt::Error) } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn functors_lambdas_and_tags_are_demangled() {
        for (label, name) in [
            ("4Fill", "Fill"),
            ("4axpyIdE", "axpy<double>"),
            ("N4mesh6RefineIN6Kokkos6SerialEEE", "mesh::Refine<Kokkos::Serial>"),
            ("Z4mainEUliE_", "main::{lambda(int)#1}"),
            ("5Force/7TagHalf", "Force/TagHalf"),
        ] {
            assert_eq!(demangle(label).as_deref(), Some(name));
        }
    }

    #[test]
    fn labels_that_people_choose_stay_as_they_are() {
        let labels =
            ["", "f", "Pi", "1D", "2nd", "5point", "3D_stencil", "Norm", "Zero", "a/b", "1/2"];
        for label in
            labels.into_iter().chain(["NaN", "NE", "NSE", "NVE", "NiE", "Z", "4Fill again", "2é"])
        {
            assert_eq!(demangle(label), None, "{label}");
        }
    }
}

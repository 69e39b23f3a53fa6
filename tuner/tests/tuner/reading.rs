//! However a file is spelled, it means what it means to the compiler.

use wakeline_tuner::Result;
use wakeline_tuner::source::{Options, Size, Source};

use crate::{assert_error, parse, parse_with};

/// Each region as `name: argument type size, ..`.
fn summary(source: &Source) -> Result<String> {
    let mut text = String::new();
    for region in source.regions() {
        text += &format!("{}:", region.name());
        for argument in region.arguments() {
            let size = match argument.size()? {
                Size::Array(shape) => shape.count().to_string(),
                Size::Scalar(value) => value.to_string(),
            };
            text += &format!(" {} {} {size};", argument.name(), argument.ty());
        }
    }
    Ok(text)
}

fn cxx(before: &str, size: &str) -> String {
    format!("{before}\n#pragma tuner start k a(float*:{size})\n#pragma tuner stop\n")
}

fn fortran(before: &str, size: &str) -> String {
    format!("{before}\n!$tuner start k a(float*:{size})\n!$tuner stop\n")
}

#[track_caller]
fn assert_eight(name: &str, text: &str) {
    assert_eq!(summary(&parse(name, text)).unwrap(), "k: a float* 8;", "{text}");
}

#[test]
fn macros_are_read_as_the_preprocessor_reads_them() {
    for before in [
        "#define NN 64\n#define NDEBUG\n#define N 8",
        "#define M (2*2)\n#define N (M + 0x4)",
        "#define N 8u",
        "  #  define\tN   8 /* eight */",
        "/*\n#define N 4\n*/\n#define N \\\n  8",
        "#define N 4\n#undef N\n#define TWICE(x) (2*(x))\n#define N TWICE(3+1)",
        "#if 0\n#define N 1\n#elif defined(kernel_tuner) && !defined(OTHER)\n#define N 8\n#else\n#define N 2\n#endif",
    ] {
        assert_eight("k.cpp", &cxx(before, "N"));
        assert_eight("k.f90", &fortran(before, "N"));
    }
    assert_eight("k.cpp", &cxx("//#define N 4\n#define N 8// c", "N"));
    assert_eight("k.cpp", &cxx("#include <climits>", "CHAR_BIT"));
    assert_eight("k.f90", &fortran("!#define N 4\n#define N 8 ! eight", "N"));
}

#[test]
fn constants_are_found_in_their_scope() {
    for (before, size) in [
        ("constexpr int M = 1 << 2, N = M * 2;", "N"),
        ("static const std::size_t N{0'010};", "N"),
        ("enum Sizes { A = 6, B, N };", "N"),
        ("namespace a { const int N = 8; } namespace b { const int N = 2; }", "a::N"),
        ("const int N = 8; void f() { const int N = 2; }", "N"),
        ("const int N = 2; void f() { const int N = 17 / 2.0;", "N"),
        ("", "static_cast<int>(2.5) * sizeof(float)"),
        ("", "(long)1e3 > 5 ? std::max(8, 3) : 1"),
        ("#define N 4", "N, 2"),
    ] {
        assert_eight("k.cpp", &cxx(before, size));
    }
    for (before, size) in [
        ("INTEGER, PARAMETER :: M = 2, &\n ! why\n & N = M**3", "n"),
        ("integer n\nparameter (n = 8_4)", "N"),
        ("module m\ninteger(8), parameter :: big = 8\nend module\nprogram p\nuse m, n => big", "n"),
        (
            "subroutine a\ninteger, parameter :: n = 2\nend\nsubroutine b\ninteger, parameter :: n = 010 - 2",
            "n",
        ),
    ] {
        assert_eight("k.f90", &fortran(before, size));
    }
}

#[test]
fn dimensions_replace_what_the_source_says() {
    for (name, text) in [
        ("k.cpp", cxx("#define N 1\n#define R 2", "R,N")),
        ("k.cpp", cxx("constexpr int N = 1;\nconstexpr int M = 2 * N;", "M")),
        ("k.cpp", cxx("void f(int N) {", "2*N")),
        ("k.f90", fortran("integer, parameter :: n = 1, m = 2 * n", "m")),
    ] {
        assert_eq!(
            summary(&parse_with(name, &text, &[("N", 4)]).unwrap()).unwrap(),
            "k: a float* 8;",
            "{text}"
        );
    }
}

#[test]
fn directives_may_be_spaced_cased_and_continued() {
    for text in [
        "\u{feff}#pragma tuner start k a(float*:8)\r\n#pragma tuner stop\r\n",
        "\t# pragma  tuner  start\tk\ta ( float * restrict : 8 ) // b(int:1)\n#pragma tuner stop",
        "#pragma tuner start /* x */ k \\ \n  a(float*:8)\r#pragma tuner stop\r",
        "// #pragma tuner start no\n#if 0\n#pragma tuner start\n#endif\n#pragma tuner start k a(float*:8)\n#pragma tuner stop",
        "#ifdef A\n#pragma tuner start k a(float*:1)\n#else\n#pragma tuner start k a(float*:8)\n#endif\n#pragma tuner stop",
    ] {
        assert_eight("k.cpp", text);
    }
    assert_eight(
        "k.F90",
        "!!$tuner start no\n  !$TUNER START k & ! it's\n\n  !$Tuner& a(float*:8)\r\n!$TUNER STOP",
    );
}

#[test]
fn types_and_scalars_are_kept_whole() {
    let text = "#pragma tuner start k a(const float*:2), u(unsigned int*:3) v(std::pair<int,int>*:1) s(float:2.5f) z(int)\n#pragma tuner stop";
    assert_eq!(
        summary(&parse("k.cpp", text)).unwrap(),
        "k: a const float* 2; u unsigned int* 3; v std::pair<int,int>* 1; s float 2.5; z int 0;"
    );
    let text = "!$tuner start k i(long:1) j(int) x(real(8):-1.5d0)\n!$tuner stop";
    assert_eq!(summary(&parse("k.f90", text)).unwrap(), "k: i long 1; j int 0; x real(8) -1.5;");
}

#[test]
fn wrong_directives_show_file_line_and_text() {
    for (lines, expected) in [
        (&["start k"][..], "k.cpp:1: this block has no `stop`\n    1 | #pragma tuner start k"),
        (
            &["start a", "start b", "stop"],
            "k.cpp:1: this block has no `stop` before the next one, at line 2",
        ),
        (&["start k", "stop", "start k", "stop"], "k.cpp:3: line 1 already starts a region `k`"),
        (&["stop"], "k.cpp:1: this `stop` closes nothing"),
        (&["start", "stop"], "needs a name"),
        (&["start a(int:1)", "stop"], "needs a name"),
        (&["begin k", "stop"], "expected `start"),
        (&["start k a(int:1) a(int:2)", "stop"], "listed twice"),
        (&["start k a(int:1", "stop"], "expected an argument"),
        (&["start k a(float**:1)", "stop"], "at most one `*`"),
    ] {
        let text: String = lines.iter().map(|line| format!("#pragma tuner {line}\n")).collect();
        assert_error(parse_with("k.cpp", &text, &[]), &[expected]);
    }
    assert_error(parse_with("k.cpp", "\n#include \"missing.h\"", &[]), &["k.cpp:2", "missing.h"]);
    assert_error(parse_with("k.f", "", &[]), &["fixed-form"]);
}

#[test]
fn a_size_that_is_not_known_is_never_guessed() {
    let deep = format!("{}8{}", "(".repeat(5000), ")".repeat(5000));
    for (before, size, expected) in [
        ("int N = 8;", "N", "`N` is not a macro"),
        ("const int N = 8; void f(int N) {", "N", "`N` is not a macro"),
        ("constexpr int N = f(3);", "N", "cannot evaluate `f(3)`"),
        (
            "namespace a { const int N = 8; } namespace b { const int N = 2; }",
            "N",
            "several scopes",
        ),
        ("", "0", "at least 1"),
        ("", "-4", "not a positive integer"),
        ("", "1/0", "divides by zero"),
        ("", "1L << 40, 1L << 40", "64 bits"),
        ("", &deep, "too deep"),
    ] {
        assert_error(
            summary(&parse("k.cpp", &cxx(before, size))),
            &["k.cpp:2: size of `a`", expected],
        );
    }
    let text = "#pragma tuner start k n(char:300)\n#pragma tuner stop";
    assert_error(summary(&parse("k.cpp", text)), &["300 does not fit"]);

    let options = Options { parameters: [("tile", 4)].into_iter().collect(), ..Options::default() };
    for before in ["#define N (2 * tile)", "const int tile = 1;\nconst int N = 2 * tile;"] {
        let source = Source::parse("k.cpp", &cxx(before, "N"), &options).unwrap();
        assert_error(summary(&source), &["depends on the parameter `tile`"]);
    }
}

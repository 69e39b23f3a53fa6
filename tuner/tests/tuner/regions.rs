//! Tuning regions with the real compilers.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use wakeline_tuner::Status::{CompileFailed, Crashed, Ok, TimedOut, WrongAnswer};
use wakeline_tuner::{RegionSettings, RegionTarget, Report, Result, Space, Target, Tuner};

use crate::{assert_error, statuses};

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/tuner/fixtures").join(name)
}

fn space(name: &str, values: &[i32]) -> Space {
    Space::builder().parameter(name, values.iter().copied()).build().unwrap()
}

fn tune(path: &Path, space: &Space, settings: RegionSettings) -> Result<Report> {
    Tuner::new(space).run(&mut RegionTarget::new(path, space, settings)?)
}

/// Tunes the parameter `v` of a file with this name and text.
fn tune_text(name: &str, text: &str, values: &[i32]) -> Result<Report> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(name), text).unwrap();
    tune(&folder.path().join(name), &space("v", values), RegionSettings::default())
}

#[test]
fn a_bad_configuration_is_recorded_and_cannot_win() {
    let settings = RegionSettings { timeout: Some(Duration::from_secs(3)), ..Default::default() };
    let report =
        tune(&fixture("faults.cpp"), &space("fault", &[1, 2, 0, 3, 4, 5, 6, 7, 8, 9]), settings)
            .unwrap();
    let expected = [
        CompileFailed,
        Crashed,
        Ok,
        TimedOut,
        Crashed,
        Crashed,
        WrongAnswer,
        WrongAnswer,
        WrongAnswer,
        WrongAnswer,
    ];
    assert_eq!(statuses(&report), expected, "{report}");
    assert_eq!(report.best().unwrap().config.to_string(), "fault=0");
    let text = report.to_string();
    for part in
        ["faults.cpp:6:", "outside the bounds", "element 4095 of `b`", "the reference is `fault=0`"]
    {
        assert!(text.contains(part), "{part} not in:\n{text}");
    }
}

#[test]
fn a_cxx_region_keeps_the_context_of_its_file() {
    let space =
        Space::builder().parameter("chunk", [16]).parameter("size", [1, 2, 3, 4]).build().unwrap();
    let settings = RegionSettings { region: Some("step".into()), ..Default::default() };
    let report = tune(&fixture("context.cpp"), &space, settings).unwrap();
    assert_eq!(statuses(&report), [Ok, Ok, WrongAnswer, WrongAnswer], "{report}");
    assert!(report.trials()[3].outcome.message.starts_with("`total` is 512.0"), "{report}");
    assert_error(
        tune(&fixture("context.cpp"), &space, RegionSettings::default()),
        &["several regions", "step, other"],
    );
}

#[test]
fn a_fortran_region_keeps_the_context_of_its_file() {
    let report =
        tune(&fixture("context.f90"), &space("lanes", &[32, 64, 96]), RegionSettings::default())
            .unwrap();
    assert_eq!(statuses(&report), [Ok, Ok, WrongAnswer], "{report}");
    let samples = &report.best().unwrap().outcome.samples_ms;
    assert!(
        samples.iter().all(|&ms| ms > 0.0) && samples.iter().any(|ms| (ms * 1e3).fract() > 1e-6),
        "{samples:?}"
    );
}

#[test]
fn regions_run_wherever_they_stand() {
    let cxx = "#pragma tuner start k a(int*:8) i(int)\n#pragma omp target teams distribute parallel for\n\
               for (i = 0; i < 8; i++) a[i] += one() + v / 2;\n#pragma tuner stop";
    let fortran = "!$tuner start k a(int*:8) i(int)\n!$omp parallel do\ndo i = 1, 8\n\
                   a(i) = a(i) + one() + v / 2\nend do\n!$tuner stop";
    let one = "integer function one()\none = 1\nend function";
    for (name, text) in [
        (
            "bare.cpp",
            format!(
                "{cxx}\n#pragma tuner initialize\n#include <cstdlib>\nauto one = [] {{ return std::abs(-1); }};\n#pragma tuner stop"
            ),
        ),
        (
            "member.cpp",
            format!(
                "int one() {{ return 1; }}\nclass A {{ A() : x{{1}} {{\n{cxx}\n}} int x; }}; int b;"
            ),
        ),
        (
            "lambda.cpp",
            format!(
                "namespace {{ int one() {{ return 1; }}\nvoid f() {{ run([&] {{\n{cxx}\n}}); }} }}"
            ),
        ),
        ("bare.f90", format!("{one}\n{fortran}").replace("one() +", "1 +")),
        ("external.f90", format!("subroutine k(a)\ninteger a(8), one\n{fortran}\nend\n{one}")),
        (
            "module.f90",
            format!(
                "module m\nprivate\ncontains\nsubroutine k(a)\ninteger :: a(8)\n{fortran}\nend subroutine\n{one}\nend"
            ),
        ),
    ] {
        let report =
            tune_text(name, &text, &[1, 2]).unwrap_or_else(|error| panic!("{name}: {error}"));
        assert_eq!(statuses(&report), [Ok, WrongAnswer], "{name}: {report}");
    }
}

#[test]
fn the_reference_is_serial_unless_answers_go_unchecked() {
    let text = "#include <omp.h>\n#pragma tuner start k a(int*:1)\n#pragma omp parallel num_threads(v)\n\
                a[0] = omp_get_num_threads();\n#pragma tuner stop";
    let folder = tempfile::tempdir().unwrap();
    let (path, space) = (folder.path().join("k.cpp"), space("v", &[2, 1]));
    fs::write(&path, text).unwrap();
    assert_eq!(
        statuses(&tune(&path, &space, RegionSettings::default()).unwrap()),
        [WrongAnswer, Ok]
    );
    let settings = RegionSettings { unchecked: true, ..Default::default() };
    assert_eq!(statuses(&tune(&path, &space, settings).unwrap()), [Ok, Ok]);
}

#[test]
fn fortran_configurations_that_share_a_program_keep_their_own_helpers() {
    let text = "module m\ncontains\nsubroutine helper(a)\ninteger :: a(4)\na = v / 2\n#if v == 3\nnonsense\n\
                #elif v == 4\ncall missing\n#endif\nend subroutine\nend module\nprogram p\nuse m\n\
                !$tuner start k a(int*:4)\ncall helper(a)\n!$tuner stop\nend";
    let found = |values| statuses(&tune_text("k.f90", text, values).unwrap());
    assert_eq!(found(&[0, 3, 2, 1]), [Ok, CompileFailed, WrongAnswer, Ok]);
    assert_eq!(found(&[0, 4, 2]), [Ok, CompileFailed, WrongAnswer]);
}

#[test]
fn result_scalars_are_checked_and_temporaries_are_not() {
    let text = "void f(float *restrict a) {\nint i, j = 1;\nfloat lost = 2;\n\
                #pragma tuner start k a(float*:8) t(float) s(float)\n#pragma acc parallel loop\n\
                for (i = 0; i < 8; i++) { t = a[i] + v; a[i] += t - t; }\n\
                s = v / 2 + 1;\na[0] *= s > 0;\n\
                #if v == 3\na[0] = lost;\n#endif\n#pragma tuner stop\n}";
    let report = tune_text("k.c", text, &[0, 1, 2, 3]).unwrap();
    assert_eq!(statuses(&report), [Ok, Ok, WrongAnswer, CompileFailed]);
    assert!(report.trials()[2].outcome.message.starts_with("`s` is 2"), "{report}");
}

/// It does not compile for 0. The answer is `v / 10`.
const BROKEN_AT_0: &str =
    "#pragma tuner start k a(int*:1)\nstatic_assert(v);\na[0] = v / 10;\n#pragma tuner stop";

#[test]
fn a_broken_first_configuration_gives_way_to_the_commonest_answer() {
    let report = tune_text("k.cpp", BROKEN_AT_0, &[0, 20, 10, 11]).unwrap();
    assert_eq!(statuses(&report), [CompileFailed, WrongAnswer, Ok, Ok]);
    assert_error(tune_text("k.cpp", BROKEN_AT_0, &[0, 20, 10]), &["split", "`v=20` and `v=10`"]);
    assert_error(tune_text("k.cpp", BROKEN_AT_0, &[0, 20]), &["nothing confirms", "`v=20`"]);
}

#[test]
fn a_cache_keeps_the_notes_and_the_verdicts_of_the_same_vote() {
    let folder = tempfile::tempdir().unwrap();
    let (path, cache) = (folder.path().join("k.cpp"), folder.path().join("cache"));
    fs::write(&path, BROKEN_AT_0).unwrap();
    let run = |values| {
        let space = space("v", values);
        let mut target = RegionTarget::new(&path, &space, RegionSettings::default()).unwrap();
        Tuner::new(&space).cache(&cache).run(&mut target).unwrap()
    };
    let (first, again) = (run(&[0, 20, 21]), run(&[0, 20, 21]));
    assert!(again.trials().iter().all(|trial| trial.cached));
    assert!(first.notes()[0].contains("the reference is `v=20`") && again.notes() == first.notes());
    assert_eq!(statuses(&run(&[0, 20, 10, 11])), [CompileFailed, WrongAnswer, Ok, Ok]);
}

#[test]
fn a_fortran_region_has_the_implicit_rules_and_the_includes_of_its_procedure() {
    let report = tune(&fixture("legacy.f90"), &space("v", &[1, 2, 3]), RegionSettings::default());
    assert_eq!(statuses(&report.unwrap()), [Ok, Ok, WrongAnswer]);
}

#[test]
fn implicit_typing_does_not_hide_a_missing_argument() {
    let text = |statement: &str| {
        format!(
            "subroutine k(a, alpha)\n!$tuner start k a(float*:1)\n{statement}\n!$tuner stop\n\
             contains\nfunction twice()\ntwice = 2 * alpha\nend function\nend"
        )
    };
    assert_eq!(
        statuses(
            &tune_text(
                "k.f90",
                &text("call cpu_time(t); s = 0 * t; a = [(s + j, j = 1, 1)]"),
                &[1]
            )
            .unwrap()
        ),
        [Ok]
    );
    assert_error(tune_text("k.f90", &text("call cpu_time(alpha)"), &[1]), &["alpha", "IMPLICIT"]);
    assert_error(tune_text("k.f90", &text("t = alpha; a = t"), &[1]), &["alpha", "IMPLICIT"]);
    assert_error(
        tune_text("k.f90", &text("a = twice()"), &[1]),
        &["2 * alpha", "must be an argument"],
    );
}

#[test]
fn a_running_maximum_is_a_result() {
    let cxx = "#pragma tuner start k a(const float*:99) top(float)\ntop = 0;\n\
               for (int i = 0; i < 99; i += v) if (a[i] + i > top) top = a[i] + i;\n#pragma tuner stop";
    let fortran = "!$tuner start k a(float*:99) top(float) i(int)\ntop = 0\ni = 0\ndo i = 1, 99, v\n\
                   if (i > top) then\ntop = i\nend if\nend do\n!$tuner stop";
    assert_eq!(statuses(&tune_text("k.cpp", cxx, &[1, 7, 50]).unwrap()), [Ok, Ok, WrongAnswer]);
    assert_eq!(statuses(&tune_text("k.f90", fortran, &[1, 7, 50]).unwrap()), [Ok, Ok, WrongAnswer]);
}

#[test]
fn a_fortran_parameter_can_follow_an_operator_between_dots() {
    let text = "!$tuner start k a(int*:8) i(int)\ndo i = 1, 8\na(i) = 0\n\
                if (i .lt. v) a(i) = 1\nend do\n!$tuner stop";
    assert_eq!(statuses(&tune_text("k.f90", text, &[9, 20, 4]).unwrap()), [Ok, Ok, WrongAnswer]);
}

#[test]
fn a_parameter_can_be_an_unroll_factor() {
    let text = "#pragma tuner start k a(int*:8)\n#pragma GCC unroll v\n\
                for (int i = 0; i < 8; i++) a[i]++;\n#pragma tuner stop";
    assert_eq!(statuses(&tune_text("k.cpp", text, &[4, -1]).unwrap()), [Ok, CompileFailed]);
}

#[test]
fn a_fortran_constant_in_another_letter_case_counts_as_used() {
    let text = "program p\ninteger, parameter :: V = 1\n!$tuner start k a(int*:1)\na = V\n!$tuner stop\nend";
    let report = tune_text("k.f90", text, &[1, 2]).unwrap();
    assert_eq!(statuses(&report), [Ok, WrongAnswer]);
    assert_eq!(report.notes(), [""; 0]);
    let unused = tune_text("k.f90", &text.replace('V', "W"), &[1]).unwrap();
    assert!(unused.notes()[0].contains("never uses the parameter `v`"));
}

#[test]
fn a_header_that_overrides_a_parameter_is_pointed_out() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("k.cpp");
    fs::write(&path, "#include \"k.h\"\n#pragma tuner start k\nf();\n#pragma tuner stop").unwrap();
    let notes = |header: &str| {
        fs::write(folder.path().join("k.h"), header).unwrap();
        RegionTarget::new(&path, &space("v", &[1]), RegionSettings::default()).unwrap().notes()
    };
    assert!(notes("#define v 2\nint f() { return v; }")[0].contains("keeps its own value of `v`"));
    assert_eq!(notes("#ifndef v\n#define v 2\n#endif\nint f() { return v; }"), [""; 0]);
    assert_eq!(notes("#define v 2\nint f();"), [""; 0]);
}

#[test]
fn the_fingerprint_follows_fortran_include_lines() {
    let folder = tempfile::tempdir().unwrap();
    let (path, more) = (folder.path().join("k.f90"), folder.path().join("more"));
    fs::create_dir(&more).unwrap();
    fs::write(&path, "!$tuner start k\nINCLUDE 'outer.inc' ! the loop\n!$tuner stop").unwrap();
    fs::write(folder.path().join("outer.inc"), "include \"inner.inc\"\r\n").unwrap();
    let fingerprint = |inner: &str| {
        fs::write(more.join("inner.inc"), inner).unwrap();
        let mut settings = RegionSettings::default();
        settings.source.flags = vec![format!("-I{}", more.display())];
        RegionTarget::new(&path, &space("v", &[1]), settings).unwrap().fingerprint().unwrap()
    };
    assert_eq!(fingerprint("continue"), fingerprint("continue"));
    assert_ne!(fingerprint("continue"), fingerprint("stop"));
}

/// A change to this text makes every cache that users have miss.
#[test]
fn the_fingerprint_keeps_the_text_that_existing_caches_hashed() {
    let cxx = r#"program: "g++", language: Cxx, is_gnu_like: true, defaults: ["-O2", "-fopenmp", "-pipe", "-ffunction-sections", "-I", "#;
    let fortran = r#"program: "gfortran", language: Fortran, is_gnu_like: true, defaults: ["-O2", "-fopenmp", "-pipe", "-ffunction-sections", "-ffree-line-length-none", "-I", "#;
    for (name, region, compiler) in [("context.cpp", "step", cxx), ("legacy.f90", "relax", fortran)]
    {
        let settings = RegionSettings { region: Some(region.into()), ..Default::default() };
        let target = RegionTarget::new(fixture(name), &space("v", &[1]), settings).unwrap();
        let text = target.fingerprint().unwrap().unwrap();
        let method = format!(r#") [] {region} ("0.1.0", 8, [("v", Int(1))], false, None, None) "#);
        for part in [&format!("]  Compiler {{ {compiler}"), "], flags: [] } Ok(", &method] {
            assert!(text.contains(part), "{part} not in:\n{text}");
        }
    }
}

#[test]
fn tolerances_follow_the_data() {
    let tiny = "#pragma tuner start k a(float*:99)\n\
                for (int i = 0; i < 99; i++) a[i] *= v == 0 ? 1e-12f : v == 1 ? 1.000001e-12f : 1.001e-12f;\n#pragma tuner stop";
    assert_eq!(statuses(&tune_text("k.cpp", tiny, &[0, 1, 2]).unwrap()), [Ok, Ok, WrongAnswer]);
    let sum = "#pragma tuner start k a(float*:1000000) s(float:0)\n#pragma omp parallel for simd reduction(+:s)\n\
               for (int i = v; i < 1000000; i++) s += a[i] * a[i];\n#pragma tuner stop";
    assert_eq!(statuses(&tune_text("k.cpp", sum, &[0, 10000]).unwrap()), [Ok, WrongAnswer]);
}

#[test]
fn tasks_are_waited_for_and_tear_down_runs() {
    let text = "#include <unistd.h>\n#pragma tuner start k\n#pragma omp target nowait\nusleep(3000);\n#pragma tuner stop\n\
                #pragma tuner deinitialize\nif (v) __builtin_trap();\n#pragma tuner stop";
    let report = tune_text("k.cpp", text, &[0, 1]).unwrap();
    assert_eq!(statuses(&report), [Ok, Crashed]);
    assert!(report.best().unwrap().outcome.time_ms >= Some(3.0));
    assert!(report.notes()[0].contains("no result is checked"));
}

#[test]
fn a_region_that_never_builds_is_an_error_with_the_compilers_words() {
    let text = "\n#pragma tuner start k\nundeclared();\n#pragma tuner stop";
    assert_error(tune_text("k.cpp", text, &[1]), &["no reference run", "k.cpp:3:", "undeclared"]);
}

#[test]
fn the_fingerprint_follows_source_headers_flags_and_dimensions() {
    let folder = tempfile::tempdir().unwrap();
    let fingerprint = |body: &str, header: &str, change: fn(&mut RegionSettings)| {
        let (path, mut settings) = (folder.path().join("k.cpp"), RegionSettings::default());
        fs::write(
            &path,
            format!("#include \"outer.h\"\n#pragma tuner start k\n{body}\n#pragma tuner stop"),
        )
        .unwrap();
        fs::write(folder.path().join("outer.h"), "#include \"inner.h\"").unwrap();
        fs::write(folder.path().join("inner.h"), header).unwrap();
        change(&mut settings);
        RegionTarget::new(path, &space("v", &[1]), settings).unwrap().fingerprint().unwrap()
    };
    let base = fingerprint("", "", |_| {});
    assert_eq!(base, fingerprint("", "", |settings| settings.jobs = Some(9)));
    assert_ne!(base, fingerprint(";", "", |_| {}));
    assert_ne!(base, fingerprint("", "#define A", |_| {}));
    assert_ne!(base, fingerprint("", "", |settings| settings.source.flags = vec!["-O3".into()]));
    assert_ne!(base, fingerprint("", "", |settings| settings.source.compiler = Some("c++".into())));
    assert_ne!(
        base,
        fingerprint("", "", |settings| settings.source.dimensions =
            [("N", 1)].into_iter().collect())
    );
}

//! Recognising, extracting and writing directives.

use wakeline_tuner::Value;
use wakeline_tuner::source::Language::{Cxx, Fortran};
use wakeline_tuner::source::Model::{OpenAcc, OpenMp};
use wakeline_tuner::source::*;

use crate::{assert_error, parse, parse_with};

fn shape(extents: &[u64]) -> Shape {
    Shape::new(extents).unwrap()
}

#[test]
fn directives_belong_to_a_language_and_a_model() {
    let models = |code, language| {
        directives(code, language).iter().map(Directive::model).collect::<Vec<_>>()
    };
    assert_eq!(models("int main() {\n#pragma acc parallel}", Cxx), [OpenAcc]);
    assert_eq!(models("  #  pragma\tomp simd\n#pragma accelerate", Cxx), [OpenMp]);
    assert_eq!(models("!$ACC PARALLEL\n!$omp do\n! $acc loop", Fortran), [OpenAcc, OpenMp]);
    assert_eq!(models("!$acc parallel", Cxx), []);
    assert_eq!(models("#pragma acc parallel", Fortran), []);
    assert_eq!(
        models("// \\\n#pragma acc a\n/*\n#pragma acc b\n*/R\"x(\n#pragma acc c\n)x\"", Cxx),
        []
    );
}

#[test]
fn constructs_and_clauses_are_whole_words() {
    let facts = |code| {
        let directive = directives(code, Cxx).remove(0);
        (directive.is_parallel(), directive.offloads(), directive.has_data_clause())
    };
    assert_eq!(facts("#pragma acc parallel wait"), (true, true, false));
    assert_eq!(facts("#pragma acc loop"), (false, false, false));
    assert_eq!(facts("#pragma acc parallel present (A[:1089])"), (true, true, true));
    assert_eq!(
        facts("#pragma acc parallel num_gangs(ncopy) if(copy) // copy(a)"),
        (true, true, false)
    );
    assert_eq!(facts("#pragma acc kernels deviceptr(a)"), (false, true, true));
    assert_eq!(facts("#pragma omp target teams map(to: a)"), (false, true, true));
    assert_eq!(facts("#pragma omp target update to(map)"), (false, false, false));
}

#[test]
fn arrays_enter_and_leave_the_device() {
    let wrap = |language, model, name, extents: &[u64]| {
        Dialect { language, model }.wrap_data("body", &[(name, shape(extents))])
    };
    assert_eq!(
        wrap(Cxx, OpenAcc, "array", &[32, 32]),
        "#pragma acc enter data create(array[:1024])\n#pragma acc update device(array[:1024])\n\
         body\n#pragma acc exit data copyout(array[:1024])\n"
    );
    assert_eq!(
        wrap(Fortran, OpenAcc, "matrix", &[35, 16]),
        "!$acc enter data create(matrix(:35,:16))\n!$acc update device(matrix(:35,:16))\n\
         body\n!$acc exit data copyout(matrix(:35,:16))\n"
    );
    assert_eq!(
        wrap(Cxx, OpenMp, "a", &[4]),
        "#pragma omp target enter data map(to: a[:4])\nbody\n#pragma omp target exit data map(from: a[:4])\n"
    );
    assert_eq!(
        wrap(Fortran, OpenMp, "a", &[4]),
        "!$omp target enter data map(to: a(:4))\nbody\n!$omp target exit data map(from: a(:4))\n"
    );
    assert_error(Shape::new([4, 0]), &["at least 1"]);
}

#[test]
fn present_goes_on_parallel_directives_without_data_clauses() {
    let add = |code, language| add_present(code, language, &[("a", shape(&[6, 7]))]);
    for (code, expected) in [
        (
            "#pragma acc parallel num_gangs(32)\n\t#pragma acc loop\n\t//x\n",
            "#pragma acc parallel num_gangs(32) present(a[:42])\n\t#pragma acc loop\n\t//x\n",
        ),
        ("# pragma acc parallel\r\nx;\r\n", "# pragma acc parallel present(a[:42])\nx;\n"),
        ("#pragma acc parallel // why\n", "#pragma acc parallel present(a[:42]) // why\n"),
        (
            "#pragma acc parallel \\\n loop /* why */",
            "#pragma acc parallel \\\n loop present(a[:42]) /* why */",
        ),
    ] {
        assert_eq!(add(code, Cxx), expected);
    }
    for (code, expected) in [
        (
            "!$acc parallel async num_workers(16)\n",
            "!$acc parallel async num_workers(16) present(a(:6,:7))\n",
        ),
        (
            "!$ACC PARALLEL &\n!$ACC LOOP ! why\n",
            "!$ACC PARALLEL &\n!$ACC LOOP present(a(:6,:7)) ! why\n",
        ),
    ] {
        assert_eq!(add(code, Fortran), expected);
    }
    for code in
        ["#pragma acc parallel deviceptr(a)\n", "#pragma acc parallel reduction(+:a[:42])\n"]
    {
        assert_eq!(add(code, Cxx), code);
    }
    for code in ["!$acc parallel &\n!$acc copy(a)\n", "!$acc end parallel\n", "!$omp parallel\n"] {
        assert_eq!(add(code, Fortran), code);
    }
}

#[test]
fn long_fortran_directives_are_wrapped() {
    let names: Vec<_> = (0..7).map(|index| format!("a_long_array_name_{index}")).collect();
    let arrays: Vec<_> = names.iter().map(|name| (&**name, shape(&[1000, 1000]))).collect();
    let code = add_present("!$acc parallel loop\n", Fortran, &arrays);
    assert!(code.lines().all(|line| line.len() <= 132), "{code}");
    assert_eq!(code.replace("&\n!$acc &", "").matches("(:1000,:1000))").count(), 7);
    assert_eq!(directives(&code, Fortran).len(), 1);
}

#[test]
fn timing_surrounds_the_code() {
    assert_eq!(
        Cxx.wrap_timing("work();"),
        "auto kt_timing_start = std::chrono::steady_clock::now();\nwork();\n\
         auto kt_timing_end = std::chrono::steady_clock::now();\n\
         std::chrono::duration<float, std::milli> elapsed_time = kt_timing_end - kt_timing_start;\n\
         return elapsed_time.count();\n"
    );
}

#[test]
fn a_fortran_signature_and_its_timing_compile_and_see_less_than_a_millisecond() {
    let source =
        parse("k.f90", "!$tuner start k a(float*:3) s(float:2)\na = a * s\n!$tuner stop\n");
    let region = source.region("K").unwrap();
    let function = region.signature().unwrap() + &Fortran.wrap_timing(region.body());
    let main = "use m\nreal :: a(3) = 1, t(99)\ndo i = 1, 99\nt(i) = k(a, 1.0)\nend do\n\
                if (.not. any(t > 0 .and. t < 0.5)) error stop\nend\n";
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(
        folder.path().join("k.f90"),
        format!("module m\ncontains\n{function}end function\nend\n{main}"),
    )
    .unwrap();
    let mut shell = std::process::Command::new("sh");
    assert!(
        shell
            .args(["-c", "gfortran k.f90 && ./a.out"])
            .current_dir(&folder)
            .status()
            .unwrap()
            .success()
    );
}

#[test]
fn blocks_signatures_and_arguments_are_extracted() {
    let text = "#pragma tuner initialize\nint one = 1;\n#pragma tuner stop\n\
                #pragma tuner start initialize\n  first();\n#pragma tuner stop\n\
                #pragma tuner start vector_add a(float*:SIZE) b(float*:SIZE) size(int:SIZE)  \n\
                \x20 #pragma acc parallel\n  second(); // kept\n#pragma tuner stop\n\
                #pragma tuner initialize\nint two = 2;\n#pragma tuner stop\n";
    let source = parse("k.cpp", text);
    assert_eq!(
        source.regions().iter().map(Region::name).collect::<Vec<_>>(),
        ["initialize", "vector_add"]
    );
    assert_eq!(source.set_up().unwrap(), "int one = 1;\nint two = 2;\n");
    assert_eq!(source.tear_down(), None);
    assert_error(source.region("add"), &["no region `add`", "initialize, vector_add"]);

    let region = source.region("vector_add").unwrap();
    assert_eq!(region.body(), "  #pragma acc parallel\n  second(); // kept\n");
    assert_eq!(region.dialect(), Some(Dialect { language: Cxx, model: OpenAcc }));
    assert_eq!(
        region.signature().unwrap(),
        "float vector_add(float * restrict a, float * restrict b, int size)"
    );
    let argument = &region.arguments()[1];
    assert_eq!(
        (argument.name(), &*argument.ty().to_string(), argument.size_text()),
        ("b", "float*", Some("SIZE"))
    );
    assert_error(
        source.allocate(region, 0),
        &["k.cpp:7:", "`SIZE` is not a macro", "7 | #pragma tuner start"],
    );

    let text = "!$tuner deinitialize\ninteger :: value\n!$tuner stop\n!$tuner start add A(float*:R,C) n(int:R)\n!$tuner stop";
    let source = parse("no-extension", text);
    assert_eq!(
        (source.language(), source.tear_down().unwrap()),
        (Fortran, "integer :: value\n".into())
    );
    let signature = source.regions()[0].signature().unwrap();
    assert!(
        signature.starts_with("function add(A, n)") && signature.contains("dimension(R,C) :: A"),
        "{signature}"
    );
}

#[test]
fn preprocessor_lines_keep_their_conditions() {
    let text = "  #include <stdlib.h>\n// #define A\n#ifdef B\n # define C 1\n#endif\n#pragma tuner start\nint x;";
    assert_eq!(
        preprocessor_lines(text, Cxx),
        ["  #include <stdlib.h>", "#ifdef B", " # define C 1", "#endif"]
    );
}

#[test]
fn sizes_resolve_outside_directives_too() {
    let source = parse_with("k.cpp", "#define n 16\n#define size 512\n", &[("m", 32)]).unwrap();
    assert_eq!(source.shape_of("n,m").unwrap().extents(), [16, 32]);
    assert_eq!(source.shape_of("128").unwrap().count(), 128);
    assert_error(source.shape_of("test"), &["`test` is not a macro"]);
}

#[test]
fn arguments_are_allocated_by_type_and_seed() {
    let text = "struct Cell { char tag; struct { double x; short y[2]; } inner; void *next; };\n\
                #pragma tuner start k a(float*:N) i(int*:N) l(long*:N) c(Cell*:N) n(size_t:1000) s(float:2.5) m(int:-1)\n\
                #pragma tuner stop";
    let source = parse_with("k.cpp", text, &[("N", 100)]).unwrap();
    let data = source.allocate(&source.regions()[0], 1).unwrap();
    assert_eq!(
        data.iter().map(|data| data.bytes().len()).collect::<Vec<_>>(),
        [400, 400, 800, 3200, 8, 4, 4]
    );
    let short = Scalar::Signed(2);
    assert_eq!(
        data[3].fields(),
        [(0, Scalar::Signed(1)), (8, Scalar::F64), (16, short), (18, short)]
    );
    assert!(data[0].values().all(|value| (0.0..1.0).contains(&value.as_float().unwrap())));
    assert!(
        (512..1024).contains(&data[1].values().filter_map(|value| value.as_int()).max().unwrap())
    );
    let scalars: Vec<_> = data[4..].iter().flat_map(Data::values).collect();
    assert_eq!(scalars, [Value::Int(1000), Value::Float(2.5), Value::Int(-1)]);

    let source = parse("k.f90", "!$tuner start k a(float*:8,4)\n!$tuner stop");
    let allocate = |seed| source.allocate(&source.regions()[0], seed).unwrap();
    assert_eq!(allocate(1)[0].count(), 32);
    assert_eq!(allocate(1), allocate(1));
    assert_ne!(allocate(1), allocate(2));
}

//! Each case is one mistake, beside the error that it must give. `TRYBUILD=overwrite` updates those.

#[test]
fn each_mistake_gives_its_error() {
    let cases = trybuild::TestCases::new();
    cases.compile_fail("cases/*/*.rs");
    if cfg!(feature = "spaces") {
        cases.compile_fail("cases/spaces/*/*.rs");
    }
}

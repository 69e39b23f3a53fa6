//! Each case is one mistake, beside the error that it must give. `TRYBUILD=overwrite` updates those.

#[test]
fn each_mistake_gives_its_error() {
    let cases = trybuild::TestCases::new();
    cases.compile_fail("cases/*/*.rs");
    if cfg!(feature = "spaces") {
        cases.compile_fail("cases/spaces/*/*.rs");
    }
}

#[test]
fn one_mistake_in_an_event_or_a_pattern_is_one_error() {
    for topic in
        ["cases/events", "cases/ordering", "cases/patterns", "cases/steering", "cases/testing"]
    {
        let files = std::fs::read_dir(topic).unwrap().map(|entry| entry.unwrap().path());
        for case in files.filter(|file| file.extension().is_some_and(|extension| extension == "rs"))
        {
            let expected = std::fs::read_to_string(case.with_extension("stderr")).unwrap();
            let errors = expected.lines().filter(|line| line.starts_with("error")).count();
            assert_eq!(errors, 1, "{}", case.display());
        }
    }
}

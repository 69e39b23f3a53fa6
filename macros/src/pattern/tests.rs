//! Feeds the pattern macros malformed input.

const PIECES: &str = "A a::B _ ? ?k ?r#in k ! | || , , if @ .. : :: < > => = 1 \"(\" . move \
                      repeat any_order regex any_of gt 'x";

/// A xorshift generator, since a macro crate should not gain dependencies for one test.
fn draw(state: &mut u64, choices: usize) -> usize {
    *state ^= *state << 13;
    *state ^= *state >> 7;
    *state ^= *state << 17;
    (*state >> 32) as usize % choices
}

fn random_tokens(state: &mut u64, pieces: &[&str], depth: usize) -> String {
    let count = draw(state, 5);
    let piece = |_| match draw(state, if depth < 3 { 12 } else { 8 }) {
        8 | 9 => format!("A({})", random_tokens(state, pieces, depth + 1)),
        10 => format!("{{ {} }}", random_tokens(state, pieces, depth + 1)),
        11 => ["[#]", "(#)"][draw(state, 2)].replace('#', &random_tokens(state, pieces, depth + 1)),
        _ => pieces[draw(state, pieces.len())].into(),
    };
    (0..count).map(piece).collect::<Vec<_>>().join(" ")
}

#[test]
fn no_input_makes_a_macro_panic() {
    let calls = [
        "contains_in_order log, [#]",
        "contains_times #",
        "for_every log, #",
        "concurrent trace, #",
        "pattern #",
        "step #",
    ];
    let (pieces, state) = (Vec::from_iter(PIECES.split_whitespace()), &mut 1);
    let mut accepted = 0;
    for call in calls.iter().cycle().take(30_000) {
        let input = format!("krate {}", call.replace('#', &random_tokens(state, &pieces, 0)));
        let output =
            std::panic::catch_unwind(|| super::translate(input.parse().unwrap()).to_string());
        accepted += usize::from(!output.expect(&input).contains("compile_error"));
    }
    assert!(accepted > 1000, "only {accepted} inputs reached the expansion");
}

#[test]
fn deep_nesting_is_refused() {
    let input = format!("krate step {}_{}", "A(".repeat(65), ")".repeat(65));
    assert!(super::translate(input.parse().unwrap()).to_string().contains("64 deep"));
}

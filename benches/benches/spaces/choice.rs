//! The words after `--`, which narrow a run.

pub struct Choice(Vec<String>);

impl Choice {
    pub fn from_arguments() -> Self {
        Self(std::env::args().skip(1).collect())
    }

    pub fn is_given(&self, word: &str) -> bool {
        self.0.iter().any(|it| it == word)
    }

    /// The words of `all` that were given, or all of them if none was.
    pub fn among<'a>(&self, all: &[&'a str]) -> Vec<&'a str> {
        let given: Vec<_> = all.iter().copied().filter(|word| self.is_given(word)).collect();
        if given.is_empty() { all.to_vec() } else { given }
    }

    pub fn cases<'a>(&self, names: &[&'a str], sizes: &[usize]) -> Vec<(&'a str, usize)> {
        let given: Vec<_> = self.0.iter().filter_map(|word| word.parse().ok()).collect();
        let sizes = if given.is_empty() { sizes } else { &given };
        self.among(names)
            .into_iter()
            .flat_map(|name| sizes.iter().map(move |&n| (name, n)))
            .collect()
    }
}

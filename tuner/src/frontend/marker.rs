//! Parses markers: the `tuner` directives that open and close blocks.

use super::lines::first_word;
use super::properties::Properties;
use super::types::Type;
use crate::tokens;

#[derive(Debug)]
pub enum Marker {
    Start { name: String, arguments: Vec<DeclaredArgument> },
    Initialize,
    Deinitialize,
    Stop,
}

/// One `name(type:size)` of a `start` marker, before its type and size are evaluated.
#[derive(Debug)]
pub struct DeclaredArgument {
    pub name: String,
    pub ty: Type,
    pub size: Option<String>,
}

/// Parses the text that follows `tuner`.
pub fn parse(text: &str, language: &Properties) -> Result<Marker, String> {
    let (word, rest) = first_word(text);
    match (&*word.to_ascii_lowercase(), rest) {
        ("start", _) => start(rest, language),
        ("initialize", "") => Ok(Marker::Initialize),
        ("deinitialize", "") => Ok(Marker::Deinitialize),
        ("stop", _) => Ok(Marker::Stop),
        _ => Err("expected `start NAME ARGUMENTS`, `initialize`, `deinitialize` or `stop`".into()),
    }
}

fn start(text: &str, language: &Properties) -> Result<Marker, String> {
    let all = tokens::split(text, language.lexicon);
    let (name, mut rest) = match &all[..] {
        [name, rest @ ..] if tokens::is_name(name) && rest.first() != Some(&"(") => (name, rest),
        _ => return Err("a region needs a name after `start`".into()),
    };
    let mut arguments: Vec<DeclaredArgument> = Vec::new();
    while let [name, after @ ..] = rest {
        let Some((inside, after)) = tokens::parenthesised(after).filter(|_| tokens::is_name(name))
        else {
            return Err(format!("expected an argument such as `a(float*:N)` at `{name}`"));
        };
        if arguments.iter().any(|known| language.lexicon.same_name(&known.name, name)) {
            return Err(format!("argument `{name}` is listed twice"));
        }
        let colon = tokens::find(inside, ":");
        let ty = Type::parse(&inside[..colon.unwrap_or(inside.len())], language.example_array_type);
        let ty = ty.map_err(|cause| format!("argument `{name}`: {cause}"))?;
        let size = colon.map(|colon| tokens::span(text, &inside[colon + 1..]).into());
        arguments.push(DeclaredArgument { name: (*name).into(), ty, size });
        rest = after.strip_prefix(&[","]).unwrap_or(after);
    }
    Ok(Marker::Start { name: (*name).into(), arguments })
}

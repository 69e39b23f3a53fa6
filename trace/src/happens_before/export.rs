//! Writes a recorded graph in the languages of Graphviz and Mermaid.

use std::fmt::Write;

use super::graph::{NodeKind, RecordedGraph};

impl RecordedGraph {
    /// The graph in Graphviz's DOT language. The text has no id of a graph or an instance, so it is
    /// the same on every run.
    pub fn to_dot(&self) -> String {
        let body = self.statements("->", |kind| match kind {
            NodeKind::Start => " [label=\"root\"]".into(),
            NodeKind::Join => " [label=\"join\"]".into(),
            NodeKind::Work(label) => format!(" [label=\"{}\", shape=box]", escaped(label, in_dot)),
        });
        format!("digraph {{\n{body}}}\n")
    }

    /// The graph as a Mermaid flowchart, which is the same on every run too.
    pub fn to_mermaid(&self) -> String {
        let body = self.statements("-->", |kind| match kind {
            NodeKind::Start => "([root])".into(),
            NodeKind::Join => "([join])".into(),
            // Mermaid does not parse an empty string.
            NodeKind::Work(label) if label.trim_matches(' ').is_empty() => "[\"#32;\"]".into(),
            // Mermaid reads any line that contains "direction LR" as a direction statement.
            NodeKind::Work(label) => format!(
                "[\"{}\"]",
                escaped(label, in_mermaid).replace("direction ", "direction#32;")
            ),
        });
        format!("flowchart TD\n{body}")
    }

    fn statements(&self, arrow: &str, look: impl Fn(&NodeKind) -> String) -> String {
        let mut text = String::new();
        for (vertex, node) in self.nodes.iter().enumerate() {
            _ = writeln!(text, "  n{}{}", node.number, look(&node.kind));
            for &earlier in self.dag.predecessors(vertex) {
                _ = writeln!(text, "  n{} {arrow} n{}", self.nodes[earlier].number, node.number);
            }
        }
        text
    }
}

/// Control characters are shown as Rust writes them, since neither language can hold them all.
fn escaped(label: &str, write: fn(char, &mut String)) -> String {
    let mut text = String::new();
    for character in label.chars() {
        if character.is_control() {
            character.escape_debug().for_each(|part| write(part, &mut text));
        } else {
            write(character, &mut text);
        }
    }
    text
}

fn in_dot(character: char, text: &mut String) {
    match character {
        '"' | '\\' => text.extend(['\\', character]),
        // Graphviz reads HTML entities in plain labels too.
        '&' => text.push_str("&amp;"),
        _ => text.push(character),
    }
}

/// Mermaid gives meaning to most punctuation, even in quotes: HTML, Markdown, icons and formulas.
fn in_mermaid(character: char, text: &mut String) {
    if character.is_alphanumeric() || character == ' ' {
        text.push(character);
    } else {
        _ = write!(text, "#{};", u32::from(character));
    }
}

//! Writes trace files whose times are exact.

use serde_json::{Value, json};

use crate::*;

#[derive(Clone)]
pub struct TraceText {
    process: Value,
    lines: Vec<Value>,
    events: usize,
    nanoseconds: u64,
    thread: u32,
}

/// A label, an address and a size.
pub type Block<'a> = (&'a str, u64, u64);

fn block((label, address, size): Block<'_>) -> Value {
    json!({ "space": "Host", "label": label, "address": address, "size": size })
}

impl TraceText {
    pub fn rust() -> Self {
        let process = json!({ "name": "solver", "id": 42 });
        Self { process, lines: Vec::new(), events: 0, nanoseconds: 0, thread: 0 }
    }

    pub fn kokkos() -> Self {
        let mut text = Self::rust();
        text.process["is_kokkos"] = true.into();
        text
    }

    pub fn rank(mut self, rank: u32) -> Self {
        self.process["rank"] = rank.into();
        self
    }

    pub fn event(mut self, name: &str, fields: Value) -> Self {
        self.lines.push(json!({ "time": self.nanoseconds, "thread": self.thread, name: fields }));
        self.events += 1;
        self
    }

    /// Adds events on another thread than 0.
    pub fn on_thread(self, thread: u32, add: impl FnOnce(Self) -> Self) -> Self {
        Self { thread: 0, ..add(Self { thread, ..self }) }
    }

    pub fn metadata(mut self, key: &str, value: &str) -> Self {
        self.lines.push(json!({ "metadata": { "key": key, "value": value } }));
        self
    }

    pub fn wait(mut self, milliseconds: u64) -> Self {
        self.nanoseconds += milliseconds * 1_000_000;
        self
    }

    pub fn push(self, name: &str) -> Self {
        self.event("PushRegion", json!({ "name": name }))
    }

    pub fn pop(self) -> Self {
        self.event("PopRegion", json!({}))
    }

    pub fn region(self, name: &str, milliseconds: u64) -> Self {
        self.push(name).wait(milliseconds).pop()
    }

    /// `step` is `Create`, `Start`, `Stop` or `Destroy`.
    pub fn section(self, step: &str, name: &str) -> Self {
        let fields = json!({ "name": name, "section_id": name.len() });
        self.event(&format!("{step}ProfileSection"), fields)
    }

    fn operation(self, kind: &str, mut fields: Value, inside: impl FnOnce(Self) -> Self) -> Self {
        let event_id = self.events;
        (fields["dev_id"], fields["event_id"]) = (1.into(), event_id.into());
        let begun = self.event(&format!("Begin{kind}"), fields);
        inside(begun).event(&format!("End{kind}"), json!({ "event_id": event_id }))
    }

    pub fn kernel_with(self, name: &str, inside: impl FnOnce(Self) -> Self) -> Self {
        self.operation("ParallelFor", json!({ "name": name }), inside)
    }

    pub fn kernel(self, name: &str, milliseconds: u64) -> Self {
        self.kernel_with(name, |it| it.wait(milliseconds))
    }

    /// Its cause is `Explicit`, which release 0.2.0 also wrote for some fences of Kokkos.
    pub fn fence(self, name: &str) -> Self {
        self.operation("Fence", json!({ "name": name, "cause": "Explicit" }), |it| it)
    }

    pub fn copy(self, to: Block<'_>, from: Block<'_>, inside: impl FnOnce(Self) -> Self) -> Self {
        self.operation("DeepCopy", json!({ "dst": block(to), "src": block(from) }), inside)
    }

    pub fn allocate(self, it: Block<'_>) -> Self {
        self.event("AllocateData", json!({ "alloc": block(it) }))
    }

    pub fn free(self, it: Block<'_>) -> Self {
        self.event("DeallocateData", json!({ "alloc": block(it) }))
    }

    pub fn untimed(mut self) -> Self {
        self.lines.iter_mut().for_each(|line| _ = line.as_object_mut().unwrap().remove("time"));
        self
    }

    /// The file as a crash leaves it.
    pub fn cut_short(&self) -> String {
        let header = json!({ "format": "wakeline-trace", "version": 2, "process": self.process, "doubts": [] });
        [&header].into_iter().chain(&self.lines).map(|line| format!("{line}\n")).collect()
    }

    pub fn whole(&self) -> String {
        format!("{}{}\n", self.cut_short(), json!({ "end": { "events": self.events } }))
    }
}

/// Runs the command on these files, which are named `0`, `1` and so on. Returns its exit code, and
/// what it printed on both streams.
pub fn run_on(arguments: &str, files: &[String]) -> (i32, String) {
    let names: Vec<_> = (0..files.len()).map(|index| index.to_string()).collect();
    let folder =
        folder(&Vec::from_iter(names.iter().zip(files).map(|(name, it)| (&**name, &**it))));
    let output = wakeline(&folder, arguments).args(&names).output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    (output.status.code().unwrap(), text)
}

#[track_caller]
pub fn show(options: &str, files: &[String]) -> String {
    let (code, text) = run_on(&format!("show {options}"), files);
    assert_eq!(code, 0, "{text}");
    text
}

#[track_caller]
pub fn show_json(options: &str, files: &[String]) -> Value {
    serde_json::from_str(&show(&format!("--json {options}"), files)).unwrap()
}

pub fn diff(options: &str, before: &TraceText, after: &TraceText) -> (i32, String) {
    run_on(&format!("diff {options}"), &[before.whole(), after.whole()])
}

/// Asserts that `text` has these lines in a row, whatever the spaces between their words.
#[track_caller]
pub fn assert_has_lines(text: &str, expected: &[&str]) {
    let words = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
    let lines: Vec<_> = text.lines().map(words).collect();
    assert!(
        lines.windows(expected.len()).any(|it| it == expected),
        "{expected:#?} not in:\n{text}"
    );
}

//! The view that Perfetto gets.

use serde_json::{Value, json};
use wakeline::prelude::*;
use wakeline::{ErrorKind, Trace, write_chrome_trace};

use crate::*;

pub struct View(Vec<Value>);

impl View {
    pub fn of(traces: &[Trace]) -> Self {
        let mut bytes = Vec::new();
        write_chrome_trace(traces, &mut bytes).unwrap();
        let mut json: Value = serde_json::from_slice(&bytes).unwrap();
        Self(serde_json::from_value(json["traceEvents"].take()).unwrap())
    }

    fn all(&self, phase: &str, name: &str) -> impl Iterator<Item = &Value> {
        self.0.iter().filter(move |event| event["ph"] == phase && event["name"] == name)
    }

    fn values(&self, phase: &str, name: &str, pointer: &str) -> Value {
        self.all(phase, name).map(|event| event.pointer(pointer).unwrap().clone()).collect()
    }

    /// The track, start and length of each slice with this name.
    pub fn slices(&self, name: &str) -> Vec<(&str, f64, f64)> {
        let track = |slice: &Value| {
            let same = |it: &&Value| it["pid"] == slice["pid"] && it["tid"] == slice["tid"];
            self.all("M", "thread_name").find(same).unwrap()["args"]["name"].as_str().unwrap()
        };
        let number = |slice: &Value, key| slice[key].as_f64().unwrap();
        self.all("X", name).map(|it| (track(it), number(it, "ts"), number(it, "dur"))).collect()
    }
}

#[test]
fn threads_devices_sections_and_memory_get_tracks() {
    let view = View::of(&[read(VERSION_1).unwrap()]);
    assert_eq!(view.slices("solve \"A\"\n"), [("thread 0", 2.0, 25.0)]);
    assert_eq!(view.slices("axpy"), [("thread 0", 4.0, 1.0), ("GPU instance 1", 6.5, 3.0)]);
    assert_eq!(view.slices("offsets"), [("thread 1", 8.0, 2.0)]);
    assert_eq!(view.slices("scale"), [("thread 0", 18.1, 0.7)]);
    assert_eq!(view.values("X", "y", "/args/BeginDeepCopy/src/size"), json!([800]));
    assert_eq!(view.values("C", "Device memory", "/args/bytes"), json!([800, 0]));
    assert_eq!(
        [view.values("b", "io", "/ts"), view.values("e", "io", "/ts")],
        [json!([19.0]), json!([24.0])]
    );
    assert_eq!(view.values("i", "converged: ε < 1e-9", "/ts"), json!([25.0]));
    assert_eq!(view.values("i", "Checkpoint", "/args/solver::Checkpoint/step"), json!([3]));
}

#[test]
fn files_merge_on_one_clock() {
    let earlier = VERSION_1.replace("1798761600000000000", "1798761599999999001");
    let view = View::of(
        &[VERSION_1, &earlier.replace("\"rank\":2", "\"rank\":3")].map(|it| read(it).unwrap()),
    );
    assert_eq!(view.slices("offsets"), [("thread 1", 8.999, 2.0), ("thread 1", 8.0, 2.0)]);
    assert_eq!(view.values("X", "offsets", "/pid"), json!([1, 2]));
    assert_eq!(
        view.values("M", "process_name", "/args/name"),
        json!(["solver rank 2", "solver rank 3"])
    );
}

#[test]
fn what_a_crash_left_open_lasts_to_the_end() {
    let view = View::of(&[read(&VERSION_1[..VERSION_1.find("EndDeepCopy").unwrap()]).unwrap()]);
    assert_eq!(view.slices("solve \"A\"\n"), [("thread 0", 2.0, 18.0)]);
    assert_eq!(view.values("e", "io", "/ts"), json!([20.0]));
    assert_eq!(
        view.values("M", "process_name", "/args/name"),
        json!(["solver rank 2 (cut short)"])
    );
}

#[test]
fn operations_that_overlap_on_a_thread_do_not_share_its_track() {
    let view = View::of(&[read(VERSION_1.replace("\"thread\":1", "\"thread\":0")).unwrap()]);
    assert_eq!(
        (view.slices("offsets"), view.values("b", "offsets", "/ts")),
        (vec![], json!([8.0]))
    );
    assert_eq!(view.values("e", "offsets", "/id2"), view.values("b", "offsets", "/id2"));
}

#[test]
fn labels_stay_text() {
    let view = View::of(&[Recorder::all().timed().record(|| drop(region(AWKWARD)))]);
    assert_eq!(view.slices(AWKWARD).len(), 1);
}

#[test]
fn a_trace_with_no_times_is_refused() {
    let error = write_chrome_trace(&[record(|| marker("m"))], Vec::new()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::NotMeasured);
}

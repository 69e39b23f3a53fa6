//! Writes results in the T4 format that autotuners share.

use serde_json::json;

use crate::{Report, Status, Trial};

impl Report {
    /// The results as T4 JSON, version 1.0.0.
    pub fn to_t4(&self) -> String {
        let results: Vec<_> = self.trials.iter().map(result).collect();
        let metadata = json!({ "timeunit": "milliseconds" });
        let all = json!({ "schema_version": "1.0.0", "metadata": metadata, "results": results });
        format!("{all:#}\n")
    }
}

fn result(Trial { config, outcome, metrics, .. }: &Trial) -> serde_json::Value {
    let mut times = json!({ "runtimes": outcome.samples_ms });
    if let Some(build_ms) = outcome.build_ms {
        // The T4 schema says `compilation_time`, but Kernel Tuner writes and reads `compilation`.
        times["compilation_time"] = build_ms.into();
        times["compilation"] = build_ms.into();
    }
    let time = outcome.time_ms.map(|time| json!({ "name": "time", "value": time, "unit": "ms" }));
    let metrics =
        metrics.iter().map(|(name, value)| json!({ "name": name, "value": value, "unit": "" }));
    let invalidity = match outcome.status {
        Status::Ok => "correct",
        Status::CompileFailed => "compile",
        Status::Crashed => "runtime",
        Status::TimedOut => "timeout",
        Status::WrongAnswer => "correctness",
        Status::Invalid => "constraints",
    };
    json!({
        "configuration": config,
        "times": times,
        "invalidity": invalidity,
        "correctness": u8::from(outcome.status == Status::Ok),
        "measurements": time.into_iter().chain(metrics).collect::<Vec<_>>(),
        "objectives": ["time"],
    })
}

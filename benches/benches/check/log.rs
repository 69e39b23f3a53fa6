//! Writes the log of a shop that serves many requests at once.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

const PATHS: [&str; 4] = ["/api/orders", "/api/cart", "/api/search", "/api/account/settings"];

/// Each request logs its start, some queries, for one in ten a charge and its receipt, and its end. So there are
/// about `lines` lines.
pub fn write(path: &Path, lines: usize) {
    let (mut out, mut random) =
        (BufWriter::new(File::create(path).unwrap()), fastrand::Rng::with_seed(1));
    // Each open request: its id, and the lines that it has still to log, last first.
    let (mut open, mut micros) = (Vec::<(u64, Vec<&str>)>::new(), 0_u64);
    for line in 0.. {
        if open.len() < 32 && line < lines {
            let mut events = vec!["end"];
            events.extend(["receipt", "charge"].into_iter().filter({
                let pays = random.u8(0..10) == 0;
                move |_| pays
            }));
            events.extend(vec!["query"; random.usize(0..5)]);
            events.push("start");
            open.push((random.u64(..), events));
        } else if open.is_empty() {
            break;
        }
        let chosen = random.usize(0..open.len());
        let (id, event) = (open[chosen].0, open[chosen].1.pop().unwrap());
        micros += random.u64(1..200);
        let (seconds, level) =
            (micros / 1_000_000, if random.u8(0..50) == 0 { "warn" } else { "info" });
        let time = format!(
            "2027-01-04T{:02}:{:02}:{:02}.{:06}Z",
            seconds / 3600,
            seconds / 60 % 60,
            seconds % 60,
            micros % 1_000_000
        );
        write!(
            out,
            r#"{{"time":"{time}","level":"{level}","event":"{event}","request":"{id:016x}","#
        )
        .unwrap();
        match event {
            "start" => {
                let (path, user) = (PATHS[random.usize(0..PATHS.len())], random.u32(0..100_000));
                writeln!(out, r#""message":"request started","http":{{"method":"GET","path":"{path}"}},"user":{user}}}"#)
            }
            "query" => {
                let (table, rows, ms) = (["orders", "users", "stock"][random.usize(0..3)], random.u32(0..500), random.f32() * 20.0);
                writeln!(out, r#""message":"query on {table} returned {rows} rows","table":"{table}","ms":{ms:.3}}}"#)
            }
            "end" => {
                let (status, bytes) = ([200, 200, 200, 304, 404][random.usize(0..5)], random.u32(0..65_536));
                writeln!(out, r#""message":"request finished","http":{{"status":{status},"bytes":{bytes}}}}}"#)
            }
            _ => writeln!(out, r#""message":"{event} accepted","cents":{}}}"#, id % 100_000),
        }
        .unwrap();
        if event == "end" {
            open.swap_remove(chosen);
        }
    }
    out.flush().unwrap();
}

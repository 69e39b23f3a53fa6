//! How soon a blocked waiter goes on after its event, and what it costs meanwhile.

use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use wakeline::prelude::*;
use wakeline_benches::{Table, interleaved, time};

use crate::Net::{self, Sent};
use crate::thread_time;

/// One thread that sends an event some time after it is asked to, and notes when.
struct Sender {
    ask: std::sync::mpsc::Sender<(Duration, bool)>,
    sent_at: Arc<Mutex<Instant>>,
    events: Receiver<Net>,
}

impl Sender {
    fn new() -> Self {
        let ((ask, asked), (sender, events)) = (channel(), channel());
        let (sent_at, scope) = (Arc::new(Mutex::new(Instant::now())), current_scope());
        let shared = Arc::clone(&sent_at);
        thread::spawn(move || {
            scope.enter(|| {
                for (pause, is_emitted) in asked {
                    thread::sleep(pause);
                    *shared.lock().unwrap() = Instant::now();
                    if is_emitted { emit(Sent(1)) } else { sender.send(Sent(1)).unwrap() }
                }
            });
        });
        Self { ask, sent_at, events }
    }

    fn latency(&self, pause: Duration, is_emitted: bool, wait: impl FnOnce()) -> f64 {
        self.ask.send((pause, is_emitted)).unwrap();
        wait();
        let now = Instant::now();
        (now - *self.sent_at.lock().unwrap()).as_secs_f64()
    }
}

pub fn run() {
    let mut recording = Recorder::all().start();
    let sender = Sender::new();
    let columns = ["idle for", "recv()", "on a recording", "ratio", "on a channel", "ratio"];
    let table =
        Table::new("From an event to the end of the wait (the ratio is over recv)", &columns);
    for pause in [Duration::from_micros(200), Duration::from_millis(5)] {
        let [plain, recorded, received] = interleaved(
            301,
            [
                &mut || sender.latency(pause, false, || sender.events.recv().map(drop).unwrap()),
                &mut || {
                    sender.latency(pause, true, || {
                        assert_eq!(eventually!(recording, [Sent(?n)]).n, 1)
                    })
                },
                &mut || {
                    sender.latency(pause, false, || {
                        assert_eq!(eventually!(sender.events, [Sent(?n)]).n, 1)
                    })
                },
            ],
        );
        let ratio = |ours: f64| format!("{:.2}", ours / plain);
        table.row(&[
            format!("{pause:?}"),
            time(plain),
            time(recorded),
            ratio(recorded),
            time(received),
            ratio(received),
        ]);
    }

    let table = Table::new("Processor time of a wait of one second", &["wait", "time"]);
    let row = |name: &str, is_emitted, wait: &mut dyn FnMut()| {
        let start = thread_time();
        sender.latency(Duration::from_secs(1), is_emitted, wait);
        table.row(&[name.into(), time(thread_time() - start)]);
    };
    row("recv()", false, &mut || sender.events.recv().map(drop).unwrap());
    row("on a recording", true, &mut || eventually!(recording, [Sent]));
    row("on a channel", false, &mut || eventually!(sender.events, [Sent]));
}

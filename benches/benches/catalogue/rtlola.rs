//! Five properties as specifications for rtlola-interpreter.
//!
//! The monitor gets only the events that its specification reads, and they are converted before the clock starts.

use std::convert::Infallible;
use std::time::Duration;

use rtlola_interpreter::monitor::TriggerMessages;
use rtlola_interpreter::time::RelativeFloat;
use rtlola_interpreter::{ConfigBuilder, Value};
use wakeline_benches::{Table, interleaved, time};
use wakeline_catalogue::auctions::{self, Auction};
use wakeline_catalogue::files::{self, File};
use wakeline_catalogue::locks::{self, Lock};
use wakeline_catalogue::protocols::{self, Message};
use wakeline_catalogue::{Variation, properties};

use crate::{holds, seconds};

/// The values of a specification's three inputs.
type Inputs = [Option<u32>; 3];

struct Rival {
    property: &'static str,
    specification: &'static str,
    log: fn(usize) -> Vec<Inputs>,
    /// Events that must set its trigger off.
    breach: &'static [Inputs],
}

macro_rules! inputs {
    ($log:path, { $($pattern:pat => $inputs:expr),+ }) => {
        |events| {
            let inputs = |event| match event { $($pattern => Some($inputs),)+ _ => None };
            $log(events).into_iter().filter_map(inputs).collect()
        }
    };
}

const RIVALS: [Rival; 5] = [
    Rival {
        property: "a counter never falls",
        specification: "input tick: UInt64 input b: UInt64 input c: UInt64
            trigger tick < tick.offset(by: -1).defaults(to: 0)",
        log: inputs!(protocols::log, { Message::Tick(number) => [Some(number), None, None] }),
        breach: &[[Some(0), None, None]],
    },
    Rival {
        property: "a request has its own response",
        specification: "input request: UInt64 input response: UInt64 input end: UInt64
            output due(id: UInt64): UInt64
                spawn with request
                eval when request == id with 1
                close when response == id
            trigger @end due.aggregate(over_instances: all, using: count) > 0",
        log: |events| {
            let log: fn(usize) -> Vec<Inputs> = inputs!(protocols::log, {
                Message::Request(id) => [Some(id), None, None],
                Message::Response(id) => [None, Some(id), None]
            });
            [log(events), vec![[None, None, Some(0)]]].concat()
        },
        breach: &[[Some(0), None, None], [None, None, Some(0)]],
    },
    Rival {
        property: "a lock has one holder",
        specification: "input acquire: UInt64 input release: UInt64 input c: UInt64
            output holders(lock: UInt64): UInt64
                spawn with acquire
                eval when acquire == lock with holders(lock).offset(by: -1).defaults(to: 0) + 1
                close when release == lock
            trigger @acquire holders(acquire).hold(or: 0) > 1",
        log: inputs!(locks::log, {
            Lock::Acquire(_, lock) => [Some(lock), None, None],
            Lock::Release(_, lock) => [None, Some(lock), None]
        }),
        breach: &[[Some(0), None, None]; 2],
    },
    Rival {
        property: "only an open file is closed",
        specification: "input opened: UInt64 input closed: UInt64 input c: UInt64
            output is_open(file: UInt64): Bool
                spawn with opened
                eval when opened == file with true
                close when closed == file
            trigger @closed !is_open(closed).hold(or: false)",
        log: inputs!(files::log, {
            File::Open { file, .. } => [Some(file), None, None],
            File::Close(file) => [None, Some(file), None]
        }),
        breach: &[[None, Some(0), None]],
    },
    Rival {
        property: "bids rise",
        specification: "input item: UInt64 input amount: UInt64 input sold: UInt64
            output bid(own: UInt64): UInt64
                spawn with item
                eval @(item && amount) when item == own with amount
                close when sold == own
            output falls(own: UInt64): Bool
                spawn with item
                eval @(item && amount) when item == own with amount <= bid(own).offset(by: -1).defaults(to: 0)
                close when sold == own
            trigger @(item && amount) falls(item).hold(or: false)",
        log: inputs!(auctions::log, {
            Auction::Bid(item, amount) => [Some(item), Some(amount), None],
            Auction::Sell(item) => [None, None, Some(item)]
        }),
        breach: &[[Some(0), Some(1), None]; 2],
    },
];

/// The seconds that the monitor takes, and whether its trigger stayed quiet.
fn monitor(specification: &str, log: &[Inputs]) -> (f64, bool) {
    let value = |input: Option<u32>| input.map_or(Value::None, |it| Value::Unsigned(it.into()));
    let log = Vec::from_iter(log.iter().map(|inputs| inputs.map(value)));
    let mut monitor = ConfigBuilder::new()
        .spec_str(specification)
        .offline::<RelativeFloat>()
        .with_array_events::<3, Infallible, [Value; 3]>()
        .with_verdict::<TriggerMessages>()
        .monitor()
        .expect("the specification has three inputs");
    let mut is_quiet = true;
    let seconds = seconds(|| {
        for (index, event) in (0..).zip(log) {
            let verdicts = monitor.accept_event(event, Duration::from_micros(index));
            is_quiet &= verdicts.expect("the event fits").event.is_empty();
        }
    });
    (seconds, is_quiet)
}

pub fn run(events: usize) {
    let table =
        Table::new("Beside rtlola-interpreter", &["property", "Wakeline", "RTLola", "ratio"]);
    for Rival { property, specification, log, breach } in RIVALS {
        assert!(monitor(specification, &log(1000)).1, "{property} holds");
        assert!(!monitor(specification, &[&log(1000), breach].concat()).1, "{property} is broken");
        let own = properties()
            .into_iter()
            .find(|it| it.name == property)
            .expect("it is in the catalogue");
        let (case, log) = ((own.case)(events, Variation::Holding), log(events));
        let [ours, theirs] = interleaved(
            3,
            [&mut || seconds(|| assert!(holds(&case))), &mut || monitor(specification, &log).0],
        );
        table.row(&[property.into(), time(ours), time(theirs), format!("{:.1}", theirs / ours)]);
    }
}

//! Searching events, beside googletest and hand-written loops.

mod correlate;
mod find;

fn main() {
    let wanted =
        |name: &str| std::env::args().skip(1).all(|arg| arg.starts_with('-') || arg == name);
    if wanted("find") {
        find::run();
    }
    if wanted("correlate") {
        correlate::run();
    }
}

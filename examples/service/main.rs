//! An axum server under test. `cargo run --example service` prints the events of one order, and
//! `cargo test --example service` runs the tests in `tests.rs`.

mod client;
mod shop;
#[cfg(test)]
mod tests;

use wakeline::prelude::*;

#[tokio::main]
async fn main() -> std::io::Result<()> {
    wakeline::tracing::init();
    let events = Recorder::all().process_wide().start();
    let status = client::order_once(None, &[shop::Reply::Busy]).await?;
    println!("{}the status was {status}", events.finish());
    Ok(())
}

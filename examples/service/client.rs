//! Runs the shop on loopback, and orders from it over HTTP.

use std::io;
use std::net::Ipv4Addr;
use std::sync::Mutex;
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;

use crate::shop::{Bug, Reply, Shop, router};

pub const CARD: &str = "4111111111111111";

/// Starts a shop, places one order, and returns the response's status once the shop has no work left.
pub async fn order_once(bug: Option<Bug>, replies: &[Reply]) -> io::Result<u16> {
    let is_late = replies.iter().any(|reply| matches!(reply, Reply::Late));
    let time_out = if is_late { Duration::from_millis(20) } else { Duration::from_secs(60) };
    let (closing, is_closing) = watch::channel(false);
    let mut is_due = is_closing.clone();
    let shop = Shop { bug, replies: Mutex::new(replies.iter().copied().collect()), is_closing };

    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
    let address = listener.local_addr()?;
    let shutdown = async move { _ = is_due.wait_for(|&is_closing| is_closing).await };
    let server = tokio::spawn(
        axum::serve(listener, router(shop, time_out))
            .with_graceful_shutdown(shutdown)
            .into_future(),
    );

    let (mut stream, mut response) = (TcpStream::connect(address).await?, String::new());
    let request = format!(
        "POST /orders/7 HTTP/1.1\r\nhost: shop\r\nx-card: {CARD}\r\nconnection: close\r\n\r\n"
    );
    stream.write_all(request.as_bytes()).await?;
    stream.read_to_string(&mut response).await?;

    closing.send_replace(true);
    server.await??;
    // Each piece of work holds the shop, and with it a receiver.
    closing.closed().await;
    let status = response.split(' ').nth(1).and_then(|status| status.parse().ok());
    status.ok_or_else(|| io::Error::other(format!("the response has no status: {response:?}")))
}

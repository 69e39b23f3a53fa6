//! Waits on channels, iterators and streams.

use std::pin::Pin;
use std::sync::mpsc::channel;
use std::task::{Context, Poll};
use std::thread;
use std::time::Duration;

use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use wakeline::__private::block_on;
use wakeline::prelude::*;

use crate::{BRIEFLY, panics_with};

/// It is neither `Clone` nor an `Event`.
#[derive(Debug, PartialEq)]
enum Net {
    Sent(u32),
    Acked(u32),
}

use Net::{Acked, Sent};

struct Stream(UnboundedReceiver<Net>);

impl futures_core::Stream for Stream {
    type Item = Net;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Net>> {
        self.0.poll_recv(context)
    }
}

#[test]
fn a_wait_leaves_a_channel_what_follows_the_match() {
    let (sender, receiver) = channel();
    thread::spawn(move || {
        [Sent(1), Sent(2), Acked(2), Acked(1), Sent(3)].map(|it| sender.send(it))
    });
    assert_eq!(eventually!(receiver, [Sent(?n), Acked(?n)]).n, 2);
    assert_eq!(receiver.recv(), Ok(Acked(1)));
    block_on(eventually_async!(receiver, [Sent(3)]));
    panics_with(&["the source has ended, and step 1"], || {
        eventually!(receiver, [Sent], timeout = Duration::MAX)
    });
}

#[test]
fn a_silent_channel_times_out() {
    let (sender, receiver) = channel();
    sender.send(Sent(1)).unwrap();
    panics_with(&["after 30ms", "Sent(1)"], || eventually!(receiver, [Acked], timeout = BRIEFLY));
    panics_with(&["after 30ms"], || {
        block_on(eventually_async!(receiver, [Acked], timeout = BRIEFLY))
    });
}

#[test]
fn a_stream_needs_no_particular_executor() {
    let (sender, receiver) = unbounded_channel();
    let mut stream = Stream(receiver);
    panics_with(&["after 30ms"], || eventually!(stream, [Sent], timeout = BRIEFLY));
    thread::spawn(move || [Sent(1), Acked(1), Sent(2), Acked(2)].map(|it| sender.send(it)));
    assert_eq!(eventually!(stream, [Acked(?n)]).n, 1);
    assert_eq!(block_on(eventually_async!(stream, [Acked(?n)])).n, 2);
    panics_with(&["has ended"], || block_on(eventually_async!(stream, [Sent])));
}

#[test]
fn an_iterator_goes_on_where_the_last_wait_ended() {
    let mut sent = (0..).map(Sent);
    assert_eq!(eventually!(sent, [Sent(?a), Sent(?b) if a + b == 11]).b, 6);
    assert_eq!(sent.next(), Some(Sent(7)));
    panics_with(&["has ended"], || eventually!([Sent(1)].iter(), [Acked]));
}

#[test]
fn an_endless_iterator_times_out_in_bounded_memory_and_keeps_what_matters() {
    panics_with(&["after 30ms", "This leaves out"], || {
        eventually!((0..).map(|_| Sent(0)), [Acked], timeout = BRIEFLY)
    });
    let far_apart =
        || (0..200_000).map(|n| if n % 60_000 == 5 { Acked(n / 60_000) } else { Sent(n) });
    eventually!(far_apart(), [Acked(0), Acked(1), Acked(3)]);
    panics_with(&["has ended", "near miss > 1  Acked(1)"], || {
        eventually!(far_apart(), [Acked(0), !Acked(1), Acked(3)])
    });
}

#[test]
fn near_misses_on_a_channel_take_no_quadratic_time() {
    let (sender, receiver) = channel();
    let near_misses = (0..100_000).flat_map(|n| [Sent(n), Acked(n + 1_000_000)]);
    near_misses.chain([Acked(7)]).for_each(|event| sender.send(event).unwrap());
    assert_eq!(eventually!(receiver, [Sent(?n), Acked(?n)], timeout = Duration::MAX).n, 7);
}

#[tokio::test]
async fn a_channel_of_tokio_is_a_source() {
    let (sender, mut receiver) = tokio::sync::mpsc::channel(1);
    tokio::spawn(async move {
        for event in (0..500).map(Sent).chain([Acked(7), Sent(0)]) {
            sender.send(event).await.unwrap();
        }
    });
    assert_eq!(eventually_async!(receiver, [Sent(?n), Acked(?n)]).await.n, 7);
    assert_eq!(receiver.recv().await, Some(Sent(0)));
    let mut closed = unbounded_channel::<Net>().1;
    panics_with(&["the source has ended"], || eventually!(closed, [Sent]));
}

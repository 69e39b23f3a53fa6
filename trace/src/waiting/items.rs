//! Channels, iterators and streams as the sources of waits.
//!
//! An item that has been taken cannot be put back, so these are read one item at a time, and never past the
//! end of a match.

use std::ops::Range;
use std::pin::Pin;
use std::sync::mpsc::{Receiver, RecvTimeoutError, TryRecvError};
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use futures_core::Stream;

use super::feed::{Extent, Feed, Read, TimeLeft};
use super::tuning::{CHANNEL_POLL_INTERVAL, IDLE_ITEMS_KEPT, MOST_IDLE_ITEMS, MOST_USED_ITEMS};
use crate::pattern::plural;

/// The items that a wait has read. `next` takes the arguments of [`Feed::read`].
pub struct Items<T, F> {
    next: F,
    items: Vec<T>,
    /// The items before this index are all kept for good.
    settled: usize,
    /// The indices of the later items that are kept for good.
    used: Vec<usize>,
    dropped: usize,
}

impl<T, F: FnMut(&Waker, TimeLeft<'_>) -> Result<T, Read>> Items<T, F> {
    fn new(next: F) -> Self {
        Self { next, items: Vec::new(), settled: 0, used: Vec::new(), dropped: 0 }
    }

    #[cold]
    fn drop_idle_items(&mut self) {
        let (end, mut index) = (self.items.len() - IDLE_ITEMS_KEPT, self.settled);
        let mut used = self.used.iter().copied().peekable();
        let is_idle = |_: &mut T| {
            index += 1;
            used.next_if_eq(&(index - 1)).is_none()
        };
        let dropped = self.items.extract_if(self.settled..end, is_idle).count();
        self.used = used.map(|index| index - dropped).collect();
        (self.settled, self.dropped) = (end - dropped, self.dropped + dropped);
    }
}

impl<T, F: FnMut(&Waker, TimeLeft<'_>) -> Result<T, Read>> Feed<[T]> for Items<T, F> {
    fn reads_batches(&self) -> bool {
        false
    }

    #[inline]
    fn read(&mut self, waker: &Waker, time_left: TimeLeft<'_>) -> Read {
        if self.items.len() - self.settled - self.used.len() > MOST_IDLE_ITEMS {
            self.drop_idle_items();
        } else if self.settled + self.used.len() >= MOST_USED_ITEMS {
            return Read::Full;
        }
        match (self.next)(waker, time_left) {
            Ok(item) => self.items.push(item),
            Err(read) => return read,
        }
        Read::Events
    }

    #[inline]
    fn newest(&self) -> (&[T], Range<usize>) {
        (&self.items, self.items.len() - 1..self.items.len())
    }

    fn keep_newest(&mut self) {
        self.used.push(self.items.len() - 1);
    }

    fn show(&mut self, _: Extent, visit: &mut dyn FnMut(&[T])) {
        visit(&self.items);
    }

    fn finish(&mut self, _: usize) {}

    fn note(&self) -> Option<String> {
        let dropped = plural(self.dropped, "earlier event");
        (self.dropped > 0)
            .then(|| format!("This leaves out {dropped} that could not help the pattern."))
    }
}

// Each kind of source has a trait of its own, since an iterator could also be a stream. The methods have one
// name, so that one call in a macro's output serves all. The compiler's error quotes that name.

/// A channel of std as the source of a wait.
pub trait ChannelSource<T> {
    /// The channel as a feed.
    fn as_recording_channel_iterator_or_stream(&self) -> impl Feed<[T]>;
}

impl<T> ChannelSource<T> for Receiver<T> {
    fn as_recording_channel_iterator_or_stream(&self) -> impl Feed<[T]> {
        Items::new(|_, time_left| {
            self.try_recv().or_else(|error| match (error, time_left()) {
                (TryRecvError::Disconnected, _) => Err(Read::Closed),
                (TryRecvError::Empty, None) => Err(Read::RetryIn(CHANNEL_POLL_INTERVAL)),
                (TryRecvError::Empty, Some(left)) => {
                    self.recv_timeout(left).map_err(|error| match error {
                        RecvTimeoutError::Timeout => Read::RetryIn(Duration::ZERO),
                        RecvTimeoutError::Disconnected => Read::Closed,
                    })
                }
            })
        })
    }
}

/// An iterator as the source of a wait.
pub trait IteratorSource: Iterator {
    /// The iterator as a feed.
    fn as_recording_channel_iterator_or_stream(&mut self) -> impl Feed<[Self::Item]> {
        Items::new(|_, _| self.next().ok_or(Read::Closed))
    }
}

impl<I: Iterator + ?Sized> IteratorSource for I {}

/// A stream as the source of a wait.
pub trait StreamSource: Stream + Unpin {
    /// The stream as a feed.
    fn as_recording_channel_iterator_or_stream(&mut self) -> impl Feed<[Self::Item]> {
        polling(|context| Pin::new(&mut *self).poll_next(context))
    }
}

impl<S: Stream + Unpin + ?Sized> StreamSource for S {}

/// A channel of tokio, which is no `Stream`, as the source of a wait.
pub trait TokioSource<T> {
    /// The channel as a feed.
    fn as_recording_channel_iterator_or_stream(&mut self) -> impl Feed<[T]>;
}

macro_rules! tokio_sources {
    ($($receiver:ident),+) => {$(
        #[cfg(feature = "tokio")]
        impl<T> TokioSource<T> for tokio::sync::mpsc::$receiver<T> {
            fn as_recording_channel_iterator_or_stream(&mut self) -> impl Feed<[T]> {
                polling(|context| self.poll_recv(context))
            }
        }
    )+};
}

tokio_sources!(Receiver, UnboundedReceiver);

fn polling<T>(mut poll: impl FnMut(&mut Context<'_>) -> Poll<Option<T>>) -> impl Feed<[T]> {
    Items::new(move |waker, _| match poll(&mut Context::from_waker(waker)) {
        Poll::Ready(item) => item.ok_or(Read::Closed),
        Poll::Pending => Err(Read::Pending),
    })
}

//! The hand-over between the threads that a hold or an order stops.
//!
//! All state is under one lock. A waiter leaves its waker there in the same critical section in which it finds
//! that it must wait, and every change that could let it go takes the wakers out under that lock. So no
//! wake-up is lost. Wakers run an executor's code, so they are called after the lock is released.
//!
//! The loom model compiles this file too, so it imports only std and `super::sync`.

use std::mem;
use std::sync::PoisonError;
use std::task::Waker;

use super::sync::Mutex;

/// Names one waiter.
#[derive(Clone, Copy, PartialEq)]
pub struct Ticket(u64);

/// What a rule says of a waiter.
#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    Wait,
    Pass,
    /// It passes once no other waiter has the turn, and has the turn until it leaves.
    TakeTurn,
}

/// `S` is the state of the rule, and `W` describes a waiter.
pub struct Turnstile<S, W>(Mutex<Queue<S, W>>);

pub struct Queue<S, W> {
    pub state: S,
    /// In the order of their arrival.
    pub waiters: Vec<Waiting<W>>,
    is_open: bool,
    turn: Option<Ticket>,
    tickets: u64,
    /// Those who wait for a waiter to come.
    watchers: Vec<Waker>,
    /// The wakers to call when the lock has been released.
    due: Vec<Waker>,
}

pub struct Waiting<W> {
    pub ticket: Ticket,
    pub who: W,
    waker: Option<Waker>,
}

impl<S, W> Turnstile<S, W> {
    pub fn new(state: S) -> Self {
        let (waiters, is_open, turn, tickets, watchers, due) = Default::default();
        Self(Mutex::new(Queue { state, waiters, is_open, turn, tickets, watchers, due }))
    }

    pub fn with<R>(&self, work: impl FnOnce(&mut Queue<S, W>) -> R) -> R {
        let mut queue = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let (result, due) = (work(&mut queue), mem::take(&mut queue.due));
        drop(queue);
        due.into_iter().for_each(Waker::wake);
        result
    }
}

impl<S, W> Queue<S, W> {
    pub fn is_open(&self) -> bool {
        self.is_open
    }

    pub fn is_turn_free(&self) -> bool {
        self.turn.is_none()
    }

    pub fn join(&mut self, who: W) -> Ticket {
        self.tickets += 1;
        let ticket = Ticket(self.tickets);
        self.waiters.push(Waiting { ticket, who, waker: None });
        self.due.append(&mut self.watchers);
        ticket
    }

    /// Wakes `waker` when a waiter comes, or when the turnstile opens.
    pub fn watch(&mut self, waker: &Waker) {
        if !self.watchers.iter().any(|known| known.will_wake(waker)) {
            self.watchers.push(waker.clone());
        }
    }

    /// Lets a waiter go, and returns it. If it must stay, `waker` is woken at the next change.
    pub fn attempt(&mut self, ticket: Ticket, verdict: Verdict, waker: &Waker) -> Option<W> {
        let index = self.index_of(ticket);
        match verdict {
            _ if self.is_open => {}
            Verdict::Pass => {}
            Verdict::TakeTurn if self.is_turn_free() => self.turn = Some(ticket),
            Verdict::TakeTurn | Verdict::Wait => {
                self.waiters[index].waker = Some(waker.clone());
                return None;
            }
        }
        let passed = self.waiters.remove(index).who;
        if verdict == Verdict::Pass {
            self.wake_waiters();
        }
        Some(passed)
    }

    pub fn index_of(&self, ticket: Ticket) -> usize {
        self.waiters.iter().position(|it| it.ticket == ticket).expect("it has not passed yet")
    }

    /// Called when a waiter's event has been delivered, or never will be. If it has the turn, `end_turn` runs
    /// before any other waiter is judged again. Returns the waiter if it had not passed.
    pub fn leave(&mut self, ticket: Ticket, end_turn: impl FnOnce(&mut S)) -> Option<W> {
        let index = self.waiters.iter().position(|it| it.ticket == ticket);
        let left = index.map(|index| self.waiters.remove(index).who);
        let had_turn = self.turn.take_if(|turn| *turn == ticket).is_some();
        if had_turn {
            end_turn(&mut self.state);
        }
        if had_turn || left.is_some() {
            self.wake_waiters();
        }
        left
    }

    /// Lets all waiters go, now and from now on.
    pub fn open(&mut self) {
        self.is_open = true;
        self.wake_waiters();
        self.due.append(&mut self.watchers);
    }

    pub fn wake_waiters(&mut self) {
        self.due.extend(self.waiters.iter_mut().filter_map(|waiting| waiting.waker.take()));
    }
}

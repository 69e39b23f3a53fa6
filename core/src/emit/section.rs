//! Sections: named stretches that are switched on and off, for all threads at once.

use std::sync::{Arc, Mutex};

use crate::buffer::erased::ErasedEvent;
use crate::buffer::order::draw_id;
use crate::dispatch::current::{nobody_listens, private_route_to, route, route_to};
use crate::dispatch::sink::{Sink, Sinks};
use crate::dispatch::thread_state::with_thread;
use crate::event::built_in::{
    CreateProfileSection, DestroyProfileSection, StartProfileSection, StopProfileSection,
};
use crate::event::label::Label;
use crate::event::traits::Event;
use crate::util::lock;

/// The id of a section in the events that a recording does not hear.
const NO_ID: u32 = u32::MAX;

/// Emits [`CreateProfileSection`] now, and [`DestroyProfileSection`] when the section is dropped.
///
/// ```
/// use wakeline::prelude::*;
///
/// let trace = record(|| {
///     let io = section("io");
///     io.start();
///     marker("written");
///     io.stop();
/// });
/// assert_eq!(trace.len(), 5);
/// ```
#[inline]
pub fn section(name: impl AsRef<str>) -> Section {
    let section = Section { name: Label::new(name.as_ref()), audiences: Mutex::default() };
    show_to_tap_and_watches(
        &[],
        &CreateProfileSection { name: section.name.clone(), section_id: NO_ID },
    );
    section.introduce();
    section
}

/// A [`section`]. A listener that is younger than it hears its creation at the next start.
#[must_use = "the section is destroyed when this is dropped"]
pub struct Section {
    name: Label,
    audiences: Mutex<Vec<Audience>>,
}

/// Sinks that heard of the section together, and so know it by one id.
#[derive(Clone)]
struct Audience {
    sinks: Sinks,
    section_id: u32,
}

impl Section {
    /// Emits [`StartProfileSection`].
    #[inline]
    pub fn start(&self) {
        self.introduce();
        self.tell(|section_id| StartProfileSection { section_id });
    }

    /// Emits [`StopProfileSection`].
    #[inline]
    pub fn stop(&self) {
        self.tell(|section_id| StopProfileSection { section_id });
    }

    /// Emits the creation to the sinks that have not heard of this section yet.
    #[inline]
    fn introduce(&self) {
        if nobody_listens() {
            return;
        }
        let Some(route) = route() else { return };
        // Observers count by themselves, so that they move no recording's ids.
        for are_observers in [false, true] {
            self.introduce_to(route.sinks.iter().filter(|it| it.is_observer() == are_observers));
        }
    }

    #[inline]
    fn introduce_to<'a>(&self, sinks: impl Iterator<Item = &'a Arc<Sink>>) {
        let mut audiences = lock(&self.audiences);
        audiences.retain(|audience| audience.sinks.iter().any(|sink| sink.is_open()));
        let known = audiences.iter().flat_map(|audience| &*audience.sinks);
        let is_new = |sink: &&Arc<Sink>| known.clone().all(|old| old.serial != sink.serial);
        let newcomers: Vec<_> = sinks.filter(is_new).cloned().collect();
        let Some(id) = draw_id(newcomers.iter().map(|sink| &sink.next_section_id)) else { return };
        let (sinks, section_id) = (Sinks::from(newcomers), id as u32);
        audiences.push(Audience { sinks: Arc::clone(&sinks), section_id });
        drop(audiences);
        send_to(&sinks, &CreateProfileSection { name: self.name.clone(), section_id });
    }

    fn tell<E: Event>(&self, event: fn(u32) -> E) {
        self.for_each_audience(&event(NO_ID), &|sinks, id| send_to(sinks, &event(id)));
    }

    /// Shows `unnumbered` to the tap and the watches, and calls `send` with each audience and its id.
    fn for_each_audience(&self, unnumbered: &dyn ErasedEvent, send: &dyn Fn(&Sinks, u32)) {
        let audiences = lock(&self.audiences).clone();
        show_to_tap_and_watches(&audiences, unnumbered);
        for Audience { sinks, section_id } in audiences {
            let others = sinks.iter().filter(|sink| !with_thread(|thread| thread.works_for(sink)));
            send(&others.cloned().collect(), section_id);
        }
    }
}

fn send_to(sinks: &Sinks, event: &dyn ErasedEvent) {
    private_route_to(sinks).send_untapped(event);
}

/// Shows an event to the tap, and to the watches of the recordings that are in none of the audiences.
fn show_to_tap_and_watches(audiences: &[Audience], event: &dyn ErasedEvent) {
    if !nobody_listens() {
        let told = audiences.iter().flat_map(|audience| audience.sinks.iter().cloned()).collect();
        route_to(&told).show_to_tap_and_watches(event);
    }
}

impl Drop for Section {
    #[inline]
    fn drop(&mut self) {
        self.tell(|section_id| DestroyProfileSection { section_id });
    }
}

impl std::fmt::Debug for Section {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Section").field(&self.name).finish()
    }
}

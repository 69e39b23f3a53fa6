//! The section that shows the events around the place of a failure.

use super::builder::{Mark, Report};
use crate::pattern::failure::{Tone, plural};
use crate::tuning::{EVENTS_BEFORE, EVENTS_FROM, EVENTS_SHOWN_IN_FULL, MARKS_PER_SIDE};

impl Report<'_> {
    fn mark_at(&self, position: usize) -> Option<&Mark> {
        self.marks.iter().find(|mark| mark.position == position)
    }

    pub(super) fn excerpt(&mut self, focus: usize) {
        let (scanner, len) = (self.events.scanner, self.events.len);
        if len == 0 {
            return self.section("there are no events".into());
        }
        let around = focus.saturating_sub(EVENTS_BEFORE)..len.min(focus + EVENTS_FROM);
        let window = if len <= EVENTS_SHOWN_IN_FULL { 0..len } else { around };
        let mut marked: Vec<_> = self.marks.iter().map(|mark| mark.position).collect();
        marked.sort_unstable();
        marked.dedup();
        let [start, end] =
            [window.start, window.end].map(|edge| marked.partition_point(|&at| at < edge));
        let mut shown = marked[start.saturating_sub(MARKS_PER_SIDE)..start].to_vec();
        shown.extend(window);
        shown.extend(&marked[end..marked.len().min(end + MARKS_PER_SIDE)]);

        let mut threads = Vec::new();
        for thread in shown.iter().map(|&index| scanner.thread_of(index)) {
            if !threads.contains(&thread) {
                threads.push(thread);
            }
        }
        let labels = shown.iter().filter_map(|&index| self.mark_at(index));
        let width = labels.map(|mark| mark.label.len() + " > ".len()).max().unwrap_or(0);
        let digits = shown.last().map_or(0, |last| last.to_string().len());

        self.section(format!("{}:", plural(len, "event")));
        let mut next = 0;
        for index in shown.into_iter().chain([len]) {
            if index > next {
                self.line(Tone::Faint, format!("  {:width$}... {} more", "", index - next));
            }
            next = index + 1;
            if index == len {
                break;
            }
            let (tone, label) = match self.mark_at(index) {
                Some(Mark { tone, label, .. }) => (*tone, format!("{label} > ")),
                None => (Tone::Plain, String::new()),
            };
            let thread = match threads.iter().position(|&known| known == scanner.thread_of(index)) {
                Some(thread) if threads.len() > 1 => format!("[thread {thread}] "),
                _ => String::new(),
            };
            let event = self.event(index);
            self.line(tone, format!("  {label:>width$}{index:digits$}  {thread}{event}"));
        }
    }
}

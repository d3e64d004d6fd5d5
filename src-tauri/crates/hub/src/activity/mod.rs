//! The calls that clients have made, kept in memory for as long as the hub runs.
//!
//! Every call passes here, so recording one takes two short locks and wakes only who watches. Its
//! words are made when somebody reads them.

mod details;
mod recording;

use std::{
    collections::{BTreeMap, VecDeque},
    sync::Arc,
    time::Duration,
};

use details::Details;
use parking_lot::Mutex;
use patchbay_api::{
    activity::{Call, CallDetails, CallKind, CallOutcome, Calls, Usage},
    text::one_line,
};
use patchbay_config::with_tilde;
use tokio::sync::watch;

use crate::session::Client;

const KEPT_CALLS: usize = 1_000;
const RECENT_CALLS: usize = 5;
const NAME_CHARS: usize = 200;

#[derive(Default)]
pub struct Activity {
    book: Mutex<Book>,
    changed: watch::Sender<()>,
}

#[derive(Default)]
struct Book {
    last_id: u64,
    /// Bounded by the requests that each client may have open.
    running: BTreeMap<u64, Entry>,
    /// In the order of their ends, so that a watcher's place is one number.
    ended: VecDeque<Entry>,
    ever_ended: u64,
    /// Only while the user wants them.
    details: Option<Details>,
}

/// Who made a call. It outlives the client, whose environment is too large to keep.
pub struct Author {
    name: String,
    project: String,
}

impl Author {
    pub fn new(name: Option<&str>, project: &std::path::Path) -> Self {
        Self { name: one_line(name.unwrap_or("a command"), 40), project: one_line(&with_tilde(project), 400) }
    }

    fn named(client: &Client, name: &str) -> Self {
        Self { name: one_line(name, 40), project: client.author.project.clone() }
    }
}

#[derive(Clone)]
struct Entry {
    id: u64,
    at: u64,
    author: Arc<Author>,
    for_memory: bool,
    server: Option<String>,
    kind: CallKind,
    name: String,
    outcome: CallOutcome,
    duration: Option<Duration>,
    reason: Option<String>,
}

impl Activity {
    /// Fires when a call begins or ends.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.changed.subscribe()
    }

    /// Switching details off drops those that are kept.
    pub fn keep_details(&self, is_wanted: bool) {
        let details = &mut self.book.lock().details;
        *details = is_wanted.then(|| details.take().unwrap_or_default());
    }

    pub fn details(&self, id: u64) -> Option<CallDetails> {
        self.book.lock().details.as_ref()?.get(id)
    }

    /// What a watcher has yet to see. `seen` counts the ends that it has been told of.
    pub fn calls_after(&self, seen: &mut u64) -> Calls {
        let book = self.book.lock();
        let unseen = (book.ever_ended - std::mem::replace(seen, book.ever_ended)).min(book.ended.len() as u64);
        let ended = Vec::from_iter(book.ended.range(book.ended.len() - unseen as usize..).cloned());
        let running = Vec::from_iter(book.running.values().cloned());
        drop(book);
        Calls { running: worded(running), ended: worded(ended), kept: KEPT_CALLS }
    }

    pub fn usage(&self, server: &str) -> Usage {
        use CallOutcome::{Failed, Ok, ToolError, Unknown};
        let book = self.book.lock();
        let all = book.ended.iter().chain(book.running.values());
        let mut calls = Vec::from_iter(all.filter(|call| call.server.as_deref() == Some(server)));
        calls.sort_by_key(|call| std::cmp::Reverse(call.id));
        let answered = calls.iter().filter(|call| matches!(call.outcome, Ok | ToolError));
        let mut durations = Vec::from_iter(answered.filter_map(|call| call.duration));
        durations.sort();
        Usage {
            calls: calls.len(),
            errors: calls.iter().filter(|call| matches!(call.outcome, ToolError | Failed | Unknown)).count(),
            median_ms: durations.get(durations.len() / 2).copied().map(milliseconds),
            slowest_ms: durations.last().copied().map(milliseconds),
            recent: worded(calls.into_iter().take(RECENT_CALLS).cloned()),
        }
    }

    /// Numbers the call. Also says whether its details are wanted.
    fn begin(&self, entry: Entry) -> (u64, bool) {
        let mut book = self.book.lock();
        book.last_id += 1;
        let (id, wants_details) = (book.last_id, book.details.is_some());
        book.running.insert(id, Entry { id, ..entry });
        drop(book);
        self.announce();
        (id, wants_details)
    }

    fn end(&self, id: u64, outcome: CallOutcome, duration: Duration, reason: Option<String>) {
        let mut book = self.book.lock();
        let Some(entry) = book.running.remove(&id) else { return };
        if book.ended.len() == KEPT_CALLS
            && let Some(oldest) = book.ended.pop_front()
            && let Some(details) = &mut book.details
        {
            details.forget(oldest.id);
        }
        book.ended.push_back(Entry { outcome, duration: Some(duration), reason, ..entry });
        book.ever_ended += 1;
        drop(book);
        self.announce();
    }

    fn announce(&self) {
        // With no watcher this returns at once, which `send_replace` would not.
        let _ = self.changed.send(());
    }
}

fn worded(entries: impl IntoIterator<Item = Entry>) -> Vec<Call> {
    let call = |entry: Entry| Call {
        id: entry.id,
        at: entry.at,
        client: entry.author.name.clone(),
        project: entry.author.project.clone(),
        for_memory: entry.for_memory,
        server: entry.server,
        kind: entry.kind,
        name: one_line(&entry.name, NAME_CHARS),
        outcome: entry.outcome,
        duration_ms: entry.duration.map(milliseconds),
        reason: entry.reason,
    };
    entries.into_iter().map(call).collect()
}

fn milliseconds(duration: Duration) -> f64 {
    duration.as_micros() as f64 / 1_000.0
}

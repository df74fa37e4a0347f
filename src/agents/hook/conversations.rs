//! Remembers what each conversation has been told, so that it hears each thing once, and which
//! version it last read. A subagent is a conversation of its own.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::{call::Call, question::Question};
use crate::{
    agents::contract::Moment,
    document::Digest,
    error::Result,
    history::{Cursor, Entry, EntryId, Version},
    rules::Violation,
    store::{CONVERSATIONS, Store},
};

const MOST_CONVERSATIONS: usize = 64;
/// A new conversation is not shown entries older than this, since it cannot have made those writes.
const NEW_CONVERSATION_WINDOW: SignedDuration = SignedDuration::from_mins(15);
/// Two sets of hooks that fire for one event do so within this time.
const SAME_EVENT_WINDOW: SignedDuration = SignedDuration::from_secs(5);

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Record {
    /// With `repeats`, how far it has read in the journal.
    id: EntryId,
    repeats: u64,
    /// Work that went missing before this time is not its own.
    #[serde(skip_serializing_if = "Option::is_none")]
    began: Option<Timestamp>,
    /// The newest entry whose missing work it was reminded of as it stopped.
    #[serde(skip_serializing_if = "Option::is_none")]
    reminded_of: Option<EntryId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    last_reply: Option<(Digest, Timestamp)>,
    /// The version that it last read or wrote.
    #[serde(skip_serializing_if = "Option::is_none")]
    read: Option<Version>,
    /// The last loss that it was asked about.
    #[serde(skip_serializing_if = "Option::is_none")]
    question: Option<Question>,
}

impl Record {
    fn cursor(&self) -> Cursor {
        Cursor {
            id: self.id,
            repeats: self.repeats,
        }
    }

    fn move_to(&mut self, cursor: Cursor) {
        self.id = cursor.id;
        self.repeats = cursor.repeats;
    }
}

pub struct Conversation<'a> {
    store: &'a Store,
    name: String,
    record: Record,
    saved: Option<Record>,
    others: Vec<(String, Record)>,
}

impl<'a> Conversation<'a> {
    /// Lets `change` work on the caller's conversation, and saves that. The store must be locked.
    pub fn update<T>(
        store: &'a Store,
        call: &Call,
        change: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let name = call.conversation();
        let mut others: Vec<(String, Record)> = store.read_json(CONVERSATIONS).unwrap_or_default();
        let place = others.iter().position(|(other, _)| *other == name);
        let saved = place.map(|place| others.remove(place).1);
        let record = match &saved {
            Some(record) => record.clone(),
            None => first_record(store, call, &others)?,
        };
        let mut conversation = Self {
            store,
            name,
            record,
            saved,
            others,
        };
        let result = change(&mut conversation)?;
        conversation.save()?;
        Ok(result)
    }

    fn save(mut self) -> Result<()> {
        if self.saved.as_ref() == Some(&self.record) {
            return Ok(());
        }
        self.others.insert(0, (self.name, self.record));
        self.others.truncate(MOST_CONVERSATIONS);
        self.store.write_note(CONVERSATIONS, &self.others)
    }

    /// The entries that it has not seen, oldest first. They count as seen from now on.
    pub fn take_unread(&mut self) -> Result<Vec<Entry>> {
        let mut cursor = self.record.cursor();
        let unread = self.store.journal()?.unread(&mut cursor);
        self.record.move_to(cursor);
        Ok(unread)
    }

    /// The same, without a loss that it has confirmed.
    pub fn take_news(&mut self) -> Result<Vec<Entry>> {
        let mut unread = self.take_unread()?;
        if let Some(place) = unread.iter().position(|entry| self.has_confirmed(entry)) {
            unread.remove(place);
            self.record.question = None;
        }
        Ok(unread)
    }

    fn has_confirmed(&self, entry: &Entry) -> bool {
        let question = self.record.question.as_ref();
        question.is_some_and(|question| question.is_confirmed_by(entry))
    }

    /// Whether to deny a call that would cause these losses, since it has not been asked about them.
    pub fn must_ask(&mut self, call: &Call, losses: &[Violation]) -> Result<bool> {
        let end = self.store.journal()?.end().id;
        Ok(Question::ask(&mut self.record.question, call, losses, end))
    }

    pub fn last_read(&self) -> Option<Version> {
        self.record.read
    }

    pub fn set_last_read(&mut self, version: Option<Version>) {
        self.record.read = version;
    }

    /// Notes a reply, and returns false if another set of hooks has only just given the same one.
    pub fn is_first_to_reply(&mut self, fingerprint: Digest) -> bool {
        let now = Timestamp::now();
        let is_repeat = self.record.last_reply.is_some_and(|(last, time)| {
            last == fingerprint && now.duration_since(time).abs() < SAME_EVENT_WINDOW
        });
        if !is_repeat {
            self.record.last_reply = Some((fingerprint, now));
        }
        !is_repeat
    }

    /// A compaction drops the last reply from the conversation, so it may be given again.
    pub fn forget_last_reply(&mut self) {
        self.record.last_reply = None;
    }

    /// Whether the entry was made during this conversation, which has not been reminded of it. A loss that
    /// stands may be meant, so that is told only once.
    pub fn needs_reminder_of(&self, entry: &Entry) -> bool {
        let began = self.record.began.unwrap_or_else(start_of_window);
        let is_known = entry.is_loss && (entry.id <= self.record.id || self.has_confirmed(entry));
        entry.latest_time() >= began && Some(entry.id) > self.record.reminded_of && !is_known
    }

    pub fn note_reminder_of(&mut self, entry: EntryId) {
        self.record.reminded_of = self.record.reminded_of.max(Some(entry));
    }
}

fn start_of_window() -> Timestamp {
    Timestamp::now() - NEW_CONVERSATION_WINDOW
}

/// Where a conversation that is seen for the first time starts to read.
fn first_record(store: &Store, call: &Call, others: &[(String, Record)]) -> Result<Record> {
    let journal = store.journal()?;
    let is_subagent = call.writer.subagent.is_some();
    let may_have_written = match call.moment {
        Moment::After | Moment::AfterUnheard => true,
        // Each of a subagent's tools would have introduced it. Claude Code also reports the end of
        // a compaction as that of a subagent.
        Moment::Stop => !is_subagent,
        _ => false,
    };
    let mut record = Record {
        began: (!may_have_written).then(Timestamp::now),
        ..Record::default()
    };
    if is_subagent && !may_have_written {
        record.move_to(journal.end());
        return Ok(record);
    }
    // What a main agent has been told is old news. What a subagent has been told is not, because it
    // may have been this one's write that a sibling heard of.
    let main_agents = others.iter().filter(|(name, _)| !name.contains('/'));
    let mut told = main_agents
        .map(|(_, other)| other.cursor())
        .max()
        .unwrap_or_default();
    record.move_to(told);
    let window = start_of_window();
    let mut untold = journal.newest_since(&mut told);
    if let Some(too_old) = untold.find(|entry| entry.latest_time() < window) {
        record.move_to(too_old.cursor());
    }
    record.began.get_or_insert(window);
    Ok(record)
}

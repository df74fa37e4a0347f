//! Drives the real decision through interleaved writers, git, crashes and clock jumps. The file and
//! the store are in memory, and the promises are checked after every step.

use std::{collections::HashMap, sync::Arc};

use bytes::Bytes;
use jiff::{SignedDuration, Timestamp};
use proptest::prelude::*;
use proptest_state_machine::{ReferenceStateMachine, StateMachineTest, prop_state_machine};

use super::*;
use crate::{
    document::{Digest, Document, Format},
    history::{Backup, Entry, FileIdentity, Outcome, Suspension},
    samples::{policy, seeded},
};

/// A whole document has one field for each bit that is set. A write is valid if it keeps them all.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Text {
    Whole(u8),
    CutShort(u8),
    Absent,
}

impl Text {
    fn bytes(self) -> Option<Bytes> {
        let fields = |bits: u8| {
            (0..8)
                .filter(move |bit| bits >> bit & 1 == 1)
                .map(|bit| (bit.to_string(), 1))
        };
        match self {
            Self::Whole(bits) => Some(
                serde_json::Value::from_iter(fields(bits))
                    .to_string()
                    .into(),
            ),
            Self::CutShort(spaces) => Some(format!("{{{}", " ".repeat(spaces.into())).into()),
            Self::Absent => None,
        }
    }

    fn of(bytes: &[u8]) -> Self {
        let document = Document::parse(bytes).unwrap();
        let bits = document
            .root()
            .children()
            .map(|field| 1 << field.name().unwrap().parse::<u8>().unwrap());
        Self::Whole(bits.sum())
    }
}

#[derive(Debug, Clone)]
enum Action {
    Write(Text),
    /// A write that another one overtakes, between the guard's reading and its replacing.
    Overtaken(u8, u8),
    /// A writer truncates the file and keeps it open, until the next write.
    Open,
    /// A valid write in two opens, with this many milliseconds between them.
    WriteInTwo(u64),
    /// Git holds its lock this long, and leaves this in the file.
    Checkout(Text, u64),
    RemoveFolder,
    Suspend,
    /// The guard forgets all but its store.
    Crash,
    JumpClock(i64),
    Pass(u64),
}

struct Actions;

impl ReferenceStateMachine for Actions {
    /// Whether the guard repairs.
    type State = bool;
    type Transition = Action;

    fn init_state() -> BoxedStrategy<bool> {
        any::<bool>().boxed()
    }

    fn transitions(_: &bool) -> BoxedStrategy<Action> {
        let text = || {
            prop_oneof![
                4 => any::<u8>().prop_map(Text::Whole),
                1 => (0..3_u8).prop_map(Text::CutShort),
                1 => Just(Text::Absent),
            ]
        };
        prop_oneof![
            6 => text().prop_map(Action::Write),
            2 => any::<(u8, u8)>().prop_map(|(first, second)| Action::Overtaken(first, second)),
            1 => Just(Action::Open),
            2 => (0..GRACE.as_millis() as u64).prop_map(Action::WriteInTwo),
            2 => (text(), 0..5000_u64).prop_map(|(text, lock)| Action::Checkout(text, lock)),
            1 => prop_oneof![Just(Action::RemoveFolder), Just(Action::Suspend)],
            1 => Just(Action::Crash),
            1 => (-7200..7200_i64).prop_map(Action::JumpClock),
            4 => (0..9000_u64).prop_map(Action::Pass),
        ]
        .boxed()
    }

    fn apply(repairs: bool, _: &Action) -> bool {
        repairs
    }
}

struct World {
    policy: Arc<Policy>,
    start: Instant,
    elapsed: Duration,
    jump: SignedDuration,
    // The disk.
    file: Text,
    /// Changes when the folder is made anew. It is nothing while the folder is gone.
    folder: Option<Duration>,
    is_open: bool,
    written_at: (Duration, Timestamp),
    overtaker: Option<u8>,
    // The store.
    end: JournalEnd,
    journal: Vec<Entry>,
    kept: HashMap<Digest, Bytes>,
    // Git.
    locked_until: Option<Duration>,
    checked_out: Option<Text>,
    // The guard's memory.
    readings: Readings,
    events: Events,
    has_unwritten_repair: bool,
    due: Option<Instant>,
    // What the checks go by.
    is_between_opens: bool,
    writers_are_seen: bool,
}

impl World {
    fn new(keys: &str) -> Self {
        let mut events = Events::default();
        events.restart(&[false]);
        Self {
            policy: policy(keys, ""),
            start: Instant::now(),
            elapsed: Duration::ZERO,
            jump: SignedDuration::ZERO,
            file: Text::Absent,
            folder: None,
            is_open: false,
            written_at: Default::default(),
            overtaker: None,
            end: JournalEnd::default(),
            journal: Vec::new(),
            kept: HashMap::new(),
            locked_until: None,
            checked_out: None,
            readings: Readings::default(),
            events,
            has_unwritten_repair: false,
            due: None,
            is_between_opens: false,
            writers_are_seen: true,
        }
    }

    fn now(&self) -> Instant {
        self.start + self.elapsed
    }

    fn time(&self) -> Timestamp {
        Timestamp::from_second(1 << 30).unwrap() + self.elapsed + self.jump
    }

    fn baseline(&self) -> Option<u8> {
        let baseline = self
            .end
            .state
            .baseline
            .filter(|_| self.end.state.is_active())?;
        match Text::of(&self.kept[&baseline.digest]) {
            Text::Whole(bits) => Some(bits),
            _ => None,
        }
    }

    fn is_valid(&self, text: Text) -> bool {
        matches!(text, Text::Whole(bits) if self.baseline().is_none_or(|old| bits & old == old))
    }

    fn put(&mut self, text: Text) {
        self.elapsed += Duration::from_millis(1);
        self.folder.get_or_insert(self.elapsed);
        self.file = text;
        self.is_open = false;
        self.written_at = (self.elapsed, self.time());
        let writers = if self.writers_are_seen {
            Writers::Closed
        } else {
            Writers::Unknown
        };
        self.events.file_written(writers, self.now(), self.time());
    }

    fn write(&mut self, text: Text) {
        self.checked_out = None;
        self.put(text);
        self.reconcile();
    }

    fn observe(&mut self) -> Observation {
        let (now, time) = (self.now(), self.time());
        let mut file = FileStatus::Busy;
        let (mut since, mut git, mut is_current) =
            (self.start + self.written_at.0, GitSigns::default(), true);
        if !self.is_open {
            let status =
                self.file
                    .bytes()
                    .map_or(FileStatus::Missing("the file was deleted"), |bytes| {
                        let (digest, size) = (Digest::of(&bytes), bytes.len() as u64);
                        FileStatus::Present(Write {
                            bytes: Some(bytes),
                            format: Format::Json,
                            digest,
                            size,
                            changed: self.written_at.1,
                        })
                    });
            self.readings.note(status, &self.events, now);
            // After a crash, the times of git's files are all that shows a checkout.
            let changed = self.checked_out.map(|_| self.written_at.1);
            let folder = GitFolder {
                is_locked: self.locked_until.is_some(),
                changed,
                ..GitFolder::default()
            };
            let last_look = || LastLook {
                is_same_file: false,
                is_same_index: true,
                is_same_git_folder: true,
            };
            self.readings.note_git(
                folder,
                &self.events,
                last_look,
                self.written_at.1,
                (now, time),
            );
            let (reading, current) = self.readings.next().unwrap();
            (file, since, git, is_current) = (reading.file, reading.since, reading.signs, current);
        }
        let identity = FileIdentity {
            folder: format!("{:?}", self.folder),
            ..FileIdentity::default()
        };
        let continues = self.folder.is_some()
            && self.end.state.is_active()
            && identity.folder == self.end.state.identity.folder;
        let backup = |version| Backup {
            version,
            document: self.document(version.digest),
        };
        Observation {
            now,
            time,
            file,
            is_current,
            since,
            writers: if self.writers_are_seen {
                Writers::Closed
            } else {
                Writers::Unknown
            },
            identity,
            continues,
            baseline: self.end.state.baseline.filter(|_| continues).map(backup),
            former_baseline: None,
            has_backup: true,
            baseline_was_never_written: self.has_unwritten_repair,
            baseline_is_outdated: false,
            trusts_journal: true,
            git,
            git_answer: None,
            history: None,
            last_read: None,
            changed: None,
            is_earlier_version: false,
            is_announced: false,
            is_workspace_gone: false,
            whereabouts: crate::decide::Whereabouts {
                searched: Some(crate::decide::Wanted::Work),
                ..Default::default()
            },
        }
    }

    fn document(&self, digest: Digest) -> Arc<Document> {
        Document::parse(&self.kept[&digest]).unwrap().into()
    }

    fn ask_git(&self, seen: &Observation) -> GitAnswer {
        let is_gits = seen.git.by_git && (self.checked_out.is_some() || !seen.is_current);
        let held = seen
            .file
            .write()
            .filter(|_| is_gits)
            .map(|write| (write.digest, Held::Before));
        GitAnswer::Facts(GitFacts {
            is_tracked: self.checked_out != Some(Text::Absent),
            was_tracked: true,
            held: held.into_iter().collect(),
            ..GitFacts::default()
        })
    }

    fn reconcile(&mut self) {
        self.due = None;
        for _ in 0..200 {
            let mut seen = self.observe();
            let decision = loop {
                match decide(&self.policy, &self.end, &seen) {
                    Decision::AskGit => seen.git_answer = Some(self.ask_git(&seen).into()),
                    Decision::ReadHistory(_) => {
                        seen.history = Some(History {
                            is_complete: true,
                            ..History::default()
                        })
                    }
                    decision => break decision,
                }
            };
            match decision {
                Decision::WaitUntil(time) => {
                    assert!(
                        time > seen.now && time <= seen.now + BLIND_GRACE,
                        "a wait ends, and is no busy loop"
                    );
                    self.due = Some(time);
                    return;
                }
                Decision::Carry(plan) => self.carry(&seen, &plan),
                _ => self.readings.mark_judged(seen.is_current),
            }
            let last_event = self.end.last.as_ref().map(|entry| entry.event);
            if seen.is_current && self.elapsed == seen.now - self.start {
                let is_tolerated = last_event == Some(Event::Tolerated);
                self.due = is_tolerated.then(|| self.now() + Duration::from_secs(1));
                return;
            }
        }
        panic!("the guard never comes to rest");
    }

    fn carry(&mut self, seen: &Observation, plan: &Plan) {
        let write = seen.file.write();
        let is_valid = write.is_some_and(|write| {
            write.parse().is_ok() && self.is_valid(Text::of(write.bytes.as_ref().unwrap()))
        });
        let old_baseline = self.baseline().filter(|_| seen.continues);
        for kept in &plan.keep {
            self.kept.insert(kept.digest, kept.bytes.clone().unwrap());
        }
        for entry in &plan.entries {
            assert!(
                entry
                    .version
                    .is_none_or(|version| self.kept.contains_key(&version.digest))
            );
            assert!(
                entry.event != Event::Rejected || !is_valid,
                "a valid write was rejected"
            );
            self.end.advance(entry);
            self.journal.push(entry.clone());
        }
        self.readings.mark_judged(seen.is_current);

        let is_excused = seen.git.by_git
            || plan
                .entries
                .iter()
                .any(|entry| entry.event == Event::Adopted && entry.note.is_some());
        if let Some((old, new)) = old_baseline.zip(self.baseline()) {
            assert!(
                new & old == old || is_excused,
                "a bad write became the baseline"
            );
        }
        let is_repair = plan
            .entries
            .last()
            .is_some_and(|entry| entry.event == Event::Repaired);
        if let Some(write) = write.filter(|_| is_repair) {
            let Text::Whole(bits) = Text::of(write.bytes.as_ref().unwrap()) else {
                panic!()
            };
            assert_eq!(
                self.baseline().unwrap() & bits,
                bits,
                "a repair lost the write's own work"
            );
        }
        self.has_unwritten_repair = is_repair && !seen.is_current;
        let bytes = match &plan.action {
            None => return,
            Some(FileAction::Restore(bytes) | FileAction::Repair(bytes)) => bytes,
            Some(other) => panic!("{other:?}"),
        };
        assert!(
            write.is_none_or(|write| self.kept.contains_key(&write.digest)),
            "bytes were overwritten unkept"
        );
        assert!(
            !self.is_between_opens && !self.is_open,
            "a writer was cut off"
        );
        assert!(self.checked_out.is_none(), "git's result was undone");
        assert!(
            self.end.state.suspended_until(seen.time).is_none(),
            "a suspension was ignored"
        );
        match self.overtaker.take() {
            Some(bits) => {
                self.has_unwritten_repair = is_repair;
                self.put(Text::Whole(bits));
            }
            None => self.put(Text::of(bytes)),
        }
    }

    fn pass(&mut self, millis: u64) {
        let end = self.elapsed + Duration::from_millis(millis);
        loop {
            let due = self.due.map(|due| due - self.start);
            let Some(next) = due
                .into_iter()
                .chain(self.locked_until)
                .min()
                .filter(|&next| next <= end)
            else {
                break;
            };
            self.elapsed = self.elapsed.max(next);
            if self.locked_until.take_if(|until| *until <= next).is_some() {
                self.events.lock_changed(0, false);
            }
            self.reconcile();
        }
        self.elapsed = self.elapsed.max(end);
    }
}

impl StateMachineTest for World {
    type SystemUnderTest = Self;
    type Reference = Actions;

    fn init_test(repairs: &bool) -> Self {
        Self::new(if *repairs {
            "on_violation = 'repair'"
        } else {
            ""
        })
    }

    fn apply(mut world: Self, _: &bool, action: Action) -> Self {
        match action {
            Action::Write(text) => world.write(text),
            Action::Overtaken(first, second) => {
                world.overtaker = Some(second);
                world.write(Text::Whole(first));
                world.overtaker = None;
            }
            Action::Open => {
                world.checked_out = None;
                world.put(Text::CutShort(0));
                world.is_open = true;
                world.reconcile();
            }
            Action::WriteInTwo(gap) => {
                world.is_between_opens = true;
                world.write(Text::CutShort(200));
                world.write(Text::CutShort(201));
                world.pass(gap.saturating_sub(5));
                assert_eq!(world.file, Text::CutShort(201));
                world.is_between_opens = false;
                world.write(Text::Whole(u8::MAX));
            }
            Action::Checkout(text, lock) => {
                world.locked_until = Some(world.elapsed + Duration::from_millis(lock + 2));
                world.events.lock_changed(0, true);
                world.checked_out = Some(text);
                world.put(text);
                world.reconcile();
            }
            Action::RemoveFolder => {
                world.put(Text::Absent);
                world.folder = None;
                world.reconcile();
            }
            Action::Suspend => {
                let since = world.time();
                world.end.state.suspension = Some(Suspension {
                    since,
                    until: since + SignedDuration::from_secs(10),
                });
            }
            Action::Crash => {
                world.readings = Readings::default();
                world.events = Events::default();
                world.events.restart(&[world.locked_until.is_some()]);
                world.has_unwritten_repair = false;
                world.written_at.0 = world.elapsed;
                world.reconcile();
            }
            Action::JumpClock(seconds) => world.jump += SignedDuration::from_secs(seconds),
            Action::Pass(millis) => world.pass(millis),
        }
        world
    }

    fn check_invariants(world: &Self, _: &bool) {
        let is_excused =
            world.baseline().is_none() || world.end.state.mode == Mode::Conflict || world.is_open;
        if world.is_valid(world.file) || is_excused {
            return;
        }
        assert!(world.due.is_some(), "a bad write was forgotten");
        let tolerated = world
            .journal
            .iter()
            .rfind(|entry| entry.event == Event::Tolerated);
        let has_stayed =
            world.elapsed > world.written_at.0 + GIT_TIMEOUT + GRACE + Duration::from_secs(1);
        assert!(!has_stayed || tolerated.is_some(), "a bad write stayed");
    }
}

prop_state_machine! {
    #![proptest_config(seeded(400))]

    #[test]
    fn the_promises_hold(sequential 1..50 => World);
}

#[test]
fn a_rejection_plans_to_keep_the_write_to_log_it_and_to_restore() {
    let mut world = World::new("");
    world.write(Text::Whole(0b011));
    world.put(Text::Whole(0b110));
    let seen = world.observe();
    let Decision::Carry(plan) = decide(&world.policy, &world.end, &seen) else {
        panic!()
    };
    let ([kept], [entry]) = (&plan.keep[..], &plan.entries[..]) else {
        panic!("{plan:?}")
    };
    assert_eq!(
        (kept.is_good, &kept.bytes),
        (false, &Text::Whole(0b110).bytes())
    );
    assert_eq!(
        (entry.event, entry.outcome, &entry.state),
        (Event::Rejected, Some(Outcome::Restored), &world.end.state)
    );
    assert_eq!(
        entry.patch.as_ref().unwrap().to_value(),
        serde_json::json!([{"op": "remove", "path": "/0"}, {"op": "add", "path": "/2", "value": 1}])
    );
    assert_eq!(
        plan.action,
        Text::Whole(0b011).bytes().map(FileAction::Restore)
    );
}

#[test]
fn a_repair_that_is_overtaken_loses_nothing() {
    let mut world = World::new("on_violation = 'repair'");
    world.write(Text::Whole(0b0001));
    world.overtaker = Some(0b0101);
    world.write(Text::Whole(0b0010));
    assert_eq!(world.file, Text::Whole(0b0111));
}

#[test]
fn versions_that_were_read_while_git_worked_are_judged_in_turn() {
    let mut world = World::new("");
    world.write(Text::Whole(0b011));
    world = World::apply(world, &false, Action::Checkout(Text::Whole(0b001), 0));
    world.pass(5);
    world.write(Text::Whole(0b101));
    world.write(Text::Whole(0b100));
    world.pass(1000);
    let events: Vec<_> = world.journal.iter().map(|entry| entry.event).collect();
    assert_eq!(
        events,
        [
            Event::Baseline,
            Event::Adopted,
            Event::Accepted,
            Event::Rejected
        ]
    );
    assert_eq!(world.file, Text::Whole(0b101));
}

#[test]
fn where_writers_cannot_be_seen_the_guard_waits_longer() {
    for (text, wait) in [(Text::Whole(0), SETTLE), (Text::CutShort(0), BLIND_GRACE)] {
        let mut world = World::new("");
        world.writers_are_seen = false;
        world.write(Text::Whole(1));
        world.write(text);
        world.pass(wait.as_millis() as u64 - 1);
        assert_eq!(world.file, text);
        world.pass(1);
        assert_eq!(world.file, Text::Whole(1));
    }
}

//! Drives the decision step through interleaved writers, git, crashes and clock jumps, in a small model of a file
//! and its store, and checks the promises after every step.

use std::collections::HashSet;

use jiff::{SignedDuration, Timestamp};
use proptest::prelude::*;
use proptest_state_machine::{ReferenceStateMachine, StateMachineTest, prop_state_machine};

use super::*;
use crate::{
    history::{GuardState, Suspension},
    samples::seeded,
};

/// A whole document is its number of fields, and a write is valid if it has no fewer than the baseline.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Bytes {
    Whole(u8),
    Torn(u8),
    Absent,
}

#[derive(Debug, Clone)]
enum Action {
    Write(Bytes),
    /// A writer truncates the file and keeps it open, until the next write.
    Open,
    /// A valid write in two opens, with this many milliseconds between them.
    WriteInTwo(u64),
    /// Git holds its lock this long, and leaves these bytes.
    Checkout(Bytes, u64),
    RemoveFolder,
    Suspend,
    /// The guard forgets all but its store.
    Crash,
    JumpClock(i64),
    Pass(u64),
}

struct Actions;

impl ReferenceStateMachine for Actions {
    type State = ();
    type Transition = Action;

    fn init_state() -> BoxedStrategy<()> {
        Just(()).boxed()
    }

    fn transitions((): &()) -> BoxedStrategy<Action> {
        let bytes = || prop_oneof![4 => (0..9_u8).prop_map(Bytes::Whole), 1 => (0..3_u8).prop_map(Bytes::Torn), 1 => Just(Bytes::Absent)];
        prop_oneof![
            6 => bytes().prop_map(Action::Write),
            1 => Just(Action::Open),
            2 => (0..GRACE.as_millis() as u64).prop_map(Action::WriteInTwo),
            2 => (bytes(), 0..5000_u64).prop_map(|(bytes, lock)| Action::Checkout(bytes, lock)),
            1 => prop_oneof![Just(Action::RemoveFolder), Just(Action::Suspend)],
            1 => Just(Action::Crash),
            1 => (-7200..7200_i64).prop_map(Action::JumpClock),
            4 => (0..9000_u64).prop_map(Action::Pass),
        ]
        .boxed()
    }

    fn apply((): (), _: &Action) {}
}

#[derive(Default)]
struct World {
    /// Nothing if the folder is gone.
    file: Option<Bytes>,
    open: bool,
    in_two: bool,
    by_git: bool,
    git_lock_until: Duration,
    written_at: Duration,
    baseline: Option<u8>,
    conflict: bool,
    state: GuardState,
    kept: HashSet<Bytes>,
    decider: Waits,
    due: Option<Duration>,
    now: Duration,
    jump: SignedDuration,
    lenient_at: Option<Duration>,
}

impl World {
    fn wall(&self) -> Timestamp {
        Timestamp::from_second(1 << 30).unwrap() + self.now + self.jump
    }

    fn suspended(&self) -> bool {
        self.state.suspended_until(self.wall()).is_some()
    }

    fn sight(&self) -> FileStatus {
        let digest = Digest::of(format!("{:?}", self.file).as_bytes());
        match self.file {
            None => FileStatus::Gone,
            _ if self.open => FileStatus::Busy,
            Some(Bytes::Whole(n)) if Some(n) == self.baseline && !self.conflict => {
                FileStatus::Unchanged
            }
            Some(Bytes::Whole(n)) if Some(n) >= self.baseline => FileStatus::Valid,
            Some(Bytes::Whole(_)) => FileStatus::Breaking(digest),
            Some(Bytes::Torn(_)) => FileStatus::Damaged(digest, ParseErrorKind::Unfinished),
            Some(Bytes::Absent) => FileStatus::Missing,
        }
    }

    fn write(&mut self, file: Option<Bytes>, by_git: bool) {
        (self.file, self.open, self.by_git, self.written_at) = (file, false, by_git, self.now);
        self.decider.note_event(self.now);
        self.look();
    }

    fn look(&mut self) {
        let stance = match self.baseline {
            None => Enforcement::Waiting,
            _ if self.conflict => Enforcement::Conflict,
            _ if self.suspended() => Enforcement::Lenient,
            _ => Enforcement::Enforcing,
        };
        let git = if self.now < self.git_lock_until {
            Git::Running
        } else if self.by_git {
            Git::Suspected
        } else {
            Git::Unrelated
        };
        let mut seen = Seen {
            sight: self.sight(),
            stance,
            git,
            closed: true,
        };
        let mut step = self.decider.decide(seen, self.now);
        if step == Step::AskGit {
            seen.git = if self.by_git {
                Git::CheckedOut
            } else {
                Git::Unrelated
            };
            step = self.decider.decide(seen, self.now);
        }
        self.due = None;
        match (step, self.file) {
            (Step::Rest, _) => {}
            (Step::WaitUntil(time), _) => {
                assert!(
                    time > self.now && time <= self.now + BLIND_GRACE,
                    "a wait ends, and is not a busy loop"
                );
                self.due = Some(time);
            }
            (Step::Begin | Step::Accept | Step::Adopt(_), Some(Bytes::Whole(n))) => {
                let excused =
                    self.by_git || matches!(stance, Enforcement::Lenient | Enforcement::Conflict);
                assert!(
                    Some(n) >= self.baseline || excused,
                    "a bad write became the baseline"
                );
                (self.baseline, self.conflict) = (Some(n), false);
                self.kept.insert(Bytes::Whole(n));
            }
            (Step::Leave(AdoptReason::Lenience), _) => {
                (self.due, self.lenient_at) =
                    (Some(self.now + Duration::from_secs(1)), Some(self.now))
            }
            (Step::Leave(_), _) => self.conflict = true,
            (Step::Sleep, _) => (self.baseline, self.conflict) = (None, false),
            (Step::Restore, Some(bad)) => {
                assert!(
                    !matches!(
                        seen.sight,
                        FileStatus::Valid | FileStatus::Unchanged | FileStatus::Busy
                    ),
                    "a valid write was undone"
                );
                assert!(!self.in_two, "a writer was cut off between its two opens");
                assert!(
                    !self.by_git && stance != Enforcement::Lenient,
                    "a person's act was undone"
                );
                self.kept.insert(bad);
                self.conflict = false;
                self.write(self.baseline.map(Bytes::Whole), false);
            }
            impossible => panic!("{impossible:?} after {seen:?}"),
        }
    }

    fn pass(&mut self, millis: u64) {
        let end = self.now + Duration::from_millis(millis);
        while let Some(due) = self.due.filter(|&due| due <= end) {
            self.now = due;
            self.look();
        }
        self.now = end;
    }
}

impl StateMachineTest for World {
    type SystemUnderTest = Self;
    type Reference = Actions;

    fn init_test((): &()) -> Self {
        Self::default()
    }

    fn apply(mut world: Self, (): &(), action: Action) -> Self {
        match action {
            Action::Write(bytes) => world.write(Some(bytes), false),
            Action::Open => {
                (world.file, world.open) = (Some(Bytes::Torn(0)), true);
                world.look();
            }
            Action::WriteInTwo(gap) => {
                let whole = Some(Bytes::Whole(world.baseline.unwrap_or(0)));
                world.in_two = true;
                world.write(Some(Bytes::Torn(9)), false);
                world.pass(gap);
                world.write(whole, false);
                world.in_two = false;
                assert_eq!(world.file, whole);
            }
            Action::Checkout(bytes, lock) => {
                world.git_lock_until = world.now + Duration::from_millis(lock);
                world.write(Some(bytes), true);
            }
            Action::RemoveFolder => world.write(None, false),
            Action::Suspend => {
                world.state.suspension = Some(Suspension {
                    since: world.wall(),
                    until: world.wall() + SignedDuration::from_secs(10),
                });
            }
            Action::Crash => {
                (world.decider, world.written_at) = (Waits::default(), world.now);
                world.look();
            }
            Action::JumpClock(seconds) => world.jump += SignedDuration::from_secs(seconds),
            Action::Pass(millis) => world.pass(millis),
        }
        world
    }

    fn check_invariants(world: &Self, (): &()) {
        assert!(
            world
                .baseline
                .is_none_or(|n| world.kept.contains(&Bytes::Whole(n)))
        );
        let is_bad = matches!(
            world.sight(),
            FileStatus::Breaking(_) | FileStatus::Damaged(..) | FileStatus::Missing
        );
        let excused = world.baseline.is_none()
            || (world.conflict && (world.by_git || matches!(world.file, Some(Bytes::Torn(_)))));
        let since = world
            .written_at
            .max(world.lenient_at.unwrap_or_default() + Duration::from_secs(1));
        assert!(
            !is_bad || excused || world.due.is_some(),
            "a bad write was forgotten"
        );
        assert!(
            !is_bad || excused || world.now <= since + GIT_PATIENCE + GRACE,
            "a bad write stayed"
        );
    }
}

prop_state_machine! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn the_promises_hold(sequential 1..60 => World);
}

#[test]
fn where_writers_cannot_be_seen_the_guard_waits_longer() {
    let digest = Digest::of(b"");
    for (sight, wait) in [
        (FileStatus::Breaking(digest), SETTLE),
        (
            FileStatus::Damaged(digest, ParseErrorKind::Unfinished),
            BLIND_GRACE,
        ),
    ] {
        let (mut decider, seen) = (
            Waits::default(),
            Seen {
                sight,
                stance: Enforcement::Enforcing,
                git: Git::Unrelated,
                closed: false,
            },
        );
        assert_eq!(
            [Duration::ZERO, wait].map(|now| decider.decide(seen, now)),
            [Step::WaitUntil(wait), Step::Restore]
        );
    }
}

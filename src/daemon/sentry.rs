//! Guards one file for a post: claims it, reconciles it when due, and reports what happened.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use super::{POLL, Station, logging, pacer::Pacer};
use crate::{
    disk::{
        store::{Claim, Presence, Store},
        workspace::Target,
    },
    guard::{self, Guard, Next, Turn, Writers},
    pure::{
        error::Result,
        history::{Cursor, Entry},
        text,
    },
};

const RETRY: Duration = Duration::from_secs(1);
/// When a writer that has the file open is reported.
const HELD_TOO_LONG: Duration = Duration::from_secs(5);
/// New entries reach the disk after this much quiet,
const TIDY_QUIET: Duration = Duration::from_millis(100);
/// and at the latest after this long.
const TIDY_LIMIT: Duration = Duration::from_secs(1);

pub struct Sentry {
    guard: Guard,
    role: Role,
    due: Option<Instant>,
    ready: bool,
    problem: Option<String>,
    /// How far the journal has been reported, and when a repeat last was.
    reported: Option<(Cursor, Instant)>,
    /// The first and the latest time at which something was logged that is not yet tidied.
    untidy: Option<(Instant, Instant)>,
    pacer: Pacer,
    link: Option<String>,
}

enum Role {
    /// Who guards the file has to be found out before the next look.
    Unsure(Option<(Claim, Arc<Presence>)>),
    Enforcing(Claim, Arc<Presence>),
    StandingBy,
}

impl Sentry {
    pub fn new(target: Target) -> Self {
        let mut guard = Guard::new(target);
        guard.patience = Duration::from_millis(500);
        let now = Instant::now();
        Self {
            guard,
            role: Role::Unsure(None),
            due: Some(now),
            ready: false,
            problem: None,
            reported: None,
            untidy: None,
            pacer: Pacer::new(now),
            link: None,
        }
    }

    pub fn target(&self) -> &Target {
        &self.guard.target
    }

    pub fn with_target(mut self, target: Target) -> Self {
        self.guard.target = target;
        self
    }

    pub fn is_ready(&self) -> bool {
        self.ready
    }

    pub fn next_due(&self) -> Option<Instant> {
        self.due.into_iter().chain(self.tidy_due()).min()
    }

    fn tidy_due(&self) -> Option<Instant> {
        self.untidy
            .map(|(first, latest)| (latest + TIDY_QUIET).min(first + TIDY_LIMIT))
    }

    pub fn touch(&mut self, writers: Option<Writers>) {
        if let Some(writers) = writers {
            self.guard.note_event(writers);
        }
        if !matches!(self.role, Role::StandingBy) {
            self.due = Some(Instant::now());
        }
    }

    /// Has the next `tend` check the claim as well as the file.
    pub fn review(&mut self) {
        self.due = Some(Instant::now());
        if let Role::Enforcing(claim, presence) = &self.role {
            self.role = Role::Unsure(Some((claim.clone(), presence.clone())));
        }
    }

    /// Does whatever is due. Returns whether the file's link changed, so that other folders need watching.
    pub fn tend(&mut self, station: &Arc<Station>, polling: Option<&str>) -> bool {
        let link = self.link.clone();
        if self.due.is_some_and(|due| due <= Instant::now()) {
            std::thread::sleep(self.pacer.pause(Instant::now()));
            let looked = self.look(station, polling);
            let again = looked
                .as_ref()
                .map_or(Some(Instant::now() + RETRY), |again| *again);
            self.due = again
                .into_iter()
                .chain(polling.map(|_| Instant::now() + POLL))
                .min();
            self.ready |= looked.is_err();
            let held = self.guard.busy_for() > Some(HELD_TOO_LONG);
            let held = || {
                held.then(|| {
                    self.problem
                        .clone()
                        .unwrap_or_else(|| self.guard.held_open().to_string())
                })
            };
            self.note_problem(looked.err().map(|error| error.to_string()).or_else(held));
        }
        if self.tidy_due().is_some_and(|due| due <= Instant::now()) {
            self.untidy = None;
            // Waiting for the disk must not hold up the next restore.
            let target = self.target().clone();
            station.in_background(move || tidy(&target));
        }
        link != self.link
    }

    /// Returns when to look again, if no event comes.
    fn look(&mut self, station: &Station, polling: Option<&str>) -> Result<Option<Instant>> {
        let mut presence = None;
        if !matches!(self.role, Role::Enforcing(..)) {
            // With nowhere to announce itself, a guard still guards; the store's lock keeps two from colliding.
            presence = Some(station.presence(&self.target().vault));
            let ours = presence
                .as_ref()
                .and_then(|presence| presence.as_ref().ok());
            let store = self.target().store()?;
            if store
                .as_ref()
                .is_some_and(|store| self.stands_by(store, ours))
            {
                return Ok(Some(Instant::now() + POLL));
            }
            let end = guard::inspect::end(self.target())?;
            if self
                .reported
                .is_some_and(|(cursor, _)| cursor > end && end == Cursor::default())
            {
                let file = text::path(&self.target().file);
                tracing::warn!(
                    file,
                    "the store of {file} was deleted, with its backups; starting afresh from the file as it is"
                );
            }
            self.reported = self
                .reported
                .filter(|(cursor, _)| *cursor <= end)
                .or(Some((end, Instant::now())));
        }
        let reconciled = self.guard.reconcile();
        if let Ok((turn, _)) = &reconciled {
            self.report(station, &turn.store);
        } else if let Ok(Some(store)) = self.target().store() {
            self.report(station, &store);
        }
        let (turn, next) = match reconciled {
            Ok((turn, next)) => (Some(turn), Ok(next)),
            Err(error) => (None, Err(error)),
        };
        self.link = turn
            .as_ref()
            .map_or(self.link.clone(), |turn| turn.standing.site.link.clone());
        let claimed = presence
            .map(|presence| self.claim(turn, presence?, polling))
            .transpose();
        let next = next?;
        claimed?;
        self.ready |= !matches!(next, Next::Undecided(_)) || self.guard.busy_for().is_some();
        Ok(match next {
            Next::Settled => None,
            Next::Undecided(when) | Next::Review(when) => Some(when),
        })
    }

    /// Whether another live guard has the file.
    fn stands_by(&mut self, store: &Store, ours: Option<&Arc<Presence>>) -> bool {
        let is_ours = |claim: &Claim| ours.is_some_and(|ours| ours.name == claim.presence);
        let Some(other) = store
            .claim(&self.target().vault)
            .filter(|claim| !is_ours(claim))
        else {
            return false;
        };
        if !matches!(self.role, Role::StandingBy) {
            let file = text::path(&self.target().file);
            tracing::info!(file, "standing by: pid {} guards {file}", other.pid);
        }
        (self.role, self.ready, self.reported) = (Role::StandingBy, true, None);
        true
    }

    /// The claim comes after the first look, so that "guarded" is never said of a file with no baseline.
    fn claim(
        &mut self,
        turn: Option<Turn>,
        presence: Arc<Presence>,
        polling: Option<&str>,
    ) -> Result<()> {
        let has_baseline = turn
            .as_ref()
            .is_some_and(|turn| turn.standing.baseline.is_some());
        let store = turn.map_or_else(|| self.lock(), |turn| Ok(turn.store))?;
        if self.stands_by(&store, Some(&presence)) {
            return Ok(());
        }
        let claim = Claim {
            presence: presence.name.clone(),
            pid: std::process::id(),
            polling: polling.map(Into::into),
            problem: self.problem.clone(),
        };
        if store.claim(&self.target().vault).as_ref() != Some(&claim) {
            store.set_claim(Some(&claim))?;
        }
        let file = text::path(&self.target().file);
        match self.role {
            Role::Unsure(Some(_)) => {}
            _ if has_baseline => tracing::info!(file, "guarding {file}"),
            _ => tracing::info!(file, "waiting for {file} to hold a JSON object"),
        }
        self.role = Role::Enforcing(claim, presence);
        Ok(())
    }

    fn lock(&self) -> Result<Store> {
        Store::lock(
            &self.target().vault,
            &self.target().file,
            self.guard.patience,
        )
    }

    /// Reports the journal's new entries, whoever made them: a hook may have been quicker.
    fn report(&mut self, station: &Station, store: &Store) {
        let (Some((cursor, last_repeat)), Ok(journal)) = (&mut self.reported, store.journal())
        else {
            return;
        };
        let now = Instant::now();
        for entry in journal.news(cursor) {
            self.untidy = Some((self.untidy.map_or(now, |(first, _)| first), now));
            if entry.is_good() {
                self.pacer = Pacer::new(now);
            }
            let is_muted = |entry: &Entry| entry.repeats > 3 && now < *last_repeat + RETRY;
            if !is_muted(&entry) {
                *last_repeat = now;
                logging::entry(&self.guard.target, store, &entry);
                station.alerts.tell(&self.guard.target.file, &entry);
            }
        }
    }

    fn note_problem(&mut self, problem: Option<String>) {
        if problem == self.problem {
            return;
        }
        let file = text::path(&self.target().file);
        match &problem {
            Some(problem) => tracing::error!(file, "{problem}"),
            None => tracing::info!(file, "guarding {file} again"),
        }
        self.problem = problem;
        if let Role::Enforcing(claim, _) = &self.role {
            let claim = Claim {
                problem: self.problem.clone(),
                ..claim.clone()
            };
            if self
                .lock()
                .and_then(|store| store.set_claim(Some(&claim)))
                .is_err()
            {
                self.review();
                self.due = Some(Instant::now() + RETRY);
            }
        }
    }

    pub fn finish(&mut self) {
        if self.untidy.take().is_some() {
            tidy(self.target());
        }
    }

    pub fn release(mut self) {
        self.finish();
        if let Role::Enforcing(..) | Role::Unsure(Some(_)) = self.role {
            let file = text::path(&self.target().file);
            tracing::info!(file, "no longer guarding {file}");
            if let Ok(Some(store)) = self.target().store() {
                store.set_claim(None).ok();
            }
        }
    }
}

fn tidy(target: &Target) {
    if let Err(error) = guard::tidy(target) {
        tracing::error!(file = text::path(&target.file), "{error}");
    }
}

//! Guards one file for a post: claims it, reconciles it when due, and reports what happened.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use super::{POLL, Station, logging};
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
/// New entries reach the disk after this much quiet, and at the latest after the second.
const TIDY: (Duration, Duration) = (Duration::from_millis(100), Duration::from_secs(1));
/// After this many looks in a second with no good write among them, there is a pause between looks.
const FLOOD: (u32, Duration) = (400, Duration::from_millis(5));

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
    looks: (Instant, u32),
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
            looks: (now, 0),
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
        self.untidy.map(|(first, latest)| (latest + TIDY.0).min(first + TIDY.1))
    }

    pub fn touch(&mut self, writers: Option<Writers>) {
        writers.into_iter().for_each(|writers| self.guard.note_event(writers));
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
            self.pace();
            let looked = self.look(station, polling);
            let again = looked.as_ref().map_or(Some(Instant::now() + RETRY), |again| *again);
            self.due = again.into_iter().chain(polling.map(|_| Instant::now() + POLL)).min();
            self.ready |= looked.is_err();
            let held = self.guard.busy_for() > Some(HELD_TOO_LONG);
            let held = || held.then(|| self.problem.clone().unwrap_or_else(|| self.guard.held_open().to_string()));
            self.note_problem(looked.err().map(|error| error.to_string()).or_else(held));
        }
        if self.tidy_due().is_some_and(|due| due <= Instant::now()) {
            // Waiting for the disk must not hold up the next restore.
            let target = self.untidy.take().map(|_| self.target().clone());
            station.in_background(move || target.iter().for_each(tidy));
        }
        link != self.link
    }

    fn pace(&mut self) {
        let (since, count) = self.looks;
        let flooded = count > FLOOD.0;
        self.looks = match since.elapsed() {
            elapsed if elapsed < Duration::from_secs(1) => (since, count + 1),
            // A flood that is still going keeps its pace into the next second.
            elapsed => (
                Instant::now(),
                if flooded && elapsed < Duration::from_millis(1100) && count > FLOOD.0 + 100 { FLOOD.0 + 1 } else { 0 },
            ),
        };
        if self.looks.1 > FLOOD.0 {
            std::thread::sleep(FLOOD.1);
        }
    }

    /// Returns when to look again, if no event comes.
    fn look(&mut self, station: &Station, polling: Option<&str>) -> Result<Option<Instant>> {
        let mut presence = None;
        if !matches!(self.role, Role::Enforcing(..)) {
            // With nowhere to announce itself, a guard still guards; the store's lock keeps two from colliding.
            presence = Some(station.presence(&self.target().vault));
            let ours = presence.as_ref().and_then(|presence| presence.as_ref().ok());
            let store = self.target().store()?;
            if store.as_ref().is_some_and(|store| self.stands_by(store, ours)) {
                return Ok(Some(Instant::now() + POLL));
            }
            let end = guard::inspect::end(self.target())?;
            if self.reported.is_some_and(|(cursor, _)| cursor > end && end == Cursor::default()) {
                let file = text::path(&self.target().file);
                tracing::warn!(
                    file,
                    "the store of {file} was deleted, with its backups; starting afresh from the file as it is"
                );
            }
            self.reported = self.reported.filter(|(cursor, _)| *cursor <= end).or(Some((end, Instant::now())));
        }
        let reconciled = self.guard.reconcile();
        match &reconciled {
            Ok((turn, _)) => self.report(station, &turn.store),
            Err(_) => self.target().store().ok().flatten().into_iter().for_each(|store| self.report(station, &store)),
        }
        let (turn, next) = match reconciled {
            Ok((turn, next)) => (Some(turn), Ok(next)),
            Err(error) => (None, Err(error)),
        };
        self.link = turn.as_ref().map_or(self.link.clone(), |turn| turn.standing.site.link.clone());
        let claimed = presence.map(|presence| self.claim(turn, presence?, polling)).transpose();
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
        let Some(other) = store.claim(&self.target().vault).filter(|claim| !is_ours(claim)) else { return false };
        if !matches!(self.role, Role::StandingBy) {
            let file = text::path(&self.target().file);
            tracing::info!(file, "standing by: pid {} guards {file}", other.pid);
        }
        (self.role, self.ready, self.reported) = (Role::StandingBy, true, None);
        true
    }

    /// The claim comes after the first look, so that "guarded" is never said of a file with no baseline.
    fn claim(&mut self, turn: Option<Turn>, presence: Arc<Presence>, polling: Option<&str>) -> Result<()> {
        let has_baseline = turn.as_ref().is_some_and(|turn| turn.standing.baseline.is_some());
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
        Store::lock(&self.target().vault, &self.target().file, self.guard.patience)
    }

    /// Reports the journal's new entries, whoever made them: a hook may have been quicker.
    fn report(&mut self, station: &Station, store: &Store) {
        let (Some((cursor, last_repeat)), Ok(journal)) = (&mut self.reported, store.journal()) else { return };
        let now = Instant::now();
        for entry in journal.news(cursor) {
            self.untidy = Some((self.untidy.map_or(now, |(first, _)| first), now));
            if entry.is_good() {
                self.looks = (now, 0);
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
            let claim = Claim { problem: self.problem.clone(), ..claim.clone() };
            if self.lock().and_then(|store| store.set_claim(Some(&claim))).is_err() {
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
            self.target().store().ok().flatten().map(|store| store.set_claim(None));
        }
    }
}

fn tidy(target: &Target) {
    if let Err(error) = guard::tidy(target) {
        tracing::error!(file = text::path(&target.file), "{error}");
    }
}

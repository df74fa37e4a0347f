//! `restore`, `accept` and `salvage`. Each is one more entry, so each can be undone by a `restore`.

use serde_json::Value;

use super::{Guard, Turn, Written, inspect};
use crate::{
    document::Document,
    error::{Error, IoContext, Result},
    file::read_bounded,
    history::{Entry, EntryId, Event},
    os,
    rules::{self, Salvage},
    store::Store,
    text,
    workspace::GuardedFile,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Recovery {
    Restore,
    Accept,
    Salvage,
}

/// What a recovery would write.
pub struct Plan {
    /// The entry that the bytes come from; nothing for a write that no guard has seen yet.
    pub source: Option<EntryId>,
    /// Nothing if the write to be accepted was a deletion.
    pub bytes: Option<Vec<u8>>,
    pub salvage: Option<Salvage>,
}

impl Recovery {
    /// Works out the plan from the store as it is, and changes nothing.
    pub fn plan(self, guarded: &GuardedFile, store: &Store, id: Option<EntryId>) -> Result<Plan> {
        let journal = store.journal()?;
        let baseline = || inspect::last_good(store)?.ok_or_else(|| guarded.no_history());
        let entry = match (self, id) {
            (_, Some(id)) => inspect::entry(guarded, &journal, id)?,
            (Self::Restore, None) => {
                return baseline().map(|good| Plan {
                    source: Some(good.version.id),
                    bytes: Some(good.bytes),
                    salvage: None,
                });
            }
            (_, None) => journal
                .newest_first()
                .find(|entry| entry.event == Event::Rejected)
                .ok_or_else(|| {
                    Error::new(
                        format!("no write to {} has been rejected", guarded.name()),
                        "`stateguard log` shows what happened",
                    )
                })?,
        };
        let (id, source, number) = (entry.id, Some(entry.id), entry.id.number());
        let refused =
            entry.event == Event::Rejected || (entry.version.is_some() && !entry.is_good());
        match self {
            Self::Restore if refused => {
                let hint = format!(
                    "`stateguard accept {number}` lets it through; `stateguard backups` lists the good versions"
                );
                Err(Error::new(
                    format!("{id} of {} is not a good version", guarded.name()),
                    hint,
                ))
            }
            Self::Restore => {
                let entry = Entry {
                    version: entry.version.or(entry.state.baseline),
                    ..entry
                };
                Ok(Plan {
                    source,
                    bytes: Some(inspect::bytes_of(guarded, store, &entry)?),
                    salvage: None,
                })
            }
            _ if !refused && entry.violations.is_empty() => {
                let hint = format!(
                    "`stateguard restore {number}` puts a good version back; `stateguard log --rejected` lists the others"
                );
                Err(Error::new(
                    format!("{id} of {} is not a rejected write", guarded.name()),
                    hint,
                ))
            }
            Self::Accept => Ok(Plan {
                source,
                bytes: entry
                    .version
                    .map(|_| inspect::bytes_of(guarded, store, &entry))
                    .transpose()?,
                salvage: None,
            }),
            Self::Salvage => {
                let current = baseline()?.bytes;
                // A write that was let through is its own baseline, so what it lost comes back from the one before.
                let base = entry
                    .previous
                    .and_then(|previous| store.read(previous.digest));
                let onto = base.as_ref().filter(|_| {
                    entry.is_good()
                        && journal
                            .state()
                            .baseline
                            .is_some_and(|baseline| baseline.id == id)
                });
                salvage(
                    guarded,
                    source,
                    base.as_deref(),
                    &inspect::bytes_of(guarded, store, &entry)?,
                    onto.unwrap_or(&current),
                )
            }
        }
    }

    /// Like `plan`, but allows for a write that is on the disk and that no guard has seen yet.
    pub fn rehearse(self, guarded: &GuardedFile, id: Option<EntryId>) -> Result<Plan> {
        let store = guarded.history()?;
        if let (None, Some(good), true) = (id, inspect::last_good(&store)?, guarded.path.is_file())
        {
            let now = read_bounded(&guarded.path)?;
            let passes = rules::judge(
                &*guarded.policy()?,
                &good.document,
                Document::parse(&now).as_ref(),
            )
            .passes();
            match self {
                Self::Restore if passes && now != good.bytes => {
                    return Ok(Plan {
                        source: None,
                        bytes: Some(now),
                        salvage: None,
                    });
                }
                Self::Accept if !passes => {
                    return Ok(Plan {
                        source: None,
                        bytes: Some(now),
                        salvage: None,
                    });
                }
                Self::Salvage if !passes => {
                    return salvage(guarded, None, Some(&good.bytes), &now, &good.bytes);
                }
                _ => {}
            }
        }
        self.plan(guarded, &store, id)
    }
}

fn parse(guarded: &GuardedFile, bytes: &[u8]) -> Result<Document> {
    Document::parse(bytes).map_err(|damage| {
        let hint = "`stateguard salvage` keeps what can be read of it, and `stateguard show --raw` prints it";
        Error::new(format!("that version of {} cannot be a baseline: {damage}", guarded.name()), hint)
    })
}

fn salvage(
    guarded: &GuardedFile,
    source: Option<EntryId>,
    base: Option<&[u8]>,
    write: &[u8],
    current: &[u8],
) -> Result<Plan> {
    let rescued = |damage| {
        Document::rescue(write).ok_or_else(|| {
            Error::new(
                format!(
                    "nothing can be read of that write to {}: {damage}",
                    guarded.name()
                ),
                "`stateguard show --raw` prints its bytes",
            )
        })
    };
    let write = Document::parse(write)
        .map(|document| document.value)
        .or_else(rescued)?;
    let current = parse(guarded, current)?;
    // With its base pruned, all that the write has counts as added, and nothing in it replaces a current value.
    let base = base
        .map(|base| parse(guarded, base))
        .transpose()?
        .map_or(Value::Null, |base| base.value);
    let salvage = rules::salvage(&*guarded.policy()?, &base, &write, &current.value);
    Ok(Plan {
        source,
        bytes: Some(current.rewrite(&salvage.value)),
        salvage: Some(salvage),
    })
}

impl Guard {
    pub fn recover(&mut self, recovery: Recovery, id: Option<EntryId>) -> Result<(Plan, Written)> {
        self.guarded.history()?;
        let by = os::process::user_name();
        self.deliberately(|turn| {
            let plan = recovery.plan(&turn.guarded, &turn.store, id)?;
            let event = match recovery {
                Recovery::Restore => Event::Restored,
                Recovery::Accept => Event::Overruled,
                Recovery::Salvage => Event::Salvaged,
            };
            let mut entry = Entry {
                source: plan.source,
                ..turn.entry_by(event, &by)
            };
            // So that the way back outlives pruning.
            entry.pin_previous();
            let written = match &plan.bytes {
                Some(bytes)
                    if turn.holds_baseline()
                        && turn.view.found.content().and_then(|now| now.bytes.as_ref())
                            == Some(bytes) =>
                {
                    Some(Written::Already)
                }
                Some(bytes) => turn.write(entry, bytes, &parse(&turn.guarded, bytes)?)?,
                None => turn.delete(entry)?,
            };
            Ok(written.map(|written| (plan, written)))
        })
    }
}

impl Turn {
    fn delete(&mut self, entry: Entry) -> Result<Option<Written>> {
        if self.view.found.content().is_none() {
            return Ok(Some(Written::Already));
        }
        self.current().map_err(|error| Error {
            hint: format!("remove {} yourself", text::path(&self.guarded.path)),
            ..error
        })?;
        if self.has_changed()? {
            return Ok(None);
        }
        let entry = self.go_dormant(entry)?;
        if let Some(handle) = &self.view.handle {
            handle
                .folder
                .remove(&handle.name)
                .cannot("remove", &self.guarded.path)?;
        }
        Ok(Some(Written::Done(entry.into())))
    }
}

//! Works out what a salvage writes: the last good version, with lost work merged back in.

use crate::{
    document::Document,
    error::{Error, Hint, Result},
    guard::Situation,
    history::{Entry, EntryId},
    losses::{self, Leniency, Losses, Unavailable},
    merge::{self, Merged, Side, Texts, Versions},
    store::Store,
};

pub struct Salvaged {
    pub document: Document,
    pub merged: Merged,
}

pub fn one(
    situation: &Situation,
    losses: &Losses,
    entry: &Entry,
    leniency: Leniency,
) -> Result<Salvaged> {
    let (current, store) = (situation.last_good()?.document, situation.store());
    let policy = situation.guarded.policy(Some(&current))?;
    let all_of_it = || {
        losses::bring_back(&policy, store, entry, &current, leniency).map(|salvage| salvage.merged)
    };
    let merged = losses
        .merge_of(entry.id)
        .map_or_else(all_of_it, Ok)
        .map_err(|why| {
            let error = cannot_salvage(situation, Some(entry.id), &why);
            match why {
                Unavailable::Deletion => error.with_hint(
                    Hint::stateguard("salvage --all") + " brings back what other writes lost",
                ),
                _ => error,
            }
        })?;
    let sources = std::slice::from_ref(entry);
    write_out(situation, Some(entry.id), &current, merged, sources)
}

/// Brings back the work of every listed loss, oldest first.
pub fn all(situation: &Situation, losses: &Losses) -> Result<Salvaged> {
    let good = situation.last_good()?.document;
    let current = good.root();
    // Each write is merged with the file first, so that the file's newer values stay. That settles
    // which records it may replace. Between two writes, the later one wins.
    let policy = situation.guarded.policy(Some(&good))?;
    let mut all = Merged::of(good.tree());
    let mut sources = Vec::new();
    for (entry, one) in losses.merges() {
        let versions = Versions {
            base: Some(current),
            ours: all.tree.root(),
            theirs: one.tree.root(),
        };
        let both = merge::merge_good_version(&policy, versions, Side::Theirs);
        all.add(one);
        all.add(both);
        sources.push(entry);
    }
    // Removals that are each too small for a warning can add up to a loss.
    let versions = Versions {
        base: Some(current),
        ours: current,
        theirs: all.tree.root(),
    };
    let without_losses = merge::merge_good_version(&policy, versions, Side::Ours);
    all.add(without_losses);
    write_out(situation, None, &good, all, &sources)
}

fn write_out(
    situation: &Situation,
    id: Option<EntryId>,
    current: &Document,
    mut merged: Merged,
    sources: &[Entry],
) -> Result<Salvaged> {
    let (store, policy) = (situation.store(), situation.guarded.policy(Some(current))?);
    let donors = texts_of(store, sources);
    // The first loss is the one from before which the file may now be whole again.
    let first = sources.first().filter(|entry| stands(entry));
    let former = first.and_then(|entry| store.document(entry.previous?.digest));
    let texts = Texts {
        base: None,
        theirs: &Vec::from_iter(donors.iter().map(Vec::as_slice)),
        former: former.as_ref(),
    };
    let document = merge::to_document(&policy, &mut merged, current, texts);
    Ok(Salvaged {
        document: document.map_err(|error| cannot_salvage(situation, id, &error))?,
        merged,
    })
}

/// Whether its write or deletion stands, so that its lost work is in the version before it.
fn stands(entry: &Entry) -> bool {
    entry.is_good() || entry.is_loss
}

/// The small versions that the entries' work comes from.
fn texts_of(store: &Store, entries: &[Entry]) -> Vec<Vec<u8>> {
    let versions = entries.iter().filter_map(|entry| {
        if stands(entry) {
            entry.previous
        } else {
            entry.version
        }
    });
    let small = versions.filter(|version| version.size < 1 << 20).take(8);
    small
        .filter_map(|version| store.read(version.digest))
        .collect()
}

fn cannot_salvage(
    situation: &Situation,
    id: Option<EntryId>,
    why: &dyn std::fmt::Display,
) -> Error {
    let message = format!(
        "cannot salvage that write to {}: {why}",
        situation.guarded.name()
    );
    Error::new(
        message,
        match id.map(|id| id.number()) {
            Some(id) => Hint::on_entry("show --raw", id) + " prints its bytes, if they are kept",
            None => {
                Hint::stateguard("log --rejected") + " lists the writes, to salvage one at a time"
            }
        },
    )
}

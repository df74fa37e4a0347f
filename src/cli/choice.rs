//! Chooses the file that a command is about when `--file` names none. A workspace's only file is
//! always chosen, so that the command itself says what is wrong with the request.

use super::{Context, project};
use crate::{
    commands::{self, Recovery, Selection},
    error::{Error, Hint, Result},
    guard::{self, Guard},
    history::{Entry, EntryId, EntryName, Tag},
    inspect, text,
    workspace::{
        GuardedFile, Workspace,
        main_file::{self, prefer},
    },
};

/// The most commands that an error offers.
const MOST_CHOICES: usize = 10;

/// `request` is what follows `stateguard` in the command, for the error to repeat.
pub fn main_file(context: &Context, request: &str) -> Result<GuardedFile> {
    main_file_among(context, context.files()?, request)
}

pub fn main_file_with_phases(context: &Context, request: &str) -> Result<GuardedFile> {
    let files = prefer(context.files()?, main_file::has_phases);
    main_file_among(context, files, request)
}

fn main_file_among(
    context: &Context,
    files: Vec<GuardedFile>,
    request: &str,
) -> Result<GuardedFile> {
    let files = main_file::candidates(files);
    only_one(context, files, "could be the main one", request, |_| None)
}

/// The file to restore, or whose write to accept or salvage.
pub fn file_to_recover(
    context: &Context,
    recovery: Recovery,
    name: Option<EntryName>,
    dry_run: bool,
) -> Result<GuardedFile> {
    let request = format!(
        "{}{}",
        recovery.verb(),
        if dry_run { " --dry-run" } else { "" }
    );
    let has_work = |guarded: &GuardedFile, selection| {
        recovery != Recovery::Salvage || has_work_to_salvage(guarded, selection)
    };
    if let Some(name) = name {
        let fits = |guarded: &GuardedFile| {
            entry(guarded, name.id)
                .is_some_and(|entry| recovery.check_kind(guarded, &entry).is_ok())
        };
        let quality = match recovery {
            Recovery::Restore => "have a good version",
            _ => "have a rejected write",
        };
        return file_of_entry(context, name, quality, &request, |files| {
            let files = Vec::from_iter(files.into_iter().filter(fits));
            prefer(files, |guarded| {
                has_work(guarded, Selection::Entry(name.id))
            })
        });
    }
    if recovery == Recovery::Restore {
        let is_damaged =
            |guarded: &GuardedFile| guard::assess(guarded).is_ok_and(|it| it.is_out_of_order());
        let files = prefer(candidates(context, is_damaged)?, |it| {
            !inspect::is_put_away(it)
        });
        let baseline =
            |guarded: &GuardedFile| Some(inspect::journal(guarded)?.state().baseline?.id);
        return only_one(context, files, "are damaged or gone", &request, baseline);
    }
    let mut files = candidates(context, |guarded| {
        write_to_recover(guarded, recovery).is_some()
    })?;
    if files.len() > 1 {
        files = prefer(files, |guarded| has_work(guarded, Selection::Latest));
    }
    let write = |guarded: &GuardedFile| write_to_recover(guarded, recovery);
    only_one(context, files, "have a write to recover", &request, write)
}

/// The workspace's files that fit, or else its worktrees', or else its only file.
fn candidates(context: &Context, fits: impl Fn(&GuardedFile) -> bool) -> Result<Vec<GuardedFile>> {
    let (own, mut all) = (context.files_or_none()?, project::files_here(context)?);
    if all.len() == 1 {
        return Ok(all);
    }
    all.retain(fits);
    let all = prefer(all, |guarded| {
        own.iter().any(|own| own.path == guarded.path)
    });
    Ok(if all.is_empty() && own.len() == 1 {
        own
    } else {
        all
    })
}

/// The write that a bare `accept` or `salvage` would take, if nobody has dealt with it.
pub fn write_to_recover(guarded: &GuardedFile, recovery: Recovery) -> Option<EntryId> {
    let situation = guard::assess(guarded).ok()?;
    let (entry, fate) = recovery.latest(&situation.losses().ok()?)?;
    (fate.is_undecided() && !inspect::is_put_away(guarded)).then_some(entry.id)
}

fn has_work_to_salvage(guarded: &GuardedFile, selection: Selection) -> bool {
    let mut guard = Guard::dry_run(guarded.clone());
    let outcome = commands::recover(&mut guard, Recovery::Salvage, selection);
    outcome.is_ok_and(|outcome| outcome.entry.is_some())
}

/// The file that has this entry, or else the one with the latest entry of all.
pub fn file_to_show(
    context: &Context,
    name: Option<EntryName>,
    request: &str,
) -> Result<GuardedFile> {
    if let Some(name) = name {
        return file_with(context, name, "have an entry", request, |guarded| {
            entry(guarded, name.id).is_some()
        });
    }
    let time = |guarded: &GuardedFile| {
        Some(
            inspect::journal(guarded)?
                .newest_first()
                .next()?
                .latest_time(),
        )
    };
    let latest = project::files_here(context)?.into_iter().max_by_key(time);
    only_one(
        context,
        Vec::from_iter(latest),
        "have any history",
        request,
        |_| None,
    )
}

pub fn file_to_dismiss(context: &Context, name: EntryName) -> Result<GuardedFile> {
    file_with(
        context,
        name,
        "lack the work of",
        "salvage --dismiss",
        |guarded| {
            let missing = inspect::missing_work(guarded);
            let mut all = missing.work.iter().chain(&missing.pruned);
            all.any(|work| work.entry == name.id)
        },
    )
}

pub fn file_to_unpin(context: &Context, name: EntryName) -> Result<GuardedFile> {
    file_with(
        context,
        name,
        "have a pin on",
        "snapshot --unpin",
        |guarded| {
            let index = guarded.history().and_then(|store| store.retention_index());
            index.is_ok_and(|index| index.is_pinned(name.id))
        },
    )
}

fn file_with(
    context: &Context,
    name: EntryName,
    quality: &str,
    request: &str,
    fits: impl Fn(&GuardedFile) -> bool,
) -> Result<GuardedFile> {
    file_of_entry(context, name, quality, request, |files| {
        files.into_iter().filter(fits).collect()
    })
}

/// `narrow` chooses among several files that the name could be of.
fn file_of_entry(
    context: &Context,
    name: EntryName,
    quality: &str,
    request: &str,
    narrow: impl FnOnce(Vec<GuardedFile>) -> Vec<GuardedFile>,
) -> Result<GuardedFile> {
    let mut files = match name.tag {
        Some(tag) => tagged(context, tag)?,
        None => context.files()?,
    };
    let has_entry = |guarded: &GuardedFile| entry(guarded, name.id).is_some();
    if name.tag.is_none() && !files.iter().any(has_entry) {
        files = project::files_here(context)?;
    }
    if files.len() > 1 {
        files = narrow(files);
    }
    // Two files may have one tag, and then only `--file` tells them apart.
    let id = Some(name.id).filter(|_| name.tag.is_none());
    let request = id.map_or(format!("{request} {}", name.id.number()), |_| {
        request.to_owned()
    });
    only_one(
        context,
        files,
        &format!("{quality} {name}"),
        &request,
        |_| id,
    )
}

/// The project's files with this tag, or else any others.
fn tagged(context: &Context, tag: Tag) -> Result<Vec<GuardedFile>> {
    let mut files = project::files_here(context).unwrap_or_default();
    files.retain(|guarded| Tag::of(&guarded.path) == tag);
    if let Some(file) = context.file.as_ref().filter(|_| files.is_empty()) {
        let message = format!("{tag} is not the tag of {}", text::path(file));
        return Err(Error::new(
            message,
            "leave --file out, or give only the number",
        ));
    }
    if files.is_empty() {
        let home = context.home()?;
        let known = home.store_root.known_files();
        for file in known.iter().filter(|file| Tag::of(file) == tag) {
            files.push(Workspace::of_file(home, file)?.1);
        }
    }
    if files.is_empty() {
        let hint = Hint::stateguard("log")
            + " shows each entry's name, which changes when its file is moved";
        return Err(Error::new(
            format!("no guarded file has the tag {tag}"),
            hint,
        ));
    }
    Ok(files)
}

fn entry(guarded: &GuardedFile, id: EntryId) -> Option<Entry> {
    inspect::journal(guarded)?.find(id)
}

/// `quality` says what made these the candidates, and completes "2 guarded files …". `entry` gives the
/// entry that the command would take in each, if it takes one.
fn only_one(
    context: &Context,
    mut candidates: Vec<GuardedFile>,
    quality: &str,
    request: &str,
    entry: impl Fn(&GuardedFile) -> Option<EntryId>,
) -> Result<GuardedFile> {
    let choice = |guarded: &GuardedFile| {
        let audience = context.audience(guarded);
        match entry(guarded) {
            Some(id) => format!("{}   # {}", audience.command_on(request, id), audience.file),
            None => format!("{} {request}", audience.command),
        }
    };
    match candidates.len() {
        0 => Err(Error::new(
            format!("no guarded files {quality}"),
            Hint::stateguard("status") + " shows what is missing, and how to bring it back",
        )),
        1 => Ok(candidates.remove(0)),
        many => {
            let mut choices = Vec::from_iter(candidates.iter().take(MOST_CHOICES).map(choice));
            if many > MOST_CHOICES {
                choices.push(format!("… and {} more", many - MOST_CHOICES));
            }
            let message = format!("{} {quality}", text::count(many, "guarded file"));
            Err(Error {
                choices,
                ..Error::new(message, "choose one:")
            })
        }
    }
}

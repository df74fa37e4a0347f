//! Which of a workspace's files say where the run stands, and so are meant when none is named.

use super::{GuardedFile, exists_or_has_history};
use crate::report::HANDFUL;

pub fn is_marked_main(guarded: &GuardedFile) -> bool {
    guarded.policy(None).is_ok_and(|policy| policy.is_main())
}

pub fn has_progress(guarded: &GuardedFile) -> bool {
    guarded
        .policy(None)
        .is_ok_and(|policy| policy.has_progress())
}

pub fn has_phases(guarded: &GuardedFile) -> bool {
    let policy = guarded.policy(None);
    policy.is_ok_and(|policy| policy.phases().is_some())
}

/// The files that pass the test, or all of them if none does.
pub fn prefer(files: Vec<GuardedFile>, test: impl Fn(&GuardedFile) -> bool) -> Vec<GuardedFile> {
    let preferred: Vec<_> = files.iter().filter(|file| test(file)).cloned().collect();
    if preferred.is_empty() {
        files
    } else {
        preferred
    }
}

/// The main file, or all the files with an equal claim to be it.
pub fn candidates(files: Vec<GuardedFile>) -> Vec<GuardedFile> {
    let files = prefer(files, exists_or_has_history);
    let files = prefer(files, has_progress);
    let files = prefer(files, is_marked_main);
    prefer(files, has_phases)
}

/// The files that a brief covers in full: each tool's main file, and the one with the `current` tasks. With
/// neither, a few files are all covered, and of many none stands out.
pub fn to_report(files: &[GuardedFile], current: Option<&GuardedFile>) -> Vec<GuardedFile> {
    let mut main = prefer(files.to_vec(), exists_or_has_history);
    main.retain(has_progress);
    if main.iter().any(is_marked_main) {
        main.retain(is_marked_main);
    } else if current.is_some() || main.iter().any(has_phases) {
        main.retain(has_phases);
    }
    if main.len() > HANDFUL {
        main.clear();
    }
    let is_new = |current: &&GuardedFile| main.iter().all(|other| other.path != current.path);
    main.extend(current.filter(is_new).cloned());
    main
}

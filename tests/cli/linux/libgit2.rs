//! Only inotify reports the open of git's index, which is the one sign of a slow checkout by libgit2.

use crate::unix::git_kinds::{Watcher, needs_pygit2, repository, stands};

/// libgit2 writes the files in the order of their names, and takes its lock only after the last.
#[test]
fn libgit2_may_take_its_lock_long_after_the_write() {
    if !needs_pygit2() {
        return;
    }
    let workspace = repository("");
    workspace.put(
        "../checkout.py",
        "import pygit2, time\n\
         class Slow(pygit2.CheckoutCallbacks):\n    \
             def checkout_progress(self, path, done, total):\n        \
                 time.sleep(0.5 if path else 0)\n\
         pygit2.Repository('.').checkout('refs/heads/old', callbacks=Slow())\n",
    );
    stands(&workspace, Watcher::Guard, &["python3 ../checkout.py"]);
}

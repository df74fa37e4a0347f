//! Puts off Ctrl-Z while this process holds something that others wait for. A process that stopped
//! with a lease would hang every writer of the file, and one with a store's lock every other guard.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

/// Two flags, and above them the number of delays. A signal handler cannot take a mutex, so they
/// share one atomic.
static STATE: AtomicUsize = AtomicUsize::new(0);
const STOP_WANTED: usize = 1;
const STOPPING: usize = 2;
const ONE_DELAY: usize = 4;

/// Ctrl-Z takes effect once the last of these has been dropped. It costs no system call, apart from
/// the first, which installs the handler.
pub struct Delay(());

impl Delay {
    pub fn begin() -> Self {
        platform::install_handler();
        let add = |state| (state & STOPPING == 0).then_some(state + ONE_DELAY);
        while STATE.fetch_update(SeqCst, SeqCst, add).is_err() {
            std::thread::yield_now();
        }
        Self(())
    }
}

impl Drop for Delay {
    fn drop(&mut self) {
        STATE.fetch_sub(ONE_DELAY, SeqCst);
        stop_if_due();
    }
}

fn stop_if_due() {
    let due = STATE.compare_exchange(STOP_WANTED, STOPPING, SeqCst, SeqCst);
    if due.is_ok() {
        platform::stop_until_continued();
        STATE.store(0, SeqCst);
    }
}

#[cfg(unix)]
#[allow(unsafe_code)]
mod platform {
    use std::sync::Once;

    use super::{STATE, STOP_WANTED, SeqCst, stop_if_due};

    extern "C" fn on_ctrl_z(_: libc::c_int) {
        STATE.fetch_or(STOP_WANTED, SeqCst);
        stop_if_due();
    }

    pub fn install_handler() {
        static INSTALL: Once = Once::new();
        let handler = on_ctrl_z as extern "C" fn(libc::c_int) as libc::sighandler_t;
        // SAFETY: the handler uses only an atomic and `raise`, which are safe in a signal handler.
        INSTALL.call_once(|| unsafe {
            if libc::signal(libc::SIGTSTP, handler) == libc::SIG_IGN {
                libc::signal(libc::SIGTSTP, libc::SIG_IGN);
            }
        });
    }

    pub fn stop_until_continued() {
        // SAFETY: SIGSTOP runs no code of ours.
        unsafe { libc::raise(libc::SIGSTOP) };
    }
}

#[cfg(windows)]
mod platform {
    pub fn install_handler() {}

    pub fn stop_until_continued() {}
}

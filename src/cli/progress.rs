//! Shows on a terminal how far long work has come. It shows only fixed words and numbers, so no text
//! from a guarded file or a commit can reach the terminal through it.

use std::{
    io::{self, IsTerminal},
    sync::{
        Mutex,
        atomic::{AtomicBool, AtomicUsize, Ordering},
        mpsc,
    },
    thread,
    time::Duration,
};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle, WeakProgressBar};

use crate::os::parallel;

/// Work that ends sooner shows nothing.
const DELAY: Duration = Duration::from_millis(500);
const REDRAW_PERIOD: Duration = Duration::from_millis(100);
const WITHOUT_COUNT: &str = "{prefix} {elapsed}";
const WITH_COUNT: &str = "{prefix} {pos}/{len} {wide_bar} {elapsed}";

/// The latest bar, which other output must step around. There is one terminal, so start one
/// [`Progress`] only after another has ended.
static CURRENT: Mutex<Option<WeakProgressBar>> = Mutex::new(None);

static IS_OFF: AtomicBool = AtomicBool::new(false);

/// For a command that draws the whole terminal itself.
pub fn turn_off() {
    IS_OFF.store(true, Ordering::Relaxed);
}

/// One line on standard error, which is cleared when this is dropped.
pub struct Progress {
    bar: ProgressBar,
    /// Dropping this ends the thread that draws.
    _stop: mpsc::Sender<()>,
}

impl Progress {
    pub fn start(label: &'static str) -> Self {
        let bar = ProgressBar::hidden()
            .with_style(style(WITHOUT_COUNT))
            .with_prefix(label);
        let (stop, stopped) = mpsc::channel();
        // The debug log goes straight to standard error, and would break the line.
        if io::stderr().is_terminal()
            && !IS_OFF.load(Ordering::Relaxed)
            && !tracing::enabled!(tracing::Level::DEBUG)
        {
            if let Ok(mut current) = CURRENT.lock() {
                *current = Some(bar.downgrade());
            }
            // A thread draws, because one step of the work can take long. If the system refuses a
            // thread, the work goes on with no progress shown.
            let bar = bar.clone();
            thread::Builder::new()
                .spawn(move || draw(&bar, &stopped))
                .ok();
        }
        Self { bar, _stop: stop }
    }

    pub fn set_count(&self, done: usize, total: usize) {
        if self.bar.length().is_none() {
            self.bar.set_style(style(WITH_COUNT));
        }
        self.bar.update(|state| {
            state.set_len(total as u64);
            state.set_pos(done as u64);
        });
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

/// Goes through `items`, and shows the progress until the iterator is dropped.
pub fn over<'a, T>(label: &'static str, items: &'a [T]) -> impl Iterator<Item = &'a T> {
    let progress = Progress::start(label);
    items.iter().enumerate().map(move |(done, item)| {
        progress.set_count(done, items.len());
        item
    })
}

/// Works on many items at once, and shows the progress.
pub fn map<'a, T: Sync, R: Send>(
    label: &'static str,
    items: &'a [T],
    work: impl Fn(&'a T) -> R + Sync,
) -> Vec<R> {
    let (progress, done) = (Progress::start(label), AtomicUsize::new(0));
    progress.set_count(0, items.len());
    parallel::map(items, |item| {
        let result = work(item);
        progress.set_count(done.fetch_add(1, Ordering::Relaxed) + 1, items.len());
        result
    })
}

/// Shows the label while `work` runs, whose steps cannot be counted.
pub fn during<T>(label: &'static str, work: impl FnOnce() -> T) -> T {
    let _progress = Progress::start(label);
    work()
}

/// Takes the line off the terminal while `print` writes to `stream`.
pub fn make_way<T>(stream: impl IsTerminal, print: impl FnOnce() -> T) -> T {
    let current = CURRENT.lock().ok();
    let Some(bar) = current.and_then(|current| current.as_ref()?.upgrade()) else {
        return print();
    };
    if stream.is_terminal() {
        return bar.suspend(print);
    }
    // A program at the other end of a pipe may show the text at any moment, so the line stays off.
    bar.finish_and_clear();
    print()
}

fn draw(bar: &ProgressBar, stopped: &mpsc::Receiver<()>) {
    let goes_on = |pause| stopped.recv_timeout(pause) == Err(mpsc::RecvTimeoutError::Timeout);
    if !goes_on(DELAY) {
        return;
    }
    bar.set_draw_target(ProgressDrawTarget::stderr());
    while goes_on(REDRAW_PERIOD) {
        bar.tick();
    }
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar())
}

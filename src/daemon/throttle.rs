//! Bounds the CPU that a writer can use up by repeating a bad write.

use std::time::{Duration, Instant};

const WINDOW: Duration = Duration::from_secs(1);
/// More looks than this in one window, with no good write among them, are a flood.
const FREE_LOOKS: u32 = 400;
const PAUSE: Duration = Duration::from_millis(5);
/// A flood that leaves a gap this long is over.
const LULL: Duration = Duration::from_millis(100);

pub struct Throttle {
    window_start: Instant,
    last_look: Instant,
    looks: u32,
}

impl Throttle {
    pub fn new(now: Instant) -> Self {
        Self {
            window_start: now,
            last_look: now,
            looks: 0,
        }
    }

    fn is_flooded(&self) -> bool {
        self.looks > FREE_LOOKS
    }

    /// Counts a look, and returns how long to wait before it.
    pub fn pause(&mut self, now: Instant) -> Duration {
        let count_ends = if self.is_flooded() {
            self.last_look + LULL
        } else {
            self.window_start + WINDOW
        };
        if now > count_ends {
            *self = Self::new(now);
        }
        (self.last_look, self.looks) = (now, self.looks.saturating_add(1));
        if self.is_flooded() {
            PAUSE
        } else {
            Duration::ZERO
        }
    }
}

#[test]
fn a_flood_is_slowed_for_as_long_as_it_lasts() {
    let start = Instant::now();
    let mut throttle = Throttle::new(start);
    let mut paused = |millis: &u64| throttle.pause(start + Duration::from_millis(*millis)) == PAUSE;
    assert_eq!((0..5000).step_by(10).filter(&mut paused).count(), 0);
    assert_eq!((7000..12_000).filter(&mut paused).count(), 4600);
    assert!(!paused(&12_200));
}

//! A timeout that excludes the time during which the process is suspended, as after Ctrl-Z.

use std::time::{Duration, Instant};

/// A longer interval between two checks means that the process was suspended.
const MAX_CHECK_INTERVAL: Duration = Duration::from_secs(1);

pub(super) struct Timer {
    pub timeout: Duration,
    elapsed: Duration,
    last_check_time: Instant,
}

impl Timer {
    pub fn start(timeout: Duration) -> Timer {
        Timer { timeout, elapsed: Duration::ZERO, last_check_time: Instant::now() }
    }

    /// Returns whether the timeout has passed at `now`. It must be called several times a second.
    pub fn check_expired(&mut self, now: Instant) -> bool {
        self.elapsed += (now - std::mem::replace(&mut self.last_check_time, now)).min(MAX_CHECK_INTERVAL);
        self.elapsed > self.timeout
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn suspension_does_not_expire_the_timer() {
        let mut timer = Timer::start(Duration::from_secs(2));
        let resume_time = Instant::now() + Duration::from_hours(1);
        let results =
            [0, 600, 1200].map(|milliseconds| timer.check_expired(resume_time + Duration::from_millis(milliseconds)));
        assert_eq!(results, [false, false, true]);
    }
}

//! Admission control: a semaphore with a bounded wait queue and adaptive LIFO ordering.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use tokio::sync::oneshot;

pub(super) struct AdmissionQueue {
    max_running: usize,
    capacity: usize,
    /// Once the oldest waiter has waited this long, the newest is admitted first, so that a backlog does not delay
    /// every request.
    lifo_threshold: Duration,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    running_count: usize,
    waiters: VecDeque<(Instant, oneshot::Sender<Permit>)>,
}

/// Permission to run one task. Dropping it transfers it to the next waiter, or releases it.
pub(super) struct Permit(Option<Arc<AdmissionQueue>>);

impl AdmissionQueue {
    pub fn new(max_running: usize, capacity: usize, lifo_threshold: Duration) -> Arc<AdmissionQueue> {
        Arc::new(AdmissionQueue { max_running, capacity, lifo_threshold, state: Mutex::default() })
    }

    fn lock_state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The number of permits in use.
    pub fn running_count(&self) -> usize {
        self.lock_state().running_count
    }

    /// The number of waiters that have not disconnected or timed out.
    pub fn waiting_count(&self) -> usize {
        self.lock_state().waiters.iter().filter(|(_, waiter)| !waiter.is_closed()).count()
    }

    fn take_permit(self: &Arc<AdmissionQueue>, state: &mut State) -> Option<Permit> {
        (state.running_count < self.max_running).then(|| {
            state.running_count += 1;
            Permit(Some(self.clone()))
        })
    }

    /// Acquires a permit without waiting.
    pub fn try_acquire(self: &Arc<AdmissionQueue>) -> Option<Permit> {
        self.take_permit(&mut self.lock_state())
    }

    /// Waits for a permit. Returns `None` if the queue is full or `timeout` elapses.
    pub async fn acquire(self: &Arc<AdmissionQueue>, timeout: Duration) -> Option<Permit> {
        let (sender, receiver) = oneshot::channel();
        {
            let mut state = self.lock_state();
            if let Some(permit) = self.take_permit(&mut state) {
                return Some(permit);
            }
            state.waiters.retain(|(_, waiter)| !waiter.is_closed());
            if state.waiters.len() >= self.capacity {
                return None;
            }
            state.waiters.push_back((Instant::now(), sender));
        }
        tokio::time::timeout(timeout, receiver).await.ok()?.ok()
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        let Some(queue) = self.0.take() else { return };
        loop {
            let mut state = queue.lock_state();
            let is_overloaded =
                state.waiters.front().is_some_and(|(enqueue_time, _)| enqueue_time.elapsed() > queue.lifo_threshold);
            let Some((_, waiter)) = (if is_overloaded { state.waiters.pop_back() } else { state.waiters.pop_front() })
            else {
                state.running_count -= 1;
                return;
            };
            drop(state);
            match waiter.send(Permit(Some(queue.clone()))) {
                Ok(()) => return,
                // The receiver was dropped. Disarm the permit so that its `Drop` does not transfer it a second time.
                Err(mut undelivered) => undelivered.0 = None,
            }
        }
    }
}

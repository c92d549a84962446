//! An order-preserving parallel pipeline: jobs are produced sequentially, processed in parallel and delivered in order.
//!
//! Backpressure never blocks a thread: a task without work returns, and the task that frees a slot spawns the next
//! one. The pipeline therefore works on a single thread, and the delivery callback may use the whole pool.

use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rayon::Scope;

/// The maximum number of jobs per thread that have been produced but not yet delivered.
const MAX_PENDING_JOBS_PER_THREAD: usize = 3;

struct State<Jobs, Deliver, Output, BreakValue> {
    /// The job iterator. It is `Some` only while `slots` is full.
    jobs: Option<Jobs>,
    /// The delivery callback. It is `Some` only while no thread is delivering.
    deliver: Option<Deliver>,
    /// The reorder buffer: one slot for each job that is not yet being delivered, oldest first.
    slots: VecDeque<Option<Output>>,
    /// The sequence number of the job in `slots[0]`.
    first_job_index: usize,
    break_value: Option<BreakValue>,
}

struct Pipeline<Jobs, Process, Deliver, Output, BreakValue> {
    state: Mutex<State<Jobs, Deliver, Output, BreakValue>>,
    process: Process,
    max_pending_job_count: usize,
}

/// Passes the output of `process` for each job to `deliver`, until `jobs` is exhausted or `deliver` returns `Break`.
pub(super) fn run_ordered<Jobs: Iterator + Send, Output: Send, BreakValue: Send>(
    jobs: Jobs,
    process: impl Fn(Jobs::Item) -> Output + Sync,
    deliver: impl FnMut(Output) -> ControlFlow<BreakValue> + Send,
) -> ControlFlow<BreakValue> {
    let state = Mutex::new(State {
        jobs: None,
        deliver: Some(deliver),
        slots: VecDeque::new(),
        first_job_index: 0,
        break_value: None,
    });
    let pipeline =
        Pipeline { state, process, max_pending_job_count: MAX_PENDING_JOBS_PER_THREAD * rayon::current_num_threads() };
    rayon::scope(|scope| pipeline.run_next_job(scope, jobs));
    let break_value = pipeline.lock_state().break_value.take();
    break_value.map_or(ControlFlow::Continue(()), ControlFlow::Break)
}

impl<Jobs, Process, Deliver, Output, BreakValue> Pipeline<Jobs, Process, Deliver, Output, BreakValue>
where
    Jobs: Iterator + Send,
    Process: Fn(Jobs::Item) -> Output + Sync,
    Deliver: FnMut(Output) -> ControlFlow<BreakValue> + Send,
    Output: Send,
    BreakValue: Send,
{
    fn lock_state(&self) -> MutexGuard<'_, State<Jobs, Deliver, Output, BreakValue>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Takes one job, passes `jobs` on to another task, processes the job and delivers all outputs that are ready.
    fn run_next_job<'scope>(&'scope self, scope: &Scope<'scope>, mut jobs: Jobs) {
        if self.lock_state().break_value.is_some() {
            return;
        }
        let Some(job) = jobs.next() else { return };
        let job_index = {
            let mut state = self.lock_state();
            state.slots.push_back(None);
            state.jobs = Some(jobs);
            self.spawn_next_job(scope, &mut state);
            state.first_job_index + state.slots.len() - 1
        };
        let output = (self.process)(job);
        let mut state = self.lock_state();
        let slot_index = job_index - state.first_job_index;
        state.slots[slot_index] = Some(output);
        let Some(mut deliver) = state.deliver.take() else { return };
        while let Some(output) = state.slots.pop_front_if(|slot| slot.is_some()).flatten() {
            state.first_job_index += 1;
            self.spawn_next_job(scope, &mut state);
            drop(state);
            let flow = deliver(output);
            state = self.lock_state();
            if let ControlFlow::Break(break_value) = flow {
                state.break_value = Some(break_value);
                return;
            }
        }
        state.deliver = Some(deliver);
    }

    fn spawn_next_job<'scope>(
        &'scope self,
        scope: &Scope<'scope>,
        state: &mut State<Jobs, Deliver, Output, BreakValue>,
    ) {
        if state.slots.len() < self.max_pending_job_count
            && let Some(jobs) = state.jobs.take()
        {
            scope.spawn(move |scope| self.run_next_job(scope, jobs));
        }
    }
}

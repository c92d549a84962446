//! Runs jobs on one engine process for each core, and returns their results in submission order.

use std::{
    collections::VecDeque,
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicBool, Ordering},
        mpsc::{self, Receiver, RecvTimeoutError, Sender},
    },
    thread,
    time::Duration,
};

use super::Engine;
use crate::{Error, Options, Result};

/// The interval between checks for cancellation.
const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// The number of pending jobs for each engine. The other engines run these while the oldest job is slow.
const PENDING_JOBS_PER_ENGINE: usize = 16;

struct QueuedJob<Job, Output> {
    job: Job,
    result_sender: Sender<Result<Output>>,
}

/// A job queue. Dropping it cancels the unfinished jobs.
pub(crate) struct EnginePool<Job, Output> {
    job_sender: Sender<QueuedJob<Job, Output>>,
    pending_results: VecDeque<Receiver<Result<Output>>>,
    capacity: usize,
    options: Options,
    is_stopped: Arc<AtomicBool>,
}

impl<Job: Send, Output: Send> EnginePool<Job, Output> {
    /// Calls `submit_jobs` with a pool whose workers call `run_job`. They use `first_engine`, and start others with its
    /// settings on demand. All engines have exited when the function returns.
    pub fn run<T>(
        mut first_engine: Engine,
        run_job: impl Fn(&mut Engine, Job) -> Result<Output> + Sync,
        submit_jobs: impl FnOnce(&mut EnginePool<Job, Output>) -> Result<T>,
    ) -> Result<T> {
        let settings = first_engine.settings;
        let is_stopped = Arc::new(AtomicBool::new(false));
        let worker_options = Options { cancel: Some(is_stopped.clone()), ..Options::default() };
        let options = std::mem::replace(&mut first_engine.options, worker_options.clone());
        let engine_count = (options.thread_count() / settings.get_thread_count()).max(1);
        let (job_sender, job_receiver) = mpsc::channel::<QueuedJob<Job, Output>>();
        let job_receiver = Mutex::new(job_receiver);
        let receive_job = || job_receiver.lock().unwrap_or_else(PoisonError::into_inner).recv().ok();
        let first_engine = Mutex::new(Some(first_engine));
        let acquire_engine = || {
            let idle_engine = first_engine.lock().unwrap_or_else(PoisonError::into_inner).take();
            idle_engine.map_or_else(|| Engine::start(settings, &worker_options), Ok)
        };
        let run_worker = || {
            let mut idle_engine = None;
            while let Some(QueuedJob { job, result_sender }) = receive_job()
                && worker_options.check_interrupted().is_ok()
            {
                let result = idle_engine.take().map_or_else(acquire_engine, Ok).and_then(|mut engine| {
                    let output = run_job(&mut engine, job)?;
                    idle_engine = Some(engine);
                    Ok(output)
                });
                drop(result_sender.send(result));
                if idle_engine.is_none() {
                    break;
                }
            }
        };
        thread::scope(|scope| {
            let capacity = PENDING_JOBS_PER_ENGINE * engine_count;
            let mut pool = EnginePool { job_sender, pending_results: VecDeque::new(), capacity, options, is_stopped };
            for _ in 0..engine_count {
                let spawn_result = thread::Builder::new().spawn_scoped(scope, run_worker);
                spawn_result.map_err(|cause| settings.make_error(format_args!("cannot be started: {cause}")))?;
            }
            submit_jobs(&mut pool)
        })
    }

    /// Queues `job`. If the queue is then full, waits for the oldest job and returns its output.
    pub fn submit_job(&mut self, job: Job) -> Result<Option<Output>> {
        let (result_sender, result_receiver) = mpsc::channel();
        drop(self.job_sender.send(QueuedJob { job, result_sender }));
        self.pending_results.push_back(result_receiver);
        if self.pending_results.len() < self.capacity { Ok(None) } else { self.wait_for_output() }
    }

    /// Waits for the oldest job and returns its output. Returns `None` if no job is pending.
    pub fn wait_for_output(&mut self) -> Result<Option<Output>> {
        let Some(receiver) = self.pending_results.pop_front() else { return Ok(None) };
        loop {
            self.options.check_interrupted()?;
            match receiver.recv_timeout(POLL_INTERVAL) {
                Ok(result) => return result.map(Some),
                Err(RecvTimeoutError::Timeout) => {}
                // The worker has panicked, which its scope propagates.
                Err(RecvTimeoutError::Disconnected) => return Err(Error::Cancelled),
            }
        }
    }
}

impl<Job, Output> Drop for EnginePool<Job, Output> {
    fn drop(&mut self) {
        self.is_stopped.store(true, Ordering::Relaxed);
    }
}

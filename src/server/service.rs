//! Runs request tasks on blocking threads, against a periodically refreshed index snapshot.
//!
//! Query cost is unknown in advance, so every task is admitted through the fast queue. A task that exceeds
//! [`FAST_TIME_SLICE`] is demoted to the slow queue. If a slow permit is available, the task keeps running. Otherwise
//! it is cancelled, queued and restarted. Slow queries therefore never starve fast ones, and work is repeated only
//! under overload.

use std::{
    num::NonZeroUsize,
    sync::{
        Arc, Mutex, PoisonError, RwLock,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use axum::{
    http::StatusCode,
    response::{IntoResponse, Response},
};
use tokio::task::JoinHandle;

use super::{
    admission::{AdmissionQueue, Permit},
    config::Config,
    context::TaskContext,
    error::{ApiError, ApiResult},
};
use crate::{Index, Options};

/// How long a task may run under a fast-queue permit.
const FAST_TIME_SLICE: Duration = Duration::from_millis(25);
/// The maximum number of requests waiting in the fast queue.
const FAST_QUEUE_CAPACITY: usize = 1024;
/// The queueing delay above which the fast queue switches from FIFO to LIFO.
const FAST_QUEUE_LIFO_THRESHOLD: Duration = Duration::from_millis(100);
/// The maximum age of the index snapshot.
const REFRESH_INTERVAL: Duration = Duration::from_millis(100);

pub(super) struct Service {
    pub config: Config,
    snapshot: RwLock<Snapshot>,
    pub fast_queue: Arc<AdmissionQueue>,
    pub slow_queue: Arc<AdmissionQueue>,
}

#[derive(Clone)]
struct Snapshot {
    refresh_time: Instant,
    index: Index,
}

/// The blocking part of a request. It must be restartable after cancellation.
type Task = dyn Fn(&TaskContext) -> ApiResult + Send + Sync;

/// A running task. Dropping it, as on client disconnect, cancels the task.
struct Job {
    handle: JoinHandle<ApiResult>,
    cancel: Arc<AtomicBool>,
    /// Shared with the worker thread, so that the permit is released only after the task has returned.
    permit: Arc<Mutex<Permit>>,
}

impl Drop for Job {
    fn drop(&mut self) {
        self.cancel.store(true, Ordering::Relaxed);
    }
}

impl Job {
    async fn wait_for_result(&mut self) -> ApiResult {
        (&mut self.handle).await.map_err(|error| ApiError::new(StatusCode::INTERNAL_SERVER_ERROR, error))?
    }
}

impl Service {
    pub fn new(index: Index, config: Config) -> Service {
        let thread_count = config.threads.get();
        Service {
            snapshot: RwLock::new(Snapshot { refresh_time: Instant::now(), index }),
            fast_queue: AdmissionQueue::new(
                thread_count.saturating_mul(2),
                FAST_QUEUE_CAPACITY,
                FAST_QUEUE_LIFO_THRESHOLD,
            ),
            slow_queue: AdmissionQueue::new(thread_count, config.queue, Duration::MAX),
            config,
        }
    }

    pub async fn run_task(
        self: Arc<Service>,
        task: impl Fn(&TaskContext) -> ApiResult + Send + Sync + 'static,
    ) -> ApiResult {
        self.schedule_task(Arc::new(task)).await
    }

    async fn schedule_task(self: Arc<Service>, task: Arc<Task>) -> ApiResult {
        let mut job = self.start_job(&self.fast_queue, task.clone()).await?;
        if let Ok(result) = tokio::time::timeout(FAST_TIME_SLICE, job.wait_for_result()).await {
            return result;
        }
        match self.slow_queue.try_acquire() {
            Some(permit) => *job.permit.lock().unwrap_or_else(PoisonError::into_inner) = permit,
            None => {
                drop(job);
                job = self.start_job(&self.slow_queue, task).await?;
            }
        }
        job.wait_for_result().await
    }

    async fn start_job(self: &Arc<Service>, queue: &Arc<AdmissionQueue>, task: Arc<Task>) -> ApiResult<Job> {
        let permit = Arc::new(Mutex::new(queue.acquire(self.config.deadline).await.ok_or_else(ApiError::overloaded)?));
        let cancel = Arc::new(AtomicBool::new(false));
        // Each task gets its own threads. With a shared pool, a fast query would block behind a slow one.
        let thread_count = self
            .config
            .threads
            .get()
            .div_ceil((self.fast_queue.running_count() + self.slow_queue.running_count()).max(1));
        let deadline = Instant::now().checked_add(self.config.deadline);
        let options = Options {
            threads: NonZeroUsize::new(thread_count),
            deadline,
            cancel: Some(cancel.clone()),
            tablebase: self.config.tablebase.clone(),
            ..Options::default()
        };
        let service = self.clone();
        let task_permit = permit.clone();
        let handle = tokio::task::spawn_blocking(move || {
            let _permit = task_permit;
            service.run_timed(&*task, options)
        });
        Ok(Job { handle, cancel, permit })
    }

    fn run_timed(&self, task: &Task, options: Options) -> ApiResult<Response> {
        let index = self.get_index();
        let start_time = Instant::now();
        let response = task(&TaskContext { index: &index, options, config: &self.config })?;
        let timing = format!("engine;dur={:.3}", start_time.elapsed().as_secs_f64() * 1e3);
        Ok(([("server-timing", timing)], response).into_response())
    }

    /// Returns the index, refreshed if the snapshot is older than [`REFRESH_INTERVAL`]. If the refresh fails, as during
    /// a rebuild, the previous snapshot is kept.
    fn get_index(&self) -> Index {
        let Snapshot { refresh_time, index } = self.snapshot.read().unwrap_or_else(PoisonError::into_inner).clone();
        if refresh_time.elapsed() < REFRESH_INTERVAL {
            return index;
        }
        let mut current = self.snapshot.write().unwrap_or_else(PoisonError::into_inner);
        if current.refresh_time == refresh_time {
            *current = Snapshot { refresh_time: Instant::now(), index: index.refreshed().unwrap_or(index) };
        }
        current.index.clone()
    }
}

//! Distributes the tasks of a search over threads, and returns their results in order through a bounded window.
//!
//! Planning a segment produces its tasks. A thread runs the first pending task, or else plans the next segment. The
//! calling thread is the coordinator: it runs tasks and also consumes results, so a small search spawns no thread.

use std::{
    collections::BTreeMap,
    ops::{ControlFlow, Range},
    sync::{Condvar, Mutex, MutexGuard, PoisonError},
};

use crate::{Options, Result};

/// With a smaller backlog of tasks and unplanned segments, a worker thread would start too late to be useful.
const MIN_PARALLEL_BACKLOG: usize = 4;
/// The number of tasks per thread that may run ahead of the consumer. This provides backpressure.
const WINDOW_PER_THREAD: usize = 4;

/// Orders the results: by segment, and then by task.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct TaskId {
    segment_index: usize,
    /// Tasks are numbered from 1. Number 0 is the placeholder for a segment that is being planned.
    task_number: usize,
}

enum TaskState<Task, Output> {
    Pending(Task),
    Running,
    Finished(Result<Output>),
}

struct Queue<Task, Output> {
    tasks: BTreeMap<TaskId, TaskState<Task, Output>>,
    unplanned_segments: Range<usize>,
    /// Only this many entries at the front of `tasks` may be started.
    window_size: usize,
    /// The number of threads blocked on [`Scheduler::queue_changed`].
    waiter_count: usize,
    is_shut_down: bool,
}

struct Scheduler<'a, Task, Output> {
    queue: Mutex<Queue<Task, Output>>,
    queue_changed: Condvar,
    plan_segment: &'a (dyn Fn(usize) -> Result<Vec<Task>> + Sync),
    run_task: &'a (dyn Fn(Task) -> Result<Output> + Sync),
}

type QueueGuard<'a, Task, Output> = MutexGuard<'a, Queue<Task, Output>>;

/// Calls `plan_segment` for each index in `0..segment_count` and `run_task` for each resulting task, on any thread.
/// Calls `consume` with the outputs, on the calling thread and in order, until it returns `Break`.
pub(crate) fn run_tasks<Task: Send, Output: Send>(
    options: &Options,
    segment_count: usize,
    plan_segment: &(dyn Fn(usize) -> Result<Vec<Task>> + Sync),
    run_task: &(dyn Fn(Task) -> Result<Output> + Sync),
    consume: &mut dyn FnMut(Output) -> Result<ControlFlow<()>>,
) -> Result<ControlFlow<()>> {
    let queue = Mutex::new(Queue {
        tasks: BTreeMap::new(),
        unplanned_segments: 0..segment_count,
        window_size: WINDOW_PER_THREAD,
        waiter_count: 0,
        is_shut_down: false,
    });
    let scheduler = &Scheduler { queue, queue_changed: Condvar::new(), plan_segment, run_task };
    match &options.pool {
        Some(pool) => pool.in_place_scope(|scope| {
            scheduler.run_coordinator(options, consume, &|| scope.spawn(|_| scheduler.run_worker()))
        }),
        None => std::thread::scope(|scope| {
            // A failure to spawn is ignored, because the other threads run the remaining tasks.
            let spawn_worker = || drop(std::thread::Builder::new().spawn_scoped(scope, || scheduler.run_worker()));
            scheduler.run_coordinator(options, consume, &spawn_worker)
        }),
    }
}

/// Stops all threads when the coordinator returns or any thread panics.
struct ShutdownGuard<'a, 'b, Task, Output> {
    scheduler: &'a Scheduler<'b, Task, Output>,
    is_coordinator: bool,
}

impl<Task, Output> Drop for ShutdownGuard<'_, '_, Task, Output> {
    fn drop(&mut self) {
        if self.is_coordinator || std::thread::panicking() {
            let mut queue = self.scheduler.lock_queue();
            queue.is_shut_down = true;
            self.scheduler.notify_waiters(&queue);
        }
    }
}

impl<Task, Output> Queue<Task, Output> {
    /// Whether a task is pending, or may become pending because a segment is unplanned or being planned.
    fn may_have_pending_tasks(&self) -> bool {
        !self.unplanned_segments.is_empty()
            || self.tasks.iter().rev().any(|(id, state)| id.task_number == 0 || matches!(state, TaskState::Pending(_)))
    }
}

impl<Task, Output> Scheduler<'_, Task, Output> {
    fn lock_queue(&self) -> QueueGuard<'_, Task, Output> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn notify_waiters(&self, queue: &Queue<Task, Output>) {
        if queue.waiter_count > 0 {
            self.queue_changed.notify_all();
        }
    }

    fn run_coordinator(
        &self,
        options: &Options,
        consume: &mut dyn FnMut(Output) -> Result<ControlFlow<()>>,
        spawn_worker: &dyn Fn(),
    ) -> Result<ControlFlow<()>> {
        let _shutdown_guard = ShutdownGuard { scheduler: self, is_coordinator: true };
        let mut queue = self.lock_queue();
        let mut has_spawned_workers = false;
        while !queue.is_shut_down && (!queue.tasks.is_empty() || !queue.unplanned_segments.is_empty()) {
            let backlog = queue.tasks.len() + queue.unplanned_segments.len();
            if !has_spawned_workers && backlog >= MIN_PARALLEL_BACKLOG {
                let max_thread_count = if queue.unplanned_segments.is_empty() { backlog / 2 } else { usize::MAX };
                let thread_count = options.thread_count().min(max_thread_count);
                queue.window_size = WINDOW_PER_THREAD * thread_count;
                has_spawned_workers = true;
                drop(queue);
                (1..thread_count).for_each(|_| spawn_worker());
                queue = self.lock_queue();
            } else if let Some(entry) =
                queue.tasks.first_entry().filter(|entry| matches!(entry.get(), TaskState::Finished(_)))
            {
                let state = entry.remove();
                self.notify_waiters(&queue);
                drop(queue);
                if let TaskState::Finished(result) = state
                    && consume(result?)?.is_break()
                {
                    return Ok(ControlFlow::Break(()));
                }
                queue = self.lock_queue();
            } else {
                queue = self.run_next_or_wait(queue);
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    fn run_worker(&self) {
        let _shutdown_guard = ShutdownGuard { scheduler: self, is_coordinator: false };
        let mut queue = self.lock_queue();
        while !queue.is_shut_down && queue.may_have_pending_tasks() {
            queue = self.run_next_or_wait(queue);
        }
    }

    /// Runs one task or plans one segment, with the lock released. If the window allows neither, blocks until the
    /// queue changes.
    fn run_next_or_wait<'a>(&'a self, mut queue: QueueGuard<'a, Task, Output>) -> QueueGuard<'a, Task, Output> {
        let window_size = queue.window_size;
        let pending =
            queue.tasks.iter_mut().take(window_size).find(|(_, state)| matches!(state, TaskState::Pending(_)));
        if let Some((id, TaskState::Pending(task))) =
            pending.map(|(id, state)| (*id, std::mem::replace(state, TaskState::Running)))
        {
            drop(queue);
            let result = (self.run_task)(task);
            queue = self.lock_queue();
            queue.tasks.insert(id, TaskState::Finished(result));
        } else if queue.tasks.len() < window_size
            && let Some(segment_index) = queue.unplanned_segments.next()
        {
            let to_id = |task_number| TaskId { segment_index, task_number };
            queue.tasks.insert(to_id(0), TaskState::Running);
            drop(queue);
            let result = (self.plan_segment)(segment_index);
            queue = self.lock_queue();
            queue.tasks.remove(&to_id(0));
            match result {
                Ok(tasks) => queue.tasks.extend((1..).map(to_id).zip(tasks.into_iter().map(TaskState::Pending))),
                Err(error) => drop(queue.tasks.insert(to_id(1), TaskState::Finished(Err(error)))),
            }
        } else {
            queue.waiter_count += 1;
            queue = self.queue_changed.wait(queue).unwrap_or_else(PoisonError::into_inner);
            queue.waiter_count -= 1;
            return queue;
        }
        self.notify_waiters(&queue);
        queue
    }
}

#[cfg(test)]
mod tests {
    use std::{
        num::NonZeroUsize,
        panic::{AssertUnwindSafe, catch_unwind},
        sync::{
            Arc, Barrier,
            atomic::{AtomicUsize, Ordering},
        },
        thread,
    };

    use super::*;
    use crate::Error;

    /// Options for one thread, for several spawned threads, and for a pool.
    fn list_options() -> [Options; 3] {
        let with_threads = |thread_count| Options { threads: NonZeroUsize::new(thread_count), ..Options::default() };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
        [with_threads(1), with_threads(4), Options { pool: Some(Arc::new(pool)), ..Options::default() }]
    }

    /// Plans `task_count` tasks for each segment, numbered consecutively across segments.
    fn plan_numbered_tasks(task_count: usize) -> impl Fn(usize) -> Result<Vec<usize>> + Sync {
        move |segment_index| Ok((task_count * segment_index..task_count * (segment_index + 1)).collect())
    }

    #[test]
    fn outputs_arrive_in_order_on_the_calling_thread() {
        // Every third segment has no tasks.
        let plan_segment = |segment_index| Ok((0..segment_index % 3 * 7).map(|task| (segment_index, task)).collect());
        let run_task = |task: (usize, usize)| {
            (0..task.1 % 4).for_each(|_| thread::yield_now());
            Ok(task)
        };
        let calling_thread = thread::current().id();
        for options in list_options() {
            for segment_count in [0, 1, 2, 20] {
                let mut outputs = Vec::new();
                let flow = run_tasks(&options, segment_count, &plan_segment, &run_task, &mut |output| {
                    assert_eq!(thread::current().id(), calling_thread);
                    outputs.push(output);
                    Ok(ControlFlow::Continue(()))
                });
                assert!(flow.unwrap().is_continue());
                let expected = (0..segment_count).flat_map(|segment_index| plan_segment(segment_index).unwrap());
                assert_eq!(outputs, Vec::from_iter(expected));
            }
        }
    }

    #[test]
    fn started_tasks_stay_within_the_window_and_stop_at_a_break() {
        for options in list_options() {
            // The output that is being consumed has already left the window.
            let max_lead = WINDOW_PER_THREAD * options.thread_count() + 1;
            let started_count = AtomicUsize::new(0);
            let run_task = |task| {
                started_count.fetch_add(1, Ordering::SeqCst);
                Ok(task)
            };
            let flow = run_tasks(&options, 10, &plan_numbered_tasks(100), &run_task, &mut |task| {
                thread::yield_now();
                assert!(started_count.load(Ordering::SeqCst) <= task + max_lead);
                Ok(if task == 150 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
            });
            assert!(flow.unwrap().is_break());
            assert!(started_count.into_inner() <= 150 + max_lead);
        }
    }

    #[test]
    fn the_first_error_in_task_order_is_returned_after_all_earlier_outputs() {
        let make_error = |task: usize| Error::Request(task.to_string());
        let plan_segment = |segment_index| match segment_index {
            3.. => Err(make_error(10 * segment_index)),
            _ => plan_numbered_tasks(10)(segment_index),
        };
        // Task 30 stands for the planning of segment 3.
        for (first_failing_task, expected_count) in [(0, 0), (17, 17), (usize::MAX, 30)] {
            for options in list_options() {
                let run_task = |task| if task >= first_failing_task { Err(make_error(task)) } else { Ok(task) };
                let mut output_count = 0;
                let result = run_tasks(&options, 6, &plan_segment, &run_task, &mut |_| {
                    output_count += 1;
                    Ok(ControlFlow::Continue(()))
                });
                assert_eq!(result.unwrap_err().to_string(), expected_count.to_string());
                assert_eq!(output_count, expected_count);
            }
        }
    }

    #[test]
    fn a_small_backlog_runs_on_the_calling_thread() {
        let calling_thread = thread::current().id();
        for options in list_options() {
            let plan_segment = plan_numbered_tasks(MIN_PARALLEL_BACKLOG - 1);
            let flow = run_tasks(&options, 1, &plan_segment, &|_| Ok(thread::current().id()), &mut |task_thread| {
                assert_eq!(task_thread, calling_thread);
                Ok(ControlFlow::Continue(()))
            });
            assert!(flow.unwrap().is_continue());
        }
    }

    #[test]
    fn a_panic_on_a_worker_propagates_without_deadlock() {
        let calling_thread = thread::current().id();
        for options in &list_options()[1..] {
            // The first two tasks wait for each other, so at least one of them runs on a worker.
            let barrier = Barrier::new(2);
            let run_task = |task| {
                if task < 2 {
                    barrier.wait();
                }
                assert_eq!(thread::current().id(), calling_thread, "expected panic on a worker");
                Ok(())
            };
            let mut consume = |()| Ok(ControlFlow::Continue(()));
            let run = || run_tasks(options, 1, &plan_numbered_tasks(50), &run_task, &mut consume);
            assert!(catch_unwind(AssertUnwindSafe(run)).is_err());
        }
    }
}

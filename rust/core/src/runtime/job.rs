//! Threads, cancellation, progress and warnings of one call.
//!
//! The pool belongs to the job and starts with its first parallel phase. So a tiny call starts no
//! thread, a forked child inherits no pool, and concurrent calls never wait for each other.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock, mpsc};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::routes::Forced;
use crate::{Error, Message, Result, Sizes, memory};

const POLL_INTERVAL: Duration = Duration::from_millis(50);
const THREAD_STACK: usize = 2 << 20;
/// The address space that lets a thread start. glibc briefly maps 128 MB to give it a heap of 64.
const THREAD_ROOM: usize = 192 << 20;

/// How far the current phase has come.
#[derive(Debug, Clone, Copy)]
pub struct Progress {
    pub phase: &'static str,
    pub done: u64,
    pub total: u64,
}

type Watcher = Box<dyn Fn(Progress) -> bool + Send + Sync>;

/// The resources of one call. Use it on the thread that made it.
pub struct Job {
    threads: usize,
    working_memory: usize,
    sizes: Sizes,
    forced: Forced,
    watcher: Option<Watcher>,
    owner: ThreadId,
    pool: OnceLock<Option<ThreadPool>>,
    stopped: AtomicBool,
    failure: OnceLock<Error>,
    poll_interval: Duration,
    last_poll: Mutex<Instant>,
    phase: Mutex<(&'static str, u64)>,
    done: AtomicU64,
    /// When each phase began, and how much time had been shared by then.
    timings: Mutex<Vec<(&'static str, Instant, Duration)>>,
    /// The wall time during which several threads had tasks.
    shared: Mutex<Duration>,
    warnings: Mutex<Vec<Message>>,
}

impl Default for Job {
    /// One thread and 1 GiB.
    fn default() -> Self {
        Self::new(1, 1 << 30)
    }
}

impl Job {
    pub fn new(threads: usize, working_memory: usize) -> Self {
        Self {
            threads: threads.max(1),
            working_memory,
            sizes: Sizes::default(),
            forced: Forced::default(),
            watcher: None,
            owner: thread::current().id(),
            pool: OnceLock::new(),
            stopped: AtomicBool::new(false),
            failure: OnceLock::new(),
            poll_interval: POLL_INTERVAL,
            last_poll: Mutex::new(Instant::now()),
            phase: Mutex::new(("", 0)),
            done: AtomicU64::new(0),
            timings: Mutex::default(),
            shared: Mutex::default(),
            warnings: Mutex::default(),
        }
    }

    /// Calls `watcher` on this thread about 20 times a second. Returning false cancels the job.
    pub fn watched(self, watcher: impl Fn(Progress) -> bool + Send + Sync + 'static) -> Self {
        Self { watcher: Some(Box::new(watcher)), ..self }
    }

    /// Calls the watcher at every check on this thread, so that a test can stop any phase.
    pub fn polling_always(self) -> Self {
        Self { poll_interval: Duration::ZERO, ..self }
    }

    pub fn with_sizes(self, sizes: Sizes) -> Self {
        Self { sizes, ..self }
    }

    pub fn forcing(self, forced: Forced) -> Self {
        Self { forced, ..self }
    }

    pub fn forced(&self) -> Forced {
        self.forced
    }

    pub fn sizes(&self) -> &Sizes {
        &self.sizes
    }

    pub fn threads(&self) -> usize {
        self.threads
    }

    /// The budget in bytes for temporary memory, which excludes the index and the result.
    pub fn working_memory(&self) -> usize {
        self.working_memory
    }

    /// Starts a phase of `total` steps.
    pub fn begin(&self, phase: &'static str, total: u64) {
        if self.watcher.is_some() && self.on_owner() {
            *self.phase.lock().unwrap() = (phase, total);
            self.done.store(0, Relaxed);
            self.timings.lock().unwrap().push((phase, Instant::now(), self.shared_time()));
        }
    }

    /// Reports `steps` more steps of the phase as done, and checks for cancellation.
    pub fn advance(&self, steps: u64) -> Result<()> {
        self.done.fetch_add(steps, Relaxed);
        self.check()
    }

    /// Fails once the job is cancelled. Every loop calls this at least once in a few milliseconds.
    pub fn check(&self) -> Result<()> {
        if self.watcher.is_some() && self.on_owner() {
            self.poll();
        }
        match self.stopped.load(Relaxed) {
            true => Err(self.failure.get().cloned().unwrap_or(Error::Cancelled)),
            false => Ok(()),
        }
    }

    /// Notes something for the user, once however often it is said.
    pub fn warn(&self, message: Message) {
        let mut warnings = self.warnings.lock().unwrap();
        if !warnings.contains(&message) {
            warnings.push(message);
        }
    }

    pub fn warnings(&self) -> Vec<Message> {
        self.warnings.lock().unwrap().clone()
    }

    /// The phases of a watched job so far, each with its wall time and the part that threads shared.
    pub fn timings(&self) -> Vec<(&'static str, Duration, Duration)> {
        let (starts, now) =
            (self.timings.lock().unwrap(), ("", Instant::now(), self.shared_time()));
        let ends = starts.iter().skip(1).chain([&now]);
        let lengths = starts.iter().zip(ends).map(|(a, b)| (a.0, b.1 - a.1, b.2 - a.2));
        lengths.collect()
    }

    fn shared_time(&self) -> Duration {
        *self.shared.lock().unwrap()
    }

    /// Runs `work` on every task and returns the results in task order.
    ///
    /// Tasks start in order, so put long ones first. A lone task, and the tasks of a `map` within a
    /// `map`, run on the current thread: make each worth at least 100 µs.
    pub fn map<I: Send, T: Send>(
        &self,
        tasks: impl IntoIterator<Item = I, IntoIter: ExactSizeIterator + Send>,
        work: impl Fn(I) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        self.map_with(tasks, || (), |(), task| work(task))
    }

    /// Like [`map`](Self::map), with scratch space that each thread makes once.
    pub fn map_with<I: Send, S, T: Send>(
        &self,
        tasks: impl IntoIterator<Item = I, IntoIter: ExactSizeIterator + Send>,
        scratch: impl Fn() -> S + Sync,
        work: impl Fn(&mut S, I) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let tasks = tasks.into_iter();
        let count = tasks.len();
        let mut results = memory::with_capacity(count)?;
        let shared = count > 1 && self.threads > 1 && self.on_owner();
        let Some(pool) = shared.then(|| self.pool()).flatten() else {
            let mut scratch = scratch();
            for task in tasks {
                self.check()?;
                results.push(work(&mut scratch, task)?);
            }
            return Ok(results);
        };

        let queue = Mutex::new(tasks.enumerate());
        let finished = Mutex::new(memory::with_capacity(count)?);
        let worker = || -> Result<()> {
            let mut scratch = scratch();
            loop {
                self.check()?;
                let Some((position, task)) = queue.lock().unwrap().next() else { return Ok(()) };
                let result = work(&mut scratch, task)?;
                finished.lock().unwrap().push((position, result));
            }
        };
        let start = Instant::now();
        pool.in_place_scope(|scope| {
            // Nothing is sent: the channel closes when the last worker ends, by panic too.
            let (alive, all_ended) = mpsc::channel::<()>();
            for _ in 0..pool.current_num_threads().min(count) {
                let (alive, worker) = (alive.clone(), &worker);
                scope.spawn(move |_| {
                    if let Err(error) = worker() {
                        self.stop(error);
                    }
                    drop(alive);
                });
            }
            drop(alive);
            while all_ended.recv_timeout(POLL_INTERVAL) == Err(mpsc::RecvTimeoutError::Timeout) {
                self.poll();
            }
        });
        *self.shared.lock().unwrap() += start.elapsed();
        self.check()?;
        let mut finished = finished.into_inner().unwrap();
        finished.sort_unstable_by_key(|&(position, _)| position);
        results.extend(finished.into_iter().map(|(_, result)| result));
        Ok(results)
    }

    /// Runs `work`, which cannot check for cancellation, on a thread that the job may leave behind.
    pub fn abandonable<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<T> {
        if threads_with_room() == 0 {
            return work();
        }
        let (sender, receiver) = mpsc::channel();
        let thread = thread::Builder::new()
            .spawn(move || drop(sender.send(work())))
            .map_err(|_| Error::OutOfMemory { bytes: THREAD_STACK })?;
        loop {
            match receiver.recv_timeout(POLL_INTERVAL) {
                Ok(result) => return result,
                Err(mpsc::RecvTimeoutError::Timeout) => self.check()?,
                Err(mpsc::RecvTimeoutError::Disconnected) => {
                    std::panic::resume_unwind(thread.join().expect_err("it sent no result"))
                }
            }
        }
    }

    /// Runs a sort or the like of `items` items: here if it is brief, else as [`abandonable`](Self::abandonable).
    pub fn uninterruptible<T: Send + 'static>(
        &self,
        items: usize,
        work: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<T> {
        if items < 1 << 18 { work() } else { self.abandonable(work) }
    }

    fn on_owner(&self) -> bool {
        thread::current().id() == self.owner
    }

    fn stop(&self, error: Error) {
        self.failure.get_or_init(|| error);
        self.stopped.store(true, Relaxed);
    }

    fn poll(&self) {
        let Some(watcher) = &self.watcher else { return };
        let mut last_poll = self.last_poll.lock().unwrap();
        if last_poll.elapsed() < self.poll_interval || self.stopped.load(Relaxed) {
            return;
        }
        *last_poll = Instant::now();
        drop(last_poll);
        let (phase, total) = *self.phase.lock().unwrap();
        if !watcher(Progress { phase, done: self.done.load(Relaxed).min(total), total }) {
            self.stop(Error::Cancelled);
        } else if !self.poll_interval.is_zero()
            && let Err(error) = memory::ensure_not_exhausted()
        {
            self.stop(error);
        }
    }

    /// As many of the threads as the system allows, or None. The results are the same.
    fn pool(&self) -> Option<&ThreadPool> {
        let start = || {
            let threads = Some(self.threads.min(threads_with_room())).filter(|&n| n > 1)?;
            let builder = ThreadPoolBuilder::new().num_threads(threads).stack_size(THREAD_STACK);
            let pool = builder.build().ok()?;
            if memory::mappable().is_some() {
                // Let each take its heap now, while there is room.
                pool.broadcast(|_| ());
            }
            Some(pool)
        };
        self.pool.get_or_init(start).as_ref()
    }
}

fn threads_with_room() -> usize {
    memory::mappable().map_or(usize::MAX, |left| left / THREAD_ROOM)
}

/// Cuts items into at most `parts` runs of about equal size, none much below `least`.
///
/// Item `i` spans `offsets[i]..offsets[i + 1]`. There is always at least one run.
///
/// ```
/// assert_eq!(gramian_core::split_evenly(&[0, 10, 11, 12, 20], 2, 1), [0..1, 1..4]);
/// ```
pub fn split_evenly(offsets: &[usize], parts: usize, least: usize) -> Vec<Range<usize>> {
    let items = offsets.len() - 1;
    let size = offsets[items] - offsets[0];
    let parts = parts.min(size / least).max(1);
    let mut runs = Vec::with_capacity(parts);
    let mut start = 0;
    for part in 1..parts {
        let goal = offsets[0] + size / parts * part;
        let after = offsets.partition_point(|&offset| offset < goal);
        let closer_before = after > 0 && goal - offsets[after - 1] < offsets[after] - goal;
        let end = after - usize::from(closer_before);
        if start < end && end < items {
            runs.push(start..end);
            start = end;
        }
    }
    runs.push(start..items);
    runs
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_keep_task_order() {
        let squares = Job::new(3, 0).map(0..100usize, |i| Ok(i * i)).unwrap();
        assert_eq!(squares, (0..100).map(|i| i * i).collect::<Vec<_>>());
    }

    #[test]
    fn the_first_error_is_reported_not_the_cancellation_it_causes() {
        let error = Error::Invalid("seven".into());
        let result =
            Job::new(3, 0).map(0..100, |i| if i == 7 { Err(error.clone()) } else { Ok(()) });
        assert_eq!(result, Err(error));
    }

    #[test]
    fn the_watcher_stops_endless_work() {
        for threads in [1, 3] {
            let job = Job::new(threads, 0).watched(|_| false);
            let endless = |_| -> Result<()> {
                loop {
                    job.check()?
                }
            };
            assert_eq!(job.map(0..4, endless), Err(Error::Cancelled));
        }
    }
}

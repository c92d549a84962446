//! Streams record batches from a search on a worker thread, and exports them through the Arrow C interfaces.

use std::{
    mem::take,
    num::NonZeroUsize,
    ops::ControlFlow,
    sync::{
        Arc, Mutex, PoisonError,
        mpsc::{self, Receiver, SyncSender},
    },
    thread,
};

use aixq::Options;
use arrow_array::{
    Array, RecordBatch, RecordBatchIterator, StructArray, cast::AsArray, ffi_stream::FFI_ArrowArrayStream,
};
use arrow_data::{ArrayData, transform::MutableArrayData};
use arrow_schema::{ArrowError, Schema, SchemaRef, ffi::FFI_ArrowSchema};
use pyo3::{exceptions::PyKeyboardInterrupt, prelude::*, types::PyCapsule};

use crate::{
    errors::{to_generic_error, to_py_error},
    signals::SignalMonitor,
};

/// Arrow consumers have a per-batch overhead, so a search's small chunks are concatenated until they reach this size.
const TARGET_BATCH_BYTES: usize = 2 << 20;

/// `Ok(None)` marks the end of the stream, so that a worker panic cannot be mistaken for a complete result.
type Message = Result<Option<RecordBatch>, StreamError>;

/// An error that terminates a stream. Formatting a `PyErr` requires the GIL, so only the calling thread creates one.
enum StreamError {
    Search(aixq::Error),
    Internal(String),
    Python(PyErr),
}

/// Buffers chunks and sends them as batches over a bounded channel, which provides backpressure.
pub struct BatchSender {
    sender: SyncSender<Message>,
    chunks: Vec<ArrayData>,
    buffered_bytes: usize,
}

impl BatchSender {
    /// Returns `Break` once the receiver has been dropped.
    pub fn push_chunk(&mut self, chunk: StructArray) -> ControlFlow<()> {
        let chunk = chunk.into_data();
        self.buffered_bytes += chunk.get_slice_memory_size().unwrap_or(TARGET_BATCH_BYTES);
        self.chunks.push(chunk);
        if self.buffered_bytes < TARGET_BATCH_BYTES { ControlFlow::Continue(()) } else { self.flush() }
    }

    fn flush(&mut self) -> ControlFlow<()> {
        self.buffered_bytes = 0;
        let is_connected =
            self.chunks.is_empty() || self.sender.send(concat_chunks(&take(&mut self.chunks)).map(Some)).is_ok();
        if is_connected { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    }
}

fn concat_chunks(chunks: &[ArrayData]) -> Result<RecordBatch, StreamError> {
    let mut concatenated =
        MutableArrayData::new(chunks.iter().collect(), false, chunks.iter().map(ArrayData::len).sum());
    for (chunk_index, chunk) in chunks.iter().enumerate() {
        concatenated
            .try_extend(chunk_index, 0, chunk.len())
            .map_err(|error| StreamError::Internal(error.to_string()))?;
    }
    Ok(StructArray::from(concatenated.freeze()).into())
}

/// The record batches of one search execution. The search starts lazily on the first read, because DuckDB opens streams
/// only to get their schema. Dropping the stream cancels the search.
pub struct BatchStream {
    monitor: Arc<SignalMonitor>,
    pending_task: Option<Box<dyn FnOnce() + Send>>,
    receiver: Option<Receiver<Message>>,
    /// The source text for rendering a query error.
    query: String,
}

impl BatchStream {
    pub fn new(
        threads: Option<NonZeroUsize>,
        query: &str,
        search: impl FnOnce(Options, &mut BatchSender) -> aixq::Result<()> + Send + 'static,
    ) -> BatchStream {
        let monitor = SignalMonitor::new();
        let (sender, receiver) = mpsc::sync_channel(2);
        let worker_monitor = monitor.clone();
        let run_search = move || {
            let mut batch_sender = BatchSender { sender, chunks: Vec::new(), buffered_bytes: 0 };
            let result =
                search(worker_monitor.build_options(threads), &mut batch_sender).map(|()| batch_sender.flush());
            drop(batch_sender.sender.send(result.map(|_| None).map_err(StreamError::Search)));
        };
        BatchStream { monitor, pending_task: Some(Box::new(run_search)), receiver: Some(receiver), query: query.into() }
    }

    fn receive_batch(&mut self) -> Message {
        if let Some(run_search) = self.pending_task.take() {
            thread::Builder::new().spawn(run_search).map_err(|error| StreamError::Internal(error.to_string()))?;
        }
        let Some(receiver) = self.receiver.take() else { return Ok(None) };
        let monitor = &self.monitor;
        let wait = move || (monitor.receive_message(&receiver), receiver);
        // Some consumers hold the GIL while reading, so it is released during the wait.
        let (message, receiver) =
            if monitor.is_calling_thread() { Python::attach(|py| py.detach(wait)) } else { wait() };
        monitor.check_interrupted().map_err(StreamError::Python)?;
        let batch =
            message.ok_or_else(|| StreamError::Internal("the search thread exited without a result".into()))??;
        match batch {
            Some(_) => self.receiver = Some(receiver),
            None if monitor.is_calling_thread() => monitor.emit_warnings().map_err(StreamError::Python)?,
            None => drop(thread::Builder::new().spawn({
                let monitor = monitor.clone();
                move || drop(monitor.emit_warnings())
            })),
        }
        Ok(batch)
    }

    /// Exports the stream as a `PyCapsule` of the Arrow C stream interface.
    pub fn export(mut self, py: Python, schema: SchemaRef) -> PyResult<Bound<PyCapsule>> {
        let read_next =
            move || self.receive_batch().map_err(|error| ArrowError::ExternalError(self.format_error(error).into()));
        export_stream(py, schema, std::iter::repeat_with(read_next).map_while(Result::transpose))
    }

    /// Formats `error`, since the Arrow C interface carries only a message. A `KeyboardInterrupt` is re-signalled, so
    /// that it is not reported only as the consumer's own error.
    fn format_error(&self, error: StreamError) -> String {
        let message = match error {
            StreamError::Search(aixq::Error::Query(mistake)) => return mistake.render(&self.query),
            StreamError::Search(error) => error.to_string(),
            StreamError::Internal(message) => message,
            StreamError::Python(error) => Python::attach(|py| {
                let message = error.to_string();
                if error.is_instance_of::<PyKeyboardInterrupt>(py) {
                    // SAFETY: it only marks SIGINT as pending, and may be called at any time.
                    unsafe { pyo3::ffi::PyErr_SetInterrupt() };
                }
                message
            }),
        };
        // A C string cannot contain a NUL byte.
        aixq::output::sanitize_for_terminal(&message)
    }

    fn read_next_batch(&mut self) -> PyResult<Option<RecordBatch>> {
        self.receive_batch().map_err(|error| match error {
            StreamError::Search(error) => to_py_error(error, &self.query),
            StreamError::Internal(message) => to_generic_error(message),
            StreamError::Python(error) => error,
        })
    }
}

impl Drop for BatchStream {
    fn drop(&mut self) {
        self.monitor.cancel();
    }
}

pub fn export_stream(
    py: Python,
    schema: SchemaRef,
    batches: impl Iterator<Item = Result<RecordBatch, ArrowError>> + Send + 'static,
) -> PyResult<Bound<PyCapsule>> {
    let stream = FFI_ArrowArrayStream::new(Box::new(RecordBatchIterator::new(batches, schema)));
    PyCapsule::new_with_value(py, stream, c"arrow_array_stream")
}

pub fn export_schema<'py>(py: Python<'py>, schema: &Schema) -> PyResult<Bound<'py, PyCapsule>> {
    PyCapsule::new_with_value(py, FFI_ArrowSchema::try_from(schema).map_err(to_generic_error)?, c"arrow_schema")
}

/// Iterates over the first column of each batch as a list of strings, which requires no Arrow library in Python.
#[pyclass(frozen, module = "aixq._aixq")]
pub struct TextBatches(pub Mutex<BatchStream>);

#[pymethods]
impl TextBatches {
    fn __iter__(this: Py<TextBatches>) -> Py<TextBatches> {
        this
    }

    fn __next__(&self, py: Python) -> PyResult<Option<Vec<String>>> {
        let batch = py.detach(|| self.0.lock().unwrap_or_else(PoisonError::into_inner).read_next_batch())?;
        let texts = batch.as_ref().and_then(|batch| batch.column(0).as_string_opt::<i32>());
        Ok(texts.map(|texts| texts.iter().flatten().map(String::from).collect()))
    }
}

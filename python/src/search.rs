//! Row searches.

use std::sync::{Arc, Mutex, atomic::AtomicBool};

use aixq::{
    Cell, Key, Options, Rows,
    request::{ParsedSearch, SearchRequest},
};
use arrow_array::StructArray;
use arrow_schema::{Field, Schema, SchemaRef};
use pyo3::{prelude::*, types::PyCapsule};

use crate::{
    columns::{Column, EXTRA_COLUMNS},
    errors::{QueryError, convert_error, deserialize_arguments, from_json, to_generic_error, to_json, to_py_error},
    index::Index,
    stream::{BatchStream, TextBatches, export_schema},
};

/// A parsed search with its Arrow columns, independent of any index.
#[pyclass(frozen, module = "aixq._aixq")]
#[derive(Clone)]
pub struct Search {
    parsed: ParsedSearch,
    columns: Vec<Column>,
    schema: SchemaRef,
}

impl Search {
    fn query_text(&self) -> &str {
        &self.parsed.request().query
    }

    fn build_search<'a>(&'a self, index: &'a aixq::Index, options: Options) -> aixq::Search<'a> {
        self.parsed.to_search(index).options(options).with_projection(Column::compute_projection(&self.columns))
    }

    fn create_stream(&self, index: &Index) -> BatchStream {
        let search = self.clone();
        let index_handle = index.clone();
        BatchStream::new(index.threads, self.query_text(), move |options, batch_sender| {
            let build_chunk = |rows: &Rows| {
                let arrays =
                    search.columns.iter().map(|column| column.build_array(rows)).collect::<aixq::Result<_>>()?;
                Ok(StructArray::new(search.schema.fields().clone(), arrays, None))
            };
            search
                .build_search(&index_handle.index, index_handle.extend_options(options))
                .map_chunks(build_chunk, |chunk| Ok(batch_sender.push_chunk(chunk)))
        })
    }
}

/// Resolves the column `name`, and adds the keys that it reads to `projected_keys`. `order_keys` are the keys of the
/// `_order` column.
fn resolve_column(name: &str, order_keys: &[Key], projected_keys: &mut Vec<Key>) -> PyResult<Column> {
    let standard = aixq::Column::ALL.into_iter().map(|column| (column.name(), Column::Standard(column)));
    if let Some(key_index) = projected_keys.iter().position(|key| key.alias() == Some(name)) {
        return Ok(Column::Key(key_index, projected_keys[key_index].kind()));
    }
    Ok(match standard.chain(EXTRA_COLUMNS).find(|(column_name, _)| *column_name == name) {
        Some((_, Column::Order(_))) => {
            Column::Order(order_keys.iter().map(|key| Column::register_key(key.clone(), projected_keys)).collect())
        }
        Some((_, Column::PgnFromMatch)) => {
            Column::register_key(Key::new_start_ply(), projected_keys);
            Column::PgnFromMatch
        }
        Some((_, column)) => column,
        None => {
            let key = Key::parse(name).map_err(|mistake| to_py_error(mistake, name))?;
            let kind = key.kind();
            Column::Key(Column::register_key(key, projected_keys), kind)
        }
    })
}

#[pymethods]
impl Search {
    /// The keys among `hit_column_names` appear only in the `_hit` column.
    #[new]
    fn new(request_json: &str, column_names: Vec<String>, hit_column_names: Vec<String>) -> PyResult<Search> {
        let mut parsed = deserialize_arguments::<SearchRequest>(request_json)?.parse().map_err(convert_error)?;
        if column_names.is_empty() {
            return Err(QueryError::new_err("`columns` must contain at least one column"));
        }
        hit_column_names.iter().try_for_each(|name| resolve_column(name, &[], &mut parsed.show).map(drop))?;
        let order_keys: Vec<Key> = parsed.sort.iter().map(|sort| &sort.by).chain(&parsed.distinct).cloned().collect();
        let columns = column_names
            .iter()
            .map(|name| resolve_column(name, &order_keys, &mut parsed.show))
            .collect::<PyResult<Vec<_>>>()?;
        let build_field = |(name, column): (&String, &Column)| {
            let empty = column.build_array(&Rows::default()).map_err(to_generic_error)?;
            Ok(Field::new(name, empty.data_type().clone(), true))
        };
        let fields = column_names.iter().zip(&columns).map(build_field).collect::<PyResult<Vec<_>>>()?;
        Ok(Search { parsed, columns, schema: Arc::new(Schema::new(fields)) })
    }

    /// The index of the first row of the result among all rows.
    #[getter]
    fn start_row(&self) -> u64 {
        self.parsed.skip
    }

    /// The index after the last row of the result, if there is a limit.
    #[getter]
    fn end_row(&self) -> Option<u64> {
        self.parsed.limit.map(|limit| limit.saturating_add(self.parsed.skip))
    }

    /// Returns the search for all rows before `end_row`, because one shard may contain the whole result.
    fn to_shard_search(&self) -> Search {
        let mut search = self.clone();
        search.parsed.limit = self.end_row();
        search.parsed.skip = 0;
        search
    }

    /// Returns the names of the default columns.
    #[staticmethod]
    fn list_standard_columns() -> Vec<&'static str> {
        aixq::Column::ALL.map(aixq::Column::name).into()
    }

    /// Returns the name after `as`, if `column` is a key with an alias.
    #[staticmethod]
    fn parse_alias(column: &str) -> Option<String> {
        column.contains("as").then(|| Key::parse(column).ok()?.alias().map(Into::into))?
    }

    /// Plans the search without running it, to raise errors early, such as for clocks that `index` lacks.
    fn check_requirements(&self, index: &Index) -> PyResult<()> {
        let cancelled_options = Options { cancel: Some(Arc::new(AtomicBool::new(true))), ..Options::default() };
        match index
            .index
            .game_count()
            .map(|_| self.build_search(&index.index, index.extend_options(cancelled_options)).rows())
        {
            None | Some(Ok(_) | Err(aixq::Error::Cancelled)) => Ok(()),
            Some(Err(error)) => Err(to_py_error(error, self.query_text())),
        }
    }

    fn count_rows(&self, py: Python, index: &Index) -> PyResult<u64> {
        index.run_task(py, self.query_text(), |index, options| self.build_search(index, options).count())
    }

    /// Returns the findings for `index` as JSON, given that all indexes together have `match_count` matches.
    fn collect_findings(&self, py: Python, index: &Index, match_count: u64) -> PyResult<String> {
        to_json(&index.run_task(py, self.query_text(), |index, options| {
            self.build_search(index, options).collect_findings(match_count)
        })?)
    }

    fn open_stream<'py>(&self, py: Python<'py>, index: &Index) -> PyResult<Bound<'py, PyCapsule>> {
        self.create_stream(index).export(py, self.schema.clone())
    }

    fn iter_text_batches(&self, index: &Index) -> TextBatches {
        TextBatches(Mutex::new(self.create_stream(index)))
    }

    fn __arrow_c_schema__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        export_schema(py, &self.schema)
    }

    /// Sorts and deduplicates rows from several indexes. `order_values` is their `_order` column, in shard
    /// order. Returns the indices of the retained rows, in output order.
    fn sort_and_deduplicate(&self, py: Python, order_values: Vec<String>) -> PyResult<Vec<usize>> {
        py.detach(|| {
            let rows = order_values.iter().map(|order| from_json(order)).collect::<PyResult<Vec<Vec<Cell>>>>()?;
            Ok(aixq::Search::arrange_rows(&rows, &self.parsed.sort, self.parsed.distinct.as_ref()))
        })
    }
}

//! Adds and drops materialized queries.

use std::sync::Arc;

use super::IndexWriter;
use crate::{Error, Index, Query, Result, plan::QueryPlan, segment::SegmentReader};

/// Every search parses the materialized queries of its index, so their number and their size are limited.
const MAX_QUERY_COUNT: usize = 64;
const MAX_QUERY_BYTES: usize = 64 << 10;

impl IndexWriter {
    /// Makes the commit store the matches of `query`. Every later commit extends them to the new games, and every search
    /// reads them wherever that query appears in its own.
    pub fn materialize(mut self, query: &str) -> Result<IndexWriter> {
        if query.len() > MAX_QUERY_BYTES {
            return Err(Error::Request(format!("a materialized query is limited to {MAX_QUERY_BYTES} bytes")));
        }
        let parsed = Query::parse(query)?;
        let open_segment = |entry| SegmentReader::open(&self.segments.directory.path, entry).map(Arc::new);
        let index =
            Index::new(None, self.segments.manifest.segments.iter().map(open_segment).collect::<Result<_, _>>()?);
        let plan = QueryPlan::new(&parsed, true, &index, &self.options.options)?;
        if plan.lowering.reads_game_id {
            return Err(Error::Request("cannot materialize a query that reads `game`, which a removal changes".into()));
        }
        if plan.lowering.reads_external_data() {
            return Err(Error::Request("cannot materialize a query that reads a tablebase".into()));
        }
        plan.check_segment_requirements(index.list_segments())?;
        if self.find_materialized(query).is_none() {
            if self.segments.manifest.materialized_queries.len() == MAX_QUERY_COUNT {
                return Err(Error::Request(format!("an index is limited to {MAX_QUERY_COUNT} materialized queries")));
            }
            self.segments.manifest.materialized_queries.push(query.into());
        }
        Ok(self)
    }

    /// Makes the commit delete the stored matches of `query`.
    pub fn drop_materialized(mut self, query: &str) -> Result<IndexWriter> {
        let query_index =
            self.find_materialized(query).ok_or_else(|| Error::Request(format!("`{query}` is not materialized")))?;
        self.segments.manifest.materialized_queries.remove(query_index);
        Ok(self)
    }

    /// Finds the materialized query that has the text or the syntax tree of `query`.
    fn find_materialized(&self, query: &str) -> Option<usize> {
        let parse = |text| Query::parse(text).ok().map(|query| query.tree.pattern);
        let pattern = parse(query);
        let mut texts = self.segments.manifest.materialized_queries.iter();
        texts.position(|text| text == query || pattern.is_some() && parse(text) == pattern)
    }
}

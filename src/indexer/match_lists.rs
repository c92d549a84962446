//! Keeps the match lists of the materialized queries current.

use std::{ops::ControlFlow, sync::Arc};

use aixq_index_format::{MatchListEntry, SegmentEntry};

use super::segment_manager::SegmentManager;
use crate::{
    Index, Options, Result,
    exec::{Collector, CollectorInput, MatchBatch},
    materialized::MaterializedPattern,
    plan::QueryPlan,
    segment::{SegmentReader, aliases::AliasTable, is_player_field, match_list::MatchListBuilder},
};

/// Writes the match lists that the segments of `manifest` lack, and removes the entries of obsolete ones.
pub(super) fn update_match_lists(segments: &mut SegmentManager, options: &Options) -> Result<()> {
    let patterns = MaterializedPattern::list_all(&segments.manifest);
    let index_directory = segments.directory.path.clone();
    let aliases = if patterns.is_empty() { None } else { AliasTable::open(&index_directory)?.map(Arc::new) };
    let alias_fingerprint = aliases.as_ref().map(|table| table.fingerprint);
    let is_valid = |list: &MatchListEntry| {
        patterns.iter().any(|stored| list.is_valid_for(stored.fingerprint, alias_fingerprint))
            && SegmentEntry::build_path(&index_directory, list.id).exists()
    };
    for segment_index in 0..segments.manifest.segments.len() {
        let mut entry = segments.manifest.segments[segment_index].clone();
        entry.match_lists.retain(is_valid);
        for &MaterializedPattern { ref pattern, fingerprint } in &patterns {
            if entry.match_lists.iter().any(|list| list.fingerprint == fingerprint) {
                continue;
            }
            let segment = SegmentReader::open(&index_directory, &entry)?.with_aliases(aliases.clone());
            let index = Index::new(None, vec![Arc::new(segment)]);
            // This query has no requirements, since one segment can lack the clocks or evaluations that others have.
            let plan = QueryPlan::new(&aixq_grammar::Query::from(pattern.clone()).into(), true, &index, options)?;
            let mut builder = MatchListBuilder::default();
            plan.execute(&index, options, &MatchListCollector, |partial| {
                builder.append(partial);
                Ok(ControlFlow::Continue(()))
            })?;
            let id = segments.allocate_file_id();
            let reads_names = plan.lowering.text_matchers.iter().any(|matcher| is_player_field(&matcher.field));
            entry.match_lists.push(MatchListEntry {
                id,
                fingerprint,
                alias_fingerprint: reads_names.then(|| alias_fingerprint.unwrap_or(0)),
                file_checksum: segments.directory.write_segment(id, |file| builder.write(file))?,
            });
        }
        segments.manifest.segments[segment_index] = entry;
    }
    Ok(())
}

struct MatchListCollector;

impl Collector for MatchListCollector {
    type Partial = MatchListBuilder;

    fn start(&self) -> MatchListBuilder {
        MatchListBuilder::default()
    }

    fn select_input(&self, _: &QueryPlan) -> CollectorInput<Self> {
        CollectorInput::Batch(|_, builder: &mut MatchListBuilder, MatchBatch { evaluator, moments, .. }| {
            let batch = evaluator.batch;
            batch.try_for_each_moment(moments, |game_index, moment_index| {
                builder
                    .add_moment(batch.game_ids[game_index], (moment_index - batch.get_span(game_index).start) as u32);
                Ok(())
            })
        })
    }

    fn needs_lookahead(&self) -> bool {
        false
    }
}

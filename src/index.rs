//! The read-only handle to a collection of games.

use std::{
    io::ErrorKind,
    ops::ControlFlow,
    path::{Path, PathBuf},
    sync::Arc,
};

use aixq_index_format::{self as format, Manifest, SegmentEntry};

use crate::{
    Error, Options, Result, SegmentOptions,
    game::Game,
    materialized::MaterializedPattern,
    result_cache::{DEFAULT_CACHE_SIZE, ResultCache},
    segment::{BatchEncoder, EncodedBatch, SegmentBuilder, SegmentReader, aliases::AliasTable},
    source::{self, Input, ReadOptions},
};

/// A higher base game ID is lowered to this, so that adding the ID within an index cannot overflow.
pub(crate) const MAX_BASE_GAME_ID: u64 = 1 << 62;

/// A searchable collection of games: an on-disk index, an in-memory index, or an unindexed Parquet or PGN file that
/// each search scans.
///
/// It is cheap to open and to clone, and supports concurrent searches. It is a snapshot: later commits are visible only
/// in the index that [`refreshed`](Index::refreshed) returns.
#[derive(Clone)]
pub struct Index(pub(crate) Store);

#[derive(Clone)]
pub(crate) enum Store {
    Segments(Arc<SegmentSet>),
    File(Input),
}

#[derive(Clone, Default)]
pub(crate) struct SegmentSet {
    /// The index directory and its manifest. `None` if the index cannot be refreshed from disk.
    pub on_disk: Option<(PathBuf, Manifest)>,
    /// Each segment with the global ID of its first game, in ascending order.
    pub segments: Vec<(u64, Arc<SegmentReader>)>,
    pub materialized_patterns: Arc<[MaterializedPattern]>,
    pub result_cache: Arc<ResultCache>,
}

impl From<SegmentSet> for Index {
    fn from(segment_set: SegmentSet) -> Index {
        Index(Store::Segments(Arc::new(segment_set)))
    }
}

impl Index {
    /// Opens an index directory, or a Parquet or PGN file to search without an index.
    pub fn open(path: impl AsRef<Path>) -> Result<Index> {
        let path = path.as_ref();
        if source::is_game_file(path) && path.is_file() {
            return Ok(Index(Store::File(Input::Path(path.into()))));
        }
        Ok(Index::open_directory(path, &[])?.with_cache_size(DEFAULT_CACHE_SIZE))
    }

    /// Opens the index at `path`, reusing each of `open_segments` that the manifest still lists.
    fn open_directory(path: &Path, open_segments: &[(u64, Arc<SegmentReader>)]) -> Result<Index> {
        let mut manifest = read_manifest(path)?;
        let aliases = AliasTable::open(path)?.map(Arc::new);
        let get_fingerprint = |aliases: &Option<Arc<AliasTable>>| aliases.as_ref().map(|table| table.fingerprint);
        let is_reusable = |segment: &SegmentReader, entry: &SegmentEntry| {
            segment.entry == *entry && get_fingerprint(&segment.aliases) == get_fingerprint(&aliases)
        };
        let open_segment =
            |entry: &SegmentEntry| match open_segments.iter().find(|(_, segment)| is_reusable(segment, entry)) {
                Some((_, segment)) => Ok(segment.clone()),
                None => SegmentReader::open(path, entry).map(|segment| Arc::new(segment.with_aliases(aliases.clone()))),
            };
        loop {
            match manifest.segments.iter().map(open_segment).collect::<Result<Vec<_>, _>>() {
                Ok(segments) => return Ok(Index::new(Some((path.into(), manifest)), segments)),
                // A concurrent writer may have replaced the manifest and deleted a segment. Retry if the manifest
                // changed.
                Err(error) => match read_manifest(path)? {
                    latest_manifest if latest_manifest != manifest => manifest = latest_manifest,
                    _ => return Err(error.into()),
                },
            }
        }
    }

    pub(crate) fn new(on_disk: Option<(PathBuf, Manifest)>, segments: Vec<Arc<SegmentReader>>) -> Index {
        let segments = segments.into_iter().scan(0, |base_game_id, segment| {
            Some((std::mem::replace(base_game_id, *base_game_id + segment.game_count() as u64), segment))
        });
        let materialized_patterns =
            on_disk.iter().flat_map(|(_, manifest)| MaterializedPattern::list_all(manifest)).collect();
        SegmentSet { on_disk, segments: segments.collect(), materialized_patterns, result_cache: Arc::default() }.into()
    }

    /// Returns the same snapshot with an empty result cache of `byte_count` bytes. 0 disables the cache.
    ///
    /// The cache has the games that recent queries matched in each segment, so that counting, paging and grouping the
    /// matches of one query evaluate it once. An opened index has [`DEFAULT_CACHE_SIZE`], which its clones share.
    #[must_use]
    pub fn with_cache_size(self, byte_count: u64) -> Index {
        let Store::Segments(segment_set) = self.0 else { return self };
        SegmentSet { result_cache: Arc::new(ResultCache::new(byte_count)), ..Arc::unwrap_or_clone(segment_set) }.into()
    }

    /// Builds an in-memory index of `games`. Fails if one of them is [invalid](Game::validate).
    pub fn from_games<'a>(games: impl IntoIterator<Item = &'a Game>, options: SegmentOptions) -> Result<Index> {
        let mut games = games.into_iter().enumerate().peekable();
        let mut builder = SegmentBuilder::new(options);
        let mut segments = Vec::new();
        while games.peek().is_some() {
            let mut run = EncodedBatch::default();
            for (game_index, game) in games.by_ref().take(options.max_game_count.clamp(1, 4096)) {
                game.validate().map_err(|cause| Error::Request(format!("invalid game {game_index}: {cause}")))?;
                run.add_game(game);
            }
            if !builder.has_capacity_for(&run) {
                segments.push(Arc::new(builder.finish_in_memory()?));
            }
            builder.push(run);
        }
        if builder.game_count() > 0 {
            segments.push(Arc::new(builder.finish_in_memory()?));
        }
        Ok(Index::new(None, segments))
    }

    /// Reopens the index at its latest commit. Unchanged segments reuse their memory maps, and an unchanged index its cache.
    pub fn refreshed(&self) -> Result<Index> {
        let Some(SegmentSet { on_disk: Some((path, manifest)), segments, result_cache, .. }) = self.segment_set()
        else {
            return Ok(self.clone());
        };
        let latest = Index::open_directory(path, segments)?;
        let list_readers =
            |index: &Index| Vec::from_iter(index.list_segments().iter().map(|(_, segment)| Arc::as_ptr(segment)));
        let latest_manifest = latest.segment_set().and_then(|segment_set| Some(&segment_set.on_disk.as_ref()?.1));
        let is_unchanged = latest_manifest == Some(manifest) && list_readers(&latest) == list_readers(self);
        Ok(if is_unchanged { self.clone() } else { latest.with_cache_size(result_cache.capacity) })
    }

    /// Loads an unindexed file into an in-memory index, for repeated searches. Any other index is cloned.
    pub fn load_into_memory(&self, options: &Options) -> Result<Index> {
        let Store::File(input) = &self.0 else { return Ok(self.clone()) };
        let mut builder = SegmentBuilder::new(SegmentOptions::default());
        let mut segments = Vec::new();
        options.get_or_create_pool()?.install(|| {
            source::read(input, &ReadOptions::default(), &BatchEncoder, |run, report| {
                options.check_interrupted()?;
                options.report_skipped(&report);
                if !builder.has_capacity_for(&run) {
                    segments.push(Arc::new(builder.finish_in_memory()?));
                }
                builder.push(run);
                Ok::<_, Error>(ControlFlow::Continue(()))
            })?;
            segments.push(Arc::new(builder.finish_in_memory()?));
            Ok(Index::new(None, segments))
        })
    }

    /// The directory or file that was opened, or `None` for an in-memory index.
    pub fn path(&self) -> Option<&Path> {
        match &self.0 {
            Store::Segments(segments) => segments.on_disk.as_ref().map(|(path, _)| path.as_path()),
            Store::File(Input::Path(path)) => Some(path),
            Store::File(Input::Stdin | Input::Remote(_)) => None,
        }
    }

    /// Returns a view of the same games whose IDs start at `base_game_id`, which is capped at 2^62.
    ///
    /// Results from shards with disjoint ID ranges can be merged. [`refreshed`](Index::refreshed) has no effect on the
    /// view. An unindexed file is returned unchanged.
    #[must_use]
    pub fn with_base_game_id(&self, base_game_id: u64) -> Index {
        let Some(SegmentSet { segments, result_cache, .. }) = self.segment_set() else { return self.clone() };
        let rebase = |(segment_base, segment): &(u64, Arc<SegmentReader>)| {
            (segment_base - segments[0].0 + base_game_id.min(MAX_BASE_GAME_ID), segment.clone())
        };
        self.with_segments(segments.iter().map(rebase).collect()).with_cache_size(result_cache.capacity)
    }

    /// Returns a view of some of the segments of this index.
    pub(crate) fn with_segments(&self, segments: Vec<(u64, Arc<SegmentReader>)>) -> Index {
        let result_cache = self.segment_set().map(|segment_set| segment_set.result_cache.clone()).unwrap_or_default();
        SegmentSet { on_disk: None, segments, materialized_patterns: self.get_materialized_patterns(), result_cache }
            .into()
    }

    pub(crate) fn get_materialized_patterns(&self) -> Arc<[MaterializedPattern]> {
        self.segment_set().map(|segment_set| segment_set.materialized_patterns.clone()).unwrap_or_default()
    }

    /// Each segment with the ID of its first game. An unindexed file has none.
    pub(crate) fn list_segments(&self) -> &[(u64, Arc<SegmentReader>)] {
        self.segment_set().map_or(&[], |segment_set| &segment_set.segments)
    }

    /// The alias table that the segments share. For an index without segments, it is read from the directory.
    pub(crate) fn get_alias_table(&self) -> Option<Arc<AliasTable>> {
        match self.segment_set()?.segments.first() {
            Some((_, segment)) => segment.aliases.clone(),
            None => AliasTable::open(self.path()?).ok()?.map(Arc::new),
        }
    }

    pub(crate) fn segment_set(&self) -> Option<&SegmentSet> {
        if let Store::Segments(segments) = &self.0 { Some(segments) } else { None }
    }

    /// The number of games, or `None` for an unindexed file.
    pub fn game_count(&self) -> Option<u64> {
        Some(self.segment_set()?.segments.iter().map(|(_, segment)| segment.game_count() as u64).sum())
    }

    /// Reads the game with ID `game_id`. Returns `None` if the ID is out of range or the file is unindexed.
    pub fn read_game(&self, game_id: u64) -> Result<Option<Game>> {
        let segments = self.list_segments();
        let containing_segment = segments.get(
            segments.partition_point(|(base_game_id, segment)| base_game_id + segment.game_count() as u64 <= game_id),
        );
        let Some((base_game_id, segment)) = containing_segment.filter(|(base_game_id, _)| *base_game_id <= game_id)
        else {
            return Ok(None);
        };
        let mut game = Game::default();
        segment.open_game_reader()?.read((game_id - base_game_id) as u32, &mut game)?;
        segment.replay_plies(&mut game.start.clone().unwrap_or_default(), &game.plies)?;
        Ok(Some(game))
    }
}

fn read_manifest(path: &Path) -> Result<Manifest> {
    Manifest::read(path).map_err(|error| match &*error {
        format::Error::Io { cause, .. } if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Error::NoIndex(path.into())
        }
        _ => error.into(),
    })
}

//! Each kind of part round-trips, and corrupt files are rejected.

use std::{assert_matches, fs, io, path::Path};

use aixq_index_format::{
    BlockCache, CompressedStream, Dictionary, Error, FORMAT_VERSION, Feature, FileChecksum, IntegerColumn, Interner,
    Manifest, Offsets, PartId, PostingLists, PostingListsBuilder, SegmentEntry, SegmentFile, SegmentWriter,
    SourceEntry, SparseOffsets,
};
use fastrand::Rng;

fn write_segment(write: impl FnOnce(&mut SegmentWriter<Vec<u8>>) -> io::Result<()>) -> (Vec<u8>, FileChecksum) {
    let mut writer = SegmentWriter::new(Vec::new());
    write(&mut writer).unwrap();
    writer.finish().unwrap()
}

fn build_verified_segment(write: impl FnOnce(&mut SegmentWriter<Vec<u8>>) -> io::Result<()>) -> SegmentFile {
    let (bytes, checksum) = write_segment(write);
    let file = SegmentFile::from_bytes(Path::new("test"), &bytes, checksum).unwrap();
    file.verify_checksums().unwrap();
    file
}

#[test]
fn parts_of_any_size_round_trip() {
    for len in [0, 1, 63, 64, 65, (1 << 19) - 64, 1 << 19, 1_200_000] {
        let values: Vec<u32> = (0..len).collect();
        let file = build_verified_segment(|writer| {
            writer.write_part(PartId::Plies, |part| part.push(&values[..]))?;
            writer.write_part(PartId::Clocks, |part| part.push_each(values.iter().copied()))
        });
        for id in [PartId::Plies, PartId::Clocks] {
            let part = file.get_part(id).unwrap();
            assert!(part.get_all::<u32>().unwrap() == values);
            assert!(part.get_value::<u32>(len as usize).is_err() && part.get_value::<u32>(usize::MAX).is_err());
        }
        assert!(file.get_part(PartId::Tags).unwrap().is_empty());
        assert!(file.iter_part_sizes().unwrap().eq([("plies", 4 * u64::from(len)), ("clocks", 4 * u64::from(len))]));
    }
}

#[test]
fn integer_columns_round_trip_at_width_boundaries() {
    for min_value in [-5_000_000_000, -1, 0, 1800] {
        for span in [0, 254, 255, 65_534, 65_535, (1 << 32) - 2, (1 << 32) - 1, 1 << 50] {
            let values = [Some(min_value + span), None, Some(min_value), Some(min_value + span / 2)];
            let file = build_verified_segment(|writer| writer.write_integer_column(PartId::Year, values.into_iter()));
            let column = IntegerColumn::new(file.get_part(PartId::Year).unwrap()).unwrap();
            assert_eq!([0, 1, 2, 3].map(|row| column.get(row).unwrap()), values);
            assert_eq!(column.encode_range(i64::MIN..=i64::MAX), 1..=column.max_code());
            assert!(column.encode_range(i64::MIN..=min_value - 1).is_empty());
        }
    }
    let file = build_verified_segment(|writer| writer.write_integer_column(PartId::Year, [None].into_iter()));
    assert_eq!(IntegerColumn::new(file.get_part(PartId::Year).unwrap()).unwrap().get(0).unwrap(), None);
}

#[test]
fn scaled_column_rounds_ranges_inward() {
    let file = build_verified_segment(|writer| writer.write_integer_column(PartId::Year, (-2..=2).map(Some)));
    let column = IntegerColumn::new(file.get_part(PartId::Year).unwrap()).unwrap().with_scale(1000);
    let select = |range| column.encode_range(range).filter_map(|code| column.decode_value(code)).collect::<Vec<_>>();
    assert_eq!(select(-1999..=1999), [-1000, 0, 1000]);
    assert_eq!(select(1000..=2000), [1000, 2000]);
    assert!(select(1..=999).is_empty());
}

#[test]
fn offsets_and_dictionaries_round_trip() {
    let mut names = Interner::default();
    assert_eq!(["Tal", "Hübner", "Tal", ""].map(|name| names.intern(name.as_bytes())), [0, 1, 0, 2]);
    let file = build_verified_segment(|writer| {
        writer
            .write_offsets(PartId::PlyOffsets, [2, 0, 3].into_iter())
            .and_then(|()| writer.write_dictionary(PartId::White, &names))
    });
    let rows = Offsets(file.get_part(PartId::PlyOffsets).unwrap());
    let names = Dictionary::new(&file, PartId::White).unwrap();
    assert_eq!([0, 1, 2].map(|row| rows.get_range(row).unwrap()), [0..2, 2..2, 2..5]);
    assert!(names.iter_texts().unwrap().eq(["Tal", "Hübner", ""]));
    assert!(names.get_text(1).unwrap() == "Hübner" && names.get(3).is_err());
}

#[test]
fn sparse_offsets_round_trip() {
    let mut rng = Rng::with_seed(2);
    for density in [0.0, 0.003, 0.5, 1.0] {
        let lengths: Vec<usize> = (0..2000).map(|_| if rng.f64() < density { rng.usize(1..9) } else { 0 }).collect();
        let rows = lengths.iter().copied().enumerate().filter(|&(_, len)| len > 0);
        let file = build_verified_segment(|writer| writer.write_sparse_offsets(PartId::Depths, rows));
        let offsets = SparseOffsets::new(&file, PartId::Depths).unwrap();
        let mut end = 0;
        for (row, len) in lengths.into_iter().enumerate() {
            assert_eq!(offsets.get_range(row).unwrap(), if len == 0 { 0..0 } else { end..end + len });
            end += len;
        }
        assert_eq!(offsets.is_empty(), end == 0);
    }
}

#[test]
fn compressed_stream_reads_ranges_across_blocks() {
    let mut rng = Rng::with_seed(4);
    for len in [1, 32_767, 32_768, 32_769, 200_000] {
        let bytes: Vec<u8> = (0..len).map(|_| rng.u8(..4)).collect();
        let file = build_verified_segment(|writer| {
            writer.write_compressed_stream(PartId::Annotations, bytes.chunks(50_000), 1)
        });
        let stream = CompressedStream::new(&file, PartId::Annotations).unwrap();
        let mut cache = BlockCache::default();
        for _ in 0..20 {
            let start = rng.usize(..len);
            let range = start..rng.usize(start..=len);
            assert!(stream.read(range.clone(), &mut cache).unwrap() == bytes[range]);
        }
        assert!(stream.read(0..len, &mut cache).unwrap() == bytes);
        assert_matches!(*stream.read(0..len + 1, &mut cache).unwrap_err(), Error::Corrupt { .. });
    }
}

#[test]
fn posting_lists_of_any_density_round_trip() {
    let mut rng = Rng::with_seed(1);
    for game_count in [1, 63, 64, 1000, 65_536, 150_000] {
        let sample_game_ids = |density| (0..game_count as u32).filter(|_| rng.f64() < density).collect::<Vec<_>>();
        let mut posting_lists = [0.0, 1e-4, 0.01, 0.03, 0.0325, 0.0625, 0.5, 1.0].map(sample_game_ids).to_vec();
        posting_lists.extend([vec![0], vec![game_count as u32 - 1]]);
        let to_bitset = |game_ids: &[u32]| {
            let mut bits = vec![0u64; usize::div_ceil(game_count, 64)];
            game_ids.iter().for_each(|&game_id| bits[game_id as usize / 64] |= 1 << (game_id % 64));
            bits
        };
        let mut builders = [PostingListsBuilder::new(game_count), PostingListsBuilder::new(game_count)];
        for game_ids in &posting_lists {
            builders[0].push(game_ids);
            builders[1].push_bits(&to_bitset(game_ids));
        }
        let file = build_verified_segment(|writer| writer.write_posting_lists(PartId::Facts, &builders));
        let reader = PostingLists::new(&file, PartId::Facts, game_count).unwrap();
        assert_eq!(reader.key_count(), 2 * posting_lists.len());
        for (key, game_ids) in posting_lists.iter().chain(&posting_lists).enumerate() {
            let posting_list = reader.get_list(key).unwrap();
            let mut bits = to_bitset(&[]);
            reader.union_into(posting_list, &mut bits).unwrap();
            assert!(
                posting_list.game_count() == game_ids.len() && bits == to_bitset(game_ids),
                "list {key} of {game_count} games"
            );
        }
    }
}

#[test]
fn every_bit_flip_and_truncation_is_detected() {
    let values: Vec<u64> = (0..100).collect();
    let (bytes, checksum) = write_segment(|writer| writer.write_part(PartId::Plies, |part| part.push(&values[..])));
    let open_segment = |bytes: &[u8]| SegmentFile::from_bytes(Path::new("flipped"), bytes, checksum);
    for bit in 0..8 * bytes.len() {
        let mut flipped = bytes.clone();
        flipped[bit / 8] ^= 1 << (bit % 8);
        let result = open_segment(&flipped).and_then(|file| {
            assert!(
                file.get_part(PartId::Plies)
                    .and_then(|part| part.get_all::<u64>())
                    .ok()
                    .is_none_or(|actual| actual == values)
            );
            file.verify_checksums()
        });
        assert!(result.unwrap_err().to_string().starts_with("flipped is corrupt"));
    }
    assert!((0..bytes.len()).all(|len| open_segment(&bytes[..len]).is_err()));
}

#[test]
fn different_segment_of_equal_size_is_rejected() {
    let [(_, checksum), (other_bytes, _)] =
        [1u8, 2].map(|value| write_segment(|writer| writer.write_part(PartId::Plies, |part| part.push(&value))));
    assert!(
        other_bytes.len() as u64 == checksum.byte_count
            && SegmentFile::from_bytes(Path::new("test"), &other_bytes, checksum).is_err()
    );
}

#[test]
fn manifest_round_trips_and_newer_version_is_rejected() {
    let directory = tempfile::tempdir().unwrap();
    let mut manifest = Manifest::default();
    let index_path = directory.path();
    let (_, checksum) = write_segment(|_| Ok(()));
    manifest.segments.push(SegmentEntry {
        id: 7,
        game_count: 2,
        ply_count: 80,
        build_memory: 3000,
        file_checksum: checksum,
        features: Some([Feature::FactIndex].into_iter().collect()),
        match_lists: Vec::new(),
    });
    let sources = [SourceEntry { path: Some("two\nlines.pgn".into()), ..SourceEntry::default() }];
    manifest.set_sources(&sources);
    fs::write(Manifest::build_path(index_path), manifest.to_bytes()).unwrap();
    assert_eq!(Manifest::read(index_path).unwrap(), manifest);
    assert_eq!(manifest.parse_sources(index_path).unwrap(), sources);

    let text = String::from_utf8(manifest.to_bytes()).unwrap();
    fs::write(Manifest::build_path(index_path), text.replacen(&FORMAT_VERSION.to_string(), "99", 1)).unwrap();
    assert_matches!(*Manifest::read(index_path).unwrap_err(), Error::Version { found: 99, .. });
}

#[test]
fn unknown_feature_is_readable_but_not_writable() {
    let json = r#"{"segments":[{"id":3,"games":2,"plies":80,"memory":9,"seal":{"bytes":8,"checksum":1},"features":["facts","later"]}],"next_id":4}"#;
    let manifest: Manifest = serde_json::from_str(json).unwrap();
    assert_eq!(serde_json::to_string(&manifest).unwrap(), json);
    let features = manifest.segments[0].features.as_ref().unwrap();
    assert!(features.contains(Feature::FactIndex) && !features.contains(Feature::MaterialIndex));
    let error = manifest.check_writable(Path::new("index")).unwrap_err();
    assert_matches!(*error, Error::UnknownFeature { ref name, .. } if name == "later");
}

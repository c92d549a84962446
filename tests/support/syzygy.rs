//! Writes small Syzygy files. The format has a special case for a table with one value for each side to move, which
//! takes 80 bytes. The values are thus approximate: a stalemate has the value of the other positions.

use std::{fs, path::Path};

use shakmaty::{Chess, Role};
use shakmaty_syzygy::{Syzygy, Wdl};

/// The pawnless tables for three pieces, and two for four. KRvKN has only wins that the fifty-move rule prevents.
pub const TABLES: [(&str, Wdl); 6] = [
    ("KQvK", Wdl::Win),
    ("KRvK", Wdl::Win),
    ("KBvK", Wdl::Draw),
    ("KNvK", Wdl::Draw),
    ("KQvKR", Wdl::Win),
    ("KRvKN", Wdl::CursedWin),
];

/// Writes the WDL and DTZ files of the pawnless, asymmetric material `name`. Its first side always has `result`, unless
/// a capture is better for the side to move, and has a DTZ of 1 when it is to move.
fn write_table(directory: &Path, name: &str, result: Wdl) {
    const SINGLE_VALUE_FLAG: u8 = 0x80;
    let (white, black) = name.split_once('v').unwrap();
    let encode_role = |letter: char| Role::from_char(letter).unwrap() as u8;
    // Each piece has a nibble for either side to move.
    let pieces = white.chars().map(encode_role).chain(black.chars().map(|letter| 8 + encode_role(letter)));
    let pieces = Vec::from_iter(pieces.map(|piece| piece << 4 | piece));
    let values = [result, -result].map(|wdl| [SINGLE_VALUE_FLAG, (wdl as i8 + 2) as u8]);
    for table_type in [Chess::TBW, Chess::TBZ] {
        // The layout byte says that the sides differ, and the order byte that the leading pieces come first.
        let mut bytes = [&table_type.magic[..], &[(pieces.len() as u8) << 4 | 1, 0], &pieces].concat();
        bytes.resize(bytes.len().next_multiple_of(2), 0);
        bytes.extend(values.as_flattened());
        bytes.resize(80, 0);
        fs::write(directory.join(name).with_extension(table_type.ext), bytes).unwrap();
    }
}

/// Writes the files of [`TABLES`].
pub fn write_tables(directory: &Path) {
    fs::create_dir_all(directory).unwrap();
    TABLES.into_iter().for_each(|(name, result)| write_table(directory, name, result));
}

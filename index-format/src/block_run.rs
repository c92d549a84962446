//! Verifies consecutive blocks in one pass. The CRC of a short block is bound by the latency of one instruction, while
//! that of a long run is computed several times faster in parallel streams.

use crc_fast::crc32_iscsi;

use crate::layout::BLOCK_SIZE;

/// The CRC-32C polynomial, bit-reversed.
const POLYNOMIAL: u32 = 0x82f6_3b78;

/// The linear map from the CRC of some bytes to its contribution to the CRC of those bytes and one more block, as a table
/// for each byte of its argument.
static SHIFT_TABLES: [[u32; 256]; 4] = {
    let mut tables = [[0; 256]; 4];
    let mut bit = 0;
    while bit < 32 {
        let mut shifted: u32 = 1 << bit;
        let mut step = 0;
        while step < 8 * BLOCK_SIZE {
            shifted = shifted >> 1 ^ POLYNOMIAL & (shifted & 1).wrapping_neg();
            step += 1;
        }
        let mut byte = 0;
        while byte < 256 {
            tables[bit / 8][byte] ^= shifted * (byte as u32 >> (bit % 8) & 1);
            byte += 1;
        }
        bit += 1;
    }
    tables
};

/// Whether the CRC of `blocks` is the one that follows from the `checksums` of the individual blocks.
#[inline]
pub(crate) fn matches_checksums(blocks: &[u8], checksums: &[[u8; 4]]) -> bool {
    let append_block = |crc: u32, checksum: &[u8; 4]| {
        let entries = SHIFT_TABLES.iter().zip(crc.to_le_bytes()).map(|(table, byte)| table[usize::from(byte)]);
        entries.fold(u32::from_le_bytes(*checksum), |left, right| left ^ right)
    };
    crc32_iscsi(blocks) == checksums.iter().fold(0, append_block)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_matches_only_if_its_bytes_and_checksums_are_intact() {
        let mut rng = fastrand::Rng::with_seed(1);
        for block_count in [1, 2, 3, 64] {
            let mut bytes = Vec::from_iter((0..block_count * BLOCK_SIZE).map(|_| rng.u8(..)));
            let mut checksums = Vec::from_iter(bytes.chunks(BLOCK_SIZE).map(|block| crc32_iscsi(block).to_le_bytes()));
            assert!(matches_checksums(&bytes, &checksums));
            checksums[0][1] ^= 4;
            assert!(!matches_checksums(&bytes, &checksums));
            checksums[0][1] ^= 4;
            bytes[rng.usize(..block_count * BLOCK_SIZE)] ^= 1;
            assert!(!matches_checksums(&bytes, &checksums));
        }
    }
}

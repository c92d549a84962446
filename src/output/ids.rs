//! The `ids` format: a game id and a ply per row. Generic integer formatting would take longer than finding the row.

use std::fmt::NumBuffer;

use crate::{Result, Rows};

pub(super) fn encode_ids(rows: &Rows) -> Result<Vec<u8>> {
    let mut text = Vec::with_capacity(12 * rows.len() + 16);
    for row in rows.iter() {
        push_number(row.game(), b'\t', &mut text);
        push_number(row.ply().into(), b'\n', &mut text);
    }
    Ok(text)
}

/// Appends `number` in decimal, then `separator`. Up to seven digits are computed in parallel (SWAR) and stored as one
/// `u64`.
#[inline(always)]
fn push_number(number: u64, separator: u8, text: &mut Vec<u8>) {
    if number >= 10_000_000 {
        text.extend_from_slice(number.format_into(&mut NumBuffer::new()).as_bytes());
        return text.push(separator);
    }
    // Each step splits every lane in two, dividing by a multiplication and a shift.
    let four_digit_lanes = (number / 10_000) | (number % 10_000) << 32;
    let hundreds = (four_digit_lanes * 10_486) >> 20 & 0x7f_0000_007f;
    let two_digit_lanes = hundreds | (four_digit_lanes - 100 * hundreds) << 16;
    let tens = (two_digit_lanes * 103) >> 10 & 0x000f_000f_000f_000f;
    let digits = tens | (two_digit_lanes - 10 * tens) << 8;
    let leading_zero_count = (digits | 1 << 56).trailing_zeros() as usize / 8;
    let word = ((digits | 0x3030_3030_3030_3030) >> 8 | u64::from(separator) << 56) >> (8 * (leading_zero_count - 1));
    text.extend(word.to_le_bytes());
    text.truncate(text.len() + 1 - leading_zero_count);
}

#[cfg(test)]
mod tests {
    #[test]
    fn push_number_matches_std_formatting() {
        for number in (0..20_000).chain((20_000..10_100_000).step_by(997)).chain([9_999_999, 10_000_000, u64::MAX]) {
            let mut text = b"x".to_vec();
            super::push_number(number, b'\n', &mut text);
            assert_eq!(text, format!("x{number}\n").as_bytes());
        }
    }
}

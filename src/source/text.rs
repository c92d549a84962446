//! Decodes a whole text file, such as a table that a spreadsheet has saved.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};

/// Decodes `bytes` in the encoding of their byte order mark, else as UTF-8, else in the most probable legacy encoding.
pub(crate) fn decode_text(bytes: &[u8]) -> Cow<'_, str> {
    let mut encoding = UTF_8;
    if Encoding::for_bom(bytes).is_none() && str::from_utf8(bytes).is_err() {
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(bytes, true);
        encoding = detector.guess(None, Utf8Detection::Deny);
    }
    encoding.decode(bytes).0
}

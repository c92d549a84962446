//! Piece letters in languages other than English.

/// The letters of the king, queen, rook, bishop and knight.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Language([&'static str; 5]);

const ENGLISH_LETTERS: [&str; 5] = ["K", "Q", "R", "B", "N"];

pub(super) const DUTCH: Language = Language(["K", "D", "T", "L", "P"]);

/// The languages in order of preference, for a game that is legal in several.
pub(super) const LANGUAGES: [Language; 16] = [
    Language(["K", "D", "T", "L", "S"]), // German, Scandinavian, Croatian
    Language(["R", "D", "T", "F", "C"]), // French
    Language(["R", "D", "T", "A", "C"]), // Spanish, Italian, Catalan
    DUTCH,
    Language(["R", "D", "T", "B", "C"]),  // Portuguese
    Language(["Кр", "Ф", "Л", "С", "К"]), // Russian, Ukrainian
    Language(["K", "H", "W", "G", "S"]),  // Polish
    Language(["K", "D", "V", "S", "J"]),  // Czech, Slovak
    Language(["K", "V", "B", "F", "H"]),  // Hungarian
    Language(["R", "D", "T", "N", "C"]),  // Romanian
    Language(["K", "D", "T", "L", "R"]),  // Finnish
    Language(["K", "L", "V", "O", "R"]),  // Estonian
    Language(["K", "D", "H", "B", "R"]),  // Icelandic
    Language(["Ş", "V", "K", "F", "A"]),  // Turkish
    Language(["Ρ", "Β", "Π", "Α", "Ι"]),  // Greek
    Language(["R", "M", "B", "G", "K"]),  // Indonesian
];

impl Language {
    /// Translates the piece letter and the promotion letter of the move `token` to English. Returns `None` if it has an
    /// English letter that this language lacks.
    pub(super) fn translate_move(self, token: &str) -> Option<String> {
        if is_castling(token) {
            return Some(token.to_owned());
        }
        let mut translation = String::new();
        let mut rest = token;
        while let Some(character) = rest.chars().next() {
            match self.0.iter().position(|letter| rest.starts_with(letter)) {
                Some(role_index) => {
                    translation.push_str(ENGLISH_LETTERS[role_index]);
                    rest = &rest[self.0[role_index].len()..];
                }
                None if "KQRBN".contains(character) => return None,
                None => {
                    translation.push(character);
                    rest = &rest[character.len_utf8()..];
                }
            }
        }
        Some(translation)
    }
}

fn is_castling(token: &str) -> bool {
    token.starts_with("O-") || token.starts_with("OO")
}

/// Whether `token` is a piece letter in any language.
pub(super) fn is_piece_letter(token: &str) -> bool {
    ENGLISH_LETTERS.contains(&token) || LANGUAGES.iter().any(|language| language.0.contains(&token))
}

/// Whether the move `token` has a capital letter that is not one of the five English piece letters.
pub(super) fn has_foreign_letter(token: &str) -> bool {
    !is_castling(token) && token.contains(|character: char| character.is_uppercase() && !"KQRBNZ".contains(character))
}

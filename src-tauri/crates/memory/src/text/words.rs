//! Splitting text into words, the same way for notes and for queries.
//!
//! A change here changes what indexes hold, so it goes with a new `FORMAT` in `local::index`.

use std::{ops::Range, sync::LazyLock};

use frostem::{Algorithm, Stemmer};
use regex::Regex;
use unicode_normalization::UnicodeNormalization;

use super::english;

/// Scripts that put no spaces between words, or none before their particles.
const UNSPACED: &str = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}ーｰ";
/// Longer runs are encoded data, not words.
const MAX_WORD_BYTES: usize = 128;

static WORD: LazyLock<Regex> = LazyLock::new(|| {
    let character = format!(r"[{UNSPACED}][\p{{M}}\u1160-\u11FFﾞﾟ]*");
    let letters = format!(r"[\p{{L}}\p{{N}}--{UNSPACED}][\p{{L}}\p{{N}}\p{{M}}--{UNSPACED}]*");
    Regex::new(&format!(r"[A-Za-z](?:\+\+|#)|{character}|{letters}")).expect("the pattern is valid")
});

pub struct Word {
    /// Where it stands in the text, in bytes.
    pub range: Range<usize>,
    /// In lower case and without accents.
    pub folded: String,
    pub stem: String,
}

/// Each character of an unspaced script is a word, and so are `c++` and `f#`.
pub fn words(text: &str) -> impl Iterator<Item = Word> {
    let stemmer = Stemmer::new(Algorithm::English);
    WORD.find_iter(text).filter(|found| found.len() <= MAX_WORD_BYTES).map(move |found| {
        let folded = fold(found.as_str());
        let stem = stemmer.stem(english::base_form(&folded)).into_owned();
        Word { range: found.range(), folded, stem }
    })
}

pub fn is_unspaced(word: &str) -> bool {
    static START: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(&format!("^[{UNSPACED}]")).expect("the pattern is valid"));
    !word.is_ascii() && START.is_match(word)
}

/// Lower case without accents. Marks that make another letter, such as the dots of が, stay.
pub fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let mut folded = String::with_capacity(text.len());
    let bare = text.nfkd().filter(|mark| !matches!(mark, '\u{300}'..='\u{36F}')).nfc();
    for letter in bare.flat_map(char::to_lowercase) {
        match letter {
            'ß' => folded.push_str("ss"),
            'æ' => folded.push_str("ae"),
            'œ' => folded.push_str("oe"),
            'ø' => folded.push('o'),
            'ł' => folded.push('l'),
            'đ' => folded.push('d'),
            'ı' => folded.push('i'),
            'ς' => folded.push('σ'),
            _ => folded.push(letter),
        }
    }
    folded
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_word_share_a_stem() {
        for (text, stems) in [
            ("Deciding, decided; DECIDES", "decid decid decid"),
            ("bought buying children", "buy buy child"),
            ("Café cafe\u{301} ＣＡＦＥ", "cafe cafe cafe"),
            ("Straße Łódź İzmir", "strass lodz izmir"),
            ("C++ c# notepad++ c++17", "c++ c# notepad c++ 17"),
            ("snake_case it's", "snake case it s"),
            ("東京のAPIガ ｶﾞ カ\u{3099}", "東 京 の api ガ ガ ガ"),
            ("한글 \u{1112}\u{1161}\u{11AB}", "한 글 한"),
        ] {
            assert_eq!(Vec::from_iter(words(text).map(|word| word.stem)).join(" "), stems);
        }
    }
}

//! Text: the words in it, the query, and how well a note meets the query. No I/O.

mod english;
pub mod markdown;
pub mod matching;
pub mod query;
pub mod words;

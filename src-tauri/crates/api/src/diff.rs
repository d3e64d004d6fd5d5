//! The difference of two versions of a file, ready to show: its secrets are masked.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct Diff {
    /// Each run of changes, with a few lines around it. None if every line is the same.
    pub hunks: Vec<Vec<DiffLine>>,
    /// How many more lines a very long difference has.
    pub omitted: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct DiffLine {
    pub change: LineChange,
    /// From 1, in the old text for a removed line and otherwise in the new.
    pub number: usize,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum LineChange {
    Kept,
    Added,
    Removed,
}

impl LineChange {
    pub fn sign(self) -> char {
        match self {
            Self::Kept => ' ',
            Self::Added => '+',
            Self::Removed => '-',
        }
    }
}

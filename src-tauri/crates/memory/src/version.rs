//! Telling whether a note changed between reading and saving it.

use patchbay_api::{Error, ErrorCode};
use sha2::{Digest, Sha256};

pub fn version_of(content: &str) -> String {
    format!("{:x}", Sha256::digest(content))
}

pub fn changed_since_read() -> Error {
    Error::new(ErrorCode::Conflict, "The note was changed elsewhere since you opened it, so your edit was not saved.")
}

//! The hub's address: an owner-only local socket that derives from the data folder alone, because
//! agents strip `XDG_*` and `TMPDIR` from what they launch.

use std::path::Path;

use sha2::{Digest, Sha256};

#[cfg(unix)]
mod halves;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod platform;

pub use platform::{Listener, ReadHalf, Stream, WriteHalf, connect, split};

/// A short name for a data folder, the same by whichever link it is reached.
pub fn folder_id(data_folder: &Path) -> std::io::Result<String> {
    let digest = Sha256::digest(data_folder.canonicalize()?.as_os_str().as_encoded_bytes());
    Ok(digest[..8].iter().map(|byte| format!("{byte:02x}")).collect())
}

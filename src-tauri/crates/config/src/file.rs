//! Reading and replacing the user's files without ever losing one.

use std::{
    fs::{self, DirBuilder, File, TryLockError},
    io::{self, Read, Write},
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use encoding_rs::UTF_8;
use patchbay_api::Error;

use crate::with_tilde;

/// The size limit of a config, settings or token file: room for thousands of servers.
pub const MAX_BYTES: u64 = 4 << 20;

const LOCK_LIMIT: Duration = Duration::from_secs(45);
const MAX_LINKS: usize = 40;

pub fn read(path: &Path, max_bytes: u64) -> io::Result<Vec<u8>> {
    // Opening a pipe would wait for ever.
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("it is not an ordinary file"));
    }
    let mut bytes = Vec::new();
    File::open(path)?.take(max_bytes + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > max_bytes {
        let message = format!("it is larger than the limit of {} KiB", max_bytes >> 10);
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
    }
    Ok(bytes)
}

pub fn read_text(path: &Path, max_bytes: u64) -> io::Result<String> {
    decode(&read(path, max_bytes)?)
}

/// UTF-8, or what a byte order mark names.
pub fn decode(bytes: &[u8]) -> io::Result<String> {
    let (text, _, malformed) = UTF_8.decode(bytes);
    if malformed || text.contains('\0') {
        return Err(io::Error::new(io::ErrorKind::InvalidData, "it is not UTF-8 text; save it as UTF-8"));
    }
    Ok(text.into_owned())
}

/// Turns "no such file" into `None`.
pub fn if_present<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        outcome => outcome.map(Some),
    }
}

/// Gives `path` new content in one step, keeping its links, owner and permissions. A new file is
/// owner-only.
pub fn replace(path: &Path, content: &[u8]) -> io::Result<()> {
    let target = follow_links(path);
    let folder = target.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    let old = if_present(fs::metadata(&target))?;
    if old.as_ref().is_some_and(|old| old.permissions().readonly()) {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is read-only"));
    }

    let mut new = tempfile::Builder::new().prefix(".patchbay-").suffix(".tmp").tempfile_in(folder)?;
    new.write_all(content)?;
    new.as_file().sync_all()?;
    if let Some(old) = old {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // A rename would cut the file's other names loose. Until the write in place is done,
            // the temporary file holds a whole copy.
            if old.nlink() > 1 {
                return overwrite(&target, content);
            }
            let _ = fchown(new.as_file(), Some(old.uid()), Some(old.gid()));
        }
        new.as_file().set_permissions(old.permissions())?;
    }
    new.persist(&target)?;
    Ok(())
}

/// [`replace`] for a file of secrets, which ends up owner-only whatever it was before.
pub fn replace_private(path: &Path, content: &[u8]) -> io::Result<()> {
    #[cfg(unix)]
    if_present(fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o600)))?;
    replace(path, content)
}

#[cfg(unix)]
fn overwrite(path: &Path, content: &[u8]) -> io::Result<()> {
    let mut file = File::options().write(true).open(path)?;
    file.write_all(content)?;
    file.set_len(content.len() as u64)?;
    file.sync_all()
}

/// Where a path's symbolic links lead, even if nothing is there yet.
pub(crate) fn follow_links(path: &Path) -> PathBuf {
    let step = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_owned()), step).take(MAX_LINKS).last().unwrap_or_default()
}

pub(crate) fn create_private_folder(path: &Path) -> io::Result<()> {
    let mut folder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
    folder.recursive(true).create(path)
}

/// Takes a lock among Patchbay's processes, held until the file is dropped; `None` if it is taken.
pub fn try_lock(path: &Path) -> io::Result<Option<File>> {
    create_private_folder(path.parent().unwrap_or(path))?;
    let file = File::options().create(true).append(true).read(true).open(path)?;
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Err(error),
    }
}

/// Waits for [`try_lock`]. The system's own wait has no limit, and a holder may be suspended.
pub fn lock(path: &Path) -> patchbay_api::Result<File> {
    let began = Instant::now();
    while began.elapsed() < LOCK_LIMIT {
        if let Some(file) = try_lock(path).map_err(cannot("lock", path))? {
            return Ok(file);
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    Err(cannot("lock", path)("another Patchbay program holds it and seems stuck"))
}

/// Words a failure as "Cannot read ~/a/file: reason."
pub fn cannot<E: std::fmt::Display>(verb: &str, path: &Path) -> impl Fn(E) -> Error {
    move |reason| Error::failed(format!("Cannot {verb} {}: {reason}.", with_tilde(path)))
}

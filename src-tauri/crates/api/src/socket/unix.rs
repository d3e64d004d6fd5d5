use std::{
    fs::{self, DirBuilder},
    io,
    os::unix::fs::{DirBuilderExt, MetadataExt},
    path::{Path, PathBuf},
};

use nix::unistd::geteuid;
use tokio::net::UnixListener;
pub use tokio::net::UnixStream as Stream;

pub use super::halves::{ReadHalf, WriteHalf, split};

/// macOS allows 104 bytes, with the closing NUL.
const MAX_PATH_BYTES: usize = 103;

pub async fn connect(data_folder: &Path) -> io::Result<Stream> {
    Stream::connect(address(data_folder)?).await
}

pub struct Listener {
    socket: UnixListener,
    path: PathBuf,
    inode: u64,
}

impl Listener {
    /// Only for the holder of the hub's lock, as it removes the socket that a dead hub left.
    pub fn bind(data_folder: &Path) -> io::Result<Self> {
        let path = address(data_folder)?;
        let _ = fs::remove_file(&path);
        Ok(Self { socket: UnixListener::bind(&path)?, inode: fs::metadata(&path)?.ino(), path })
    }

    /// False once the socket's file has been deleted, as with the whole data folder.
    pub fn is_reachable(&self) -> bool {
        fs::metadata(&self.path).is_ok_and(|found| found.ino() == self.inode)
    }

    pub async fn accept(&self) -> io::Result<Stream> {
        Ok(self.socket.accept().await?.0)
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        if self.is_reachable() {
            let _ = fs::remove_file(&self.path);
        }
    }
}

fn address(data_folder: &Path) -> io::Result<PathBuf> {
    let mut folder = data_folder.canonicalize()?.join("patchbay/run");
    let mut name = "hub.sock".to_owned();
    if folder.join(&name).as_os_str().len() > MAX_PATH_BYTES {
        folder = PathBuf::from(format!("/tmp/patchbay-{}", geteuid()));
        name = format!("{}.sock", super::folder_id(data_folder)?);
    }
    DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;

    // A client sends its whole environment, so it must know that nobody else can be listening.
    let found = fs::symlink_metadata(&folder)?;
    if !found.is_dir() || found.uid() != geteuid().as_raw() || found.mode() & 0o077 != 0 {
        let message = format!("{} is open to other users; remove it", folder.display());
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, message));
    }
    Ok(folder.join(name))
}

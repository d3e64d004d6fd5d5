//! The hub's life: take the lock, serve clients, and end when nobody has needed it for a while.

use std::{
    fs::File,
    io::{self, Write},
    sync::Arc,
    time::Duration,
};

use patchbay_api::{
    HUB_READY, HUB_TAKEN,
    socket::{self, Listener},
};
use patchbay_config::{DataFolder, History, file};
use patchbay_mcp::Guard;
use tokio::{
    task::JoinSet,
    time::{Instant, sleep, sleep_until},
};

use crate::{hub::Hub, session, watch::Watch};

/// Lets a burst of writes end before the files are read.
const SETTLE: Duration = Duration::from_millis(40);
/// After a failed accept, such as when the process is out of files.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// Runs the data folder's hub, unless one runs. The client that started it waits for one line on
/// stdout. `on_start` is called once this process is known to be the hub.
pub async fn run(folder: DataFolder, on_start: impl FnOnce()) -> io::Result<()> {
    // Out of the client's terminal session, so that closing the terminal leaves the hub.
    #[cfg(unix)]
    let _ = nix::unistd::setsid();
    let report = |line: &str| writeln!(io::stdout(), "{line}").unwrap_or_default();
    let Some((mut lock, listener)) = claim(&folder).inspect_err(|error| report(&error.to_string()))? else {
        report(HUB_TAKEN);
        return Ok(());
    };
    on_start();

    // The lock file has content only while a hub runs, so content found in it means a crash.
    let guard = Guard::new(&socket::folder_id(folder.path())?);
    if lock.metadata()?.len() > 0 {
        tracing::warn!("the last hub did not end cleanly; ending what it left running");
        guard.end_leftovers();
    }
    let _ = lock.write_all(b"running\n");
    let hub = Arc::new(Hub::new(folder, guard));
    report(HUB_READY);

    let sessions = serve(&hub, listener).await;
    hub.stop_servers().await;
    let _ = lock.set_len(0);
    // A client takes the end of its connection as proof that a new hub can start.
    drop(lock);
    drop(sessions);
    Ok(())
}

fn claim(folder: &DataFolder) -> io::Result<Option<(File, Listener)>> {
    let lock = file::try_lock(&folder.lock_path("hub"))?;
    lock.map(|lock| Ok((lock, Listener::bind(folder.path())?))).transpose()
}

/// Returns when it is time to end, with the clients that are still connected.
async fn serve(hub: &Arc<Hub>, listener: Listener) -> JoinSet<()> {
    let reloads = tokio::spawn(follow_files(hub.clone()));
    let (mut sessions, mut alone_since, mut changes) = (JoinSet::new(), Instant::now(), hub.changes());
    let mut termination = std::pin::pin!(termination());
    while listener.is_reachable() {
        let next_to_stop = hub.stop_unused_instances();
        tokio::select! {
            accepted = listener.accept() => match accepted {
                Ok(stream) => drop(sessions.spawn(session::serve(hub.clone(), stream))),
                Err(_) => sleep(ACCEPT_PAUSE).await,
            },
            Some(_) = sessions.join_next() => alone_since = Instant::now(),
            _ = changes.changed() => {}
            () = sleep_until(next_to_stop.unwrap_or_else(Instant::now)), if next_to_stop.is_some() => {}
            () = sleep_until(alone_since + hub.idle_time()), if sessions.is_empty() => break,
            () = hub.ending.cancelled() => break,
            () = &mut termination => break,
        }
    }
    reloads.abort();
    sessions
}

async fn follow_files(hub: Arc<Hub>) {
    let mut files = vec![hub.folder.config_path(), hub.folder.settings_path(), hub.folder.lock_path("hub")];
    files.extend(hub.sign_ins.paths());
    files.push(History(&hub.folder).index_path());
    let mut watch = Watch::start(files);
    loop {
        hub.reload().await;
        watch.changed().await;
        sleep(SETTLE).await;
        watch.renew();
    }
}

#[cfg(unix)]
async fn termination() {
    use tokio::signal::unix::{SignalKind, signal};
    match signal(SignalKind::terminate()) {
        Ok(mut terminate) => tokio::select! { _ = terminate.recv() => {}, _ = tokio::signal::ctrl_c() => {} },
        Err(_) => std::future::pending().await,
    }
}

/// Windows has no request to end, and its job objects clean up after a kill.
#[cfg(windows)]
async fn termination() {
    std::future::pending().await
}

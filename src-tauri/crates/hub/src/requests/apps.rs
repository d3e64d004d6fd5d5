use std::{sync::Arc, time::Duration};

use patchbay_api::{
    Error, Handle, Result, Updates,
    apps::{AppChange, Import, ImportPreview, OtherApp, PreviewImport, PreviewWiring, WatchApps, Wire},
};
use patchbay_config::{Apps, FileWatcher};
use tokio::sync::Notify;

use crate::session::Session;

/// Claude Code rewrites its file many times a minute, and it may be large.
const REST: Duration = Duration::from_millis(200);

impl Session {
    async fn apps(&self) -> Result<Apps> {
        let environment = self.hub.environment(&self.client).await;
        Apps::new(&self.hub.folder, move |name| environment.get(name).map(str::to_owned))
    }

    async fn read_apps<T: Send + 'static>(&self, read: impl FnOnce(&Apps) -> Result<T> + Send + 'static) -> Result<T> {
        let apps = self.apps().await?;
        let outcome = tokio::task::spawn_blocking(move || read(&apps)).await;
        outcome.unwrap_or_else(|error| Err(Error::failed(format!("Reading other apps stopped unexpectedly: {error}."))))
    }
}

impl Handle<WatchApps> for Session {
    async fn handle(&self, _: WatchApps, updates: Updates<Vec<OtherApp>>) -> Result<()> {
        let mut sent = Vec::new();
        loop {
            // A new watcher each time, as the last change may have made or removed a folder.
            let changed = Arc::new(Notify::new());
            let notifier = changed.clone();
            let watch_and_list = move |apps: &Apps| {
                let watcher = FileWatcher::start(apps.watched_paths(), move || notifier.notify_one());
                Ok((
                    watcher.inspect_err(|error| tracing::warn!("Other apps' files are not watched: {error}")),
                    apps.list(),
                ))
            };
            let (_watcher, apps) = self.read_apps(watch_and_list).await?;
            if apps != sent {
                updates.send(apps.clone()).await?;
                sent = apps;
            }
            changed.notified().await;
            tokio::time::sleep(REST).await;
        }
    }
}

impl Handle<PreviewImport> for Session {
    async fn handle(&self, PreviewImport { source }: PreviewImport, _: Updates<()>) -> Result<ImportPreview> {
        self.read_apps(move |apps| apps.preview_import(&source)).await
    }
}

impl Handle<Import> for Session {
    async fn handle(&self, Import { source, ids, activate }: Import, _: Updates<()>) -> Result<Vec<String>> {
        let apps = self.apps().await?;
        self.edit(move |edits| edits.bring_in(|| apps.import(&source, &ids, activate))).await
    }
}

impl Handle<PreviewWiring> for Session {
    async fn handle(&self, PreviewWiring { app, wiring }: PreviewWiring, _: Updates<()>) -> Result<AppChange> {
        self.read_apps(move |apps| apps.preview_wiring(&app, &wiring)).await
    }
}

impl Handle<Wire> for Session {
    async fn handle(&self, Wire { app, wiring }: Wire, _: Updates<()>) -> Result<AppChange> {
        let apps = self.apps().await?;
        self.edit(move |edits| edits.bring_in(|| apps.wire(&app, &wiring))).await
    }
}

use std::time::Duration;

use patchbay_api::{
    Handle, Result, Updates,
    apps::{AppChange, Import, ImportPreview, OtherApp, PreviewImport, PreviewWiring, WatchApps, Wire},
};
use patchbay_config::Apps;

use crate::{hub::off_thread, session::Session, watch::Watch};

/// Claude Code rewrites its file many times a minute, and it may be large.
const REST: Duration = Duration::from_millis(200);

impl Session {
    async fn apps(&self) -> Result<Apps> {
        let environment = self.hub.environment(&self.client).await;
        Apps::new(&self.hub.folder, move |name| environment.get(name).map(str::to_owned))
    }

    async fn read_apps<T: Send + 'static>(&self, read: impl FnOnce(&Apps) -> Result<T> + Send + 'static) -> Result<T> {
        let apps = self.apps().await?;
        off_thread(move || read(&apps)).await
    }
}

impl Handle<WatchApps> for Session {
    async fn handle(&self, _: WatchApps, updates: Updates<Vec<OtherApp>>) -> Result<()> {
        let mut sent = Vec::new();
        loop {
            // A new watch each time, as the last change may have made an app use another file.
            let (watch, apps) = self.read_apps(|apps| Ok((Watch::start(apps.watched_paths()), apps.list()))).await?;
            if apps != sent {
                updates.send(apps.clone()).await?;
                sent = apps;
            }
            watch.changed().await;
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

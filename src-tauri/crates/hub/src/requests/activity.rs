use std::time::Duration;

use patchbay_api::{
    Handle, Result, Updates,
    activity::{CallDetails, Calls, GetCallDetails, MemoryUse, Usage, WatchActivity, WatchMemoryUse, WatchUsage},
};
use tokio::time::sleep;

use crate::{servers::Phase, session::Session};

/// Gathers a flood of calls into batches.
const BATCH_PAUSE: Duration = Duration::from_millis(250);
/// Measuring reads the whole process table. So it waits for somebody who stays on the server, is
/// spaced out while calls come, and is rare while none do.
const MEASURE_DELAY: Duration = Duration::from_millis(150);
const MEASURE_PAUSE: Duration = Duration::from_secs(3);
const QUIET_MEASURE_PAUSE: Duration = Duration::from_secs(30);

impl Handle<WatchActivity> for Session {
    async fn handle(&self, _: WatchActivity, updates: Updates<Calls>) -> Result<()> {
        let (mut changes, mut seen) = (self.hub.activity.changes(), 0);
        loop {
            changes.mark_unchanged();
            updates.send(self.hub.activity.calls_after(&mut seen)).await?;
            let _ = changes.changed().await;
            sleep(BATCH_PAUSE).await;
        }
    }
}

impl Handle<GetCallDetails> for Session {
    async fn handle(&self, GetCallDetails { id }: GetCallDetails, _: Updates<()>) -> Result<Option<CallDetails>> {
        Ok(self.hub.activity.details(id))
    }
}

impl Handle<WatchUsage> for Session {
    async fn handle(&self, WatchUsage { name }: WatchUsage, updates: Updates<Usage>) -> Result<()> {
        let (mut changes, mut sent) = (self.hub.activity.changes(), None);
        loop {
            let usage = self.hub.activity.usage(&name);
            if sent.as_ref() != Some(&usage) {
                updates.send(sent.insert(usage).clone()).await?;
            }
            let _ = changes.changed().await;
            sleep(BATCH_PAUSE).await;
        }
    }
}

impl Handle<WatchMemoryUse> for Session {
    async fn handle(&self, WatchMemoryUse { name }: WatchMemoryUse, updates: Updates<Option<MemoryUse>>) -> Result<()> {
        let (mut calls, mut changes) = (self.hub.activity.changes(), self.hub.changes());
        loop {
            sleep(MEASURE_DELAY).await;
            let leaders = self.process_ids(&name);
            let measured = tokio::task::spawn_blocking(move || patchbay_mcp::memory_use(&leaders)).await.ok().flatten();
            updates.send(measured).await?;
            if measured.is_some() {
                sleep(MEASURE_PAUSE).await;
            }
            tokio::select! {
                _ = changes.changed() => {}
                _ = calls.changed(), if measured.is_some() => {}
                () = sleep(QUIET_MEASURE_PAUSE), if measured.is_some() => {}
            }
        }
    }
}

impl Session {
    fn process_ids(&self, server: &str) -> Vec<u32> {
        let model = self.hub.model.lock();
        let instances = model.servers.get(server).into_iter().flat_map(|server| &server.instances);
        let process_id = |phase| if let Phase::Ready(connection) = phase { connection.process_id() } else { None };
        instances.map(|instance| instance.phase()).filter_map(process_id).collect()
    }
}

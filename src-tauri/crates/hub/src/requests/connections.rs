use std::time::Duration;

use patchbay_api::{
    Handle, Result, Updates,
    servers::{CallTool, GetState, ListTools, Reconnect, StopHub, WatchLog, WatchState},
    state::{LogLine, ServerState, State},
};
use patchbay_mcp::Unattended;
use serde_json::{Value, json};

use crate::session::Session;

/// Gathers a flood of log lines into batches.
const LOG_PAUSE: Duration = Duration::from_millis(100);

impl Handle<GetState> for Session {
    async fn handle(&self, GetState { settled }: GetState, _: Updates<()>) -> Result<State> {
        let mut changes = self.hub.changes();
        loop {
            let state = self.hub.state();
            if !settled || state.servers.iter().all(|server| server.status.state != ServerState::Connecting) {
                return Ok(state);
            }
            let _ = changes.changed().await;
        }
    }
}

impl Handle<WatchState> for Session {
    async fn handle(&self, _: WatchState, updates: Updates<State>) -> Result<()> {
        let (mut changes, mut sent) = (self.hub.changes(), None);
        loop {
            let state = self.hub.state();
            if sent.as_ref() != Some(&state) {
                updates.send(sent.insert(state).clone()).await?;
            }
            let _ = changes.changed().await;
        }
    }
}

impl Handle<StopHub> for Session {
    async fn handle(&self, _: StopHub, _: Updates<()>) -> Result<()> {
        self.hub.ending.cancel();
        std::future::pending().await
    }
}

impl Handle<Reconnect> for Session {
    async fn handle(&self, Reconnect { name }: Reconnect, _: Updates<()>) -> Result<()> {
        let mut model = self.hub.model.lock();
        let server = model.server(&name)?;
        server.runnable_launch()?;
        self.hub.forget_login_shell();
        server.restart(&self.hub, Some(&self.client));
        Ok(())
    }
}

impl Handle<ListTools> for Session {
    async fn handle(&self, ListTools { name }: ListTools, _: Updates<()>) -> Result<Vec<Value>> {
        Ok(self.hub.known(&name).await?.tools.to_vec())
    }
}

impl Handle<CallTool> for Session {
    async fn handle(&self, CallTool { name, tool, arguments, answers }: CallTool, _: Updates<()>) -> Result<Value> {
        let params = json!({ "name": tool, "arguments": arguments });
        self.send(&name, "tools/call", params, &Unattended::new(answers)).await?.into_result()
    }
}

impl Handle<WatchLog> for Session {
    async fn handle(&self, WatchLog { name }: WatchLog, updates: Updates<Vec<LogLine>>) -> Result<()> {
        let log = self.hub.model.lock().server(&name)?.log.clone();
        let mut last = 0;
        loop {
            let lines = log.lines_after(last);
            last = lines.last().map_or(last, |line| line.number);
            updates.send(lines).await?;
            log.wait_for_line_after(last).await;
            tokio::time::sleep(LOG_PAUSE).await;
        }
    }
}

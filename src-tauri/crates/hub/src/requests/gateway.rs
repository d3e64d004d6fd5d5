use patchbay_api::{
    Error, Handle, Result, Updates,
    gateway::{
        AnswerQuestion, Aside, GetInstructions, ListToolSwitches, News, Outcome, Relay, SetRoots, SetToolSwitch,
        ToolSwitch, WatchGateway, WatchResource,
    },
};
use serde_json::Value;

use crate::{gateway::Relayed, session::Session};

impl Handle<GetInstructions> for Session {
    async fn handle(&self, GetInstructions { server }: GetInstructions, _: Updates<()>) -> Result<Option<String>> {
        Ok(self.gateway(server.as_deref()).await?.instructions())
    }
}

impl Handle<WatchGateway> for Session {
    async fn handle(&self, WatchGateway { server }: WatchGateway, updates: Updates<News>) -> Result<()> {
        self.watch_gateway(server.as_deref(), &updates).await
    }
}

impl Handle<Relay> for Session {
    async fn handle(&self, Relay { server, agent, method, params }: Relay, asides: Updates<Aside>) -> Result<Outcome> {
        let params = if params.is_object() { params } else { serde_json::json!({}) };
        let refuse = |error: &Error| self.record(server.as_deref(), &method, &params).refuse(&error.message);
        let view = self.gateway(server.as_deref()).await.inspect_err(refuse)?;
        view.relay(&method, params, &Relayed { client: &self.client, agent, asides }).await
    }
}

impl Handle<AnswerQuestion> for Session {
    async fn handle(&self, AnswerQuestion { id, result }: AnswerQuestion, _: Updates<()>) -> Result<()> {
        self.client.memo.questions.answer(id, result);
        Ok(())
    }
}

impl Handle<WatchResource> for Session {
    async fn handle(
        &self,
        WatchResource { server, uri }: WatchResource,
        updates: Updates<Option<Value>>,
    ) -> Result<()> {
        self.gateway(server.as_deref()).await?.watch_resource(&uri, &updates).await
    }
}

impl Handle<SetRoots> for Session {
    async fn handle(&self, SetRoots { roots }: SetRoots, _: Updates<()>) -> Result<()> {
        self.client.roots.as_ref().inspect(|told| drop(told.send_replace(Some(roots))));
        Ok(())
    }
}

impl Handle<ListToolSwitches> for Session {
    async fn handle(&self, ListToolSwitches { name }: ListToolSwitches, _: Updates<()>) -> Result<Vec<ToolSwitch>> {
        Ok(self.hub.model.lock().server(&name)?.tool_switches())
    }
}

impl Handle<SetToolSwitch> for Session {
    async fn handle(&self, SetToolSwitch { name, tool, on }: SetToolSwitch, _: Updates<()>) -> Result<()> {
        self.hub.model.lock().server(&name)?;
        self.edit_settings(move |settings| {
            let disabled = &mut settings.servers.entry(name).or_default().disabled_tools;
            disabled.retain(|off| *off != tool);
            disabled.extend((!on).then_some(tool));
            Ok(())
        })
        .await
    }
}

use base64::{Engine, prelude::BASE64_STANDARD};
use patchbay_api::{
    Error, Handle, Result, Updates,
    app_views::{AppCall, AppPage, CallFromAppView, ReadAppView, ReadFromAppView},
    servers::CallTool,
    text::one_line,
};
use patchbay_config::file;
use patchbay_mcp::{APP_VIEW_TYPE, List, Unattended};
use serde_json::{Value, json};

use super::explore::{find_tool, summary};
use crate::{app_policy::AppPolicy, session::Session};

impl Handle<ReadAppView> for Session {
    async fn handle(&self, ReadAppView { name, tool }: ReadAppView, _: Updates<()>) -> Result<AppPage> {
        let known = self.hub.known(&name).await?;
        let meta = &find_tool(&known, &tool)?["_meta"];
        let uri = meta["ui"]["resourceUri"].as_str().or(meta["ui/resourceUri"].as_str());
        let uri = uri.filter(|uri| uri.starts_with("ui://"));
        let uri = uri.ok_or_else(|| Error::invalid("The tool names no view with a ui:// address."))?;

        let read = self.read_for_view(&name, uri).await?;
        let content = read["contents"].as_array().into_iter().flatten().find(|content| is_view(content));
        let content =
            content.ok_or_else(|| Error::failed(format!("The server's view is not of the type {APP_VIEW_TYPE}.")))?;
        let html =
            html_of(content).ok_or_else(|| Error::failed("The server's view holds no text that can be read."))?;

        let declared = match &content["_meta"]["ui"] {
            Value::Null => self.listed_view(&name, uri).await.unwrap_or_default(),
            own => own.clone(),
        };
        let AppPolicy { header, addresses, refused } = AppPolicy::of(&declared["csp"]);
        let log = self.hub.model.lock().server(&name)?.log.clone();
        let reach = if addresses.is_empty() { "no address".to_owned() } else { addresses.join(", ") };
        log.note(format!("Read its view {}, which may reach {reach}", one_line(uri, 200)));
        let refused = refused.iter().map(|refusal| log.clean(refusal)).collect();
        Ok(AppPage { html, policy: header, addresses, refused, host_version: env!("CARGO_PKG_VERSION").to_owned() })
    }
}

impl Handle<CallFromAppView> for Session {
    async fn handle(&self, request: CallFromAppView, _: Updates<()>) -> Result<AppCall> {
        let CallFromAppView { name, tool, arguments, confirmed } = request;
        let known = self.hub.known(&name).await?;
        let found = find_tool(&known, &tool)?;
        if !is_for_views(found) {
            return Err(Error::invalid(format!("The server keeps “{}” from its views.", one_line(&tool, 120))));
        }
        if let Some(warning) = summary(found).warning.filter(|_| !confirmed) {
            return Ok(AppCall::Warning(warning));
        }
        let call = CallTool { name, tool, arguments, answers: None };
        Handle::<CallTool>::handle(self, call, Updates::unheard()).await.map(AppCall::Result)
    }
}

impl Handle<ReadFromAppView> for Session {
    async fn handle(&self, ReadFromAppView { name, uri }: ReadFromAppView, _: Updates<()>) -> Result<Value> {
        self.read_for_view(&name, &uri).await
    }
}

impl Session {
    async fn read_for_view(&self, server: &str, uri: &str) -> Result<Value> {
        self.send(server, "resources/read", json!({ "uri": uri }), &Unattended::new(None)).await?.into_result()
    }

    /// Some servers declare a view's needs only in their list of resources, and need not list it at all.
    async fn listed_view(&self, server: &str, uri: &str) -> Option<Value> {
        let listed = self.list_for_user(server, List::Resources).await.ok()?;
        listed.iter().find(|resource| resource["uri"] == uri).map(|resource| resource["_meta"]["ui"].clone())
    }
}

/// A visibility that is not a list opens nothing.
fn is_for_views(tool: &Value) -> bool {
    let visibility = &tool["_meta"]["ui"]["visibility"];
    visibility.is_null() || visibility.as_array().is_some_and(|to| to.iter().any(|whom| whom == "app"))
}

fn is_view(content: &Value) -> bool {
    let kind = content["mimeType"].as_str().unwrap_or_default().replace([' ', '"'], "").to_ascii_lowercase();
    APP_VIEW_TYPE.split(';').all(|wanted| kind.split(';').any(|part| part == wanted))
}

fn html_of(content: &Value) -> Option<String> {
    match content["text"].as_str() {
        Some(text) => Some(text.to_owned()),
        None => file::decode(&BASE64_STANDARD.decode(content["blob"].as_str()?).ok()?).ok(),
    }
}

use anyhow::Result;
use patchbay_api::{
    Client, ErrorCode, Step,
    servers::{FinishSignIn, GetState, SignIn},
};
use tokio::io::{AsyncBufReadExt, BufReader};

use super::Context;
use crate::output;

pub async fn login(context: &Context, name: String, open_browser: bool) -> Result<()> {
    let hub = context.hub().await?;
    let mut sign_in = hub.start(SignIn { name: name.clone() })?;
    if let Step::Update(consent) = sign_in.next().await? {
        output::message("Open this address, and allow access:");
        output::line(&consent.url)?;
        if open_browser && open::that_detached(&consent.url).is_err() {
            output::message("No browser could be opened here.");
        }
        output::message(format!(
            "Waiting up to five minutes. A browser on another machine ends at a {} page that does not load: \
             paste that page's address here.",
            consent.redirect_uri
        ));
        tokio::spawn(hand_in_pasted(hub.clone(), name.clone()));
        sign_in.next().await?;
    }
    // It says where the tokens went, which is the file if the keychain was wanted but missing.
    let server = hub.ask(GetState { settled: false }).await?.servers.into_iter().find(|server| server.name == name);
    let fact = server.and_then(|server| server.facts.into_iter().find(|fact| fact.label == "Authentication"));
    output::message(format!("{name}: {}.", fact.map_or_else(|| "Signed in".to_owned(), |fact| fact.value)));
    Ok(())
}

/// The sign-in's own reply tells how it ended; only a wrong paste is answered here.
async fn hand_in_pasted(hub: Client, name: String) {
    let mut lines = BufReader::new(tokio::io::stdin()).lines();
    while let Ok(Some(address)) = lines.next_line().await {
        if !address.trim().is_empty()
            && let Err(error) = hub.ask(FinishSignIn { name: name.clone(), address }).await
            && error.code == ErrorCode::Invalid
        {
            output::message(error.message);
        }
    }
}

pub async fn logout(context: &Context, name: &str) -> Result<()> {
    let edits = context.edits();
    edits.sign_out(name)?;
    edits.purge(&context.keychain()).await;
    Ok(output::line(format!("Signed out of “{name}”."))?)
}

use patchbay_api::{
    Error, Handle, Result, Updates,
    servers::{Consent, FinishSignIn, SignIn, SignOut},
};
use patchbay_mcp::oauth;
use tokio_util::sync::CancellationToken;

use crate::session::Session;

impl Handle<SignIn> for Session {
    async fn handle(&self, SignIn { name }: SignIn, updates: Updates<Consent>) -> Result<()> {
        let (launch, log, rate_limit) = {
            let mut model = self.hub.model.lock();
            // An earlier wait holds the port that the provider knows.
            model.sign_ins_waiting.remove(&name).inspect(|(_, earlier)| earlier.cancel());
            let server = model.server(&name)?;
            (server.launch()?.clone(), server.log.clone(), server.rate_limit.clone())
        };
        let sign_in =
            oauth::SignIn::begin(self.hub.context(&name, launch, &log, &rate_limit, &self.client).await).await?;
        let ended = CancellationToken::new();
        self.hub.model.lock().sign_ins_waiting.insert(name.clone(), (sign_in.redirects(), ended.clone()));
        updates.send(sign_in.consent.clone()).await?;

        let outcome = ended.run_until_cancelled(sign_in.finish()).await;
        outcome.unwrap_or_else(|| {
            Err(Error::failed("This sign-in was ended by a newer one, or by a change to the server."))
        })?;
        self.hub.reload().await;
        // A connection that is up may still be the earlier account's session.
        self.hub.model.lock().server(&name)?.restart(&self.hub, Some(&self.client));
        Ok(())
    }
}

impl Handle<FinishSignIn> for Session {
    async fn handle(&self, FinishSignIn { name, address }: FinishSignIn, _: Updates<()>) -> Result<()> {
        let waiting = self.hub.model.lock().sign_ins_waiting.get(&name).cloned();
        let (redirects, _) =
            waiting.ok_or_else(|| Error::failed("No sign-in is waiting for this server. Start one."))?;
        redirects.hand_in(&address).await
    }
}

impl Handle<SignOut> for Session {
    async fn handle(&self, SignOut { name }: SignOut, _: Updates<()>) -> Result<()> {
        self.edit(move |edits| edits.sign_out(&name)).await
    }
}

use patchbay_api::{
    Handle, Result, Updates,
    settings::{RemoveSecret, SetSecret, SetSetting},
};
use patchbay_config::variables::Placeholder;

use crate::session::Session;

impl Handle<SetSetting> for Session {
    async fn handle(&self, SetSetting { key, value }: SetSetting, _: Updates<()>) -> Result<()> {
        let (keychain, runtime) = (self.hub.keychain(&self.client).await, tokio::runtime::Handle::current());
        self.edit(move |edits| runtime.block_on(edits.set_setting(&key, &value, &keychain))).await
    }
}

impl Handle<SetSecret> for Session {
    async fn handle(&self, SetSecret { name, value }: SetSecret, _: Updates<()>) -> Result<String> {
        let placeholder = self.hub.keychain(&self.client).await.set_secret(&name, &value).await?;
        self.restart_users_of(name);
        Ok(placeholder)
    }
}

impl Handle<RemoveSecret> for Session {
    async fn handle(&self, RemoveSecret { name }: RemoveSecret, _: Updates<()>) -> Result<()> {
        self.hub.keychain(&self.client).await.remove_secret(&name).await?;
        self.restart_users_of(name);
        Ok(())
    }
}

impl Session {
    /// The keychain cannot be watched as the files are.
    fn restart_users_of(&self, secret: String) {
        let secret = Placeholder::Secret(secret);
        for server in self.hub.model.lock().servers.values_mut() {
            if server.launch().is_ok_and(|launch| launch.placeholders().contains(&secret)) {
                server.restart(&self.hub, None);
            }
        }
    }
}

//! The one connection to the hub that the window and the tray share.

use std::path::PathBuf;

use patchbay_api::{Client, Error, ErrorCode, Result, wire::Greeting};
use tokio::sync::Mutex;

pub struct Hub {
    data_folder: PathBuf,
    greeting: Greeting,
    client: Mutex<Option<Client>>,
}

impl Hub {
    pub fn new(data_folder: PathBuf, greeting: Greeting) -> Self {
        Self { data_folder, greeting, client: Mutex::default() }
    }

    /// The live connection. If the hub has ended, this starts another.
    ///
    /// A hub from before an upgrade is refused. The pages would misread its state, and staying
    /// connected would keep it from ever making room.
    pub async fn client(&self) -> Result<Client> {
        let mut current = self.client.lock().await;
        if let Some(client) = current.as_ref().filter(|client| client.is_connected()) {
            return Ok(client.clone());
        }
        let client = Client::connect(&self.data_folder, &self.greeting).await?;
        if client.is_hub_older() {
            return Err(Error::new(ErrorCode::HubOlder, "A hub from before the upgrade is still in use."));
        }
        Ok(current.insert(client).clone())
    }
}

#[tauri::command]
pub async fn replace_older_hub(hub: tauri::State<'_, Hub>) -> Result<()> {
    let running = Client::connect(&hub.data_folder, &hub.greeting).await?;
    if running.is_hub_older() {
        running.replace_hub(&hub.data_folder, &hub.greeting).await?;
    }
    Ok(())
}

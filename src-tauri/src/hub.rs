//! The one connection to the hub that the window and the tray share.

use std::path::PathBuf;

use patchbay_api::{Client, Result, wire::Greeting};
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
    pub async fn client(&self) -> Result<Client> {
        let mut current = self.client.lock().await;
        if let Some(client) = current.as_ref().filter(|client| client.is_connected()) {
            return Ok(client.clone());
        }
        let client = Client::connect(&self.data_folder, &self.greeting).await?;
        Ok(current.insert(client).clone())
    }
}

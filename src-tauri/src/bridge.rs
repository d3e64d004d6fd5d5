//! Passes the page's requests to the hub by name, knowing none of them.

use std::collections::HashMap;

use parking_lot::Mutex;
use patchbay_api::{Error, Result, Step};
use serde::Serialize;
use serde_json::Value;
use tauri::{AppHandle, Manager, State, ipc::Channel};
use tokio_util::task::AbortOnDropHandle;

use crate::hub::Hub;

/// The page's open requests, by the id of their channel. Dropping one cancels it in the hub.
#[derive(Default)]
pub struct Requests(Mutex<HashMap<u32, AbortOnDropHandle<()>>>);

impl Requests {
    /// For when the page that asked is gone.
    pub fn cancel_all(&self) {
        self.0.lock().clear();
    }
}

/// The reply shares the updates' channel so that it cannot overtake them.
#[derive(Serialize)]
#[serde(tag = "kind", content = "value", rename_all = "snake_case")]
pub enum Answer {
    Update(Value),
    Reply(Value),
    Error(Error),
}

#[tauri::command]
pub fn request(app: AppHandle, requests: State<Requests>, method: String, params: Value, answers: Channel<Answer>) {
    let id = answers.id();
    // Held across the spawn, so that a quick task cannot remove itself before it is inserted.
    let mut open = requests.0.lock();
    let task = tauri::async_runtime::handle().inner().spawn(async move {
        let outcome = relay(&app.state::<Hub>(), &method, params, &answers).await;
        let _ = answers.send(outcome.map_or_else(Answer::Error, Answer::Reply));
        app.state::<Requests>().0.lock().remove(&id);
    });
    open.insert(id, AbortOnDropHandle::new(task));
}

#[tauri::command]
pub fn cancel(requests: State<Requests>, id: u32) {
    requests.0.lock().remove(&id);
}

async fn relay(hub: &Hub, method: &str, params: Value, answers: &Channel<Answer>) -> Result<Value> {
    let mut pending = hub.client().await?.start_by_name(method, params)?;
    loop {
        match pending.next().await? {
            Step::Update(value) => {
                answers.send(Answer::Update(value)).map_err(|_| Error::failed("The window has closed."))?;
            }
            Step::Reply(value) => return Ok(value),
        }
    }
}

//! What a request is: parameters, any number of updates, then one reply.
//!
//! A subscription is a request that sends updates and never replies. Whoever drops a request
//! cancels it, and the hub drops its handler.

use std::marker::PhantomData;

use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;
use tokio::sync::mpsc;

use crate::{Result, wire::FromHub};

pub trait Request: Serialize + DeserializeOwned + Send {
    const METHOD: &'static str;
    type Update: Serialize + DeserializeOwned + Send;
    type Reply: Serialize + DeserializeOwned + Send;
}

/// The hub implements this for every request; a router does not compile while one is missing.
pub trait Handle<R: Request> {
    fn handle(&self, request: R, updates: Updates<R::Update>) -> impl Future<Output = Result<R::Reply>> + Send;
}

/// The way back to the client that sent a request.
pub struct Updates<T = Value> {
    id: u64,
    outbox: Option<mpsc::Sender<FromHub>>,
    kind: PhantomData<fn(T)>,
}

impl Updates {
    pub fn new(id: u64, outbox: mpsc::Sender<FromHub>) -> Self {
        Self { id, outbox: Some(outbox), kind: PhantomData }
    }
}

impl<T: Serialize> Updates<T> {
    /// For running a handler's work where only its reply is wanted.
    pub fn unheard() -> Self {
        Self { id: 0, outbox: None, kind: PhantomData }
    }

    /// Waits while the client is behind, so a slow reader costs no memory.
    pub async fn send(&self, update: T) -> Result<()> {
        let Some(outbox) = &self.outbox else { return Ok(()) };
        let message = FromHub::Update { id: self.id, value: serde_json::to_value(update)? };
        outbox.send(message).await.map_err(|_| crate::Error::failed("The client has left."))
    }
}

pub(crate) async fn run<R: Request>(handler: &impl Handle<R>, params: Value, updates: Updates) -> Result<Value> {
    let updates = Updates { id: updates.id, outbox: updates.outbox, kind: PhantomData };
    let reply = handler.handle(serde_json::from_value(params)?, updates).await?;
    Ok(serde_json::to_value(reply)?)
}

/// Declares an area's requests, each as `Name { fields } [streams Update,] -> Reply;`.
macro_rules! requests {
    (@update) => { () };
    (@update $update:ty) => { $update };
    ($(
        $(#[$doc:meta])*
        $name:ident { $($(#[$field_doc:meta])* $field:ident: $type:ty),* $(,)? }
        $(streams $update:ty,)? -> $reply:ty;
    )*) => {
        $(
            $(#[$doc])*
            #[derive(Clone, serde::Serialize, serde::Deserialize, ts_rs::TS)]
            pub struct $name { $($(#[$field_doc])* pub $field: $type),* }

            impl $crate::Request for $name {
                const METHOD: &'static str = stringify!($name);
                type Update = $crate::request::requests!(@update $($update)?);
                type Reply = $reply;
            }
        )*

        pub const METHODS: &[&str] = &[$(stringify!($name)),*];

        /// Runs the handler of one of this area's [`METHODS`].
        pub async fn route<H: $($crate::Handle<$name> +)* Sync>(
            handler: &H,
            method: &str,
            params: serde_json::Value,
            updates: $crate::Updates,
        ) -> $crate::Result<serde_json::Value> {
            match method {
                $(stringify!($name) => Box::pin($crate::request::run::<$name>(handler, params, updates)).await,)*
                _ => Err($crate::Error::failed(format!(
                    "The running hub is older than this program and cannot do “{method}”. \
                     Run `patchbay hub stop`, then try again."
                ))),
            }
        }

        #[cfg(test)]
        pub(crate) fn describe(typescript: &mut $crate::typescript::TypeScript) {
            $(typescript.request::<$name>();)*
        }
    };
}

pub(crate) use requests;

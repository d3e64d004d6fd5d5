//! Sending a list of tools as it was given. rmcp's type for a tool drops fields of the `initialize`
//! generation, such as `execution`, so the list travels past it and is put back at the transport.

use futures::Stream;
use rmcp::{
    RoleServer,
    model::{ClientJsonRpcMessage, CustomResult, ListToolsResult, MetaObject, ServerJsonRpcMessage, ServerResult},
    transport::{
        Transport,
        streamable_http_server::session::{
            ServerSseMessage, SessionId, SessionManager,
            local::{LocalSessionManager, LocalSessionManagerError},
        },
    },
};
use serde_json::Value;

const KEY: &str = "patchbay/exact";

/// A result that a client with a session receives as `list`, field for field.
pub fn exact_tools(list: Value) -> ListToolsResult {
    ListToolsResult { meta: Some(MetaObject([(KEY.to_owned(), list)].into_iter().collect())), ..Default::default() }
}

/// A transport that unpacks [`exact_tools`], or rmcp's sessions with such a transport each.
pub struct Exact<T>(pub T);

impl<T: Transport<RoleServer>> Transport<RoleServer> for Exact<T> {
    type Error = T::Error;

    fn send(
        &mut self,
        mut message: ServerJsonRpcMessage,
    ) -> impl Future<Output = Result<(), T::Error>> + Send + 'static {
        if let ServerJsonRpcMessage::Response(response) = &mut message
            && let ServerResult::ListToolsResult(ListToolsResult { meta: Some(meta), .. }) = &mut response.result
            && let Some(list) = meta.0.remove(KEY)
        {
            response.result = ServerResult::CustomResult(CustomResult(list));
        }
        self.0.send(message)
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.0.receive().await
    }

    async fn close(&mut self) -> Result<(), T::Error> {
        self.0.close().await
    }
}

type Answer<T> = Result<T, LocalSessionManagerError>;

impl SessionManager for Exact<LocalSessionManager> {
    type Error = LocalSessionManagerError;
    type Transport = Exact<<LocalSessionManager as SessionManager>::Transport>;

    async fn create_session(&self) -> Answer<(SessionId, Self::Transport)> {
        self.0.create_session().await.map(|(id, transport)| (id, Exact(transport)))
    }

    async fn initialize_session(&self, id: &SessionId, message: ClientJsonRpcMessage) -> Answer<ServerJsonRpcMessage> {
        self.0.initialize_session(id, message).await
    }

    async fn has_session(&self, id: &SessionId) -> Answer<bool> {
        self.0.has_session(id).await
    }

    async fn close_session(&self, id: &SessionId) -> Answer<()> {
        self.0.close_session(id).await
    }

    async fn accept_message(&self, id: &SessionId, message: ClientJsonRpcMessage) -> Answer<()> {
        self.0.accept_message(id, message).await
    }

    async fn create_stream(
        &self,
        id: &SessionId,
        message: ClientJsonRpcMessage,
    ) -> Answer<impl Stream<Item = ServerSseMessage> + Send + Sync + 'static> {
        self.0.create_stream(id, message).await
    }

    async fn create_standalone_stream(
        &self,
        id: &SessionId,
    ) -> Answer<impl Stream<Item = ServerSseMessage> + Send + Sync + 'static> {
        self.0.create_standalone_stream(id).await
    }

    async fn resume(
        &self,
        id: &SessionId,
        last_event_id: String,
    ) -> Answer<impl Stream<Item = ServerSseMessage> + Send + Sync + 'static> {
        self.0.resume(id, last_event_id).await
    }
}

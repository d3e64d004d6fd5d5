//! Putting a server's question to an agent of either generation, while the request stays under way.

use std::collections::VecDeque;

use parking_lot::Mutex;
use patchbay_api::{
    Client, Error, Pending, Result, Step,
    gateway::{AnswerQuestion, Aside, Outcome, Relay},
};
use rmcp::{
    Peer, RoleServer,
    model::{CustomRequest, ServerRequest},
    service::PeerRequestOptions,
};
use serde_json::{Value, json};
use tokio_util::{sync::CancellationToken, task::AbortOnDropHandle};

const MAX_PARKED: usize = 64;
pub const STATE_PREFIX: &str = "patchbay-parked:";
const QUESTION_KEY: &str = "question";

type Next = Result<Step<Aside, Outcome>>;

/// A request at the hub. Its steps must always be read, or they hold up the link's other requests.
pub struct UnderWay {
    client: Client,
    steps: Pending<Aside, Outcome>,
    /// Came while a question was open.
    early: Option<Next>,
    /// Not waited for, since its reply may stand behind unread steps.
    last_answer: Option<Pending<(), ()>>,
}

impl UnderWay {
    pub fn start(client: Client, request: Relay) -> Result<Self> {
        Ok(Self { steps: client.start(request)?, client, early: None, last_answer: None })
    }

    pub async fn next(&mut self) -> Next {
        match self.early.take() {
            Some(step) => step,
            None => self.steps.next().await,
        }
    }

    /// For an agent with a session. The question is withdrawn if the server stops waiting.
    pub async fn ask(&mut self, id: u64, mut request: Value, agent: &Peer<RoleServer>) -> Result<()> {
        // Such an agent refuses an address without this, and a stateless server gives none.
        if request["params"]["mode"] == "url" && request["params"]["elicitationId"].is_null() {
            request["params"]["elicitationId"] = format!("patchbay-{id}").into();
        }
        let (method, params) = super::relay::parts(request);
        let request = ServerRequest::CustomRequest(CustomRequest::new(method, params));
        let Ok(mut asked) = agent.send_cancellable_request(request, PeerRequestOptions::no_options()).await else {
            return self.answer(id, None);
        };
        tokio::select! {
            result = &mut asked.rx => self.answer(id, result.ok().and_then(Result::ok).map(|it| json!(it))),
            step = self.steps.next() => {
                self.early = Some(step);
                let _ = asked.cancel(None).await;
                Ok(())
            }
        }
    }

    fn answer(&mut self, id: u64, result: Option<Value>) -> Result<()> {
        self.last_answer = Some(self.client.start(AnswerQuestion { id, result })?);
        Ok(())
    }

    /// Passes over the notifications, which nobody is there to hear, and keeps the last other step.
    async fn read_until(mut self, resumed: CancellationToken) -> Self {
        while let Some(step) = resumed.run_until_cancelled(self.steps.next()).await {
            match step {
                Ok(Step::Update(Aside::Notification(_))) => {}
                Ok(Step::Update(Aside::Question { .. })) => self.early = Some(step),
                _ => return Self { early: Some(step), ..self },
            }
        }
        self
    }
}

/// Calls to older servers that wait for a stateless agent to come back with an answer.
#[derive(Default)]
pub struct Parked(Mutex<VecDeque<ParkedCall>>);

pub struct ParkedCall {
    /// The unguessable `requestState` that resumes it.
    state: String,
    question: u64,
    resumed: CancellationToken,
    reading: AbortOnDropHandle<UnderWay>,
}

impl Parked {
    pub fn park(&self, question: u64, request: Value, call: UnderWay) -> Result<Outcome> {
        let token = patchbay_mcp::serve::random_token().map_err(|error| Error::failed(error.to_string()))?;
        let (state, resumed) = (format!("{STATE_PREFIX}{token}"), CancellationToken::new());
        let reading = AbortOnDropHandle::new(tokio::spawn(call.read_until(resumed.clone())));
        let mut parked = self.0.lock();
        parked.push_front(ParkedCall { state: state.clone(), question, resumed, reading });
        parked.truncate(MAX_PARKED);
        Ok(Outcome::Result(
            json!({ "resultType": "input_required", "inputRequests": { QUESTION_KEY: request }, "requestState": state }),
        ))
    }

    pub fn take(&self, state: &str) -> Option<ParkedCall> {
        let mut parked = self.0.lock();
        let at = parked.iter().position(|call| call.state == state)?;
        parked.remove(at)
    }
}

impl ParkedCall {
    /// `responses` are the agent's `inputResponses`.
    pub async fn resume(self, responses: &Value) -> Result<UnderWay> {
        self.resumed.cancel();
        let mut call = self.reading.await.map_err(|error| Error::failed(error.to_string()))?;
        call.answer(self.question, responses.get(QUESTION_KEY).cloned())?;
        Ok(call)
    }
}

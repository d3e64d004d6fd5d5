//! One sign-in: the authorization code flow with PKCE, on a loopback redirect.

use std::time::Duration;

use http::header::{ACCEPT, WWW_AUTHENTICATE};
use patchbay_api::{
    Error, Result,
    servers::Consent,
    text::{is_safe_to_open, one_line},
};
use patchbay_config::Launch;
use rmcp::transport::auth::OAuthClientConfig;
use url::Url;

use super::{
    callback::{Answer, Callback, Redirects},
    ledger::{Client, Notes, Record, Registration},
    provider::{self, Provider, url_digest},
    tokens::{resource, save, unsaved, update_notes},
};
use crate::{Context, Fault};

const WAIT: Duration = Duration::from_secs(300);

/// A sign-in that waits for the user's consent. Dropping it ends the wait and frees the port.
pub struct SignIn {
    pub consent: Consent,
    context: Context,
    server: Url,
    provider: Provider,
    callback: Callback,
    client: Client,
    registration: Option<Registration>,
    scopes: Vec<String>,
}

impl SignIn {
    pub async fn begin(context: Context) -> Result<Self> {
        Self::prepare(context.clone()).await.map_err(|fault| to_error(&context, fault))
    }

    async fn prepare(context: Context) -> Result<Self, Fault> {
        let server = server_url(&context).await?;
        // Reading first also finds a damaged file before the user has consented for nothing.
        let notes = context.sign_ins.read().map_err(unsaved)?.notes(&context.name, resource(&context));
        let challenge = match notes.challenge.clone() {
            Some(challenge) => Some(challenge),
            None => ask_for_challenge(&context, &server).await,
        };
        let mut provider = Provider::discover(&context, &server, challenge.as_deref()).await?.ok_or_else(|| {
            refused(
                "The server offers no sign-in",
                "If it needs a key, give it one in a header, such as Authorization.",
            )
        })?;
        if !provider.metadata.code_challenge_methods_supported.iter().flatten().any(|method| method == "S256") {
            return Err(refused("The provider does not offer PKCE with S256", "Signing in without it is not safe."));
        }

        let mut scopes = provider.manager.select_initial_scopes(&[]).await;
        if notes.issuer == provider.issuer() {
            let earlier = Vec::from_iter(notes.scopes.iter().filter(|scope| !scopes.contains(scope)).cloned());
            scopes.extend(earlier);
        }
        let scope_names = Vec::from_iter(scopes.iter().map(String::as_str));

        let known = notes.registration.as_ref().filter(|known| known.issuer == provider.issuer());
        let known_port = known.and_then(|known| Url::parse(&known.redirect_uri).ok()?.port());
        let mut callback = Callback::open(context.settings.options(&context.name).callback_port, known_port).await?;
        let (client, registration) =
            choose_client(&context, &mut provider, &notes, &callback.redirect_uri, &scope_names).await?;

        let mut config = OAuthClientConfig::new(&client.id, &callback.redirect_uri);
        config.client_secret.clone_from(&client.secret);
        let failed = |error| provider::explain("The sign-in cannot start", &error);
        provider.manager.configure_client(config).map_err(failed)?;
        let url = provider.manager.get_authorization_url(&scope_names).await.map_err(failed)?;
        if !is_safe_to_open(&url) {
            return Err(refused(
                "The provider's consent page is not at an https address",
                "Patchbay will not open it.",
            ));
        }
        callback.expect_answer_to(&url);
        let consent = Consent { url, redirect_uri: callback.redirect_uri.clone() };
        Ok(Self { consent, context, server, provider, callback, client, registration, scopes })
    }

    /// Where to hand in an address that the user pastes.
    pub fn redirects(&self) -> Redirects {
        self.callback.redirects()
    }

    /// Waits for the browser, stores the tokens, and tells the browser how it went.
    pub async fn finish(mut self) -> Result<()> {
        let redirect = tokio::time::timeout(WAIT, self.callback.next()).await.ok().flatten();
        let redirect = redirect.ok_or_else(|| Error::failed("Nobody consented within five minutes. Sign in again."))?;
        let outcome = self.exchange(&redirect.answer).await.map_err(|fault| to_error(&self.context, fault));
        self.context.log.note(outcome.as_ref().map_or_else(Error::to_string, |()| "Signed in".to_owned()));
        let _ = redirect.outcome.send(outcome.clone());
        outcome
    }

    async fn exchange(&self, answer: &Answer) -> Result<(), Fault> {
        let Some(code) = answer.code.as_ref().filter(|_| answer.error.is_none()) else {
            return Err(self.explain_refusal(answer));
        };
        let exchange =
            self.provider.manager.exchange_code_for_token_with_issuer(code, &answer.state, answer.iss.as_deref());
        let tokens = exchange.await.map_err(|error| provider::explain("The sign-in failed", &error))?;

        let Context { name, settings, .. } = &self.context;
        let mut record = Record::new(&self.client, tokens, resource(&self.context).to_owned());
        // A secret that came from a placeholder is not written out.
        let given = settings.options(name);
        if given.client_id == self.client.id && Some(&given.client_secret) != self.client.secret.as_ref() {
            record.client_secret = None;
        }
        let (digest, issuer) = (url_digest(&self.server), self.provider.issuer().to_owned());
        let (client_id, registration, scopes) =
            (self.client.id.clone(), self.registration.clone(), self.scopes.clone());
        update_notes(&self.context, move |notes| {
            notes.url_digest = digest;
            notes.issuer = issuer;
            notes.client_id = client_id;
            notes.omits_query = true;
            notes.registration = registration;
            notes.scopes = scopes;
        })
        .await?;
        save(&self.context, record, settings.token_store, None).await
    }

    /// rmcp checks the issuer only of an answer with a code; another's error text is not to be shown.
    fn explain_refusal(&self, answer: &Answer) -> Fault {
        let is_from_provider = match &answer.iss {
            Some(issuer) => Some(issuer) == self.provider.metadata.issuer.as_ref(),
            None => !self.provider.advertises("authorization_response_iss_parameter_supported"),
        };
        let error = answer.error.as_deref().unwrap_or_default();
        if !is_from_provider {
            refused("The answer came from another issuer than the provider that was asked", "Sign in again.")
        } else if error == "access_denied" {
            refused("Access was denied", "Sign in again if you meant to allow it.")
        } else {
            let description = one_line(answer.error_description.as_deref().unwrap_or_default(), 300);
            refused(&format!("The provider refused the sign-in ({error}) {description}"), "Sign in again.")
        }
    }
}

/// In the specification's order: the user's own client, a metadata document, then registration.
async fn choose_client(
    context: &Context,
    provider: &mut Provider,
    notes: &Notes,
    redirect_uri: &str,
    scopes: &[&str],
) -> Result<(Client, Option<Registration>), Fault> {
    let (given, document) = (context.settings.options(&context.name).client_id, &context.settings.client_metadata_url);
    if !given.is_empty() {
        if notes.client_id == given && notes.issuer != provider.issuer() {
            let reason =
                format!("The client ID belongs to {}, but the server now names {}", notes.issuer, provider.issuer());
            return Err(refused(&reason, "Give it a client ID from that provider."));
        }
        return Ok((Client { id: given, secret: given_secret(context).await? }, None));
    }
    if !document.is_empty() && provider.advertises("client_id_metadata_document_supported") {
        return Ok((Client { id: document.clone(), secret: None }, None));
    }

    let known = notes
        .registration
        .clone()
        .filter(|known| known.issuer == provider.issuer() && known.redirect_uri == redirect_uri);
    if let Some(known) = known {
        // A provider that has forgotten it says so only in the browser. So it is put back when this
        // sign-in succeeds, and otherwise the next one registers anew.
        update_notes(context, |notes| notes.registration = None).await?;
        return Ok((known.client.clone(), Some(known)));
    }
    if provider.metadata.registration_endpoint.is_none() {
        let advice = format!(
            "Register an app with it, with the redirect URI {redirect_uri}, then set this server's client_id, \
             callback_port and, if you got one, client_secret. Or give the server a token in an Authorization header."
        );
        return Err(refused("The provider does not let apps register themselves", &advice));
    }
    let registered = provider.manager.register_client("Patchbay", redirect_uri, scopes).await;
    let registered = registered.map_err(|error| provider::explain("The provider did not register Patchbay", &error))?;
    let client = Client { id: registered.client_id, secret: registered.client_secret };
    let registration = Registration {
        issuer: provider.issuer().to_owned(),
        client: client.clone(),
        redirect_uri: redirect_uri.to_owned(),
    };
    let kept = Some(registration.clone());
    update_notes(context, move |notes| notes.registration = kept).await?;
    Ok((client, Some(registration)))
}

pub(super) async fn given_secret(context: &Context) -> Result<Option<String>, Fault> {
    let secret = context.expand(&context.settings.options(&context.name).client_secret).await?;
    context.log.learn_secrets(|secrets| secrets.learn("secret", &secret));
    Ok(Some(secret).filter(|secret| !secret.is_empty()))
}

async fn server_url(context: &Context) -> Result<Url, Fault> {
    match context.expanded_launch().await? {
        Launch::Process(_) => Err(refused("A local server has no sign-in", "Give it its key in its environment.")),
        Launch::Remote(remote) if remote.has_authorization_header() => {
            Err(refused("This server has an Authorization header, which wins", "Remove the header to sign in instead."))
        }
        Launch::Remote(remote) => {
            Url::parse(&remote.url).map_err(|_| refused("The URL is not a web address", "Edit it."))
        }
    }
}

/// For a server that has not been tried yet. Many answer only a POST with a challenge.
async fn ask_for_challenge(context: &Context, server: &Url) -> Option<String> {
    let ping = serde_json::json!({ "jsonrpc": "2.0", "id": 0, "method": "ping" });
    let client = context.http_client(true).await.ok()?;
    let request = client.post(server.clone()).json(&ping).timeout(provider::REQUEST_LIMIT);
    let response = request.header(ACCEPT, "application/json, text/event-stream").send().await.ok()?;
    Some(response.headers().get(WWW_AUTHENTICATE)?.to_str().ok()?.to_owned())
}

fn refused(reason: &str, advice: &str) -> Fault {
    Fault::lasting("sign-in failed", reason, advice)
}

fn to_error(context: &Context, fault: Fault) -> Error {
    context.cleaned(fault).to_error(&context.name)
}

//! How a server is reached. Two equal launches are the same server, so only a change here restarts it.

use patchbay_api::{
    Error, Result,
    servers::{Draft, Transport},
    text::one_line,
};
use url::Url;

use crate::variables::{self, Placeholder};

#[derive(Clone, Debug, PartialEq)]
pub enum Launch {
    Process(Process),
    Remote(Remote),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Process {
    pub command: String,
    pub args: Vec<String>,
    pub env: Vec<(String, String)>,
    /// Relative to the project folder. Jan ignores it.
    pub cwd: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Remote {
    pub url: String,
    pub headers: Vec<(String, String)>,
    /// `None` for a bare URL, where the server's answer decides.
    pub transport: Option<Transport>,
}

impl Remote {
    /// A hand-set `Authorization` header turns OAuth off.
    pub fn has_authorization_header(&self) -> bool {
        self.headers.iter().any(|(name, value)| name.eq_ignore_ascii_case("authorization") && !value.trim().is_empty())
    }
}

impl Launch {
    pub fn placeholders(&self) -> Vec<Placeholder> {
        let mut found = Vec::from_iter(self.clone().texts().into_iter().flat_map(|text| variables::placeholders(text)));
        found.sort();
        found.dedup();
        found
    }

    /// In the command and its arguments, an unset variable that the entry's own `env` sets is left
    /// for the server to fill in, as `mcp-remote` does. That keeps its value out of the process list.
    pub fn expanded(&self, value_of: impl Fn(&Placeholder) -> Option<String>) -> Result<Self, Placeholder> {
        let mut expanded = self.clone();
        let (words, own) = match self {
            Self::Process(Process { args, env, .. }) => {
                (1 + args.len(), env.iter().map(|(name, _)| Placeholder::Variable(name.clone())).collect())
            }
            Self::Remote(_) => (0, Vec::new()),
        };
        for (at, text) in expanded.texts().into_iter().enumerate() {
            *text = variables::expand_or_leave(text, &value_of, if at < words { own.as_slice() } else { &[] })?;
        }
        Ok(expanded)
    }

    /// The launch with its pairs in name order, so that sorting the file's keys restarts nothing.
    pub fn normalized(mut self) -> Self {
        let (Self::Process(Process { env: pairs, .. }) | Self::Remote(Remote { headers: pairs, .. })) = &mut self;
        pairs.sort();
        self
    }

    /// The command and its arguments come first.
    fn texts(&mut self) -> Vec<&mut String> {
        match self {
            Self::Process(Process { command, args, env, cwd }) => {
                [command].into_iter().chain(args).chain(cwd).chain(env.iter_mut().map(|(_, value)| value)).collect()
            }
            Self::Remote(Remote { url, headers, .. }) => {
                [url].into_iter().chain(headers.iter_mut().map(|(_, value)| value)).collect()
            }
        }
    }
}

/// Whether the fields of a draft's transport could start or reach a server.
pub(super) fn check(draft: &Draft) -> Result<()> {
    let refuse = |field: &str, message: String| Err(Error::invalid(message).in_field(field));
    let quoted = |name: &str| format!("“{}”", one_line(name, 40));
    if draft.transport == Transport::Stdio {
        if draft.command.trim().is_empty() {
            return refuse("command", "A local server needs a command.".into());
        }
        if let Some((name, _)) = draft.env.iter().find(|(name, _)| name.is_empty() || name.contains(['=', '\0'])) {
            return refuse("env", format!("{} cannot be the name of an environment variable.", quoted(name)));
        }
        return Ok(());
    }

    // With placeholders, the URL can only be judged once they are expanded.
    let is_web_address = Url::parse(draft.url.trim()).is_ok_and(|url| matches!(url.scheme(), "http" | "https"));
    if !is_web_address && variables::placeholders(&draft.url).next().is_none() {
        return refuse("url", "A remote server needs a URL that starts with https:// or http://.".into());
    }
    for (name, value) in &draft.headers {
        if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || "!#$%&'*+-.^_`|~".contains(c)) {
            return refuse("headers", format!("{} cannot be the name of a header.", quoted(name)));
        }
        if value.trim().contains(|c: char| c.is_control() && c != '\t') {
            return refuse("headers", format!("The value of the header {} must be one line.", quoted(name)));
        }
    }
    Ok(())
}

//! What goes into the console's state, and what comes out of it.

use patchbay_api::{
    Error, Result,
    memory::{Note, Results, Search},
    servers::{Consent, Draft},
    state::{LogLine, State},
};
use serde_json::Value;

pub type Input = crossterm::event::Event;

pub enum Event {
    Input(Input),
    /// Only time has passed.
    Tick,
    State(State),
    HubLost(Error),
    Reply(Box<Request>, Result<Reply>),
    Log(Vec<LogLine>),
    Consent(Consent),
    Results(Results),
    WatchEnded(Result<()>),
    NoBrowser,
}

#[derive(Debug, PartialEq)]
pub enum Effect {
    Ask(Request),
    OpenBrowser(String),
    Copy(String),
    Suspend,
    Quit,
}

/// A request with one reply. It comes back beside that reply, to say what the reply is for.
#[derive(Clone, Debug, PartialEq)]
pub enum Request {
    SetActive { name: String, active: bool },
    Reconnect(String),
    SignOut(String),
    ListTools(String),
    DraftToEdit(String),
    DraftToRemove(String),
    Secrets { name: String, show: bool },
    ReadPasted(String),
    Save { editing: Option<String>, draft: Draft },
    Remove(String),
    UndoRemove(String),
    Repair,
    FinishSignIn { name: String, address: String },
    ReadNote { source: String, id: String },
}

impl Request {
    /// Whether its reply changes what keys mean. A name typed right after `e` must reach the form,
    /// and not the list, where its `d` would remove a server.
    pub fn holds_keys(&self) -> bool {
        matches!(
            self,
            Self::DraftToEdit(_) | Self::ReadPasted(_) | Self::Save { .. } | Self::DraftToRemove(_) | Self::Remove(_)
        )
    }
}

pub enum Reply {
    Done,
    Draft(Draft),
    Drafts(Vec<Draft>),
    Tools(Vec<Value>),
    Path(String),
    Note(Note),
}

/// A request that lasts as long as the screen that shows its updates.
#[derive(Clone, Debug, PartialEq)]
pub enum Watch {
    Log(String),
    SignIn(String),
    Search { search: Search, typing: bool },
}

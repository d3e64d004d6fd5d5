//! What the hub's replies do.

use patchbay_api::{Error, ErrorCode, Result, servers::Draft};

use super::{Console, Screen};
use crate::console::{
    effect::{Reply, Request},
    form::Form,
    view::BAD,
};

impl Console {
    pub(super) fn take_reply(&mut self, request: Request, reply: Result<Reply>) {
        self.is_holding_keys &= !request.holds_keys();
        let reply = match reply {
            Ok(reply) => reply,
            Err(error) => return self.take_error(request, error),
        };
        match (request, reply) {
            (Request::ListTools(name), Reply::Tools(tools)) => {
                self.transcript.list_tools(&name, &tools);
                if matches!(self.screen, Screen::Servers) {
                    self.screen = Screen::Transcript;
                }
            }
            (Request::DraftToEdit(name), Reply::Draft(draft)) => {
                self.screen = Screen::Form(Box::new(Form::new(Some(name), draft)));
            }
            (Request::DraftToRemove(name), Reply::Draft(draft)) => {
                self.transcript.write_out(&draft);
                self.ask(Request::Remove(name));
            }
            (Request::Remove(name), _) => {
                self.transcript.say(format!("Removed “{name}”. Press u to undo; a sign-in does not come back."));
                self.servers.cursor = None;
                self.removed.push(name);
            }
            (Request::UndoRemove(name), _) => {
                self.transcript.say(format!("Put “{name}” back."));
                self.servers.reveal(&name);
            }
            (Request::Secrets { name, show }, Reply::Draft(draft)) => match &mut self.screen {
                Screen::Form(form) if form.editing == Some(name) => form.swap_secrets(draft, show),
                _ => {}
            },
            (Request::ReadPasted(_), Reply::Drafts(drafts)) => self.offer(drafts),
            (Request::Save { editing, draft }, _) => {
                let name = draft.name.trim();
                self.transcript.say(match editing {
                    Some(_) => format!("Saved “{name}”."),
                    None => format!("Added “{name}”. It is off until you press Space."),
                });
                self.servers.reveal(name);
                self.close_form();
            }
            (Request::SignOut(name), _) => self.transcript.say(format!("Cleared the sign-in of “{name}”.")),
            (Request::Repair, Reply::Path(copy)) => {
                self.transcript.say(format!("Repaired the config. The file as it was is in {copy}."));
            }
            (Request::ReadNote { source, id }, Reply::Note(note)) => self.memory.read(&(source, id), Ok(note)),
            // The state, or the end of the sign-in, shows the outcome.
            _ => {}
        }
    }

    fn take_error(&mut self, request: Request, error: Error) {
        if request.holds_keys() {
            // They were typed for a screen that is not coming.
            self.typed_ahead.clear();
        }
        match (request, &mut self.screen) {
            (Request::ReadNote { source, id }, _) => self.memory.read(&(source, id), Err(error)),
            (Request::Save { .. } | Request::ReadPasted(_) | Request::Secrets { .. }, Screen::Form(form)) => {
                form.refuse(error);
            }
            (Request::FinishSignIn { .. }, Screen::SignIn(sign_in)) => sign_in.error = Some(error.message),
            // The end of the sign-in has told it.
            (Request::FinishSignIn { .. }, _) => {}
            (request, _) => {
                // It may work once the name is free again.
                if let (Request::UndoRemove(name), ErrorCode::Invalid) = (request, error.code) {
                    self.removed.push(name);
                }
                self.transcript.say_in(BAD, error.message);
            }
        }
    }

    /// Fills the form with the first of these, and keeps the rest for their turn.
    fn offer(&mut self, mut drafts: Vec<Draft>) {
        if drafts.is_empty() {
            return;
        }
        if !matches!(self.screen, Screen::Form(_)) {
            self.screen = Screen::Form(Box::new(Form::new(None, Draft::default())));
        }
        if let Screen::Form(form) = &mut self.screen {
            form.fill(&drafts.remove(0));
            form.queue.append(&mut drafts);
        }
    }

    pub(super) fn close_form(&mut self) {
        if let Screen::Form(form) = std::mem::replace(&mut self.screen, Screen::Servers) {
            self.offer(form.queue);
        }
    }
}

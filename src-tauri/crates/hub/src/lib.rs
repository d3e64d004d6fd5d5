//! The hub: one process for each data folder, which owns every connection and token refresh.
//!
//! The files say what the user wants. [`hub::Hub::reload`] reads them, and the servers are brought
//! in line; no request changes a server by any other road. Front ends get the result as one state.

mod activity;
mod app_policy;
mod call_line;
pub mod doctor;
mod edits;
mod files;
mod gateway;
mod hub;
mod life;
mod memory;
mod renames;
mod requests;
mod restoring;
mod servers;
mod session;
mod view;
mod watch;

pub use call_line::{is_plain_word, read_arguments};
pub use edits::Edits;
pub use life::run;
pub use patchbay_mcp::{
    Environment,
    keychain::{Keychain, run_helper as run_keychain_helper},
    run_guard,
};

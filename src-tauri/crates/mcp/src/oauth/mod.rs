//! Signing in to remote servers, on rmcp's OAuth client.
//!
//! Tokens are used only for the URL that they were issued for, and are refreshed only at the
//! provider that issued them. Only the user, or a change of the server's entry, deletes them.

mod callback;
mod ledger;
mod locked;
mod provider;
mod sign_in;
mod store;
mod tokens;

pub use callback::Redirects;
pub use locked::Locked;
pub use sign_in::SignIn;
pub use store::{Held, SignIns};
pub(crate) use tokens::Tokens;

fn now_seconds() -> u64 {
    crate::now_ms() / 1_000
}

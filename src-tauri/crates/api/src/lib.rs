//! The vocabulary that the hub and its front ends share, and the client that reaches the hub.
//!
//! Requests are grouped by area. Each area has one [`requests!`] list, which yields its request
//! types, its router and its part of the window's TypeScript.

pub mod activity;
pub mod app_views;
pub mod apps;
mod client;
pub mod diff;
mod error;
pub mod explore;
pub mod gateway;
pub mod history;
pub mod memory;
mod request;
pub mod servers;
pub mod settings;
pub mod socket;
mod start;
pub mod state;
pub mod text;
pub mod time;
#[cfg(test)]
mod typescript;
pub mod wire;

pub use client::{Client, Pending, Step};
pub use error::{Error, ErrorCode, Result};
pub use request::{Handle, Request, Updates};
pub use start::{HUB_READY, HUB_TAKEN, program};

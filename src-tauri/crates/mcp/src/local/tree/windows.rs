//! Each server runs in a job object that ends its processes when its handle closes. That also
//! happens when the hub is killed, so no guard process is needed.

use std::{io, process::ExitStatus, sync::Arc};

use process_wrap::tokio::{ChildWrapper, CommandWrap, CreationFlags, JobObject, KillOnDrop};
use tokio::process::Command;

/// The hub has no console, so Windows would open one for each program that it starts.
pub const CREATE_NO_WINDOW: u32 = 0x0800_0000;

pub struct Guard;

impl Guard {
    pub fn new(_folder_id: &str) -> Self {
        Self
    }

    pub fn end_leftovers(&self) {}
}

pub fn run_guard(_mark: &str) {}

pub struct Tree(Box<dyn ChildWrapper>);

impl Tree {
    pub fn spawn(command: Command, _guard: &Arc<Guard>) -> io::Result<(Self, super::Pipes)> {
        let no_window = CreationFlags(CREATE_NO_WINDOW);
        let mut job = CommandWrap::from(command).wrap(no_window).wrap(KillOnDrop).wrap(JobObject).spawn()?;
        let pipes = super::pipes(job.stdin().take(), job.stdout().take(), job.stderr().take())?;
        Ok((Self(job), pipes))
    }

    pub(crate) fn id(&self) -> Option<u32> {
        self.0.id()
    }

    /// Waits for the command itself, not for what it started.
    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        self.0.inner_mut().wait().await
    }

    pub async fn end(mut self) {
        let _ = Box::into_pin(self.0.kill()).await;
    }
}

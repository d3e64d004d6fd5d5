//! A server that is a process on this machine.

mod child;
mod memory_use;
mod output;
pub mod tree;

use std::time::{Duration, Instant};

pub use child::{Child, locate};
pub use memory_use::memory_use;
use patchbay_config::Process;
use rmcp::service::ClientInitializeError;

use crate::{
    Context, Fault,
    handshake::{self, Handshake, Service},
};

/// How long rmcp waits for an answer to the probe.
const PROBE_WAIT: Duration = Duration::from_secs(10);

/// Starts the server, again for each handshake that is worth a try. Also says whether the discovery
/// probe is best skipped next time.
pub async fn connect(process: &Process, context: &Context, skip_probe: bool) -> Result<(Service, Child, bool), Fault> {
    let mut tried = vec![if skip_probe { Handshake::Initialize } else { Handshake::Either }];
    loop {
        let (handshake, began) = (tried[tried.len() - 1], Instant::now());
        let (child, pipes) = Child::start(process, context)?;
        let error = match handshake.run(pipes, context).await {
            Ok(service) => {
                let is_old = service.peer_info().is_some_and(|info| info.protocol_version.has_initialize());
                return Ok((
                    service,
                    child,
                    is_old && (handshake == Handshake::Initialize || began.elapsed() >= PROBE_WAIT),
                ));
            }
            Err(error) => error,
        };

        let is_gone =
            matches!(*error, ClientInitializeError::ConnectionClosed(_) | ClientInitializeError::TransportError { .. });
        if !is_gone {
            child.stop();
        }
        // The next process must not meet this one's lock files and ports.
        let exit = child.ended().await;
        let Some(next) = Handshake::next(&tried, &error) else {
            return Err(if is_gone { exit } else { handshake::explain(&error).with_evidence(exit.failure.evidence) });
        };
        context.log.note("No handshake; starting it again to try the other protocol generation");
        tried.push(next);
    }
}

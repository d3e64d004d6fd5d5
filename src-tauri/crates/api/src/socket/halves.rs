//! A Unix socket's two directions, for requests that go back and forth quickly.
//!
//! tokio's own stream always listens for room to write, so each message that the peer reads would
//! wake this process for nothing. These halves listen for room only while they lack it.

use std::{
    io::{self, Write},
    os::unix::net::UnixStream,
    pin::Pin,
    task::{Context, Poll, ready},
};

use tokio::{io::AsyncWrite, net::unix::pipe};

pub type ReadHalf = pipe::Receiver;

pub struct WriteHalf {
    socket: UnixStream,
    /// Only while the socket is full.
    waiting: Option<pipe::Sender>,
}

pub fn split(stream: super::Stream) -> io::Result<(ReadHalf, WriteHalf)> {
    let socket = stream.into_std()?;
    Ok((pipe::Receiver::from_owned_fd_unchecked(socket.try_clone()?.into())?, WriteHalf { socket, waiting: None }))
}

impl AsyncWrite for WriteHalf {
    fn poll_write(self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        let this = self.get_mut();
        let waiting = match &mut this.waiting {
            Some(waiting) => waiting,
            None => match this.socket.write(bytes) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                    this.waiting.insert(pipe::Sender::from_owned_fd_unchecked(this.socket.try_clone()?.into())?)
                }
                written => return Poll::Ready(written),
            },
        };
        let written = ready!(Pin::new(waiting).poll_write(context, bytes));
        this.waiting = None;
        Poll::Ready(written)
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(self.socket.shutdown(std::net::Shutdown::Write))
    }
}

#![allow(unsafe_code, reason = "the standard library cannot keep a handle from a child")]

use std::{io, os::windows::io::AsRawHandle};

use tokio::process::Command;
use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};

const DETACHED_PROCESS: u32 = 0x0000_0008;
const CREATE_NEW_PROCESS_GROUP: u32 = 0x0000_0200;

pub fn detach(hub: &mut Command) {
    hub.creation_flags(DETACHED_PROCESS | CREATE_NEW_PROCESS_GROUP);
    // The hub finds `npx.cmd` for `npx` by this list. No other kind of file can be started directly.
    hub.env("PATHEXT", ".COM;.EXE;.BAT;.CMD");
    // A child inherits these whatever its own streams are, and whoever reads them would wait for the hub's end.
    for stream in [io::stdin().as_raw_handle(), io::stdout().as_raw_handle(), io::stderr().as_raw_handle()] {
        // SAFETY: this only clears a flag. For a stream that the process lacks, it fails and does nothing.
        unsafe { SetHandleInformation(stream, HANDLE_FLAG_INHERIT, 0) };
    }
}

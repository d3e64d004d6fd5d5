//! What only Windows can show. The whole-product tests in `tests/` need Linux.
#![cfg(windows)]

use std::{error::Error, fs, path, process::Command};

#[test]
fn a_batch_file_starts_by_its_bare_name_and_the_hub_keeps_no_pipe() -> Result<(), Box<dyn Error>> {
    let program = path::absolute(env!("CARGO_BIN_EXE_patchbay"))?;
    let scratch = tempfile::tempdir()?;
    let tools = scratch.path().join("my tools");
    fs::create_dir(&tools)?;
    fs::write(tools.join("npx.cmd"), format!("@\"{}\" serve\r\n", program.display()))?;
    let patchbay = |args: &[&str]| {
        let mut command = Command::new(&program);
        command.args(args).arg("--data-dir").arg(scratch.path()).current_dir(scratch.path());
        let output = command.env("PATH", &tools).output();
        output.map(|output| String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned())
    };

    patchbay(&["add", "files", "--command", "npx", "--active"])?;
    let status = patchbay(&["status", "--wait"])?;
    // Had the hub kept the pipe, the output above would have ended only with the hub.
    let stopped = patchbay(&["hub", "stop"])?;
    assert!(status.contains("Ready"), "{status}");
    assert!(stopped.contains("Stopped the hub"), "{stopped}");
    Ok(())
}

//! Linux: new namespaces that hold only what is named here, and a filter on system calls.

use std::{collections::BTreeMap, env, path::Path};

use anyhow::{Context as _, Result};
use nix::libc;
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter, SeccompRule,
};

use super::{Launch, bare_command, sandbox::Sandbox, shell_words};
use crate::git::is_real;

const SYSTEM: &[&str] = &[
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/etc",
    "/opt",
    "/nix/store",
    "/run/current-system/sw",
    "/home/linuxbrew/.linuxbrew",
    "/sys/devices/system/cpu",
];

pub fn launch(sandbox: &Sandbox, script: &str) -> Result<Launch> {
    let Sandbox { project, home, .. } = sandbox;
    let program = sandbox.program("bwrap").context("bubblewrap (bwrap) is not installed")?;

    let mut command = bare_command(program);
    command.args(["--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL", "--seccomp", "0"]);
    let mut mount = |option: &str, paths: &[&Path]| {
        command.arg(option).args(paths);
    };
    for folder in SYSTEM.iter().map(Path::new) {
        mount("--ro-bind-try", &[folder, folder]);
    }
    // It is often a link into /run.
    if let Ok(resolver) = Path::new("/etc/resolv.conf").canonicalize()
        && !resolver.starts_with("/etc")
    {
        mount("--ro-bind", &[&resolver, &resolver]);
    }
    mount("--proc", &["/proc".as_ref()]);
    mount("--dev", &["/dev".as_ref()]);
    mount("--tmpfs", &["/tmp".as_ref()]);

    // Later mounts cover earlier ones. An empty one turns read-only last, once nothing more is mounted in it.
    let mut emptied = Vec::new();
    if !home.starts_with(project) && home.parent().is_some() {
        mount("--tmpfs", &[home]);
        emptied.push(home.as_path());
    }
    for (real, named) in &sandbox.toolchains {
        mount("--ro-bind-try", &[real, named]);
    }
    mount("--bind", &[project, project]);
    let concealed = sandbox.concealed();
    // A mount point cannot be renamed.
    for folder in sandbox.pinned(&concealed) {
        mount("--bind", &[&folder, &folder]);
    }
    // That holds even once it is covered. Uncovered, no file could be renamed into it.
    mount("--bind", &[project, project]);
    for path in sandbox.repositories().locked.iter().filter(|path| is_real(path)) {
        mount("--ro-bind", &[path, path]);
    }
    let is_mounted = |path: &Path| path.starts_with(project) || SYSTEM.iter().any(|folder| path.starts_with(folder));
    for path in concealed.iter().filter(|path| path.starts_with(project) || (is_mounted(path) && path.exists())) {
        if path.exists() && !path.is_dir() {
            mount("--ro-bind", &["/dev/null".as_ref(), path]);
        } else {
            mount("--tmpfs", &[path]);
            emptied.push(path);
        }
    }
    for folder in emptied.into_iter().chain([Path::new("/")]) {
        mount("--remount-ro", &[folder]);
    }
    mount("--chdir", &[project]);

    command.envs(sandbox.repositories().identity.clone());
    if sandbox.network {
        command.arg("--share-net");
    }
    command.env("HOME", home).env("TMPDIR", "/tmp").env("XDG_CACHE_HOME", "/tmp/.cache");
    command.env("npm_config_cache", "/tmp/.cache/npm").arg("--").args(shell_words(script));
    Ok(Launch { command, input: filter()?, _scratch: None })
}

/// Mounts cannot keep out a socket in the project, nor an abstract one once the network is shared,
/// and D-Bus and X11 listen on those. So no Unix socket can be made but a connected pair.
fn filter() -> Result<Vec<u8>> {
    let when = |argument, test, value: i32| {
        SeccompRule::new(vec![SeccompCondition::new(argument, SeccompCmpArgLen::Dword, test, value as u64)?])
    };
    let refused = [
        (libc::SYS_socket, vec![when(0, SeccompCmpOp::Eq, libc::AF_UNIX)?, when(0, SeccompCmpOp::Eq, libc::AF_VSOCK)?]),
        // A datagram pair can send to any address. The mask also covers SOCK_RAW, which means the same here.
        (libc::SYS_socketpair, vec![when(1, SeccompCmpOp::MaskedEq(0b1110), libc::SOCK_DGRAM)?]),
        // It makes sockets without those calls.
        (libc::SYS_io_uring_setup, vec![]),
        // The kernel's keyring holds the session's secrets.
        (libc::SYS_add_key, vec![]),
        (libc::SYS_keyctl, vec![]),
        (libc::SYS_request_key, vec![]),
    ];
    // x86-64 knows each call by a second number, for its x32 programs.
    let numbers = |(call, rules): (i64, Vec<_>)| [(call, rules.clone()), (call | 0x4000_0000, rules)];
    let rules = BTreeMap::from_iter(refused.into_iter().flat_map(numbers));
    let refusal = SeccompAction::Errno(libc::EPERM as u32);
    let program =
        BpfProgram::try_from(SeccompFilter::new(rules, SeccompAction::Allow, refusal, env::consts::ARCH.try_into()?)?)?;
    let bytes = program
        .iter()
        .flat_map(|step| [&step.code.to_ne_bytes()[..], &[step.jt, step.jf], &step.k.to_ne_bytes()].concat());
    Ok(bytes.collect())
}

//! macOS: a Seatbelt profile that denies all but what is named here. The last rule that matches decides.

use std::{ffi::OsString, path::Path};

use anyhow::Result;

use super::{Launch, bare_command, sandbox::Sandbox, shell_words};

/// No rule lets a command reach a Unix socket, the keychain or another app.
const BASE: &str = r#"(version 1)
(deny default)
(allow process-exec process-fork sysctl-read file-read-metadata ipc-posix-sem)
(allow signal process-info* (target same-sandbox))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read* (literal "/") (subpath "/usr") (subpath "/bin") (subpath "/sbin") (subpath "/opt")
  (subpath "/System/Library") (subpath "/System/Cryptexes") (subpath "/System/Volumes/Preboot/Cryptexes")
  (subpath "/Library/Apple") (subpath "/Library/Developer") (subpath "/Library/Frameworks") (subpath "/Library/Java")
  (subpath "/Applications") (subpath "/nix/store") (subpath "/private/etc") (subpath "/private/var/select")
  (subpath "/private/var/db/timezone") (literal "/dev/random") (literal "/dev/urandom"))
(allow file-read* file-write-data (literal "/dev/null") (literal "/dev/zero") (subpath "/dev/fd"))
"#;

const NETWORK: &str = r#"(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow network-bind network-inbound (local ip))
(allow system-socket)
(allow mach-lookup (global-name "com.apple.SystemConfiguration.configd") (global-name "com.apple.trustd.agent")
  (global-name "com.apple.SystemConfiguration.DNSConfiguration"))
"#;

pub fn launch(sandbox: &Sandbox, script: &str) -> Result<Launch> {
    let scratch = tempfile::Builder::new().prefix("patchbay-").tempdir()?;
    let temporary = scratch.path().canonicalize()?;
    let mut command = bare_command("/usr/bin/sandbox-exec");
    let mut profile = BASE.to_owned() + if sandbox.network { NETWORK } else { "" };

    // Paths go in as parameters, so that none is read as part of the profile.
    let mut rule = |action: &str, scope: &str, path: &Path| {
        let name = format!("P{}", profile.len());
        let mut definition = OsString::from(format!("{name}="));
        definition.push(path);
        command.arg("-D").arg(definition);
        profile += &format!("({action} ({scope} (param \"{name}\")))\n");
    };
    for (real, _) in &sandbox.toolchains {
        rule("allow file-read*", "subpath", real);
    }
    rule("allow file-read* file-write*", "subpath", &sandbox.project);
    rule("allow file-read* file-write*", "subpath", &temporary);
    let concealed = sandbox.concealed();
    for folder in sandbox.pinned(&concealed).iter().chain([&sandbox.project]) {
        rule("deny file-write-unlink", "literal", folder);
    }
    for path in &sandbox.repositories().locked {
        rule("deny file-write*", "subpath", path);
    }
    for path in &concealed {
        rule("deny file-read* file-write*", "subpath", path);
    }

    command.envs(sandbox.repositories().identity.clone());
    command.env("TMPDIR", &temporary).env("XDG_CACHE_HOME", temporary.join("cache"));
    command.env("npm_config_cache", temporary.join("cache/npm")).args(["-p", &profile]).args(shell_words(script));
    Ok(Launch { command, input: Vec::new(), _scratch: Some(scratch) })
}

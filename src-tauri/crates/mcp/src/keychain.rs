//! The system keychain.
//!
//! Each use runs in a short-lived `patchbay hub keychain` with the environment of the client that
//! asked. The hub's own environment does not name the desktop session, and a keychain that waits
//! at an unlock prompt can be given up on.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    io,
    process::Stdio,
    time::Duration,
};

use patchbay_api::{Error, Result};
use patchbay_config::secrets::MASK;
use serde::{Deserialize, Serialize};
use tokio::{io::AsyncWriteExt, process::Command};

use crate::Environment;

const SERVICE: &str = "patchbay";
const SECRET_PREFIX: &str = "secret/";
/// Time for the user to answer an unlock prompt.
const LIMIT: Duration = Duration::from_secs(40);
const MAX_SECRET_BYTES: usize = 64 << 10;
/// Windows keeps at most 2,560 bytes in one credential, which many tokens exceed.
const PART_BYTES: usize = if cfg!(windows) { 2_560 } else { usize::MAX };

#[derive(Clone)]
pub struct Keychain {
    variables: BTreeMap<String, String>,
}

#[derive(Serialize, Deserialize)]
enum Operation {
    Get(String),
    Set(String, String),
    Delete(String),
    /// The items that begin with this, without it, one a line.
    List(String),
}

impl Keychain {
    pub fn new(environment: &Environment) -> Self {
        Self { variables: environment.for_server(&[]) }
    }

    pub async fn secret(&self, name: &str) -> Result<Option<String>> {
        self.get(&secret_item(name)?).await
    }

    /// In order.
    pub async fn secret_names(&self) -> Result<Vec<String>> {
        let names = self.run(Operation::List(SECRET_PREFIX.into())).await?.unwrap_or_default();
        Ok(names.lines().map(str::to_owned).collect())
    }

    /// Returns the placeholder that reads the secret.
    pub async fn set_secret(&self, name: &str, value: &str) -> Result<String> {
        if value.is_empty() || value.len() > MAX_SECRET_BYTES {
            return Err(Error::invalid("A secret must hold something, and at most 64 KiB."));
        }
        if value.contains(MASK) {
            return Err(Error::invalid("Show the secrets first, or type this value in full."));
        }
        self.set(&secret_item(name)?, value).await?;
        Ok(format!("${{secret:{name}}}"))
    }

    pub async fn remove_secret(&self, name: &str) -> Result<()> {
        let removed = self.run(Operation::Delete(secret_item(name)?)).await?;
        removed.map(drop).ok_or_else(|| Error::invalid(format!("The keychain holds no secret named “{name}”.")))
    }

    pub(crate) async fn get(&self, item: &str) -> Result<Option<String>> {
        self.run(Operation::Get(item.into())).await
    }

    pub(crate) async fn set(&self, item: &str, value: &str) -> Result<()> {
        self.run(Operation::Set(item.into(), value.into())).await.map(drop)
    }

    pub(crate) async fn delete(&self, item: &str) -> Result<()> {
        self.run(Operation::Delete(item.into())).await.map(drop)
    }

    async fn run(&self, operation: Operation) -> Result<Option<String>> {
        let exchange = async {
            let mut command = Command::new(patchbay_api::program()?);
            command.args(["hub", "keychain"]).env_clear().envs(&self.variables).kill_on_drop(true);
            #[cfg(windows)]
            command.creation_flags(crate::local::tree::CREATE_NO_WINDOW);
            let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
            if let Some(mut stdin) = child.stdin.take() {
                stdin.write_all(&serde_json::to_vec(&operation)?).await?;
            }
            io::Result::Ok(serde_json::from_slice(&child.wait_with_output().await?.stdout)?)
        };
        let outcome: std::result::Result<_, String> = match tokio::time::timeout(LIMIT, exchange).await {
            Ok(outcome) => outcome.unwrap_or_else(|error| Err(error.to_string())),
            Err(_) => Err("it did not answer".into()),
        };
        outcome.map_err(|reason| {
            Error::failed(format!(
                "No system keychain is available ({reason}). Unlock or start one, such as GNOME Keyring or KWallet."
            ))
        })
    }
}

fn secret_item(name: &str) -> Result<String> {
    if name.is_empty() || name.len() > 100 || !name.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c)) {
        return Err(Error::invalid(
            "A secret's name may hold up to 100 letters, digits, dots, hyphens and underscores.",
        ));
    }
    Ok(format!("{SECRET_PREFIX}{name}"))
}

/// The body of `patchbay hub keychain`: one operation from stdin, its outcome to stdout.
pub fn run_helper() -> io::Result<()> {
    let outcome = perform(&System, PART_BYTES, serde_json::from_reader(io::stdin())?).map_err(|error| match error {
        keyring::Error::NoDefaultStore => "none is running".to_owned(),
        error => error.to_string(),
    });
    Ok(serde_json::to_writer(io::stdout(), &outcome)?)
}

trait Store {
    fn items(&self) -> keyring::Result<BTreeSet<String>>;
    fn read(&self, item: &str) -> keyring::Result<Option<Vec<u8>>>;
    /// `None` deletes.
    fn write(&self, item: &str, value: Option<&[u8]>) -> keyring::Result<()>;
}

struct System;

impl Store for System {
    fn items(&self) -> keyring::Result<BTreeSet<String>> {
        // This opens the system's store. Windows' cannot be searched by service.
        let _ = keyring::Entry::store_status();
        let wanted = HashMap::from_iter((!cfg!(windows)).then_some(("service", SERVICE)));
        let found = keyring_core::Entry::search(&wanted)?.into_iter().filter_map(|entry| entry.get_specifiers());
        Ok(found.filter(|(service, _)| service == SERVICE).map(|(_, item)| item).collect())
    }

    fn read(&self, item: &str) -> keyring::Result<Option<Vec<u8>>> {
        match keyring::Entry::new(SERVICE, item)?.get_secret() {
            Err(keyring::Error::NoEntry) => Ok(None),
            found => found.map(Some),
        }
    }

    fn write(&self, item: &str, value: Option<&[u8]>) -> keyring::Result<()> {
        let entry = keyring::Entry::new(SERVICE, item)?;
        value.map_or_else(|| entry.delete_credential(), |value| entry.set_secret(value))
    }
}

/// Keeps a value in parts named `item`, `item#1` and so on. Returns the value as it was.
fn perform(store: &impl Store, part_bytes: usize, operation: Operation) -> keyring::Result<Option<String>> {
    let item = match &operation {
        Operation::Get(item) | Operation::Set(item, _) | Operation::Delete(item) => item,
        Operation::List(prefix) => {
            let items = store.items()?;
            let names = items.iter().filter_map(|item| item.strip_prefix(prefix)).filter(|name| !name.contains('#'));
            return Ok(Some(Vec::from_iter(names).join("\n")));
        }
    };
    let part_name = |number: usize| if number == 0 { item.clone() } else { format!("{item}#{number}") };
    let mut old: Vec<Vec<u8>> = Vec::new();
    while old.last().is_none_or(|part| part.len() == part_bytes) {
        let Some(part) = store.read(&part_name(old.len()))? else { break };
        old.push(part);
    }
    if !matches!(operation, Operation::Get(_)) {
        let value = if let Operation::Set(_, value) = &operation { value.as_bytes() } else { &[] };
        let new = Vec::from_iter(value.chunks(part_bytes));
        (0..old.len().max(new.len())).try_for_each(|at| store.write(&part_name(at), new.get(at).copied()))?;
    }
    Ok((!old.is_empty()).then(|| String::from_utf8_lossy(&old.concat()).into_owned()))
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::*;

    #[derive(Default)]
    struct LikeWindows(RefCell<BTreeMap<String, Vec<u8>>>);

    impl Store for LikeWindows {
        fn items(&self) -> keyring::Result<BTreeSet<String>> {
            Ok(self.0.borrow().keys().cloned().collect())
        }

        fn read(&self, item: &str) -> keyring::Result<Option<Vec<u8>>> {
            Ok(self.0.borrow().get(item).cloned())
        }

        fn write(&self, item: &str, value: Option<&[u8]>) -> keyring::Result<()> {
            match value {
                Some(value) if value.len() > 2_560 => return Err(keyring::Error::TooLong(item.into(), 2_560)),
                Some(value) => self.0.borrow_mut().insert(item.into(), value.into()),
                None => self.0.borrow_mut().remove(item),
            };
            Ok(())
        }
    }

    #[test]
    fn a_long_token_fits_a_store_of_short_items() {
        let store = LikeWindows::default();
        for token in ["xé".repeat(2_000), "y".repeat(2_560), "short".into(), "z".repeat(4_096)] {
            perform(&store, 2_560, Operation::Set("t".into(), token.clone())).unwrap();
            assert_eq!(perform(&store, 2_560, Operation::Get("t".into())).unwrap(), Some(token));
            assert_eq!(perform(&store, 2_560, Operation::List(String::new())).unwrap().as_deref(), Some("t"));
        }
        perform(&store, 2_560, Operation::Delete("t".into())).unwrap();
        assert!(store.0.borrow().is_empty());
    }
}

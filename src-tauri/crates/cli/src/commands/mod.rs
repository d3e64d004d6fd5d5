mod activity;
pub mod apps;
pub mod completions;
pub mod connections;
mod doctor;
pub mod entries;
pub mod explore;
pub mod fields;
pub mod history;
pub mod hub;
pub mod listen;
pub mod memory;
pub mod secrets;
pub mod serve;
mod settings;
mod sign_in;

use anyhow::{Context as _, Result};
use patchbay_api::{Client, wire::Greeting};
use patchbay_config::DataFolder;
use patchbay_hub::{
    Edits, Environment, Keychain,
    doctor::{OLDER_HUB, REPLACING_HUB},
};

use self::hub::HubCommand;
use crate::args::{Args, Command};

pub fn run(Args { data_dir, provider, command }: Args) -> Result<()> {
    match &command {
        Some(Command::Hub(HubCommand::Keychain)) => return Ok(patchbay_hub::run_keychain_helper()?),
        Some(Command::Hub(HubCommand::Guard { mark })) => {
            patchbay_hub::run_guard(mark);
            return Ok(());
        }
        // The hub has a log of its own, and a warning on stderr would be written across the console.
        Some(Command::Hub(HubCommand::Run)) | None => {}
        _ => crate::output::show_warnings(),
    }
    // One thread, also for the hub: waking a second for each message takes longer than handling it.
    // What waits for a lock or for the disk belongs on another thread.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(dispatch(&Context { folder: DataFolder::find(data_dir)?, provider }, command));
    // Dropping it would wait for a read of stdin that may never end.
    runtime.shutdown_background();
    outcome
}

async fn dispatch(context: &Context, command: Option<Command>) -> Result<()> {
    let Some(command) = command else { return crate::console::run(context).await };
    match command {
        Command::List { json, show_secrets } => entries::list(context, json, show_secrets),
        Command::Get { name, show_secrets, .. } => entries::get(context, &name, show_secrets),
        Command::Add { name, fields } => entries::add(context, &name, &fields),
        Command::Edit(args) => entries::edit(context, args).await,
        Command::Remove { name } => entries::remove(context, &name).await,
        Command::Enable { name } => entries::set_active(context, &name, true),
        Command::Disable { name } => entries::set_active(context, &name, false),
        Command::Repair => entries::repair(context),
        Command::History(args) => history::history(context, args),
        Command::Restore(args) => history::restore(context, args),
        Command::Apps { json } => apps::list(context, json),
        Command::Import(args) => apps::import(context, args),
        Command::Connect(args) => apps::connect(context, args),
        Command::Disconnect(args) => apps::disconnect(context, args),
        Command::Status { json, wait } => connections::status(context, json, wait).await,
        Command::Tools { name, json } => connections::tools(context, name, json).await,
        Command::Call(args) => connections::call(context, args).await,
        Command::Prompts(args) => explore::prompts(context, args).await,
        Command::Resources(args) => explore::resources(context, args).await,
        Command::Logs { name, follow, json } => connections::logs(context, name, follow, json).await,
        Command::Activity { server, json } => activity::activity(context, server, json).await,
        Command::Reconnect { name } => connections::reconnect(context, name).await,
        Command::Search(args) => memory::search(context, args).await,
        Command::Note(command) => memory::note(context, command).await,
        Command::Gateway(flags) => crate::gateway::run(context, flags).await,
        Command::Serve(args) => serve::serve(context, args).await,
        Command::Login { name, no_browser } => sign_in::login(context, name, !no_browser).await,
        Command::Logout { name } => sign_in::logout(context, &name).await,
        Command::Settings { key, values, json } => settings::settings(context, key, &values, json).await,
        Command::Secret(command) => secrets::secret(context, command).await,
        Command::Doctor { json } => doctor::doctor(context, json).await,
        Command::Completions { shell } => completions::print_script(&shell),
        Command::Hub(HubCommand::Stop) => hub::stop(context).await,
        Command::Hub(_) => hub::run(context).await,
    }
}

pub struct Context {
    pub folder: DataFolder,
    provider: Option<String>,
}

impl Context {
    /// Reaches the hub, and starts it if none runs.
    pub async fn hub(&self) -> Result<Client> {
        let hub = Client::connect(self.folder.path(), &self.greeting()?).await?;
        if hub.is_hub_older() {
            crate::output::message(format!("Note: {OLDER_HUB} {REPLACING_HUB}"));
        }
        Ok(hub)
    }

    pub fn greeting(&self) -> Result<Greeting> {
        let project = std::env::current_dir().context("The current folder cannot be used")?;
        Ok(Greeting { provider: self.provider.clone(), ..Greeting::new(project) })
    }

    fn edits(&self) -> Edits {
        Edits::new(&self.folder)
    }

    fn keychain(&self) -> Keychain {
        Keychain::new(&Environment::new(&Greeting::new(Default::default()).env, &Default::default(), None))
    }
}

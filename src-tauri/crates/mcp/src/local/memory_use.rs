//! How much memory a server's processes hold.

use patchbay_api::activity::MemoryUse;
use sysinfo::{Process, ProcessRefreshKind, ProcessesToUpdate, System};

/// Of these processes and all that descend from them, if any runs. Blocks while it reads the
/// system's table of processes.
pub fn memory_use(leaders: &[u32]) -> Option<MemoryUse> {
    if leaders.is_empty() {
        return None;
    }
    let (mut system, details) = (System::new().ok()?, ProcessRefreshKind::nothing().without_tasks());
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, details);
    let is_in_tree = |process: &&Process| {
        let lineage = std::iter::successors(Some(*process), |it| system.process(it.parent()?));
        lineage.take(system.processes().len()).any(|it| leaders.contains(&it.pid().as_u32()))
    };
    let members = Vec::from_iter(system.processes().values().filter(is_in_tree).map(Process::pid));
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&members), false, details.with_memory());
    let bytes = members.iter().filter_map(|&member| system.process(member)).map(Process::memory).sum();
    (!members.is_empty()).then_some(MemoryUse { bytes, processes: members.len() })
}

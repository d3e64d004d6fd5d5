use anyhow::{Result, bail};
use patchbay_api::text::count;
use patchbay_hub::doctor::{self, Check, Severity};

use super::Context;
use crate::output::{self, Emphasis};

const INDENT: &str = "              ";

pub async fn doctor(context: &Context, json: bool) -> Result<()> {
    let checks = doctor::examine(&context.folder, &context.greeting()?).await;
    match json {
        true => output::json(&checks)?,
        false => checks.iter().try_for_each(print)?,
    }
    let findings = || checks.iter().flat_map(|check| &check.findings);
    let problems = findings().filter(|finding| finding.severity == Severity::Problem).count();
    match (problems, findings().count() - problems) {
        (0, 0) => output::message("All is well."),
        (0, warnings) => output::message(format!("No problems, and {}.", count(warnings, "warning"))),
        (problems, warnings) => bail!("Found {} and {}.", count(problems, "problem"), count(warnings, "warning")),
    }
    Ok(())
}

fn print(check: &Check) -> std::io::Result<()> {
    let mark = |severity| match severity {
        None => ("✓ ", Emphasis::None),
        Some(Severity::Warning) => ("▲ ", Emphasis::Marked),
        Some(Severity::Problem) => ("✕ ", Emphasis::Marked),
    };
    let worst = check.findings.iter().map(|finding| finding.severity).max();
    output::styled([mark(worst), (&format!("{:12}", check.name), Emphasis::Strong), (&check.summary, Emphasis::None)])?;
    for finding in &check.findings {
        let message = finding.message.replace('\n', &format!("\n{INDENT}  "));
        output::styled([(INDENT, Emphasis::None), mark(Some(finding.severity)), (&message, Emphasis::None)])?;
        output::styled([(INDENT, Emphasis::None), ("  Fix: ", Emphasis::Strong), (&finding.fix, Emphasis::None)])?;
    }
    Ok(())
}

//! Says where the profile may not fit the Codex that the plan is for.

use super::finding::Finding;
use super::kind::{ANSWER_UNSURE, RELEASE_UNEXPLAINED};
use crate::engine::input::CalibrationState;
use crate::engine::plan::Plan;

pub fn check(plan: &Plan) -> Vec<Finding> {
    let mut findings = Vec::new();
    if let CalibrationState::Failed(reason) = &plan.setup.installation.calibration {
        let first_line = reason.lines().next().unwrap_or_default();
        findings.push(Finding::new(
            RELEASE_UNEXPLAINED,
            format!("Calibration failed: {first_line}"),
        ));
    }
    if let Some(calibration) = &plan.setup.release.calibration {
        for line in &calibration.unexplained {
            findings.push(Finding::new(RELEASE_UNEXPLAINED, line));
        }
        for key in &calibration.unmeasured {
            let message = format!(
                "{key} could not be measured, and is taken from Codex {}",
                calibration.base
            );
            findings.push(Finding::new(RELEASE_UNEXPLAINED, message));
        }
    }

    for doubt in plan.doubts() {
        if let Some(tool) = plan.tool(&doubt.tool) {
            findings.push(Finding::of_tool(ANSWER_UNSURE, tool, doubt));
        }
    }
    findings
}

/// Marks each other finding about a tool whose fate is in doubt.
pub fn mark_unsure(findings: &mut [Finding], plan: &Plan) {
    for finding in findings.iter_mut().filter(|finding| finding.kind != ANSWER_UNSURE) {
        let mut doubts = plan.doubts().iter().filter(|doubt| doubt.other_reach.is_some());
        if doubts.any(|doubt| finding.tool.as_ref() == Some(&doubt.tool)) {
            finding.message.push_str(" (unsure)");
        }
    }
}

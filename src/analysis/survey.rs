//! Everything that a report about a whole setup says.

use std::sync::Arc;

use super::costs::Costs;
use super::fix::summary::{Checked, check};
use super::tune::eval::{Evaluation, evaluate};
use super::tune::queries::QuerySet;
use crate::engine::input::Problem;
use crate::engine::plan::Plan;

pub struct SetupSurvey {
    pub plan: Arc<Plan>,
    pub checked: Checked,
    pub costs: Costs,
    pub queries: Option<(QuerySet, Evaluation)>,
}

impl SetupSurvey {
    /// `queries` are resolved, and may be none. Fails on a pattern that cannot run.
    pub fn of(plan: &Arc<Plan>, queries: QuerySet) -> Result<Self, Problem> {
        let mut survey = Self {
            plan: plan.clone(),
            checked: check(plan, &[]),
            costs: Costs::of(plan),
            queries: None,
        };
        if !queries.queries.is_empty() {
            let evaluation = evaluate(plan, &queries, || ())?;
            survey.queries = Some((queries, evaluation));
        }
        Ok(survey)
    }
}

//! One job: what it runs, its policy, and its timeline.

use anyhow::Result;
use maud::html;

use super::{command, job_list, timeline};
use crate::queue::dashboard::Visit;
use crate::queue::dashboard::layout::{Button, Kind, Page};
use crate::queue::describe::{self, quote};
use crate::queue::hold::Holds;
use crate::queue::job::{Action, JobId};
use crate::queue::store::Store;
use crate::report::printable;

pub fn page(store: &mut Store, id: JobId, visit: &Visit) -> Result<Page> {
    let (job, links) = (store.job(id)?, &visit.links);
    let holds = Holds::read(store, [job.group()])?;
    let spec = store.spec(&job)?;
    let (run_now, cancel) = (format!("/jobs/{id}/run-now"), format!("/jobs/{id}/cancel"));
    let run_now = Button {
        applies: Action::RunNow.applies_to().contains(&job.state),
        ..Button::new("Run now", &run_now)
    };
    let cancel = Button {
        applies: Action::Cancel.applies_to().contains(&job.state),
        ..Button::new("Cancel", &cancel)
    };
    let content = html! {
        // Above all that can change, so that nothing moves the buttons.
        .bar {
            a href={ (links.to("/")) "#jobs" } { "← Queue" }
            .actions { (run_now.render(links)) (cancel.render(links)) }
        }
        section data-key="job" {
            h1 { "Job #" (id) " " (job_list::state(&job, &holds)) " " span.muted { (printable(&describe::situation(&job, &holds))) } }
            dl {
                @if let Some(reason) = job_list::reason(store, &job, visit)? {
                    dt data-key="reason" { "Reason" } dd data-key="why" { (reason) }
                }
                dt { "Name" } dd { a href=(links.jobs(None, &job.name)) { (printable(&job.name)) } }
                dt { "Command" } dd { (command::whole(&job)) }
                @match &spec {
                    Ok(spec) => {
                        dt { "Folder" } dd { code { (quote(&spec.folder)) } }
                        dt { "Policy" } dd.policy { @for option in describe::policy(spec) { code { (option) } " " } }
                    }
                    Err(why) => { dt { "Policy" } dd.reason { (printable(&format!("{why:#}"))) } }
                }
                @if let Some(key) = &job.key { dt { "Key" } dd { code { (printable(key)) } } }
                dt { "RETRY_ID" } dd { code { (printable(&job.run_id)) } }
            }
        }
        (timeline::render(store, &job, holds.now, visit)?)
    };
    Ok(Page { title: format!("Job #{id}"), content, kind: Kind::Live(holds.now) })
}

//! Pages that say what went wrong, and where to go from there.

use axum::http::{StatusCode, Uri};
use maud::{Markup, html};
use thiserror::Error;

use crate::queue::dashboard::guard::Refusal;
use crate::queue::dashboard::layout::{Kind, Page};
use crate::queue::dashboard::links::Links;
use crate::queue::job::JobId;
use crate::queue::store::{NoSuchJob, Refused};
use crate::report::{count, printable};

pub const NO_PAGE: &str = "There is no page at this address. A job's is /jobs/ID, with its number.";
pub const WRONG_METHOD: &str = "This address works only from its own button or link.";
pub const NO_FILTER: &str = "Choose the jobs first, by a search, a state or a name.";

#[derive(Debug, Error)]
#[error("job {job} has no attempt {number}; it has had {}", count(*.begun as u64, "attempt"))]
pub struct NoSuchAttempt {
    pub job: JobId,
    pub number: i64,
    pub begun: i64,
}

pub fn status_of(error: &anyhow::Error) -> StatusCode {
    if error.is::<NoSuchJob>() || error.is::<NoSuchAttempt>() {
        StatusCode::NOT_FOUND
    } else if error.is::<Refused>() {
        StatusCode::CONFLICT
    } else {
        StatusCode::SERVICE_UNAVAILABLE
    }
}

fn frame(title: &str, why: &str, way_on: Markup) -> Page {
    let content = html! {
        section.dialog data-key="problem" { h1 { (title) } p #problem { (printable(why)) } (way_on) }
    };
    Page { title: title.into(), content, kind: Kind::Fixed }
}

pub fn of(error: &anyhow::Error, links: &Links) -> Page {
    let (status, why) = (status_of(error), format!("{error:#}"));
    if status == StatusCode::SERVICE_UNAVAILABLE {
        let advice = html! { p { "Each reload tries the database again." } };
        return Page { kind: Kind::Outage, ..frame("The queue is out of reach", &why, advice) };
    }
    page(status, &why, error.downcast_ref::<NoSuchAttempt>().map(|missing| missing.job), links)
}

/// `job` is the one that the address is about.
pub fn page(status: StatusCode, why: &str, job: Option<JobId>, links: &Links) -> Page {
    let way_on = html! {
        form.filter action="/#jobs" role="search" {
            input type="hidden" name="token" value=(links.token);
            input type="search" name="q" placeholder="id, key, name or command" aria-label="Search";
            button { "Search" }
        }
        p.choices {
            @if let Some(id) = job { a.button href=(links.job(id)) { "Back to job #" (id) } }
            a.button href=(links.to("/")) { "Back to the queue" }
        }
    };
    let title = if status == StatusCode::NOT_FOUND { "Not found" } else { "That link is wrong" };
    frame(title, why, way_on)
}

pub fn failed_operation(why: &str, back: &str) -> Page {
    frame("That did not work", why, html! { p.choices { a.button href=(back) { "Back" } } })
}

pub fn refusal(refusal: Refusal, uri: &Uri, is_link: bool) -> Page {
    let why = match refusal {
        Refusal::ForeignHost => {
            return frame("Refused", "This is not the host that was asked for.", html! {});
        }
        Refusal::ForeignSite => {
            let why = "Changes are accepted only from the dashboard's own pages.";
            return frame("Refused", why, html! {});
        }
        Refusal::NoToken => "This link has no token.",
        Refusal::WrongToken => {
            "This link's token is old or incomplete. It may have been replaced with --new-token."
        }
    };
    let query = url::form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes());
    let way_on = html! {
        p { "Paste the URL that " code { "retry-queue dashboard" } " prints, or only its token, to go on to this page." }
        // With no action, it leads to this same path.
        form.filter action=[(!is_link).then_some("/")] autocomplete="off" {
            input name="token" aria-label="Token" placeholder="URL or token" required autofocus;
            @for (name, value) in query.filter(|(name, _)| name != "token") {
                input type="hidden" name=(name) value=(value);
            }
            button { "Continue" }
        }
    };
    frame("The current token is needed", why, way_on)
}

//! What keeps the queue from moving. A pause is no alert: that would move its button when pressed.

use maud::{Markup, html};

use crate::policy::duration::show;
use crate::queue::dashboard::layout::{moment, number, quantity};
use crate::queue::dashboard::links::Links;
use crate::queue::job::State;
use crate::queue::status::Status;
use crate::report::printable;

/// Of each kind.
const MOST_LISTED: usize = 10;

pub fn render(status: &Status, links: &Links) -> Markup {
    let mut alerts = Vec::new();
    for kind in
        [lost_workers(status, links), unserved(status, links), circuits(status), inbox(status)]
    {
        let more = kind.len().saturating_sub(MOST_LISTED);
        alerts.extend(kind.into_iter().take(MOST_LISTED));
        if more > 0 {
            alerts.push(html! { (number(more as i64)) " more like that; see " code { "retry-queue status" } "." });
        }
    }
    html! {
        @if !alerts.is_empty() {
            section.alerts data-key="alerts" {
                h2 { "Needs attention" }
                ul { @for alert in alerts { li { (alert) } } }
            }
        }
    }
}

fn lost_workers(status: &Status, links: &Links) -> Vec<Markup> {
    let alerts = status.lost_workers().map(|worker| html! {
        strong { "Worker " (printable(&worker.label)) " is lost" }
        ", with " a href=(links.jobs(Some(State::Running), "")) { (quantity(worker.running, "job")) }
        ". Its lease ended " (moment(worker.lease_ends, status.holds.now)) "."
    });
    alerts.collect()
}

fn unserved(status: &Status, links: &Links) -> Vec<Markup> {
    let pending = |name, count| {
        html! {
            a href=(links.jobs(Some(State::Pending), name)) { (quantity(count, "pending job")) }
        }
    };
    if status.live_workers().next().is_none() && status.counts[State::Pending] > 0 {
        return vec![
            html! { strong { "No worker serves any name" } ": " (pending("", status.counts[State::Pending])) "." },
        ];
    }
    let alerts = status.unserved().map(|name| html! {
        strong { "No worker serves " (printable(name)) } ": " (pending(name, status.names[name].counts[State::Pending])) "."
    });
    alerts.collect()
}

fn circuits(status: &Status) -> Vec<Markup> {
    let alerts = status.open_circuits.iter().map(|(name, opening)| {
        html! {
            strong { "Circuit " (printable(name)) " is open" }
            @if opening.probe_in.is_zero() { " until an attempt succeeds." }
            @else { " for another " (show(opening.probe_in)) "." }
        }
    });
    alerts.collect()
}

/// Only the rows that no worker will take.
fn inbox(status: &Status) -> Vec<Markup> {
    let mut alerts = Vec::new();
    for (name, rows) in &status.inbox {
        let why = if !rows.is_defined {
            html! { "which is not defined. See " code { "retry-queue define" } }
        } else if status.holds.workers_for(name).next().is_none() {
            html! { "which no worker serves" }
        } else {
            continue;
        };
        alerts.push(html! {
            strong { "The inbox has " (quantity(rows.count, "row")) " for " (printable(name)) } ", " (why) "."
        });
    }
    alerts
}

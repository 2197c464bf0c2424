//! Recent attempts as stacked bars.

use std::time::Duration;

use anyhow::Result;
use maud::{Markup, html};

use crate::queue::dashboard::layout::number;
use crate::queue::dashboard::links::Links;
use crate::queue::job::Time;
use crate::queue::store::Store;

const BARS: i64 = 60;

pub fn render(store: &mut Store, now: Time, links: &Links) -> Result<Markup> {
    let is_day = links.view.charts_day;
    let (minutes_each, period, each) =
        if is_day { (24, "24 hours", "per 24 minutes") } else { (1, "hour", "per minute") };
    let start = now - Duration::from_secs(60 * (BARS * minutes_each - 1) as u64);
    let mut bars = [(0, 0); BARS as usize];
    for activity in store.activity(start)? {
        if let Some((succeeded, failed)) =
            bars.get_mut(((activity.minute - start.minute()) / minutes_each) as usize)
        {
            *succeeded += activity.succeeded;
            *failed += activity.failed;
        }
    }
    let (succeeded, failed) = bars.iter().fold((0, 0), |sum, bar| (sum.0 + bar.0, sum.1 + bar.1));
    let peak = bars.iter().map(|(succeeded, failed)| succeeded + failed).max().unwrap_or(0).max(1);
    // Even one failure among thousands has to show.
    let height = |count: i64| if count == 0 { 0 } else { (count * 100 / peak).max(3) };
    let clock = |bar: i64| {
        (start + Duration::from_secs((60 * bar * minutes_each) as u64)).local(if is_day {
            "%a %H:%M %Z"
        } else {
            "%H:%M %Z"
        })
    };
    let summary = format!(
        "{} succeeded and {} failed in the last {period}",
        number(succeeded),
        number(failed)
    );
    Ok(html! {
        section.chart {
            .heading {
                h2 { "Attempts in the last " (period) }
                a href=(links.with("/", |view| view.charts_day = !is_day)) {
                    @if is_day { "Show an hour" } @else { "Show a day" }
                }
            }
            .scale { (number(peak)) " " (each) }
            svg viewBox="0 0 600 100" preserveAspectRatio="none" role="img" aria-label=(summary) {
                @for (bar, (succeeded, failed)) in (0..).zip(bars).filter(|(_, bar)| *bar != (0, 0)) {
                    g data-key=(bar) {
                        title { (clock(bar)) ": " (succeeded) " succeeded, " (failed) " failed" }
                        rect.failed x=(bar * 10 + 1) width="8" y=(100 - height(failed)) height=(height(failed)) {}
                        rect.succeeded x=(bar * 10 + 1) width="8" y=(100 - height(failed) - height(succeeded)) height=(height(succeeded)) {}
                    }
                }
            }
            .axis {
                span { (clock(0)) }
                span { span.dot.succeeded { (number(succeeded)) " succeeded" } span.dot.failed { (number(failed)) " failed" } }
                span { "now" }
            }
        }
    })
}

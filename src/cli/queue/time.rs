//! The values of `--at` and `--since`.

use std::time::Duration;

use jiff::civil::{DateTime, Time as TimeOfDay};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};

use crate::policy::duration;
use crate::queue::job::Time;
use crate::queue::store::Due;

/// Which way from now a duration or a time of day points.
#[derive(Clone, Copy)]
enum Tense {
    Past,
    Future,
}

#[derive(Clone, Copy)]
pub enum Since {
    At(Time),
    Ago(Duration),
}

pub fn at(text: &str) -> Result<Due, String> {
    let text = unambiguous(text)?;
    match duration::parse(text.strip_prefix('+').unwrap_or(text)) {
        Ok(wait) => Ok(Due::After(wait)),
        Err(_) => time(text, Tense::Future).map(Due::At),
    }
}

pub fn since(text: &str) -> Result<Since, String> {
    let text = unambiguous(text)?;
    match duration::parse(text.strip_suffix(" ago").unwrap_or(text)) {
        Ok(age) => Ok(Since::Ago(age)),
        Err(_) => time(text, Tense::Past).map(Since::At),
    }
}

fn unambiguous(text: &str) -> Result<&str, String> {
    let text = text.trim();
    if text.bytes().all(|byte| byte.is_ascii_digit()) {
        return Err(
            "a bare number could be a duration or a date; write 90s, or @1900000000 for Unix time"
                .into(),
        );
    }
    Ok(text)
}

fn time(text: &str, tense: Tense) -> Result<Time, String> {
    let advice = "write a duration (10m), a time of day (03:00), a local time (2030-01-31 09:00) or RFC 3339";
    moment(text, tense).map(|moment| Time(moment.as_millisecond())).ok_or(advice.into())
}

fn moment(text: &str, tense: Tense) -> Option<Timestamp> {
    if let Some(seconds) = text.strip_prefix('@') {
        return Timestamp::from_second(seconds.parse().ok()?).ok();
    }
    if let Ok(exact) =
        text.parse().or_else(|_| text.parse().map(|zoned: ZonedDateTime| zoned.timestamp()))
    {
        return Some(exact);
    }
    if let Ok(local) = text.parse::<DateTime>() {
        return TimeZone::system().to_timestamp(local).ok();
    }
    let time = TimeOfDay::strptime("%H:%M", text)
        .or_else(|_| TimeOfDay::strptime("%H:%M:%S", text))
        .ok()?;
    let now = ZonedDateTime::now();
    let on = |day: jiff::civil::Date| now.time_zone().to_timestamp(day.to_datetime(time)).ok();
    let today = on(now.date())?;
    match tense {
        Tense::Future if today <= now.timestamp() => on(now.date().tomorrow().ok()?),
        Tense::Past if today > now.timestamp() => on(now.date().yesterday().ok()?),
        _ => Some(today),
    }
}

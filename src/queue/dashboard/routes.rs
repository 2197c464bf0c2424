//! Requests and responses. Each action is the same call that its command-line twin makes.

use std::sync::Arc;

use anyhow::Result;
use axum::Router;
use axum::extract::{Form, Path, Query, Request, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use maud::Markup;
use serde::Deserialize;

use super::layout::{Links, View};
use super::{Site, job_page, overview};
use crate::engine::RECORDED;
use crate::policy::Stream;
use crate::queue::control;
use crate::queue::job::{Action, JobId};
use crate::queue::selector::{Selector, Targets};
use crate::queue::store::{NoSuchJob, Refused, Store};

const HEADERS: [(&str, &str); 4] = [
    (
        "content-security-policy",
        "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; img-src data:; \
         form-action 'self'; frame-ancestors 'none'; base-uri 'none'",
    ),
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("cache-control", "no-store"),
];

type Shared = State<Arc<Site>>;

pub fn router(site: Arc<Site>) -> Router {
    let asset = |kind, text: &'static str| {
        get(move || async move { ([(header::CONTENT_TYPE, kind)], text) })
    };
    Router::new()
        .route("/", get(overview))
        .route("/jobs/{id}", get(job))
        .route("/jobs/{id}/attempts/{attempt}/{stream}", get(output))
        .route("/jobs/{id}/{action}", post(act_on_job))
        .route("/names/{action}", post(act_on_name))
        .route("/style.css", asset("text/css; charset=utf-8", include_str!("style.css")))
        .route("/refresh.js", asset("text/javascript; charset=utf-8", include_str!("refresh.js")))
        .layer(middleware::from_fn_with_state(Arc::clone(&site), guard))
        .with_state(site)
}

async fn guard(State(site): Shared, request: Request, next: Next) -> Response {
    let mut response = match site.guard.check(request.method(), request.uri(), request.headers()) {
        Ok(()) => next.run(request).await,
        Err(why) => (StatusCode::FORBIDDEN, why).into_response(),
    };
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

/// Runs `work` off the server's thread, since the store blocks.
async fn respond<R: IntoResponse>(
    site: Arc<Site>,
    view: View,
    work: impl FnOnce(&mut Store, &Links) -> Result<R> + Send + 'static,
) -> Response {
    let answer = tokio::task::spawn_blocking(move || {
        let links = Links { token: &site.guard.token, view };
        site.with_store(|store| work(store, &links))
            .map(IntoResponse::into_response)
            .unwrap_or_else(|error| {
                let status = match &error {
                    error if error.is::<NoSuchJob>() => StatusCode::NOT_FOUND,
                    error if error.is::<Refused>() => StatusCode::CONFLICT,
                    _ => StatusCode::SERVICE_UNAVAILABLE,
                };
                (status, page(links.error_page(&format!("{error:#}")))).into_response()
            })
    });
    answer.await.unwrap_or_else(|_| StatusCode::INTERNAL_SERVER_ERROR.into_response())
}

fn page(markup: Markup) -> Html<String> {
    Html(markup.into_string())
}

async fn overview(State(site): Shared, Query(view): Query<View>) -> Response {
    respond(site, view, |store, links| overview::render(store, links).map(page)).await
}

async fn job(State(site): Shared, Path(id): Path<JobId>, Query(view): Query<View>) -> Response {
    respond(site, view, move |store, links| job_page::render(store, id, links).map(page)).await
}

async fn output(
    State(site): Shared,
    Path((id, attempt, stream)): Path<(JobId, i64, Stream)>,
) -> Response {
    respond(site, View::default(), move |store, _| {
        store.job(id)?;
        let chunk = store.output(id, attempt, stream, 0, RECORDED)?;
        Ok(([(header::CONTENT_TYPE, "text/plain; charset=utf-8")], chunk.data))
    })
    .await
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum JobAction {
    RunNow,
    Cancel,
}

async fn act_on_job(
    State(site): Shared,
    Path((id, action)): Path<(JobId, JobAction)>,
    Query(view): Query<View>,
) -> Response {
    respond(site, view, move |store, links| {
        let action = match action {
            JobAction::RunNow => Action::RunNow,
            JobAction::Cancel => Action::Cancel,
        };
        control::apply(store, action, &Targets::Ids(vec![id]))?;
        Ok(Redirect::to(&links.job(id)))
    })
    .await
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum NameAction {
    Pause,
    Resume,
    RunNow,
}

#[derive(Deserialize)]
struct Named {
    name: String,
}

async fn act_on_name(
    State(site): Shared,
    Path(action): Path<NameAction>,
    Query(view): Query<View>,
    Form(Named { name }): Form<Named>,
) -> Response {
    respond(site, view, move |store, links| {
        let name = crate::queue::add::check_label(&name)
            .map_err(|why| Refused(format!("that is no name: {why}")))?;
        match action {
            NameAction::Pause => store.pause(&name)?,
            NameAction::Resume => store.resume(&name)?,
            NameAction::RunNow => {
                let (states, names) = (vec![crate::queue::job::State::Pending], vec![name]);
                let pending = Selector { states, names, ..Selector::default() };
                control::apply(store, Action::RunNow, &Targets::Matching(pending))?;
            }
        }
        Ok(Redirect::to(&links.to("/", |_| ())))
    })
    .await
}

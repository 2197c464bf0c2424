//! Requests and responses.

use std::sync::Arc;

use anyhow::Result;
use axum::extract::{Form, Path, Request, State};
use axum::http::{HeaderValue, Method, StatusCode, Uri, header};
use axum::middleware::{self, Next};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use axum::{Extension, Router};
use serde::Deserialize;

use super::layout::Page;
use super::links::{Links, Position};
use super::operations::{self, Operation, OperationId, Outcome};
use super::pages::{attempt, confirm, job, overview, problem};
use super::{Site, Visit};
use crate::policy::Stream;
use crate::queue::job::{Action, JobId};
use crate::queue::selector::Selector;
use crate::queue::store::Store;

const HEADERS: [(&str, &str); 5] = [
    (
        "content-security-policy",
        "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; img-src data:; \
         form-action 'self'; frame-ancestors 'none'; base-uri 'none'",
    ),
    ("referrer-policy", "strict-origin"),
    ("x-content-type-options", "nosniff"),
    ("cache-control", "no-store"),
    // After a silent break, a browser would wait in vain on each connection that it had kept.
    ("connection", "close"),
];

type Visited = Extension<Visit>;

pub fn router(site: Arc<Site>) -> Router {
    let asset = |kind, text: &'static str| {
        get(move || async move { ([(header::CONTENT_TYPE, kind)], text) })
    };
    let script = |text| asset("text/javascript; charset=utf-8", text);
    let guarded = Router::new()
        .route("/", get(first_page))
        .route("/jobs/{id}", get(job_page))
        .route("/jobs/{id}/attempts/{attempt}", get(attempt_page))
        .route("/jobs/{id}/attempts/{attempt}/{stream}", get(plain_output))
        .route("/jobs/{id}/{action}", post(act_on_job))
        .route("/matching/{action}", get(confirmation).post(act_on_matching))
        .route("/names/{action}", post(act_on_name))
        .fallback(elsewhere)
        .layer(middleware::from_fn_with_state(Arc::clone(&site), admit));
    // These are the same for everyone, and the page that asks for the token needs its style.
    guarded
        .route("/style.css", asset("text/css; charset=utf-8", include_str!("assets/style.css")))
        .route("/refresh.js", script(include_str!("assets/refresh.js")))
        .route("/patch.js", script(include_str!("assets/patch.js")))
        .layer(middleware::from_fn_with_state(site, add_headers))
}

async fn add_headers(State(site): State<Arc<Site>>, request: Request, next: Next) -> Response {
    let proof = site.guard.proof_for(request.headers());
    let mut response = next.run(request).await;
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    if let Some(Ok(proof)) = proof.map(HeaderValue::try_from) {
        response.headers_mut().insert("x-proof", proof);
    }
    response
}

async fn admit(State(site): State<Arc<Site>>, mut request: Request, next: Next) -> Response {
    let (method, uri) = (request.method(), request.uri());
    let access = match site.guard.check(method, uri, request.headers()) {
        Ok(access) => access,
        Err(refusal) => {
            let page = problem::refusal(refusal, uri, method == Method::GET);
            return (StatusCode::FORBIDDEN, Html(page.render(None))).into_response();
        }
    };
    let links = Links { token: access.token.clone(), ..Links::default() };
    let mut visit = Visit { site, access, links };
    match Links::parse(&visit.access.token, uri.query().unwrap_or_default()) {
        Ok(links) => visit.links = links,
        Err(why) => return visit.fail(StatusCode::BAD_REQUEST, &why),
    }
    request.extensions_mut().insert(visit.clone());
    let response = next.run(request).await;
    // The router's own refusals are bare.
    let kind = response.headers().get(header::CONTENT_TYPE);
    let is_page = kind.is_some_and(|kind| kind.as_bytes().starts_with(b"text/html"));
    match response.status() {
        status if is_page || !status.is_client_error() => response,
        status @ StatusCode::METHOD_NOT_ALLOWED => visit.fail(status, problem::WRONG_METHOD),
        _ => visit.fail(StatusCode::NOT_FOUND, problem::NO_PAGE),
    }
}

impl Visit {
    /// Runs `work` off the server's thread, since the store blocks.
    async fn respond<R: IntoResponse>(
        self,
        work: impl FnOnce(&mut Store, &Self) -> Result<R> + Send + 'static,
    ) -> Response {
        let answer = tokio::task::spawn_blocking(move || {
            match self.site.connections.with_store(|store| work(store, &self)) {
                Ok(response) => response.into_response(),
                Err(error) => {
                    self.answer(problem::status_of(&error), &problem::of(&error, &self.links))
                }
            }
        });
        answer.await.unwrap_or_else(|_| StatusCode::INTERNAL_SERVER_ERROR.into_response())
    }

    async fn show(
        self,
        page: impl FnOnce(&mut Store, &Self) -> Result<Page> + Send + 'static,
    ) -> Response {
        self.respond(|store, visit| Ok(Html(page(store, visit)?.render(Some(visit))))).await
    }

    fn fail(&self, status: StatusCode, why: &str) -> Response {
        self.answer(status, &problem::page(status, why, None, &self.links))
    }

    fn answer(&self, status: StatusCode, page: &Page) -> Response {
        (status, Html(page.render(Some(self)))).into_response()
    }

    /// Then goes on to the page at `link`, which tells how it went.
    async fn operate(self, operation: Operation, link: String) -> Response {
        let id = self.links.operation.unwrap_or_else(OperationId::new);
        match operations::run(&self.site, id, operation).await {
            Outcome::Failed(status, why) => {
                self.answer(status, &problem::failed_operation(&why, &link))
            }
            _ => Redirect::to(&link.replacen('?', &format!("?op={id}&"), 1)).into_response(),
        }
    }
}

async fn first_page(Extension(visit): Visited) -> Response {
    visit.show(overview::page).await
}

async fn job_page(Extension(visit): Visited, Path(id): Path<JobId>) -> Response {
    visit.show(move |store, visit| job::page(store, id, visit)).await
}

async fn attempt_page(
    Extension(visit): Visited,
    Path((id, number)): Path<(JobId, i64)>,
) -> Response {
    visit.show(move |store, visit| attempt::page(store, id, number, &visit.links)).await
}

async fn plain_output(
    Extension(visit): Visited,
    Path((id, number, stream)): Path<(JobId, i64, Stream)>,
) -> Response {
    visit.respond(move |store, _| attempt::plain_text(store, id, number, stream)).await
}

async fn elsewhere(Extension(visit): Visited, uri: Uri) -> Response {
    match uri.path().strip_suffix('/') {
        Some("/jobs") => Redirect::to(&visit.links.to("/")).into_response(),
        Some(path) if path.starts_with("/jobs/") => {
            Redirect::to(&visit.links.to(path)).into_response()
        }
        _ => StatusCode::NOT_FOUND.into_response(),
    }
}

#[derive(Deserialize)]
#[serde(remote = "Action", rename_all = "kebab-case")]
enum ActionWord {
    RunNow,
    Cancel,
}

#[derive(Deserialize)]
struct JobAction(#[serde(with = "ActionWord")] Action);

async fn act_on_job(
    Extension(visit): Visited,
    Path((id, JobAction(action))): Path<(JobId, JobAction)>,
) -> Response {
    let link = visit.links.job(id);
    visit.operate(Operation::OnJob(action, id), link).await
}

async fn confirmation(
    Extension(visit): Visited,
    Path(JobAction(action)): Path<JobAction>,
) -> Response {
    if visit.links.view.filter.is_empty() {
        return visit.fail(StatusCode::BAD_REQUEST, problem::NO_FILTER);
    }
    visit.show(move |store, visit| confirm::page(store, action, visit)).await
}

#[derive(Deserialize)]
struct Confirmed {
    /// Jobs that were added after the count was given are left alone.
    last_id: JobId,
}

async fn act_on_matching(
    Extension(visit): Visited,
    Path(JobAction(action)): Path<JobAction>,
    Form(Confirmed { last_id }): Form<Confirmed>,
) -> Response {
    let filter = &visit.links.view.filter;
    if filter.is_empty() {
        return visit.fail(StatusCode::BAD_REQUEST, problem::NO_FILTER);
    }
    let selector = Selector { ids: 1..=last_id, ..filter.selector() };
    let link = visit.links.with("/", |view| view.position = Position::Newest) + "#jobs";
    visit.operate(Operation::OnMatching(action, selector), link).await
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum NameAction {
    Pause,
    Resume,
}

#[derive(Deserialize)]
struct Named {
    name: String,
}

async fn act_on_name(
    Extension(visit): Visited,
    Path(action): Path<NameAction>,
    Form(Named { name }): Form<Named>,
) -> Response {
    let operation = match action {
        NameAction::Pause => Operation::Pause(name),
        NameAction::Resume => Operation::Resume(name),
    };
    let link = visit.links.to("/");
    visit.operate(operation, link).await
}

// Keeps the page current, says when it is not, and posts its forms without leaving it.

import { patch } from "./patch.js";

const PERIOD = 2000;
const STALE_AFTER = 4500;
// Longer than the dashboard waits for the database.
const TIMEOUT = 12000;
// A click that comes this soon after its button moved was aimed at something else.
const REACTION_TIME = 700;

const main = document.querySelector("main");
const staleness = document.getElementById("staleness");
const clock = document.getElementById("clock");
const notice = document.getElementById("notice");
// See guard.rs.
let access = { ...document.body.dataset };

// Returns the dashboard's answer, or throws an error that says why there is none.
async function request(address, options) {
  const url = new URL(address);
  const { token, pass, proof } = access;
  const send = () => fetch(url, { ...options, headers: { "x-pass": pass }, signal: AbortSignal.timeout(TIMEOUT) });
  const isProven = (response) => response.headers.get("x-proof") === proof;
  let response, text;
  try {
    url.searchParams.delete("token");
    response = await send();
    if (response.status === 403 && isProven(response)) {
      url.searchParams.set("token", token);
      response = await send();
    }
    text = await response.text();
  } catch {
    throw new Error("The dashboard does not answer.");
  }
  if (!isProven(response)) {
    throw new Error("The token was replaced, or this is no longer the dashboard's address.");
  }
  const page = new DOMParser().parseFromString(text, "text/html");
  if (page.body.dataset.pass) access = { ...page.body.dataset };
  const problem = response.ok ? null : page.getElementById("problem").textContent;
  return { page, problem, url: new URL(response.url) };
}

let staleTimer;

function markStale(why) {
  clearTimeout(staleTimer);
  document.body.classList.add("stale");
  const age = clock.textContent && ` It shows the queue ${clock.textContent}.`;
  const text = `This page is out of date.${age} ${why}`;
  if (staleness.textContent !== text) staleness.textContent = text;
}

function markCurrent() {
  clearTimeout(staleTimer);
  document.body.classList.remove("stale");
  staleness.textContent = "";
  if ("live" in main.dataset) staleTimer = setTimeout(markStale, STALE_AFTER, "Waiting for an answer.");
}

let movedAt = -Infinity;
// The buttons that wait for an answer.
const busy = new Set();

function show(page) {
  const pointed = main.querySelector("button:hover, .button:hover");
  const top = pointed?.getBoundingClientRect().top;
  const drift = () => pointed.getBoundingClientRect().top - top;
  patch(main, page.querySelector("main"));
  patch(clock, page.getElementById("clock"));
  document.title = page.title;
  for (const button of busy) button.setAttribute("aria-busy", "true");
  if (pointed?.isConnected) scrollBy(0, drift());
  if (pointed && (!pointed.isConnected || Math.abs(drift()) > 2)) movedAt = performance.now();
  markCurrent();
}

// The dashboard's word on the latest action. What only this page knows of stays.
function showNotice(page) {
  if (!notice.querySelector("[data-local]")) patch(notice, page.getElementById("notice"));
}

function announce(text, tone) {
  const line = Object.assign(document.createElement("p"), { textContent: text, className: tone });
  line.dataset.local = "";
  notice.replaceChildren(line);
}

function dismissNotice() {
  const url = new URL(location.href);
  url.searchParams.delete("op");
  history.replaceState(null, "", url);
  notice.replaceChildren();
}

// Counts the answers to actions. A refresh that began before one would undo it on the page.
let actions = 0;

async function refresh() {
  const actionsBefore = actions;
  try {
    const { page, problem } = await request(location.href);
    if (actions !== actionsBefore) return;
    showNotice(page);
    if (problem) markStale(problem);
    else show(page);
  } catch (error) {
    if (actions === actionsBefore) markStale(error.message);
  }
}

// Ends the wait for the next refresh.
let wake = () => {};

async function keepRefreshing() {
  for (;;) {
    await new Promise((resolve) => setTimeout((wake = resolve), PERIOD));
    if (!document.hidden && "live" in main.dataset) await refresh();
  }
}

async function post(form) {
  const button = form.querySelector("button");
  if (busy.has(button)) return;
  const label = button.getAttribute("aria-label") ?? button.textContent;
  busy.add(button);
  button.setAttribute("aria-busy", "true");
  announce(`${label}: working…`, "running");
  let answer;
  try {
    answer = await request(form.action, { method: "POST", body: new URLSearchParams(new FormData(form)) });
  } catch (error) {
    announce(`${label} may have failed, or may yet happen. ${error.message}`, "failed");
  }
  busy.delete(button);
  button.removeAttribute("aria-busy");
  if (!answer) return;
  if (answer.problem) {
    const word = answer.page.getElementById("notice").textContent;
    return announce(word || `${label} failed. ${answer.problem}`, "failed");
  }

  if (answer.url.pathname !== location.pathname) return location.replace(answer.url + "#jobs");
  actions++;
  history.replaceState(null, "", answer.url + location.hash);
  patch(notice, answer.page.getElementById("notice"));
  show(answer.page);
  // Soon, to show what a worker made of it.
  setTimeout(() => wake(), PERIOD / 4);
}

document.addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  event.preventDefault();
  post(event.target);
});

document.addEventListener("click", (event) => {
  if (event.target.closest("#notice p") && getSelection().isCollapsed) dismissNotice();
  const isByPointer = event.detail > 0;
  const isUnmeant = event.detail > 1 || performance.now() - movedAt < REACTION_TIME;
  if (isByPointer && isUnmeant && event.target.closest("form[method=post]")) event.preventDefault();
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") dismissNotice();
  if (event.repeat && event.key === "Enter" && event.target.closest("form[method=post]")) event.preventDefault();
});

document.addEventListener("visibilitychange", () => wake());

// On Back, a browser may restore what was typed after the page had been served.
addEventListener("pageshow", (event) => {
  if (event.persisted) document.querySelector("form.filter")?.reset();
});

if (access.token) {
  markCurrent();
  keepRefreshing();
}

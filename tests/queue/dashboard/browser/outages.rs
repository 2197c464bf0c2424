//! A page never looks live when it is not.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use super::{Browser, Scripts};
use crate::client::Client;
use crate::common::wait_until;
use crate::dashboard::Dashboard;
use crate::dashboard::proxy::Proxy;
use crate::fixture::{Kind, Queue, kind};

const STALE: &str = "//*[@id='staleness'][contains(., 'out of date')]";
const CURRENT: &str = "//*[@id='staleness'][.='']";

/// On a job's page. Returns once the button has given up.
fn cancel_in_vain(browser: &Browser) {
    browser.find(STALE);
    browser.press("//button[.='Cancel']");
    browser.find("//button[@aria-busy]");
    browser.find(
        "//*[@id='notice']/p[@class='failed'][starts-with(., 'Cancel')][contains(., 'failed')]",
    );
    browser.find("//button[.='Cancel'][not(@aria-busy)]");
}

fn cancel_once_current(browser: &Browser) {
    browser.find(CURRENT);
    browser.find("//h1/span[.='pending']");
    browser.press("//button[.='Cancel']");
    browser.find("//h1/span[.='cancelled']");
}

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn the_link_to_the_dashboard_is_silently_dropped() {
    let queue = Queue::new();
    queue.add("true");
    let dashboard = Dashboard::start(&queue);
    let proxy = Proxy::to(&dashboard.url("/jobs/1"));
    let browser = Browser::open(&queue, Scripts::On, proxy.url.as_str());
    proxy.go_silent();
    cancel_in_vain(&browser);
    proxy.repair();
    cancel_once_current(&browser);
}

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn the_link_to_the_database_is_silently_dropped_or_its_file_locked() {
    let queue = Queue::new();
    queue.add("true");
    let proxy = (kind() != Kind::Sqlite).then(|| Proxy::to(&queue.db));
    let database = proxy.as_ref().map_or(&*queue.db, |proxy| proxy.url.as_str());
    let dashboard = Dashboard::with(&queue, &format!("exec retry-queue --db {database} dashboard"));
    let browser = Browser::open(&queue, Scripts::On, &dashboard.url("/jobs/1"));
    if let Some(proxy) = &proxy {
        proxy.go_silent();
        cancel_in_vain(&browser);
        proxy.repair();
    } else {
        let mut other = Client::connect(&queue.db).unwrap();
        other.run("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE").unwrap();
        cancel_in_vain(&browser);
        other.close();
    }
    cancel_once_current(&browser);
}

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn an_open_page_outlives_a_restart_and_gives_no_stranger_the_token() {
    let queue = Queue::new();
    queue.add("true");
    let dashboard = Dashboard::start(&queue);
    let browser = Browser::open(&queue, Scripts::On, &dashboard.url("/jobs/1"));
    let (address, token) = (dashboard.address().to_owned(), dashboard.token.clone());
    drop(dashboard);
    browser.find("//*[@id='staleness'][contains(., 'does not answer')]");

    let stranger = TcpListener::bind(address).unwrap();
    stranger.set_nonblocking(true).unwrap();
    let mut requests = Vec::new();
    wait_until("the page has asked twice", || {
        if let Ok((mut stream, _)) = stranger.accept() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            requests.push(lines.take_while(|line| !line.is_empty()).collect::<String>());
            let _ = stream.write_all(b"HTTP/1.1 403 Forbidden\r\ncontent-length: 0\r\n\r\n");
        }
        requests.iter().filter(|request| request.starts_with("GET /jobs/1")).count() == 2
    });
    assert!(!requests.concat().contains(&token), "{requests:?}");
    drop(stranger);

    let _restarted = Dashboard::start(&queue);
    cancel_once_current(&browser);
}

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn a_cancel_that_has_to_wait_for_a_lost_worker_is_seen_through() {
    let queue = Queue::new();
    let id = queue.add("sleep 600");
    let worker = queue.worker("--lease 6s");
    let dashboard = Dashboard::start(&queue);
    let browser = Browser::open(&queue, Scripts::On, &dashboard.url("/jobs/1"));
    browser.find("//span[.='is running']");
    drop(worker);
    browser.find("//h1/span[.='lost']");
    browser.press("//button[.='Cancel']");
    browser.find("//*[@id='notice'][.='Cancelled job #1.']");
    browser.find("//h1/span[.='cancelled']");
    assert_eq!(queue.story(id), "cancelled: cut");
}

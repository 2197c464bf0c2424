//! The README's examples and the manual's transcripts, run as they are written.

use std::fs;

use crate::common::Sandbox;
use crate::common::http::{Reply, Server};
use crate::in_project;

/// The fenced blocks of one kind, with our own server in the example host's place.
fn blocks(page: &str, kind: &str, server: &Server) -> Vec<String> {
    let text = fs::read_to_string(in_project(page)).unwrap();
    let text = text.replace("https://example.com/", &server.url());
    let fenced = text.split("```").skip(1).step_by(2);
    fenced.filter_map(|block| block.strip_prefix(&format!("{kind}\n")).map(String::from)).collect()
}

#[test]
fn each_transcript_is_what_happens() {
    let body = Reply::Body(b"{\"version\": \"1.4.2\"}\n".to_vec());
    let server = Server::start(vec![Reply::Status(503), Reply::Status(503), body]);
    // The transcript of docs/waiting.md is left out: it needs a host called `db`.
    let pages =
        ["README.md", "docs/options.md", "docs/signals.md", "docs/streams.md", "docs/transient.md"];
    for page in pages {
        let transcript = blocks(page, "console", &server).concat();
        let (commands, shown): (Vec<_>, Vec<_>) =
            transcript.split_inclusive('\n').partition(|line| line.starts_with("$ "));
        assert!(!commands.is_empty(), "{page} has no transcript");
        let script: String = commands.iter().map(|line| &line[2..]).collect();
        Sandbox::new().sh(&format!("exec 2>&1\n{script}")).stdout(&shown.concat());
    }
}

#[test]
#[cfg(feature = "queue")]
fn every_example_succeeds() {
    let server = Server::start(vec![Reply::Status(503), Reply::Body(b"ready\n".to_vec())]);
    let sandbox = Sandbox::new();
    sandbox.write("urls.txt", format!("{0}a.csv\n{0}b.csv\n", server.url()));
    sandbox.write("deploy.sh", "#!/bin/sh\necho deployed >>deployed\n");
    let mut examples = blocks("README.md", "sh", &server);
    examples.retain(|block| !block.contains("cargo "));
    let ran = sandbox.sh(&format!("set -eo pipefail; chmod +x deploy.sh\n{}", examples.concat()));
    ran.code(0)
        .file("deployed", "deployed\n")
        .file("a.csv", "ready\n")
        .file("b.csv", "ready\n")
        .file("again.txt", "");
    ran.then("retry-queue list --state succeeded").stdout_has("payment");
}

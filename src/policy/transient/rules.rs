//! What each line of output says about a failure.
//!
//! The first rule that matches a line speaks for it, so the order matters. Phrases are written in
//! the [words](super::words) of a line: no punctuation, no "the" or "was", and `cannot` for every
//! way of saying so. None is tied to the start of a line, where logs put what they like.

use Kind::{
    Aftermath, Ignored, Permanent, Recovered, Retrying, Symptom, Transient, Vague, Warning,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// A cause that is likely to pass.
    Transient,
    /// A cause that another attempt will meet again.
    Permanent,
    /// Transient, unless another error explains it.
    Symptom,
    /// Permanent, unless it follows from a transient cause above that was not retried.
    Vague,
    /// Permanent, unless it follows from any transient cause or symptom above.
    Aftermath,
    /// What a warning calls missing or invalid did not end the command.
    Warning,
    /// The command tried again by itself.
    Retrying,
    /// The command got past whatever stands above.
    Recovered,
    /// Only looks like a cause.
    Ignored,
}

#[derive(Debug)]
pub struct Rule {
    pub name: &'static str,
    pub kind: Kind,
    pub phrases: &'static [&'static str],
}

pub const FAILED_BUILD: &str = "failed build or test";

/// A number is an HTTP status only after a word that says so.
macro_rules! status {
    ($codes:literal) => {
        concat!("http|status|code|response|returned|error|occurred|got ", $codes)
    };
}

#[rustfmt::skip]
pub static RULES: &[Rule] = &[
    Rule { name: "quoted command or advice", kind: Ignored, phrases: &[
        "did not complete successfully", "returned non-zero code", "hint", "may not found",
        // uv says this of a package that it could not build, too.
        "cannot download and build",
        // kubectl logs this for an unhealthy API extension, and carries on.
        "cannot get resource list",
        // PowerShell files every failed request under "InvalidOperation".
        "category info",
        // CloudFormation lists the steps of a rollback, and containers have no system bus.
        "in progress aws", "cannot connect to bus",
    ] },

    // Permanent, whatever else the line holds.
    Rule { name: FAILED_BUILD, kind: Permanent, phrases: &[
        "cannot compile", "aborting due to N", "compilation failed|failure|terminated",
        "error ts|cs N", ".c|.cpp|.java N .. error", "undefined reference|method", "undeclared",
        "linking with", "cannot find symbol|value", "syntax error", "looking for matching",
        "name|import|reference|division error", "reference not set", "assertion error|failed",
        "test|tests failed", "failures N", "fail $", "not ok N", "N failing",
        "N failed .. passed|total", "N failed in", "passed N failed", "unterminated",
        "division by zero",
    ] },
    Rule { name: "bad usage", kind: Permanent, phrases: &[
        "unknown|unrecognized option|flag|command", "no rule to make", "missing script",
        "did not match any file", "sql syntax", "merge in progress",
        "not recognized as internal|name",
        // kubectl falls back on this address when it has no configuration.
        "to server localhost 8080",
    ] },
    Rule { name: "out of space or quota", kind: Permanent, phrases: &[
        "no space left", "insufficient_quota", "exceeded|disk quota", "quota .. exceeded limit",
        "message larger than max",
    ] },

    // Transient, though they often come with a 4xx status, a failed login or a missing file.
    Rule { name: "rate limited", kind: Transient, phrases: &[
        status!("429"), "code e 429", "too many requests|updates|429",
        "toomanyrequests|throttling|throttled", "rate|request limit exceeded|reached",
        "exceeded|hit|reached .. rate limit", "rate limited", "rate|throughput exceeded",
        "too quickly", "slow down", "requests per minute", "resource exhausted",
        "concurrent .. limit",
    ] },
    Rule { name: "lock held", kind: Transient, phrases: &[
        "cannot get|acquire|obtain lock|exclusive", "cannot lock $|database|config|directory|apt",
        "lock info", ".lock file exists", "another .. process|app .. using|running|holding",
        "locked by", "used|use by another", "database|already|it locked", "lock .. timeout",
        "timeout|out waiting .. lock", "resource|file|redis busy", "ebusy|etxtbsy",
        "eperm .. rename|unlink|rmdir",
    ] },
    Rule { name: "concurrent operation", kind: Transient, phrases: &[
        "another|already|currently|there .. in progress", "concurrent modification|policy",
        "operation|update|cleanup|change in progress", "deployment active",
        "running incompatible operation", "deadlock detected|found|victim",
        "cannot serialize access", "object|branch modified", "cannot lock ref .. but expected",
        "prior request not", "cannot performed at this time", "aborted conflict",
        "cannot save packument", "because it terminated", "object deleted",
    ] },
    Rule { name: "name lookup failed", kind: Transient, phrases: &[
        "cannot resolve|translate .. host|hostname|proxy", "name resolution",
        "name cannot|not resolved", "service not known", "nodename nor servname",
        "no address associated", "no such host", "unknown .. host", "server misbehaving",
        "eai again", "enotfound|getaddrinfo|nxdomain", "dns error|lookup", "dial tcp lookup",
        "hostname cannot found", "cannot find server at", "unresolved|bad address|hostname",
        "requested name valid", "error 11001|11002|11004",
    ] },
    Rule { name: "network timeout", kind: Transient, phrases: &[
        "http|status|code 408", "connection|connect|operation|read|request|download .. timed out",
        "i/o|handshake|network|socket|client|server timeout",
        "timeout error|exception|reached|expired|awaiting",
        "read|connect|open|request timeout $|on|when|execution",
        "etimedout|esockettimedout|eidletimeout", "deadline exceeded", "too slow",
        // WinINet's and WinHTTP's codes for a timeout, a failed lookup and a failed connection.
        "0x80072ee2|0x80072ee7|0x80072efd", "code 12002|12007|12029",
        "semaphore timeout", "wsaetimedout",
    ] },
    Rule { name: "server not ready", kind: Transient, phrases: &[
        "daemon running", "server running on|locally", "on|through socket .. no such",
        "error during connect", "dial unix .. no such", "system starting|shutting|booting",
        "in recovery mode", "N no response", "rejecting connections", "loading dataset",
        "leader changed", "no endpoints|healthy|leader", "too many connections|clients",
        "connection slots", "max_user_connections", "max .. clients|connections .. reached",
        "resourcenotready", "insufficient|sufficient .. capacity", "for|under|to maintenance",
        "waiting to start container", "current status pending", "restarting wait",
        "not yet accepting|seeded", "remote party closed", "listener .. know",
    ] },

    // Permanent, though they often come with the wording of a network error.
    Rule { name: "denied", kind: Permanent, phrases: &[
        "permission|access denied", "denied request|requested", "operation not permitted",
        "you root", "unauthorized|forbidden", "not|cannot authorized|authenticated|authenticate",
        "authentication|login failed|failures|required", "auth|getting credentials",
        "no pg_hba.conf", "bad|incorrect|expired credentials|password|token",
        "cannot read username", "host key verification", "when reading line", "invalid username",
    ] },
    Rule { name: "bad certificate or protocol", kind: Permanent, phrases: &[
        "certificate verify|verification|problem|expired|required|error|invalid|chain|subject",
        "x509|pkix", "bad|self-signed|issuer|peer|first certificate", "certificate .. not trusted",
        "trust relationship", "wrong version number", "unexpected tls packet",
        "response to https client", "alert handshake|protocol|protocol_version", "cannot negotiate",
        "ssl module", "no common algorithm",
    ] },
    Rule { name: "request rejected", kind: Permanent, phrases: &[
        status!("401|403|404|405|406|407|410|413|422|501"), "payment required", "many 401|403|404",
        "URL 401|403|404 $", "404 not found", "410 gone", "blocked mirror", "file size limit",
        "role|database|relation .. does not exist", "constraint failed", "422 validation",
        "cannot find expected entry",
    ] },
    Rule { name: "conflict", kind: Permanent, phrases: &[
        "merge conflict", "non-fast-forward|eresolve", "fetch first", "hook declined",
        "conflicting|unmet dependencies", "broken packages", "cannot create .. exists",
        // A checksum that go, terraform or nix has on record no longer fits.
        "security error", "checksums .. recorded", "fixed-output derivation",
    ] },

    Rule { name: "server error", kind: Transient, phrases: &[
        status!("500|502|503|504|520|521|522|523|524|525|529|530|599"),
        "URL|with|success|put|failed 500|502|503|504 $", "many 500|502|503|504",
        "code e 500|502|503|504", "URL|failed 520|522|524 $|none|undefined",
        "500|502|503|504 server|backend|service|internal", "internal server error", "bad gateway",
        "gateway timeout|time-out", "service not available", "overloaded",
        "service|server|temporarily|currently|code unavailable", "server .. busy",
        "currently cannot handle", "error on server", "cannot return response", "unavailable io",
        "exception 500|502|503|504", "5xx",
    ] },
    Rule { name: "could not connect", kind: Transient, phrases: &[
        "connection .. refused", "econnrefused|enetunreach|enetdown|ehostunreach",
        "actively refused", "network|host|service unreachable|down", "no route to host",
        "cannot assign requested", "cannot establish new", "cannot connect to .. server|port $|N",
        "connection attempt|attempts failed", "attempts to connect", "while waiting for connection",
        "upstream connect", "http 000", "curl 6|7|28", "appears .. offline|trouble",
        "network error|failure", "failed_connect", "refused did you specify",
        // Windows translates its socket errors, but their numbers stay.
        "unreachable network|host", "dead network", "lacked sufficient buffer", "wsaeconnrefused",
        "error 10050|10051|10055|10060|10061|10064|10065", "socket exception 10060",
    ] },
    Rule { name: "connection dropped", kind: Transient, phrases: &[
        "connection reset|resets|aborted|lost|broken|killed|died", "econnreset|econnaborted",
        "forcibly closed", "lost connection to", "server|peer|end|side|host closed|disconnected",
        "closed by remote", "connection closed|terminated before|unexpectedly|prematurely",
        "closed network connection", "socket hang up", "empty reply", "no data received",
        "received no bytes", "cannot respond", "gone away", "link failure",
        "terminating connection", "transfer closed", "partial file", "incomplete read",
        "bytes missing", "premature eof|end|close", "ended prematurely", "early|got eof",
        "URL .. eof|aborted $", "failure when receiving", "failed sending",
        "recv|send failure|error|disconnect", "stream error|reset", "not closed cleanly",
        "framing layer", "goaway", "curl 18|52|92", "ssl .. syscall|zero",
        "non-properly terminated", "in pull|push function", "eof occurred", "bad record mac",
        "tag mismatch", "network aborted", "ssl .. unexpected eof", "disconnected before",
        "shut down incorrectly", "terminated handshake", "read error at byte", "corrupted mac",
        "network changed", "curl error 18|55|56", "content length error",
        "network name no longer", "wsaeconnreset|wsaeconnaborted", "errno|error 10052|10053|10054",
    ] },
    Rule { name: "said to be temporary", kind: Transient, phrases: &[
        "temporary|retryable error|failure", "transient|spurious .. error|failure",
        "temporarily rejected",
    ] },

    Rule { name: "own time limit", kind: Vague, phrases: &[
        "waiting for condition", "statement timeout", "test timed|timeout",
    ] },
    Rule { name: "told to try later", kind: Symptom, phrases: &[
        "try|retry .. later|shortly", "try again in|when|after", "please retry",
        "please try again $|or|if", "must retried", "retries may succeed", "before you try again",
        "check .. network|internet", "not ready $", "check again later",
    ] },
    Rule { name: "damaged download", kind: Symptom, phrases: &[
        "checksum|sum|hash|integrity|size mismatch", "not match hashes",
        "verification failed for digest", "eintegrity|nosplit|end-of-central-directory",
        "unexpected size", "corrupted|truncated|invalid|incorrect download|package|tar|index-pack",
        "bad|on|opening zip", "zip end header", "unexpected end of file|stream|data|json",
        "bytes read .. but", "wheel .. invalid", "unknown blob", "blob upload",
        "appears to corrupt", "checksum failed", "integrity check failed",
        "end of central directory", "not zip archive|file", "error reading zip", "corrupted input",
        "fail extracting", "end of file before", "ended before", "not match content-length",
        "unexpected commit digest", "bad signature $", "invalid chunk",
    ] },
    Rule { name: "transfer cut short", kind: Symptom, phrases: &[
        "unexpected eof|disconnect", "eof $|error|exception|reached", "hung up",
        "broken|closed pipe", "epipe", "expected flush", "timed out",
        "timeout while|waiting|after|during|exceeded|occurred|connecting", "request timeout",
        "cannot|failed|error|due .. timeout $", "timeout of .. exceeded", "task canceled",
        "body from connection", "stream aborted", "type error fetch failed", "retrieval incomplete",
        "io error $", "server greeting", "status line", "never called", "timeout .. waiting",
        "not responding", "error aborted $", "read error $", "ssl protocol error",
        "disappeared unexpectedly", "time out $", "rpc failed", "connection closing",
    ] },
    Rule { name: "network error", kind: Symptom, phrases: &[
        "cannot connect|reach|reached|contact|communicate|establish|established",
        "unreachable|offline $", "connection|connect|socket|transport error|failed|failure",
        "error connecting|dialing", "network|networking issue|issues|problem|problems",
        "connect|socket|network exception",
    ] },
    Rule { name: "no such package", kind: Aftermath, phrases: &[
        "from versions none|$", "no matching distribution", "cannot locate|select package|packages",
        "no such package", "failed building", "no installation candidate", "not found with source",
        "cannot find valid gem", "cannot find any downloads",
    ] },
    Rule { name: "not found", kind: Vague, phrases: &[
        "not found", "no such|module|match|matching", "in mirrorlist", "does not exist",
        "cannot find|locate", "not .. git repository", "manifest unknown", "nonexistent",
    ] },
    Rule { name: "bad input", kind: Vague, phrases: &[
        "http|status|code|error 400|409", "bad request",
        "usage|invalid|malformed|unsupported|incompatible|missing|undefined", "unknown revision",
        "not supported|allowed|valid|signed", "cannot parse",
        "type|value|key|attribute|parse|format error", "must", "but --offline", "offline mode",
        "bad gpg", "illegal argument|characters",
    ] },
    Rule { name: "request failed", kind: Symptom, phrases: &[
        "connection .. closed|terminated|timeout", "lost connection", "sending|make|send request",
        "handshake failed|failure", "internal|server error|failure", "error in commit_refs",
        "max retries", "server|endpoint returned error", "server offline", "went wrong while",
        "cannot access index", "cannot download|downloaded|fetch|transfer|synchronize",
        "download|multi-download|fetch|transfer|receive|targets failed|error",
        "error|failed downloading|fetching|retrieving|pulling",
        "cannot get|head|open|request .. URL", "cannot retrieve information|mirrorlist|metalink",
        "cannot load service index", "all|more mirrors",
        "up|failed after N attempt|attempts|retries", "acquiring state lock", "cannot retrieved",
        "cannot resolve package source", "if .. error persists", "error while downloading|fetching",
    ] },

    Rule { name: "warning", kind: Warning, phrases: &["warning|warn|w|notice"] },
    Rule { name: "retrying", kind: Retrying, phrases: &[
        "retrying", "will retry", "trying again", "try|tries|retries remaining|left",
        "falling back",
    ] },
    Rule { name: "recovered", kind: Recovered, phrases: &[
        "200 ok", "successfully installed", "reconnected", "connection established|restored",
        "attempt .. succeeded",
    ] },
];

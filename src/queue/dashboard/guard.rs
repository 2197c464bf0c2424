//! Who may use the dashboard.
//!
//! The token travels in each link and never in a cookie. A browser would send a cookie to every
//! port of the host, other users' included, and with requests that another site had forged.
//!
//! An open page goes on asking after the dashboard has stopped, when any user may take the port.
//! So its script sends a *pass* instead, which is good only until the dashboard stops. Each answer
//! carries a *proof*, made of that pass and the token. Only once a restarted dashboard has given the
//! right proof does the script send it the token.

use std::io;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use axum::http::header::{HOST, ORIGIN};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, Method, Uri};
use subtle::ConstantTimeEq;

use super::token::{self, Token, digest};
use crate::sys;

const PASS_HEADER: &str = "x-pass";

pub struct Guard {
    token: Token,
    /// New at each start.
    salt: String,
    address: SocketAddr,
    /// The names that this machine is known to go by.
    names: Vec<String>,
}

/// What the page of an admitted request may know.
#[derive(Clone)]
pub struct Access {
    pub token: String,
    pub pass: String,
    pub proof: String,
    /// The request came from a page's script.
    pub is_by_script: bool,
}

pub enum Refusal {
    ForeignHost,
    ForeignSite,
    NoToken,
    WrongToken,
}

impl Guard {
    pub fn new(token: Token, address: SocketAddr, listen: Option<&str>) -> io::Result<Self> {
        let given = listen
            .and_then(|text| text.parse::<Authority>().ok())
            .map(|given| given.host().to_owned());
        let own = (!address.ip().is_loopback()).then(sys::host_name);
        let names = ["localhost".into()].into_iter().chain(given).chain(own).collect();
        Ok(Self { token, salt: token::random()?, address, names })
    }

    pub fn url(&self) -> Option<String> {
        let mut address = self.address;
        if address.ip().is_unspecified() {
            address.set_ip(Ipv4Addr::LOCALHOST.into());
        }
        Some(format!("http://{address}/?token={}", self.token.current()?))
    }

    pub fn check(
        &self,
        method: &Method,
        uri: &Uri,
        headers: &HeaderMap,
    ) -> Result<Access, Refusal> {
        let header = |name: &str| headers.get(name).map(|value| value.to_str().unwrap_or_default());
        let host =
            header(HOST.as_str()).filter(|host| self.is_ours(host)).ok_or(Refusal::ForeignHost)?;

        let token = self.token.current().ok_or(Refusal::WrongToken)?;
        let pass = digest(&format!("pass {} {token}", self.salt));
        let (given_token, given_pass) = (token_in(uri), header(PASS_HEADER));
        let is_right = |given: Option<&str>, secret: &str| {
            given.is_some_and(|given| given.as_bytes().ct_eq(secret.as_bytes()).into())
        };
        if !is_right(given_token.as_deref(), &token) && !is_right(given_pass, &pass) {
            return Err(if given_token.is_some() { Refusal::WrongToken } else { Refusal::NoToken });
        }

        let is_foreign = header(ORIGIN.as_str())
            .is_some_and(|origin| origin.split_once("://").is_none_or(|(_, from)| from != host))
            || header("sec-fetch-site").is_some_and(|site| site != "same-origin");
        if is_foreign && !matches!(method, &Method::GET | &Method::HEAD) {
            return Err(Refusal::ForeignSite);
        }
        Ok(Access { proof: proof(&pass, &token), token, pass, is_by_script: given_pass.is_some() })
    }

    /// For the pass that a request brought, whether or not that is still good.
    pub fn proof_for(&self, headers: &HeaderMap) -> Option<String> {
        Some(proof(headers.get(PASS_HEADER)?.to_str().ok()?, &self.token.current()?))
    }

    /// Another site can point its own name at this address, but cannot make the browser send ours.
    /// The port may differ, as it does through an SSH tunnel.
    fn is_ours(&self, host: &str) -> bool {
        let Ok(authority) = host.parse::<Authority>() else { return false };
        let (name, own) = (authority.host(), self.address.ip());
        match name.trim_matches(['[', ']']).parse::<IpAddr>() {
            Ok(asked) => asked == own || asked.is_loopback() || own.is_unspecified(),
            Err(_) => self.names.iter().any(|ours| ours.eq_ignore_ascii_case(name)),
        }
    }
}

fn proof(pass: &str, token: &str) -> String {
    digest(&format!("proof {pass} {token}"))
}

/// Someone who is asked for the token may paste the whole URL.
fn token_in(uri: &Uri) -> Option<String> {
    let mut query = url::form_urlencoded::parse(uri.query()?.as_bytes());
    let (_, given) = query.find(|(name, value)| name == "token" && !value.is_empty())?;
    let token = given.rsplit("token=").next()?.split(['&', '#']).next()?;
    Some(token.trim().into())
}

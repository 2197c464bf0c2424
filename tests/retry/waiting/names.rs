//! Looking names up, as PID 1 in an empty root, with a network and a DNS server of its own.

use super::http::CERTIFICATE;
use crate::common::{Ran, Sandbox};

/// `contained` runs `retry` with nothing but itself and the files in `root`.
#[track_caller]
fn in_own_network(script: &str) -> Ran {
    let setup = "set -e; PATH=$PATH:/usr/sbin; ip link set lo up
        mkdir -p root/etc; cp $(type -P retry) root; touch zone; serve dns dns zone
        contained() { unshare -pf --root root /retry \"$@\"; }";
    Sandbox::new().env("SCRIPT", format!("{setup}\n{script}")).sh("unshare -rn bash -c \"$SCRIPT\"")
}

#[test]
fn a_name_that_does_not_resolve_yet_is_looked_up_again() {
    in_own_network(
        "serve a silent; echo nameserver 127.0.0.1 >root/etc/resolv.conf
         (await grep -qE 'db.test.*not (known|resolve)' err; echo db.test 127.0.0.1 >zone
          await test -s a.log; echo 127.0.0.1 cache >root/etc/hosts) &
         contained --wait-for db.test:$(<a) --wait-for cache:$(<a) -a 1 /retry --version 2>err",
    )
    .code(0)
    .stdout_has("retry ")
    .file("a.log", "connected\nconnected\n");
}

#[test]
fn every_address_is_tried() {
    in_own_network(
        "export PORT=80; HOST=127.0.0.3 serve silent full; HOST=127.0.0.4 serve a http 200
         printf '%s db\\n' ::1 127.0.0.2 127.0.0.3 127.0.0.4 >root/etc/hosts
         printf 'db.test %s\\n' 127.0.0.2 127.0.0.3 127.0.0.4 >zone
         contained --wait-for db.test:80 --wait-for http://db.test --wait-for db:80 --wait-timeout 20s",
    )
    .code(0);
}

#[test]
fn a_lookup_that_hangs_holds_up_neither_the_others_nor_the_deadline() {
    in_own_network(
        "serve a silent; printf 'slow.test silent\\nquick.test 127.0.0.1\\n' >zone
         echo options timeout:30 attempts:5 >root/etc/resolv.conf
         contained -q --wait-for slow.test:1 --wait-for quick.test:$(<a) --wait-timeout 2s",
    )
    .code(124)
    .stderr("retry: slow.test:1 is not ready after 2s: no answer\n");
}

/// Loading a module would crash the static program, or here find none.
#[test]
fn no_name_module_is_needed() {
    in_own_network(
        "serve a silent; echo db.test 127.0.0.1 >zone
         echo 'hosts: mymachines resolve [UNAVAIL=return] myhostname' >root/etc/nsswitch.conf
         contained --wait-for db.test:$(<a) --wait-timeout 20s",
    )
    .code(0);
}

#[test]
fn https_needs_no_file_but_its_issuer() {
    in_own_network(&format!(
        "{CERTIFICATE}; serve a http 200; cp cert root
         SSL_CERT_FILE=/cert contained --wait-for https://127.0.0.1:$(<a)
         contained --wait-for https://127.0.0.1:$(<a) --wait-timeout 2s"
    ))
    .code(124)
    .stderr_has("not trusted")
    .file("a.log", "GET /\n");
}

#[test]
fn term_ends_the_wait_of_pid_1() {
    in_own_network(
        "unshare -pf --root root /retry --wait-for file:/never --wait-timeout 0 -a 1 /retry -V 2>err &
         await test -s err; kill -TERM $(pgrep -P $!); wait $!",
    )
    .code(143)
    .stdout("");
}

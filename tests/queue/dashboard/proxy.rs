//! A link on loopback that can lose all traffic without closing anything, as a firewall does.

use std::io::{Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::thread;

use url::Url;

pub struct Proxy {
    /// The URL that it was given, but with its own port.
    pub url: Url,
    link: Arc<Link>,
}

#[derive(Default)]
struct Link {
    is_down: AtomicBool,
    /// A connection works only until this changes.
    repairs: AtomicU64,
}

impl Proxy {
    pub fn to(url: &str) -> Self {
        let mut url = Url::parse(url).unwrap();
        let target = url.socket_addrs(|| None).unwrap();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        url.set_port(Some(listener.local_addr().unwrap().port())).unwrap();
        let link = Arc::<Link>::default();
        let shared = Arc::clone(&link);
        thread::spawn(move || {
            for near in listener.incoming().flatten() {
                connect(near, &target, &shared);
            }
        });
        Self { url, link }
    }

    pub fn go_silent(&self) {
        self.link.is_down.store(true, SeqCst);
    }

    /// For new connections. The earlier ones stay open and silent.
    pub fn repair(&self) {
        self.link.repairs.fetch_add(1, SeqCst);
        self.link.is_down.store(false, SeqCst);
    }
}

fn connect(near: TcpStream, target: &[SocketAddr], link: &Arc<Link>) {
    let Ok(far) = TcpStream::connect(target) else { return };
    let repairs = link.repairs.load(SeqCst);
    let directions = [(near.try_clone().unwrap(), far.try_clone().unwrap()), (far, near)];
    for (mut from, mut to) in directions {
        let link = Arc::clone(link);
        let works = move || !link.is_down.load(SeqCst) && link.repairs.load(SeqCst) == repairs;
        thread::spawn(move || {
            let mut bytes = [0; 16_384];
            while let Ok(count @ 1..) = from.read(&mut bytes) {
                if works() && to.write_all(&bytes[..count]).is_err() {
                    break;
                }
            }
            if works() {
                let _ = to.shutdown(Shutdown::Both);
            }
        });
    }
}

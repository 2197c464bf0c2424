//! A flaky HTTP server on the loopback interface.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;

use super::BOUND;

pub enum Reply {
    Body(Vec<u8>),
    /// Promises all of the body, sends half, and closes.
    Cut(Vec<u8>),
    Status(u16),
    /// 429, with this `Retry-After`.
    Throttle(&'static str),
}

pub struct Server {
    address: SocketAddr,
    received: Arc<Mutex<Vec<Vec<u8>>>>,
    is_stopped: Arc<AtomicBool>,
}

impl Server {
    /// Gives the replies in turn. The last one repeats.
    pub fn start(replies: Vec<Reply>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let server = Self { address, received: Arc::default(), is_stopped: Arc::default() };
        let (received, is_stopped) = (server.received.clone(), server.is_stopped.clone());
        thread::spawn(move || {
            let clients = listener.incoming().take_while(|_| !is_stopped.load(Ordering::SeqCst));
            for (turn, client) in clients.flatten().enumerate() {
                let Ok(body) = read_request(&client) else { continue };
                received.lock().unwrap().push(body);
                let _ = answer(&client, &replies[turn.min(replies.len() - 1)]);
            }
        });
        server
    }

    pub fn url(&self) -> String {
        format!("http://{}/", self.address)
    }

    /// The body of each request so far.
    pub fn received(&self) -> Vec<Vec<u8>> {
        self.received.lock().unwrap().clone()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.is_stopped.store(true, Ordering::SeqCst);
        let _ = TcpStream::connect(self.address);
    }
}

pub fn read_request(client: &TcpStream) -> io::Result<Vec<u8>> {
    client.set_read_timeout(Some(BOUND))?;
    let (mut reader, mut length) = (BufReader::new(client), 0);
    for line in reader.by_ref().lines() {
        let line = line?.to_lowercase();
        if line.is_empty() {
            break;
        }
        if let Some(value) = line.strip_prefix("content-length:") {
            length = value.trim().parse().map_err(io::Error::other)?;
        }
    }
    let mut body = vec![0; length];
    reader.read_exact(&mut body).map(|()| body)
}

fn answer(mut client: &TcpStream, reply: &Reply) -> io::Result<()> {
    let (status, header, length, body) = match reply {
        Reply::Body(body) => (200, String::new(), body.len(), &body[..]),
        Reply::Cut(body) => (200, String::new(), body.len(), &body[..body.len() / 2]),
        Reply::Status(status) => (*status, String::new(), 0, &[][..]),
        Reply::Throttle(wait) => (429, format!("Retry-After: {wait}\r\n"), 0, &[][..]),
    };
    let head = format!(
        "HTTP/1.1 {status} -\r\n{header}Content-Length: {length}\r\nConnection: close\r\n\r\n"
    );
    client.write_all(&[head.as_bytes(), body].concat())
}

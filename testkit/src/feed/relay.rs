//! Stands on loopback in front of another test server, to add TLS or to slow its replies down.

use std::net::TcpListener;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tempfile::TempDir;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::rustls::{ServerConfig, crypto};

/// A new certificate authority. It needs the `openssl` program.
pub struct Authority(TempDir);

impl Authority {
    /// Makes one.
    pub fn create() -> Self {
        let authority = Self(tempfile::tempdir().expect("there is a temporary folder"));
        authority.request("ca", &["basicConstraints=critical,CA:TRUE"], &[]);
        authority
    }

    /// Its own certificate, as PEM.
    pub fn root(&self) -> PathBuf {
        self.0.path().join("ca.crt")
    }

    /// The PEM files of a certificate for the address `ip`, and of its key.
    pub fn issue(&self, ip: &str) -> [PathBuf; 2] {
        let extensions = ["basicConstraints=CA:FALSE", &format!("subjectAltName=IP:{ip}")];
        self.request(ip, &extensions, &["-CA", "ca.crt", "-CAkey", "ca.key"]);
        ["crt", "key"].map(|extension| self.0.path().join(format!("{ip}.{extension}")))
    }

    fn request(&self, name: &str, extensions: &[&str], signer: &[&str]) {
        let folder = self.0.path().file_name().expect("it has a name").display();
        let mut command = Command::new("openssl");
        command
            .current_dir(&self.0)
            .args("req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256".split(' '));
        command.args(["-subj", &format!("/CN={name} {folder}")]).args(signer);
        command.args(["-out", &format!("{name}.crt"), "-keyout", &format!("{name}.key")]);
        command.args(extensions.iter().flat_map(|extension| ["-addext", extension]));
        let output = command.output().expect("openssl is installed");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
}

/// How fast the server's bytes reach the client.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pace {
    /// At once.
    Full,
    /// Five a second.
    Trickle,
    /// Never, and the connection stays open.
    Stopped,
}

/// A running relay. It lasts as long as the process.
pub struct Relay {
    /// The server's URL with the relay's port, and with `https` or `wss` if it adds TLS.
    pub url: String,
    pace: Arc<Mutex<Pace>>,
}

impl Relay {
    /// Relays to the test server at `url` as it is.
    pub fn plain(url: &str) -> Self {
        Self::start(url, None)
    }

    /// Serves TLS with the files that [`Authority::issue`] gave.
    pub fn tls(url: &str, [certificate, key]: &[PathBuf; 2]) -> Self {
        let chain = vec![CertificateDer::from_pem_file(certificate).expect("it is a certificate")];
        let key = PrivateKeyDer::from_pem_file(key).expect("it is a key");
        let mut config = ServerConfig::builder_with_provider(crypto::aws_lc_rs::default_provider().into())
            .with_safe_default_protocol_versions()
            .and_then(|builder| builder.with_no_client_auth().with_single_cert(chain, key))
            .expect("the key is the certificate's");
        config.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
        Self::start(&url.replacen("://", "s://", 1), Some(Arc::new(config).into()))
    }

    /// Sets the pace of all connections from now on.
    pub fn set_pace(&self, pace: Pace) {
        *self.pace.lock().expect("the relay has not panicked") = pace;
    }

    fn start(url: &str, tls: Option<TlsAcceptor>) -> Self {
        let port = url.parse::<http::Uri>().ok().and_then(|uri| uri.port_u16()).expect("the URL has a port");
        let listener = TcpListener::bind("127.0.0.1:0").expect("loopback has a free port");
        let own_port = listener.local_addr().expect("it is bound").port();
        let url = url.replacen(&format!(":{port}"), &format!(":{own_port}"), 1);
        let relay = Self { url, pace: Arc::new(Mutex::new(Pace::Full)) };
        let shared = (tls, relay.pace.clone());
        std::thread::spawn(move || {
            for (client, (tls, pace)) in listener.incoming().flatten().zip(std::iter::repeat(shared)) {
                // An error means that one side has gone.
                std::thread::spawn(move || {
                    client.set_nonblocking(true)?;
                    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
                        let client = TcpStream::from_std(client)?;
                        client.set_nodelay(true)?;
                        match tls {
                            Some(tls) => forward(tls.accept(client).await?, port, &pace).await,
                            None => forward(client, port, &pace).await,
                        }
                    })
                });
            }
        });
        relay
    }
}

async fn forward(
    client: impl AsyncRead + AsyncWrite + Send + 'static,
    port: u16,
    pace: &Mutex<Pace>,
) -> std::io::Result<()> {
    let (mut replies, mut to_server) = TcpStream::connect(("127.0.0.1", port)).await?.into_split();
    let (mut requests, mut to_client) = tokio::io::split(client);
    tokio::spawn(async move { tokio::io::copy(&mut requests, &mut to_server).await });
    let mut buffer = vec![0; 1 << 16];
    loop {
        let count = replies.read(&mut buffer).await?;
        if count == 0 {
            return to_client.shutdown().await;
        }
        let mut rest = &buffer[..count];
        while !rest.is_empty() {
            let pace = *pace.lock().expect("the relay has not panicked");
            if pace != Pace::Full {
                tokio::time::sleep(Duration::from_millis(200)).await;
            }
            let (now, later) = rest.split_at(match pace {
                Pace::Full => rest.len(),
                Pace::Trickle => 1,
                Pace::Stopped => 0,
            });
            to_client.write_all(now).await?;
            to_client.flush().await?;
            rest = later;
        }
    }
}

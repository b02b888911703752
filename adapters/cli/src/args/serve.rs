//! The arguments of `serve`.

use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use clap::Args;
use kb_sol_web::Options;

use super::acquisition::{given, pause};

#[derive(Args)]
pub(crate) struct Serve {
    /// An IP address and a port, or only a port; 0 takes a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8420", value_parser = address)]
    listen: SocketAddr,
    /// What every request must have, as a bearer token or a password; needed beyond loopback
    #[arg(long, value_name = "TEXT", env = "KB_SOL_SERVE_TOKEN", hide_env_values = true)]
    token: Option<String>,
    /// Also answer requests for this host name; repeatable
    #[arg(long, value_name = "NAME")]
    allow_host: Vec<String>,
    /// How long a request may read the store
    #[arg(long, value_name = "TIME", default_value = "10s", value_parser = pause)]
    query_timeout: Duration,
    /// The most open connections; half of them may follow the feed
    #[arg(long, value_name = "N", default_value_t = 256, value_parser = clap::value_parser!(u16).range(1..))]
    max_connections: u16,
}

impl Serve {
    pub(crate) fn options(self) -> Options {
        let mut options = Options::new(self.listen);
        (options.token, options.hosts) = (given(&self.token).map(String::from), self.allow_host);
        (options.query_timeout, options.max_connections) = (self.query_timeout, self.max_connections);
        options
    }
}

fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let port = text.strip_prefix("localhost:").unwrap_or(text).parse::<u16>();
    let on_loopback = port.ok().map(|port| (Ipv4Addr::LOCALHOST, port).into());
    on_loopback.or(text.parse().ok()).ok_or("expected an IP address and a port, such as 127.0.0.1:8420")
}

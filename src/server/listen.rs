//! The accept loop and graceful shutdown.

use std::{io, pin::pin, time::Duration};

use axum::serve::Listener;
use hyper::server::conn::http1;
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    server::graceful::GracefulShutdown,
    service::TowerToHyperService,
};
use tokio::{net::TcpListener, task::JoinSet};

use super::{access::AccessPolicy, config::Config, params::READ_TIMEOUT, routes::build_router, service::Service};
use crate::Index;

/// How long in-flight requests may run after shutdown begins.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(3);

/// Serves until `shutdown` completes. In-flight requests then have three seconds to finish before they are cancelled.
///
/// If `listener` is not bound to loopback, any IP address is also accepted in the `Host` header.
pub async fn serve(
    mut listener: TcpListener,
    index: Index,
    config: Config,
    shutdown: impl Future<Output = ()>,
) -> io::Result<()> {
    let access = AccessPolicy::new(&config).allow_any_ip(!listener.local_addr()?.ip().is_loopback());
    let service = TowerToHyperService::new(build_router(access, Service::new(index, config)));
    // `axum::serve` sets no timer, so it would keep an idle connection open indefinitely.
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(READ_TIMEOUT);
    let graceful = GracefulShutdown::new();
    let mut connections = JoinSet::new();
    let mut shutdown = pin!(shutdown);
    loop {
        tokio::select! {
            (stream, _) = Listener::accept(&mut listener) => {
                drop(stream.set_nodelay(true));
                connections.spawn(graceful.watch(http.serve_connection(TokioIo::new(stream), service.clone())));
            }
            Some(_) = connections.join_next() => {}
            () = &mut shutdown => break,
        }
    }
    drop(listener);
    drop(tokio::time::timeout(SHUTDOWN_TIMEOUT, graceful.shutdown()).await);
    connections.shutdown().await;
    Ok(())
}

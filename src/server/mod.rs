//! The HTTP API and the web page of `aixq serve`, on axum and tokio.
//!
//! ```no_run
//! use aixq::{Index, server};
//!
//! # async fn run() -> Result<(), Box<dyn std::error::Error>> {
//! let listener = tokio::net::TcpListener::bind("127.0.0.1:9002").await?;
//! let shutdown = async { drop(tokio::signal::ctrl_c().await) };
//! server::serve(listener, Index::open("games.aixq")?, server::Config::default(), shutdown).await?;
//! # Ok(())
//! # }
//! ```

mod access;
mod admission;
mod config;
mod context;
mod endpoint;
mod error;
mod explore;
mod games;
mod lichess;
mod listen;
mod metadata;
mod names;
mod page;
mod params;
mod player;
mod positions;
mod preparation;
mod routes;
mod schemas;
mod search;
mod service;
mod stats;

pub use config::{Config, MAX_BODY_BYTES, MAX_TEXT_BYTES};
pub use listen::serve;
pub use routes::router;

//! An explorer and an HTTP API over a kb-sol store. It only reads.
//!
//! [`Server::bind`] takes [`Options`] and a way to open the store, and [`Server::run`] then serves on the calling thread.
//! The rows are those of `kb-sol-views`, which the command line prints too.

mod api;
mod assets;
mod guard;
mod options;
mod pages;
mod parameters;
mod readers;
mod reply;
mod routes;
mod server;
mod snapshot;
mod summaries;

pub use options::{Options, ServeError};
pub use server::Server;

/// A panic in one request must not fail the later ones, and leaves none of this crate's shared state half written.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

//! The settings of servers, whether a config, a plugin or an account brings them.

mod allowed;
mod app;
mod collect;
mod server;
mod transport;

pub use allowed::AllowedServers;
pub(super) use collect::{plugin_layer, read, role_layer};
pub use server::ServerConfig;
pub use transport::{HTTP_KEYS, STDIO_KEYS};

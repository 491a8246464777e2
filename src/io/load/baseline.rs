//! The baseline: a snapshot of the project's server alone, as it was when the user last accepted it.

use std::sync::Arc;

use super::cache::Cache;
use super::inputs::{Inputs, Source};
use super::loader::load;
use crate::engine::input::{Listing, Problem, Server, ServerSource, ServerState, Setup};
use crate::engine::release::Release;
use crate::io::project::Project;

/// The server's list in the baseline. Any file with one server will do, whatever that server is called there.
pub fn read(project: &Project) -> Result<Arc<Listing>, Problem> {
    let file = &project.baseline;
    if !file.exists() {
        let message = "there is no baseline yet: save one with `toolscope test --accept`, and commit it";
        return Err(Problem::in_file(file, message));
    }
    let inputs = Inputs {
        sources: vec![Source::Path(file.clone())],
        ..Inputs::default()
    };
    let loaded = load(&inputs, &Setup::new(Release::newest()), &mut Cache::default());
    if let Some(problem) = loaded.failures.first() {
        return Err(problem.clone());
    }

    let servers = &loaded.setup.servers;
    let only = if servers.len() == 1 {
        servers.values().next()
    } else {
        None
    };
    match servers
        .get(&project.server_name)
        .or(only)
        .and_then(|server| server.listing())
    {
        Some(listing) => Ok(listing.clone()),
        None => {
            let name = &project.server_name;
            let message = format!("has no tool list for {name}: save a new one with `toolscope test --accept`");
            Err(Problem::in_file(file, message))
        }
    }
}

/// `setup` as it would be if the project's server still gave this list.
pub fn in_place_of_server(listing: &Arc<Listing>, setup: &Setup) -> Setup {
    let mut earlier = setup.clone();
    if let Some(name) = &setup.project_server {
        earlier.add_server(Server::new(
            name,
            ServerSource::Saved(None),
            ServerState::Ready(listing.clone()),
        ));
    }
    earlier
}

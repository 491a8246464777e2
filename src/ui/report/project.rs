//! What `init` prints, and what a user agrees to before a project's commands run.

use super::{Line, Page, Role, mark};
use crate::engine::input::{Server, ServerState, Transport};
use crate::engine::text::counted;
use crate::io::mcp;
use crate::io::project::Project;

/// Everything that the project would run or call.
pub fn commands(project: &Project) -> Page {
    let mut page = Page::new();
    if let Some(build) = &project.build {
        page.item(Line::of(Role::Name, "build "), &build.line);
    }
    let mut server = mcp::describe(&project.launch);
    if let Transport::Stdio(stdio) = &project.launch.transport
        && stdio.cwd != project.root
    {
        server += &format!(", in the folder {}", stdio.cwd.display());
    }
    page.item(Line::of(Role::Name, "server"), &server);
    if server.contains(mcp::MASK) {
        page.note(format!("{} may be a secret, so it is hidden.", mcp::MASK));
    }
    page
}

pub fn agreed(project: &Project) -> Page {
    let file = project.file.display();
    let mut page = Page::of(format!(
        "From now on, and until they change in {file}, toolscope runs these:"
    ));
    page.append_indented(commands(project));
    page
}

pub fn created(project: &Project, server: &Server) -> Page {
    let file = project.file.display();
    let name = &project.server_name;
    let mut page = Page::new();
    if let ServerState::Failed(reason) = &server.state {
        page.item(mark(Role::Warning), format!("Wrote {file}, but {name} {reason}."));
        page.append_indented(last_output(server));
        page.gap()
            .line(format!("Correct the server or {file}, and then run `toolscope check`."));
        return page;
    }

    let tools = server.listing().map_or(0, |listing| listing.entries().count());
    page.line(format!(
        "Wrote {file} for {name}, which lists {}.",
        counted(tools, "tool")
    ));
    page.gap().heading("Next, in this folder");
    let steps = [
        ("toolscope              ", "explore it, and edit its descriptions"),
        ("toolscope check        ", "see what Codex loses of it"),
        ("toolscope queries      ", "write what its users would ask for"),
        ("toolscope test --accept", "save the baseline for CI"),
    ];
    for (command, purpose) in steps {
        page.line(
            Line::new()
                .text("  ")
                .with(Role::Name, command)
                .text("  ")
                .text(purpose),
        );
    }
    page
}

/// What a server that failed said last, and the advice from watching it.
pub fn last_output(server: &Server) -> Page {
    let mut page = Page::new();
    for line in &server.stderr {
        page.note(line);
    }
    for hint in &server.hints {
        page.line(hint.as_str());
    }
    page
}

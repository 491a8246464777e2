//! The table of all processes on Unix. It is empty where it cannot be read.

use nix::unistd::Pid;

pub struct Process {
    pub id: Pid,
    pub parent: Pid,
    pub group: Pid,
}

impl Process {
    /// `fields` start with the parent and the group.
    fn parse<'a>(id: &str, mut fields: impl Iterator<Item = &'a str>) -> Option<Self> {
        let pid = |text: &str| text.parse().ok().map(Pid::from_raw);
        Some(Self {
            id: pid(id)?,
            parent: pid(fields.next()?)?,
            group: pid(fields.next()?)?,
        })
    }
}

#[cfg(target_os = "linux")]
pub fn processes() -> Vec<Process> {
    let Ok(entries) = std::fs::read_dir("/proc") else {
        return Vec::new();
    };
    entries.filter_map(|entry| read_entry(&entry.ok()?)).collect()
}

#[cfg(target_os = "linux")]
fn read_entry(entry: &std::fs::DirEntry) -> Option<Process> {
    let id = entry.file_name().into_string().ok()?;
    if !id.starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let stat = std::fs::read(entry.path().join("stat")).ok()?;
    let stat = String::from_utf8_lossy(&stat);
    // The command's name is in brackets and may hold anything. The state, the parent and the group follow it.
    let (_, after_name) = stat.rsplit_once(')')?;
    Process::parse(&id, after_name.split_whitespace().skip(1))
}

#[cfg(not(target_os = "linux"))]
pub fn processes() -> Vec<Process> {
    let mut ps = std::process::Command::new("ps");
    let Ok(output) = ps.args(["-A", "-o", "pid=", "-o", "ppid=", "-o", "pgid="]).output() else {
        return Vec::new();
    };
    let table = String::from_utf8_lossy(&output.stdout);
    let processes = table.lines().filter_map(|line| {
        let mut fields = line.split_whitespace();
        Process::parse(fields.next()?, fields)
    });
    processes.collect()
}

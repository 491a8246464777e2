//! Keeps the installed Codex's verdict on the loaded config, and asks again when the config changes.

use std::sync::Arc;
use std::sync::mpsc::Sender;

use super::message::{Message, RunId};
use crate::engine::input::{ConfigVerdict, Layer, LayerContent, LayerKind, Setup};
use crate::io::codex::judge::{ConfigQuestion, ConfigSubject};
use crate::io::load::codex_home::codex_home;
use crate::io::load::inputs::Inputs;
use crate::io::load::own_setup::chosen_catalog_file;

pub(super) struct ConfigJudge {
    sender: Sender<Message>,
    run_id: RunId,
    pub is_waiting: bool,
    pub verdict: Option<ConfigVerdict>,
}

impl ConfigJudge {
    pub fn new(sender: Sender<Message>) -> Self {
        Self {
            sender,
            run_id: RunId::default(),
            is_waiting: false,
            verdict: None,
        }
    }

    /// Forgets the last verdict, and asks for a new one in the background if Codex can judge this setup.
    pub fn ask(&mut self, inputs: &Inputs, setup: &Setup) {
        self.run_id = self.run_id.next();
        self.verdict = None;
        self.is_waiting = false;
        let Some(question) = question_about(inputs, setup) else {
            return;
        };

        self.is_waiting = true;
        let codex = inputs.codex.clone();
        let sender = self.sender.clone();
        let run_id = self.run_id;
        tokio::spawn(async move {
            let verdict = question.ask(&codex).await;
            sender.send(Message::Judged(run_id, verdict)).ok();
        });
    }

    /// Stores an answer, unless the config has changed since the question. Returns whether there is a verdict now.
    pub fn take_answer(&mut self, run_id: RunId, verdict: Option<ConfigVerdict>) -> bool {
        if run_id != self.run_id {
            return false;
        }
        self.is_waiting = false;
        self.verdict = verdict;
        self.verdict.is_some()
    }
}

/// Codex can judge only a config that it can load by itself: the user's own setup, or one file.
fn question_about(inputs: &Inputs, setup: &Setup) -> Option<ConfigQuestion> {
    if !setup.installation.is_followed {
        return None;
    }
    // toolscope reports a file that is not TOML itself. Codex would quote the line, with any secret in it.
    if setup.layers.iter().any(|layer| is_broken(layer)) {
        return None;
    }

    let other_layers: Vec<&Arc<Layer>> = setup
        .layers
        .iter()
        .filter(|layer| matches!(layer.kind, LayerKind::File | LayerKind::Registry))
        .collect();
    let mut settings = inputs.settings.clone();
    let subject = match other_layers[..] {
        [] if inputs.opens_codex_setup() => ConfigSubject::OwnSetup {
            home: codex_home(),
            cwd: setup.cwd.clone(),
            profile: inputs.profile.clone(),
        },
        [layer] if !inputs.opens_codex_setup() && is_codex_file(layer) => {
            if let Some(catalog) = chosen_catalog_file(setup) {
                let path = std::path::absolute(catalog).ok()?;
                settings.push(format!("model_catalog_json={}", toml::Value::from(path.to_str()?)));
            }
            ConfigSubject::File(layer.file.clone()?)
        }
        _ => return None,
    };
    Some(ConfigQuestion { subject, settings })
}

fn is_broken(layer: &Layer) -> bool {
    matches!(layer.content, LayerContent::Broken(_))
}

/// Other clients' files of servers become layers too, and those are JSON.
fn is_codex_file(layer: &Layer) -> bool {
    let extension = layer.file.as_ref().and_then(|file| file.extension());
    layer.kind == LayerKind::File && extension.is_some_and(|extension| extension == "toml")
}

//! Probes for the switches of `[history]`: small rollouts that Codex resumes, each with a word that it sends or drops.

use anyhow::Result;
use serde_json::{Value, json};
use uuid::Uuid;

use super::keys::{Readings, known_members};
use super::lab::{Lab, PROVIDER, ProbeSession};
use crate::engine::release::Release;

const TIME: &str = "2026-01-02T03:04:05.678Z";
/// The word whose fate answers a question. Each question that shares a rollout adds its own number.
const MARK: &str = "kumquat";

/// A rollout, or a part of one that does not disturb the parts before it.
struct Question {
    lines: Vec<Value>,
    /// The answer is yes if Codex sends the mark. Otherwise it is yes if Codex drops it.
    yes_if_sent: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Layout {
    Legacy,
    Paginated,
}

/// Resumes rollouts in one session.
struct Resumer<'a> {
    session: ProbeSession,
    version: &'a str,
    threads: u128,
}

pub async fn probe(lab: &Lab) -> Result<Readings> {
    let mut resumer = Resumer {
        session: lab.session(&[]).await?,
        version: &lab.version,
        threads: 0,
    };
    let mut readings = Readings::default();

    let (keys, questions): (Vec<_>, Vec<_>) = item_questions().into_iter().unzip();
    let answers = resumer.answer(questions).await?;
    for (index, key) in keys.into_iter().enumerate() {
        readings.add(key, answers.as_ref().map(|answers| answers[index]));
    }
    for (key, question) in checkpoint_questions() {
        readings.add(key, resumer.answer(vec![question]).await?.map(|answers| answers[0]));
    }

    let phases = resumer.members(|release| &release.history.message_phases, reads_phase);
    readings.add("history.message_phases", phases.await?);
    let user_tags = resumer.members(|release| &release.history.user_context_tags, is_user_context);
    readings.add("history.user_context_tags", user_tags.await?);
    let developer_tags = resumer.members(|release| &release.history.developer_context_tags, is_developer_context);
    readings.add("history.developer_context_tags", developer_tags.await?);

    readings.add("history.unknown_items", resumer.unknown_items().await?);
    readings.add("history.drops_empty_output_texts", resumer.drops_empty_texts().await?);
    readings.add(
        "history.resumes_only_own_provider",
        resumer.refuses_other_provider().await?,
    );

    // Codex says no to the last two by refusing the rollout, so a sound one has to pass first.
    let mut skips_invalid_lines = None;
    let mut reads_compressed_parents = None;
    if resumer.resumes_paginated(b"").await? {
        skips_invalid_lines = Some(resumer.resumes_paginated(b"{\xff\n").await?);
        reads_compressed_parents = Some(resumer.reads_compressed_parent().await?);
    }
    readings.add("history.skips_invalid_paginated_lines", skips_invalid_lines);
    readings.add("history.reads_compressed_parents", reads_compressed_parents);
    Ok(readings)
}

/// Questions that can share a rollout.
fn item_questions() -> Vec<(&'static str, Question)> {
    let mut image = message("user", &[MARK]);
    image["content"] = json!([image["content"][0], {"type": "input_image", "file_id": "f"}]);
    let mut cited = message("assistant", &["a"]);
    cited["content"][0]["annotations"] = json!([{"type": "url_citation", "url": "https://example.com", "title": MARK, "start_index": 0, "end_index": 1}]);
    let mut with_status = call("status");
    with_status["status"] = MARK.into();
    let nameless = json!({"type": "function_call_output", "name": "n", "output": MARK});
    let padding = "x".repeat(3000);
    let long_output = output("limited", format!("{padding}{MARK}{padding}").into());
    let order = |order: Value, payload| item_with(payload, json!({"user_input_order": order}));

    vec![
        ("history.reads_file_ids", sends([item(image)])),
        ("history.keeps_text_annotations", sends([item(cited)])),
        (
            "history.keeps_item_status",
            sends([item(with_status), item(output("status", "".into()))]),
        ),
        (
            "history.checks_metadata",
            drops([order("first".into(), message("user", &[MARK]))]),
        ),
        ("history.reads_outputs_without_call_id", sends([item(nameless)])),
        (
            "history.reads_output_limit_override",
            drops([
                item(call("limited")),
                item_with(long_output, json!({"fallback_token_limit_override": 100})),
            ]),
        ),
        (
            "history.rolls_back_by_input_order",
            drops([
                said("user", "a"),
                order(2.into(), message("assistant", &[MARK])),
                order(1.into(), message("user", &["b"])),
                undo(),
            ]),
        ),
    ]
}

/// Questions that each need a rollout of their own, because a checkpoint replaces all that is before it.
fn checkpoint_questions() -> Vec<(&'static str, Question)> {
    let turn = || {
        line(
            "event_msg",
            json!({"type": "task_started", "turn_id": "t", "model_context_window": null}),
        )
    };
    // The first question's mark, in two parts. It is whole only if Codex joins them.
    let (start, end) = MARK.split_at(3);
    let summary = checkpoint(&[message("user", &["summary"])]);
    vec![
        (
            "history.passes_over_undone_checkpoints",
            sends([turn(), said("user", MARK), turn(), said("user", "b"), summary, undo()]),
        ),
        (
            "history.summary_keeps_parts",
            drops([
                item(message("user", &[start, &format!("{end}0.")])),
                line("compacted", json!({"message": "s"})),
            ]),
        ),
    ]
}

fn reads_phase(phase: &str) -> Question {
    let mut answer = message("assistant", &[MARK]);
    answer["phase"] = phase.into();
    sends([item(answer)])
}

/// A message of context starts no turn, so the rollback takes the one before it too.
fn is_user_context(tag: &str) -> Question {
    drops([said("user", MARK), said("user", &format!("<{tag}></{tag}>")), undo()])
}

fn is_developer_context(tag: &str) -> Question {
    drops([
        said("user", "a"),
        said("developer", &format!("<{tag}>{MARK}</{tag}>")),
        said("user", "b"),
        undo(),
    ])
}

impl Resumer<'_> {
    /// Asks all the questions in one rollout. Returns `None` if Codex refuses it.
    async fn answer(&mut self, questions: Vec<Question>) -> Result<Option<Vec<bool>>> {
        let mark = |index| format!("{MARK}{index}.");
        let (thread, header) = self.header(Layout::Legacy);
        let mut rollout = format!("{header}\n");
        for (index, question) in questions.iter().enumerate() {
            for line in &question.lines {
                rollout += &format!("{line}\n").replace(MARK, &mark(index));
            }
        }

        let Some(sent) = self.resume(&thread, rollout.as_bytes()).await? else {
            return Ok(None);
        };
        let answers = questions.iter().enumerate();
        Ok(Some(
            answers
                .map(|(index, question)| sent.contains(&mark(index)) == question.yes_if_sent)
                .collect(),
        ))
    }

    /// The members of a list for which the answer is yes.
    async fn members(
        &mut self,
        list: fn(&Release) -> &Vec<String>,
        question: fn(&str) -> Question,
    ) -> Result<Option<Vec<&'static str>>> {
        // The newest release has the most members, and gives their order.
        let mut members = known_members(list);
        members.sort_by_key(|member| list(Release::newest()).iter().position(|newest| newest == member));
        let Some(answers) = self
            .answer(members.iter().map(|member| question(member)).collect())
            .await?
        else {
            return Ok(None);
        };
        let answered = members.into_iter().zip(answers);
        Ok(Some(
            answered
                .filter(|(_, is_yes)| *is_yes)
                .map(|(member, _)| member)
                .collect(),
        ))
    }

    /// A malformed item spoils its checkpoint only if Codex knows its type.
    async fn unknown_items(&mut self) -> Result<Option<Vec<&'static str>>> {
        let mut unknown = Vec::new();
        for kind in known_members(|release| &release.history.unknown_items) {
            let question = sends([checkpoint(&[message("user", &[MARK]), json!({"type": kind})])]);
            match self.answer(vec![question]).await?.as_deref() {
                Some([true]) => unknown.push(kind),
                Some(_) => {}
                None => return Ok(None),
            }
        }
        Ok(Some(unknown))
    }

    /// Whether Codex resumes a paginated rollout that has these bytes between two lines.
    async fn resumes_paginated(&mut self, between: &[u8]) -> Result<bool> {
        let (thread, header) = self.header(Layout::Paginated);
        let mut rollout = numbered(0, [header, said("user", "a")]).into_bytes();
        rollout.extend(between);
        rollout.extend(numbered(2, [said("user", MARK)]).into_bytes());
        Ok(self
            .resume(&thread, &rollout)
            .await?
            .is_some_and(|sent| sent.contains(MARK)))
    }

    async fn reads_compressed_parent(&mut self) -> Result<bool> {
        let (parent, header) = self.header(Layout::Paginated);
        let inherited = numbered(0, [header, said("user", MARK)]);
        let packed = zstd::encode_all(inherited.as_bytes(), 0)?;
        self.session.rig.write(rollout_path(&parent) + ".zst", packed)?;

        let (fork, mut header) = self.header(Layout::Paginated);
        header["payload"]["history_base"] =
            json!({"thread_id": parent, "end_ordinal_exclusive": 2, "end_byte_offset": inherited.len()});
        let rollout = numbered(2, [header, said("user", "b")]);
        Ok(self
            .resume(&fork, rollout.as_bytes())
            .await?
            .is_some_and(|sent| sent.contains(MARK)))
    }

    async fn refuses_other_provider(&mut self) -> Result<Option<bool>> {
        let mut resumes = async |provider: &str| -> Result<bool> {
            let (thread, mut header) = self.header(Layout::Legacy);
            header["payload"]["model_provider"] = provider.into();
            let rollout = format!("{header}\n{}\n", said("user", "a"));
            Ok(self.resume(&thread, rollout.as_bytes()).await?.is_some())
        };
        if resumes("elsewhere").await? {
            return Ok(Some(false));
        }
        Ok(if resumes(PROVIDER).await? { Some(true) } else { None })
    }

    /// Whether Codex leaves out the empty text of an output that it cuts.
    async fn drops_empty_texts(&mut self) -> Result<Option<bool>> {
        let texts = message("user", &["", &"y".repeat(60_000)])["content"].take();
        let (thread, header) = self.header(Layout::Legacy);
        let rollout = format!("{header}\n{}\n{}\n", item(call("a")), item(output("a", texts)));
        let sent = self.resume(&thread, rollout.as_bytes()).await?;
        Ok(sent.map(|sent| !sent.contains(r#""text":"""#)))
    }

    /// The id and the first line of a new thread.
    fn header(&mut self, layout: Layout) -> (String, Value) {
        self.threads += 1;
        let thread = Uuid::from_u128(0x01a2ade5_a79d_7ed3_be29_000000000000 + self.threads).to_string();
        let session = json!({
            "id": thread, "timestamp": TIME, "cwd": self.session.rig.work.to_string_lossy(), "originator": "toolscope",
            "cli_version": self.version, "model_provider": PROVIDER,
            "history_mode": if layout == Layout::Paginated { "paginated" } else { "legacy" },
        });
        (thread, line("session_meta", session))
    }

    /// The input that Codex sends on resuming the rollout, as JSON text.
    async fn resume(&mut self, thread: &str, rollout: &[u8]) -> Result<Option<String>> {
        self.session.rig.write(rollout_path(thread), rollout)?;
        let requests = self.session.resume(thread).await?;
        Ok(requests.first().map(|request| request["input"].to_string()))
    }
}

fn rollout_path(thread: &str) -> String {
    format!("sessions/2026/01/02/rollout-2026-01-02T03-04-05-{thread}.jsonl")
}

/// The text of some lines of a paginated rollout.
fn numbered(first_ordinal: usize, lines: impl IntoIterator<Item = Value>) -> String {
    let mut text = String::new();
    for (ordinal, mut line) in (first_ordinal..).zip(lines) {
        line["ordinal"] = ordinal.into();
        text += &format!("{line}\n");
    }
    text
}

fn sends(lines: impl Into<Vec<Value>>) -> Question {
    Question { lines: lines.into(), yes_if_sent: true }
}

fn drops(lines: impl Into<Vec<Value>>) -> Question {
    Question { lines: lines.into(), yes_if_sent: false }
}

fn line(kind: &str, payload: Value) -> Value {
    json!({"timestamp": TIME, "type": kind, "payload": payload})
}

fn item(payload: Value) -> Value {
    line("response_item", payload)
}

fn item_with(payload: Value, metadata: Value) -> Value {
    let mut item = item(payload);
    item["metadata"] = metadata;
    item
}

fn said(role: &str, text: &str) -> Value {
    item(message(role, &[text]))
}

fn undo() -> Value {
    line("event_msg", json!({"type": "thread_rolled_back", "num_turns": 1}))
}

fn checkpoint(history: &[Value]) -> Value {
    line("compacted", json!({"message": "", "replacement_history": history}))
}

fn message(role: &str, texts: &[&str]) -> Value {
    let kind = if role == "assistant" {
        "output_text"
    } else {
        "input_text"
    };
    let content: Vec<Value> = texts.iter().map(|text| json!({"type": kind, "text": text})).collect();
    json!({"type": "message", "role": role, "content": content})
}

fn call(id: &str) -> Value {
    json!({"type": "function_call", "call_id": id, "name": "run", "arguments": "{}"})
}

fn output(id: &str, output: Value) -> Value {
    json!({"type": "function_call_output", "call_id": id, "output": output})
}

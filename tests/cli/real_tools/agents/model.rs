//! A mock model on the loopback address. It makes scripted tool calls in each vendor's streaming format.

use std::{sync::Arc, thread::JoinHandle};

use serde_json::{Value, json};
use tiny_http::{Header, Response, Server};

pub struct Turn {
    /// Empty for a reply that is just the text in `arguments`.
    pub tool: &'static str,
    pub arguments: Value,
    /// Whether the reply claims that the context is full, which makes the agent compact it.
    pub fills_context: bool,
}

pub struct Model {
    pub url: String,
    server: Arc<Server>,
    serving: JoinHandle<String>,
}

impl Model {
    pub fn start(agent: &'static str, turns: Vec<Turn>) -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let listener = server.clone();
        let serving = std::thread::spawn(move || {
            let (mut turns, mut last) = (turns.into_iter(), String::new());
            for mut request in listener.incoming_requests() {
                let body: Value = serde_json::from_reader(request.as_reader()).unwrap_or_default();
                // Titles and summaries are asked for with no tools, or with tools that may not be used.
                let ending = body["messages"]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .rev()
                    .take(2);
                let aside = body["tools"].as_array().is_none_or(Vec::is_empty)
                    || ending
                        .into_iter()
                        .any(|message| message.to_string().contains("Respond with TEXT ONLY"));
                // Aider offers no tools. It takes its edits from the text of a reply.
                let aside = aside && agent != "aider";
                let turn = if aside { None } else { turns.next() };
                if !aside {
                    last = body.to_string();
                }
                let events = events(
                    agent,
                    turn.as_ref(),
                    &format!("call_{}", jiff::Timestamp::now().as_nanosecond()),
                );
                let named = |event: &Value| {
                    event["type"]
                        .as_str()
                        .map(|name| format!("event: {name}\n"))
                        .unwrap_or_default()
                };
                let (kind, text) = match body["stream"] == true || request.url().contains("alt=sse")
                {
                    true => (
                        "text/event-stream",
                        events
                            .iter()
                            .map(|event| format!("{}data: {event}\n\n", named(event)))
                            .collect(),
                    ),
                    false => ("application/json", events[0].to_string()),
                };
                request
                    .respond(
                        Response::from_string(text)
                            .with_header(Header::from_bytes("Content-Type", kind).unwrap()),
                    )
                    .ok();
            }
            assert!(
                turns.next().is_none(),
                "the agent stopped before the script did"
            );
            last
        });
        Self {
            url: format!("http://{}", server.server_addr()),
            server,
            serving,
        }
    }

    pub fn last_request(self) -> String {
        self.server.unblock();
        self.serving.join().unwrap()
    }
}

/// With no turn, the model just says that it is done.
fn events(agent: &str, turn: Option<&Turn>, id: &str) -> Vec<Value> {
    let tokens = if turn.is_some_and(|turn| turn.fills_context) {
        990_000
    } else {
        10
    };
    let usage = json!({"input_tokens": tokens, "output_tokens": 1, "total_tokens": tokens + 1});
    let call = turn.map(|turn| (turn.tool, &turn.arguments, turn.arguments.to_string()));
    match agent {
        "claude" => {
            let (block, delta, reason) = match call {
                Some((name, _, text)) => (
                    json!({"type": "tool_use", "id": id, "name": name, "input": {}}),
                    json!({"type": "input_json_delta", "partial_json": text}),
                    "tool_use",
                ),
                None => (
                    json!({"type": "text", "text": ""}),
                    json!({"type": "text_delta", "text": "Done."}),
                    "end_turn",
                ),
            };
            vec![
                json!({"type": "message_start", "message": {"id": id, "type": "message", "role": "assistant", "model": "mock", "content": [], "usage": usage}}),
                json!({"type": "content_block_start", "index": 0, "content_block": block}),
                json!({"type": "content_block_delta", "index": 0, "delta": delta}),
                json!({"type": "content_block_stop", "index": 0}),
                json!({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}),
                json!({"type": "message_stop"}),
            ]
        }
        "gemini" => {
            let part = call.map_or(
                json!({"text": "Done."}),
                |(name, args, _)| json!({"functionCall": {"name": name, "args": args}}),
            );
            vec![
                json!({"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}], "usageMetadata": {"promptTokenCount": tokens}}),
            ]
        }
        "codex" => {
            let item = match call {
                Some((name, Value::String(patch), _)) => {
                    json!({"type": "custom_tool_call", "call_id": id, "name": name, "input": patch})
                }
                // Codex keeps an MCP server's tools in a namespace, given as `NAMESPACE/TOOL`.
                Some((name, _, text)) if name.contains('/') => {
                    let (namespace, name) = name.split_once('/').unwrap();
                    json!({"type": "function_call", "call_id": id, "namespace": namespace, "name": name, "arguments": text})
                }
                Some((name, _, text)) => {
                    json!({"type": "function_call", "call_id": id, "name": name, "arguments": text})
                }
                None => {
                    json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]})
                }
            };
            vec![
                json!({"type": "response.output_item.done", "item": item}),
                json!({"type": "response.completed", "response": {"id": id, "usage": usage}}),
            ]
        }
        _ => {
            let (delta, reason) = match call {
                Some(("", text, _)) => (json!({"content": text}), "stop"),
                Some((name, _, text)) => (
                    json!({"tool_calls": [{"index": 0, "id": id, "type": "function", "function": {"name": name, "arguments": text}}]}),
                    "tool_calls",
                ),
                None => (json!({"content": "Done."}), "stop"),
            };
            vec![
                json!({"choices": [{"index": 0, "delta": delta, "finish_reason": reason}], "usage": {"prompt_tokens": tokens, "completion_tokens": 1}}),
            ]
        }
    }
}

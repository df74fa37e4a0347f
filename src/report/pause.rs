//! The message for the user when the agent's context is nearly full, in the user's language.

use crate::{
    document::Node,
    policy::{Pattern, Policy, fold},
    text::{clip, plain},
};

/// `unsaved` is the command that shows what the file lacks, if it lacks something.
pub fn message(policy: &Policy, root: Option<Node>, file: &str, unsaved: Option<&str>) -> String {
    let fields = policy.brief.clone().unwrap_or_default();
    let field = |pattern: &Option<Pattern>| {
        root?
            .pointer(pattern.as_ref()?.as_str())
            .filter(|value| value.as_str().is_some_and(|text| !text.trim().is_empty()))
    };
    let language = field(&fields.language).map(fold).unwrap_or_default();
    let language = language
        .split(|c: char| !c.is_alphabetic())
        .find_map(|word| match word {
            "pt" | "ptbr" | "br" | "portugues" | "portuguese" => Some(PORTUGUESE),
            "es" | "espanol" | "espanhol" | "spanish" | "castellano" => Some(SPANISH),
            _ => None,
        });
    let Words {
        pause,
        saved,
        not_saved,
        type_to_resume,
        resume,
    } = language.unwrap_or(ENGLISH);
    let opening = match field(&fields.user).and_then(Node::as_str) {
        Some(user) => format!("{}, {pause}", clip(&plain(user.trim()), 60)),
        None => pause[..1].to_uppercase() + &pause[1..],
    };
    let state = unsaved.map_or(saved.replace("{file}", file), |command| {
        not_saved
            .replace("{file}", file)
            .replace("{command}", command)
    });
    let closing = fields.resume_with.map_or(resume.into(), |word| {
        type_to_resume.replace("{word}", &plain(&word))
    });
    format!("{opening} {state} {closing}\n")
}

struct Words {
    pause: &'static str,
    saved: &'static str,
    not_saved: &'static str,
    type_to_resume: &'static str,
    resume: &'static str,
}

const ENGLISH: Words = Words {
    pause: "this conversation is nearly full, so we pause here.",
    saved: "All is saved in {file}.",
    not_saved: "Careful: some recent work is missing from {file}. Run `{command}` to see it.",
    type_to_resume: "Type `{word}` in a new conversation to carry on.",
    resume: "Start a new conversation to carry on.",
};

const PORTUGUESE: Words = Words {
    pause: "esta conversa está quase cheia, então paramos aqui.",
    saved: "Tudo está salvo em {file}.",
    not_saved: "Atenção: falta parte do trabalho recente em {file}. Rode `{command}` para ver o que falta.",
    type_to_resume: "Digite `{word}` em uma nova conversa para continuar.",
    resume: "Abra uma nova conversa para continuar.",
};

const SPANISH: Words = Words {
    pause: "esta conversación está casi llena, así que paramos aquí.",
    saved: "Todo está guardado en {file}.",
    not_saved: "Atención: falta parte del trabajo reciente en {file}. Ejecuta `{command}` para ver qué falta.",
    type_to_resume: "Escribe `{word}` en una nueva conversación para continuar.",
    resume: "Abre una nueva conversación para continuar.",
};

//! Recognises what a model writes in the place of text that it saves itself the trouble of copying.

const LONGEST: usize = 80;
/// These say that something was left as it was.
const SURE_PHRASES: [&str; 9] = [
    "unchanged",
    "as before",
    "remain the same",
    "remains the same",
    "same as above",
    "rest of the",
    "existing content",
    "omitted",
    "inalterad",
];
/// These point to other text, but are also common in prose.
const POINTING_WORDS: [&str; 8] = [
    "existing",
    "remaining",
    "previous",
    "earlier",
    "other",
    "more",
    "rest",
    "same",
];
/// What they point to.
const PARTS: [&str; 16] = [
    "task", "subtask", "item", "entries", "step", "phase", "section", "line", "note", "field",
    "content", "text", "code", "file", "list", "here",
];

/// Whether the text is like "... (unchanged)", `[existing tasks]` or a bare ellipsis. It has to be set
/// off by brackets or an ellipsis, and to say little else.
pub fn is_stand_in(text: &str) -> bool {
    if text.len() >= LONGEST || !(text.contains(['(', '[', '<', '…']) || text.contains("...")) {
        return false;
    }
    let text = text.to_lowercase().replace('…', "...");
    let text = text.replace("<!--", "(").replace("-->", ")");
    let text = text.trim_matches([' ', '\t', '*', '_', '#', '/', '|', '>']);
    let (before, rest) = text.split_once(['(', '[']).unwrap_or((text, ""));
    let (inside, after) = rest.rsplit_once([')', ']']).unwrap_or_default();
    let outside = words(before).count() + words(after).count();
    let is_sure = |text: &str| SURE_PHRASES.iter().any(|phrase| text.contains(phrase));
    let ends_with_phrase = SURE_PHRASES
        .iter()
        .any(|phrase| text.trim_end_matches(['.', ' ']).ends_with(phrase));
    let is_led_in = text.starts_with("...");
    let is_remark = is_sure(inside) && outside <= 3;
    text == "..."
        || is_remark
        || (is_led_in && (ends_with_phrase || (is_sure(text) && text.ends_with("..."))))
        || (text.ends_with("...") && ends_with_phrase && outside <= 4)
        || ((is_led_in || outside == 0) && only_points(text))
}

/// "Existing setup tasks" does, and "other tests fail" does not.
fn only_points(text: &str) -> bool {
    let points = |word: &str| POINTING_WORDS.contains(&word);
    let is_known = |word: &str| {
        points(word)
            || PARTS.contains(&word.strip_suffix('s').unwrap_or(word))
            || PARTS.contains(&word)
    };
    let words =
        Vec::from_iter(words(text).filter(|word| !["the", "of", "and", "all"].contains(word)));
    words.first().is_some_and(|word| points(word))
        && words.last().is_some_and(|word| is_known(word))
        && words.iter().filter(|word| !is_known(word)).count() <= 1
}

/// Numbers and ids are none.
fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty() && word.chars().all(char::is_alphabetic))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stand_in_says_nothing_of_its_own() {
        for text in [
            "… (unchanged)",
            "[... existing tasks remain the same ...]",
            "... (remaining tasks)",
            "<!-- ... existing tasks ... -->",
            "# ... 12 more setup steps",
            "... rest of the file ...",
            "*(T001-T003 unchanged)*",
            "Phase 1 (as before)",
        ] {
            assert!(is_stand_in(text), "{text}");
        }
        for text in [
            "Waiting for the remaining tasks...",
            "... and the other tests fail",
            "... so the rest of the team has to wait",
            "The price is unchanged (see T3)",
            "Hmm... the output is unchanged",
            "(more glaze)",
            "Remaining tasks",
            "[Previous section](kiln.md)",
        ] {
            assert!(!is_stand_in(text), "{text}");
        }
    }
}

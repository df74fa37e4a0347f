use super::*;
use crate::samples::policy;

#[test]
fn each_preset_parses_and_is_found_by_its_name_and_by_its_path() {
    let presets = preset::Presets::default();
    for preset in presets
        .tools()
        .unwrap()
        .into_iter()
        .flat_map(|tool| &tool.presets)
    {
        assert_eq!(presets.named(&preset.name).unwrap().name, preset.name);
        if let Some(path) = preset
            .policy
            .path
            .as_ref()
            .filter(|_| preset.name != preset::GENERIC)
        {
            let file = format!(
                "/project/{}",
                path.as_str()
                    .replace("????-??-??", "2026-04-26")
                    .replace('*', "one")
                    .replace("{STATE,ROADMAP,REQUIREMENTS}", "STATE")
            );
            assert_eq!(
                presets.for_path(file.as_ref()).unwrap().unwrap().name,
                preset.name
            );
        }
    }
    let default = &presets.named(preset::DEFAULT).unwrap().policy;
    assert_eq!(
        default.path.as_ref().unwrap().as_str(),
        preset::DEFAULT_PATH
    );
}

#[test]
fn an_error_has_its_line_and_a_suggestion() {
    for (keys, line, message) in [
        (
            "apend_only = []",
            3,
            "unknown key `apend_only`; did you mean `append_only`?",
        ),
        (
            "\non_violation = 'repare'",
            4,
            "unknown value `repare`; did you mean `repair`?",
        ),
        (
            "levels = { field-remove = 'warn' }",
            3,
            "did you mean `field-removed`?",
        ),
        ("keep = { backup = 3 }", 3, "did you mean `backups`?"),
        (
            "never_blank = [\n'/a',\n'tasks[*].id']",
            5,
            "did you mean \"/tasks/*/id\"?",
        ),
        ("records = { '/a/**' = 'id' }", 3, "`*` stands alone"),
        ("preset = 'reverse'", 3, "use one of reversa, reversa-plan"),
        (
            "[[file.sequence]]\nfield = '/s'\nsteps = ['a']\noptional = ['b']",
            3,
            "`b` is not one of the steps",
        ),
        (
            "[[file.sequence]]\nfield = '/s'\nsteps = ['a', 'Á']",
            3,
            "`Á` is blank or names two steps",
        ),
        (
            "schema = 'https://example.com/s.json'",
            3,
            "name a local file",
        ),
        ("schema = 's.json'", 3, "refers to nothing outside itself"),
        (
            "[[file]]\npath = '../other.json'",
            4,
            "inside the workspace",
        ),
        (
            "[[file]]\npath = '/etc/other.json'",
            4,
            "inside the workspace",
        ),
        ("[[file]]\npath = '.git/config'", 4, "outside .git"),
        ("[[file]]\npath = 'a/[*.json'", 4, "bad glob"),
        ("levels = { invalid-json = 'off' }", 1, "has no other level"),
    ] {
        let text = format!("[[file]]\npath = 'a.json'\n{keys}");
        let error = Config::parse(&text, &preset::Presets::default(), &mut |_| {
            Ok(br#"{"$ref": "other.json"}"#.into())
        })
        .unwrap_err();
        assert!(
            error.line == line && error.message.contains(message),
            "{keys}: {error:?}"
        );
    }
}

#[test]
fn own_keys_add_to_a_preset_and_an_own_sequence_replaces_its() {
    let policy = policy(
        "preset = 'reversa'\nappend_only = ['/notes']\n[[file.sequence]]\nfield = '/phase'\nsteps = ['one']",
        "",
    );
    assert_eq!(
        policy
            .append_only
            .iter()
            .map(Pattern::as_str)
            .collect::<Vec<_>>(),
        ["/completed", "/checkpoints/*/modules_analyzed", "/notes"]
    );
    assert_eq!(
        policy
            .sequences()
            .map(|sequence| sequence.steps.join(" "))
            .collect::<Vec<_>>(),
        ["one"]
    );
}

//! `status` as the one screen for the morning after.

use super::*;

/// Three worktrees, of which one lost tasks, one a folder and one its ticks.
fn night() -> Workspace {
    let shop = shop().in_git();
    let [cart, search, ticks] = ["cart", "search", "ticks"].map(|name| shop.worktree(name));
    cart.saved_by("claude", CART, &CART_TASKS.replace("[ ] T001", "[x] T001"));
    cart.saved_by(
        "claude",
        CART,
        "# Tasks\n\n- [x] T001 Model the cart\n- [ ] T005 Write the guide\n",
    );
    assert!(!cart.saved_by("gemini", CART, ""));
    search.delete("specs/002-search");
    ticks.tick(CART, "T001");
    ticks.tick(CART, "T002");
    ticks.git("checkout -q .").ok();
    ticks.look();
    shop
}

fn rows(screen: &str) -> usize {
    screen
        .lines()
        .map(|line| line.chars().count().div_ceil(80))
        .sum()
}

#[test]
fn it_shows_each_worktrees_trouble_first_and_its_commands_mend_them() {
    let shop = night();
    let _daemon = shop.start("daemon");
    eventually("all is guarded", || {
        !shop.run("status").out.contains("not guarded")
    });
    insta::assert_snapshot!(shop.transcript(&["status --since 8h"]).replace('\\', "/"), @r#"
    $ stateguard status --since 8h
    shop and 3 worktrees  14 files guarded, 2 gone, and work is missing
    missing   ticks: specs/001-cart/tasks.md lost 2 ticks to git at TIME
              open again: "T001 Model the cart", "T002 Take payments"
              `stateguard salvage TAG:4` brings that back
    missing   search: specs/002-search/ deleted at TIME, with 2 open tasks
              "T001 Index products", "T002 Rank results"
              `stateguard restore ../search/specs/002-search` brings it back
    missing   cart: specs/001-cart/tasks.md lost 3 tasks at TIME by claude
              "T002 Take payments", "T003 Send receipts", "T004 Apply coupons"
              `stateguard salvage TAG:4` brings that back
              `stateguard salvage --all` brings back all of it
              `stateguard salvage --dismiss` lets all 3 go, if they were meant
    denied    gemini's edit to cart: specs/001-cart/tasks.md at TIME
              nothing is left in the file (`stateguard show TAG:5`)
    since     TIME: 3 tasks done, 1 added, 7 lost; 2 edits denied
    progress  ticks: specs/001-cart/tasks.md  0 of 4 tasks; 2 done, 2 lost
              cart: specs/001-cart/tasks.md  1 of 2 tasks; 1 done, 1 added, 3 lost
              shop: specs/002-search/tasks.md  0 of 2 tasks
              search: specs/002-search/tasks.md  gone; 2 lost
    quiet     11 files; `stateguard status --full` lists all
    guard     pid N
    [exit 1]
    "#);
    for words in ["salvage", "restore", "salvage"] {
        shop.follow(&shop.run("status").out, words).ok();
    }
    assert!(!shop.run("status").out.contains("missing"));
    assert_eq!(shop.at("search").get(SEARCH), SEARCH_TASKS);
    assert_eq!(shop.at("ticks").get(CART).matches("[x]").count(), 2);
    assert_eq!(shop.at("cart").get(CART).matches("T00").count(), 5);
}

#[test]
fn json_and_all_cover_the_worktrees_and_a_worktree_covers_itself() {
    let shop = night();
    let lacking = |files: Vec<Value>| {
        let lacking = files
            .into_iter()
            .filter(|file| file["missing"] != json!([]));
        let mut roots =
            Vec::from_iter(lacking.map(|file| file["workspace"].as_str().unwrap().to_owned()));
        roots.dedup();
        roots
            .iter()
            .map(|root| root.rsplit(['/', '\\']).next().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(
        lacking(shop.run("status --json").json_lines()),
        ["cart", "search", "ticks"]
    );
    let outside = shop.at("home");
    assert_eq!(
        lacking(
            outside
                .run("status --all --json")
                .json()
                .as_array()
                .unwrap()
                .clone()
        ),
        ["cart", "search", "ticks"]
    );
    assert_eq!(
        lacking(shop.at("cart").run("status --json").json_lines()),
        ["cart"]
    );

    let cart = shop
        .at("cart")
        .run(&format!("status --json --since 1h --file {CART}"))
        .json();
    assert_eq!(
        cart["since"],
        json!({"done": 1, "added": 1, "lost": 3, "undone": 0, "denied": 2})
    );
    assert_eq!(
        (&cart["tasks"]["done"], &cart["tasks"]["total"]),
        (&json!(1), &json!(2))
    );
    assert_eq!(cart["missing"][0]["agent"], "claude");

    // A hint of `--all` works in any folder.
    let all = outside.run("status --all").out;
    assert!(
        all.contains("\"T002 Take payments\"") && all.contains("1 project and 3 worktrees"),
        "{all}"
    );
    outside.follow(&all, "restore").ok();
    outside.follow(&all, "salvage").ok();
    assert_eq!(lacking(shop.run("status --json").json_lines()), ["cart"]);
    shop.run("salvage --all").ok();
    assert_eq!(lacking(shop.run("status --json").json_lines()), [""; 0]);
}

#[test]
fn it_fits_one_screen_however_much_went_wrong() {
    let shop = shop();
    let tasks = |feature: usize, from: usize| -> String {
        // Tasks with the same words in another file would count as moved.
        let task = |n: usize| {
            format!(
                "- [ ] 陶{}\n",
                String::from_iter((0..9).map(|word| format!(" w{feature}x{n}y{word}")))
            )
        };
        format!("# Tasks\n\n{}", String::from_iter((from..8).map(task)))
    };
    let name = |feature: usize| format!("specs/{feature:03}/tasks.md");
    (100..300).for_each(|feature| shop.put(&name(feature), tasks(feature, 0)));
    shop.look();
    (100..110).for_each(|feature| shop.put(&name(feature), tasks(feature, 6)));
    (130..134).for_each(|feature| shop.put(&name(feature), ""));
    shop.look();
    shop.put(
        "stateguard.toml",
        shop.get("stateguard.toml") + &"# more\n".repeat(40),
    );
    for line in ["status --since 1h", "status --all"] {
        let screen = shop.run(line).out;
        assert!(rows(&screen) <= 23, "{screen}");
        for words in [
            "204 files",
            "lost 6 tasks",
            "more losses",
            "undone",
            "nobody approved",
            "progress",
            "quiet",
        ] {
            assert!(screen.contains(words), "{words}\n{screen}");
        }
        assert!(!screen.contains("approve`"), "{screen}");
    }
    let full = shop.run("status --full").out;
    assert_eq!(full.matches("lost 6 tasks").count(), 10);
    assert!(
        (100..300).all(|feature| full.replace('\\', "/").contains(&name(feature)))
            && full.contains("approve`")
    );
}

#[test]
fn since_counts_new_work_once_and_not_what_was_there_or_came_back() {
    let shop = shop();
    shop.tick(CART, "T001");
    shop.replace(CART, "[x] T001", "[ ] T001");
    shop.tick(CART, "T001");
    shop.put(
        "specs/003-login/tasks.md",
        "- [x] Hash passwords\n- [ ] Draw the form\n",
    );
    shop.look();
    shop.delete("specs/002-search");
    shop.run("restore specs/002-search").ok();
    let screen = shop.run("status --since 1h").out;
    assert!(
        screen.contains(": 2 tasks done, 2 added, 2 lost\n"),
        "{screen}"
    );
    let later = shop
        .run(&format!("status --since {}", jiff::Timestamp::now()))
        .out;
    assert!(
        later.contains(": 0 tasks done, 0 added, 0 lost\n"),
        "{later}"
    );
}

#[test]
fn subtasks_are_counted_apart() {
    let shop = shop();
    shop.replace(
        CART,
        "- [ ] T002 Take payments\n",
        "- [ ] T002 Take payments\n  - [x] by card\n  - [ ] by transfer\n",
    );
    assert!(
        shop.run("status")
            .out
            .contains("0 of 4 tasks, 1 of 2 subtasks")
    );
}

#[test]
fn text_from_a_file_stays_text() {
    let shop = shop();
    shop.replace(CART, "Take payments", "Take \u{1b}[2J payments \u{202e}now");
    shop.replace(
        CART,
        "- [ ] T002 Take \u{1b}[2J payments \u{202e}now\n",
        "password: hunter2\n",
    );
    let shop = shop.with("CLICOLOR_FORCE", "1");
    for line in [
        "status",
        "log",
        "log --grep payments",
        "log --grep password",
        "backups specs",
        "brief",
        "restore --at 1s --dry-run",
    ] {
        let out = shop.run(line).out;
        assert!(
            !out.contains("\u{1b}[2J") && !out.contains('\u{202e}') && !out.contains("hunter2"),
            "{line}: {out}"
        );
    }
    assert!(!shop.run("log --json").out.contains("hunter2"));
    assert_eq!(shop.run("log --grep hunter2").out, "");
}

#[test]
fn a_loss_stays_listed_when_an_older_file_with_the_same_tasks_is_edited() {
    let shop = shop();
    let [first, second] = ["003-a", "004-b"].map(|name| format!("specs/{name}/tasks.md"));
    shop.put(
        &second,
        "- [ ] T001 Implement the change\n- [ ] T002 Write tests\n",
    );
    // A copy that is made at the same moment could be a move.
    let written = std::time::Instant::now();
    eventually("a later moment", || written.elapsed().as_millis() > 50);
    shop.put(&first, shop.get(&second));
    shop.look();
    shop.delete("specs/003-a");
    shop.tick(&second, "T001");
    assert!(shop.run("status").out.contains("specs/003-a/ deleted"));
}

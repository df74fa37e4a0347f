//! Two real users in one group share a workspace; a third is outside the group.

use super::*;

const GROUP: u32 = 4100;

fn team(in_git: bool) -> Option<[Workspace; 3]> {
    needs_root().then(|| {
        let workspace = if in_git {
            Workspace::new().in_git()
        } else {
            Workspace::new()
        };
        workspace.put("careless", CARELESS);
        workspace
            .shell(&format!("chown -R 4001:{GROUP} .; chmod g+w ."))
            .ok();
        let users = [(4001, GROUP), (4002, GROUP), (4003, 4003)]
            .map(|(user, group)| workspace.as_user(user, group).with("F", FILE));
        users[0].run("snapshot").ok();
        users[..2]
            .iter()
            .for_each(|user| drop(user.shell("umask 077; stateguard add --shared").ok()));
        users
    })
}

#[test]
fn either_users_bad_write_is_undone_and_both_can_write_afterwards() {
    for [ana, bia, stranger] in [false, true].into_iter().filter_map(team) {
        let daemon = ana.spawn(
            ana.program("sh")
                .args(["-c", "umask 077; exec stateguard daemon"]),
        );
        bia.is_guarded_by(&daemon);
        let writes = [
            "cat careless > $F",
            "cat careless > $F.tmp; mv -f $F.tmp $F",
            "rm -f $F",
        ];
        for (user, write) in writes
            .into_iter()
            .flat_map(|write| [(&bia, write), (&ana, write)])
        {
            user.shell(&format!("umask 077; {write}")).ok();
            ana.holds(STATE);
            [&ana, &bia]
                .into_iter()
                .for_each(|user| drop(user.shell("test -r $F -a -w $F").ok()));
        }
        bia.shell("umask 077; stateguard accept 3").ok();
        ana.run("restore 1").ok();
        assert_eq!(ana.log(), bia.log());
        assert_eq!(
            ana.events(),
            "baseline pinned rejected rejected overruled restored"
        );
        assert!(
            ana.log()[4]["by"].as_str().unwrap().contains("4002")
                && ana.log()[5]["by"].as_str().unwrap().contains("4001")
        );

        let store = ana.store().display().to_string();
        for attempt in [
            format!("ls {store}"),
            format!("cat {store}/journal.jsonl"),
            format!("touch {store}/x"),
            "stateguard log".into(),
        ] {
            assert!(
                stranger.shell(&attempt).err.contains("Permission denied"),
                "{attempt}"
            );
        }
    }
}

#[test]
fn nothing_planted_in_the_store_leads_a_write_elsewhere() {
    let plants = [
        "ln -sf $V/file journal.jsonl",
        "rm lock; ln -s $V/new lock",
        "rm -f kept.json; ln -s $V/file kept.json.new; ln -s $V/file kept.json",
        "ln -s $V rejected",
        "mv good was; ln -s $V good",
        "rm journal.jsonl; mkfifo journal.jsonl",
        "rm journal.jsonl; ln $V/open journal.jsonl",
        "cd ..; mv \"$OLDPWD\" was; ln -s $V \"$OLDPWD\"",
        "sed -i 's,\"digest\":\"[0-9a-f]*,\"digest\":\"../../../../../home-4001/victim/file,g' journal.jsonl",
        "sed -i \"s,\\\"site\\\":{,&\\\"link\\\":\\\"$V/file\\\"\\,,\" journal.jsonl; ln -sf $V/file ../../../.reversa/state.json",
    ];
    for plant in plants {
        let Some([ana, bia, _]) = team(false) else {
            return;
        };
        let victim = ana.home.join("victim").display().to_string();
        ana.shell(&format!(
            "mkdir {victim}; cd {victim}; echo '{{\"a\": 1}}' > file; cp file open; chmod 666 open"
        ))
        .ok();
        let listing = || {
            ana.shell(&format!("cd {victim}; ls -A; cat file open"))
                .ok()
        };
        let before = listing();
        bia.shell(&format!(
            "cat careless > $F; V={victim}; cd {}; {plant}",
            ana.store().display()
        ))
        .ok();
        ["watch --once", "restore", "snapshot"]
            .into_iter()
            .for_each(|line| drop(ana.run(line)));
        assert_eq!(listing(), before, "{plant}");
    }
}

//! Real programs write the file, each in its own way: no valid write is rejected, and each bad one is undone.

use super::*;

/// The program that it needs, and a script that writes the file `new` to `$F`.
const WRITERS: [(&str, &str); 13] = [
    ("jq", "jq -jRs . new > $F"),
    ("sh", "(sleep 2; cat new) > $F"),
    ("sh", "(head -c 100 new; sleep 1; tail -c +101 new) > $F"),
    (
        "sh",
        "head -c 100 new > $F; sleep 0.5; tail -c +101 new >> $F",
    ),
    ("cp", "touch -t 200101010000 new; cp -p new $F"),
    ("rsync", "rsync -c new $F"),
    ("rsync", "rsync -c --inplace new $F"),
    ("cp", "rm $F; cp new $F"),
    (
        "tar",
        "mkdir -p packed/.reversa; cp new packed/$F; tar -cf - -C packed $F | tar -xf -",
    ),
    (
        "vim",
        "vim -u NONE -N -es -c 'set writebackup backupcopy=no backupskip=' -c '$r new' -c 1,$(($(wc -l < $F)))d -c wq $F",
    ),
    ("sed", "sed -n -i.old '1r new' $F"),
    (
        "node",
        "node -e \"fs.writeFileSync('$F', fs.readFileSync('new'))\"",
    ),
    (
        "node",
        "node -e \"f = fs.openSync('$F', 'r+'); fs.ftruncateSync(f, fs.writeSync(f, fs.readFileSync('new')))\"",
    ),
];

pub fn each_writer(way: &'static str) {
    let try_writer = move |script: &str| {
        let workspace = Workspace::new()
            .with("STATEGUARD_RESTORE", way)
            .with("F", FILE);
        let _guard = workspace.watch();
        let good = numbered(1).replace("  ", " ");
        workspace.put("new", &good);
        workspace.shell(script).ok();
        workspace.settles_on(&good);
        assert_eq!(workspace.events(), "baseline accepted", "{script}");

        workspace.put("new", CARELESS);
        workspace.shell(script).ok();
        workspace.holds(&good);
        assert_eq!(
            (
                workspace.events().as_str(),
                workspace.run("show 3 --raw").ok().as_str()
            ),
            ("baseline accepted rejected", CARELESS),
            "{script}"
        );
    };
    std::thread::scope(|scope| {
        for (_, script) in WRITERS
            .into_iter()
            .filter(|(program, _)| needs_program(program))
        {
            scope.spawn(move || try_writer(script));
        }
    });
}

#[test]
fn without_leases() {
    each_writer("rename");
}

//! Mounts, other disks, and where the program is loaded.

use super::*;
use crate::unix::capture::races_keep_their_work;

#[test]
fn a_bind_mounted_file_is_restored_in_place() {
    let script = "cp ../good.json ../source.json; mount --bind ../source.json .reversa/state.json
        stateguard watch & wait_for 'stateguard status'
        cat ../careless.json > .reversa/state.json; wait_for 'cmp ../good.json ../source.json'
        exec 3< .reversa/state.json
        cat ../careless.json > ../source.json; wait_for 'cmp ../good.json ../source.json'
        ls -A .reversa";
    isolated(&Workspace::new(), script)
        .into_iter()
        .for_each(|run| assert_eq!(run.ok(), "state.json\n"));
}

#[test]
fn the_first_write_in_a_containers_image_is_judged() {
    // The layers are on a tmpfs, since the test itself may be running on an overlay.
    let script =
        "mkdir ../layers; mount -t tmpfs none ../layers; cd ../layers; mkdir upper work merged; cp -r ../shop image
        wait_for 'touch now; [ now -nt image/.reversa ]'
        mount -t overlay none -o lowerdir=image,upperdir=upper,workdir=work,userxattr merged; cd merged
        stateguard watch --once; cp ../../careless.json .reversa/state.json
        stateguard watch --once || cmp ../../good.json .reversa/state.json";
    isolated(&Workspace::new(), script)
        .into_iter()
        .for_each(|run| assert!(run.ok().contains("Restored #1")));
}

#[test]
fn work_that_is_overwritten_reaches_the_file_with_the_store_on_another_disk() {
    let other_disk = tempfile::tempdir_in("/dev/shm").unwrap();
    let mut workspace = Workspace::new();
    workspace.home = other_disk.path().to_owned();
    races_keep_their_work(workspace, "");
}

#[test]
fn the_program_is_loaded_at_a_random_address() {
    const POSITION_INDEPENDENT: [u8; 2] = 3u16.to_ne_bytes();
    assert_eq!(fs::read(binary()).unwrap()[16..18], POSITION_INDEPENDENT);
}

# Both run on every commit, since pre-commit leaves deleted files out of its list.
- id: stateguard
  name: stateguard
  description: Refuses a commit that loses part of an agent's state file. Builds stateguard with cargo.
  entry: stateguard audit --staged
  language: rust
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit]
  minimum_pre_commit_version: 3.2.0
- id: stateguard-system
  name: stateguard
  description: The same, with the stateguard that is already installed.
  entry: stateguard audit --staged
  language: system
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit]
  minimum_pre_commit_version: 3.2.0

# Sprint status

project: shop  # about project
version: 1.10
owner: 'Zoë'
blocked:  # about blocked
labels: [api, "a b", {x: -1}]  # about labels

# about phases
phases:
  - plan  # about plan
  # about build
  - build
  - "sh\u00efp \ud83d\ude00"

stories:
- id: 1  # about one
  notes: |  # about notes
    First line.

    # Not a comment.
  files: []

- id: 2
  summary: >-
    Folded
    text
  grid:
    - - 1
      - 2
  long: a plain value
    on two lines
review: {
  # about by
  by: ann,
  at: 2026-01-02,  # about at
  ok: true
  }
# The end

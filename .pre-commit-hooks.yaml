# `--from target` takes the code as written for the target release, so that correct 2.x code is never altered.
- id: msrewrite
  name: msrewrite
  description: Rewrite MindSpore spellings that the target release has dropped or deprecated
  entry: msrewrite migrate --from target
  language: python
  types_or: [python, jupyter]
  require_serial: true
  minimum_pre_commit_version: "2.9.2"

- id: msrewrite-check
  name: msrewrite-check
  description: Report MindSpore spellings that the target release has dropped or deprecated
  entry: msrewrite migrate --from target --check
  language: python
  types_or: [python, jupyter]
  require_serial: true
  minimum_pre_commit_version: "2.9.2"

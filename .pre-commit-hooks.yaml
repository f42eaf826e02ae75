- id: loop-check
  name: loop check
  description: Validate bricks, templates and loop.yaml
  entry: loop check --format text
  language: python
  # pre-commit matches `files` against no deleted file, and a template may need the brick that is gone.
  always_run: true
  # A change to a brick can break a template, so the whole catalogue is checked.
  pass_filenames: false

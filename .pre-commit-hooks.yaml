- id: loop-check
  name: loop check
  description: Validate bricks, templates and loop.yaml
  entry: loop check --format text
  language: python
  files: ^\.geneseed/
  # A change to a brick can break a template, so the whole catalogue is checked.
  pass_filenames: false

name: loop run
on:
  workflow_dispatch:
    inputs:
      task:
        description: "To go on with one task: its name. Leave this empty to work all that are ready"
      run:
        description: "To go on: the id of the last run that worked it"
      verdict:
        description: "To go on: a verdict for a wait, resume for a stop, or none"
        type: choice
        options: [none, ok, "no", amend, resume]
        default: none
      note:
        description: "With a verdict: a note for the agent"
env:
  LOOP_SOURCE: git+https://HOST/OWNER/geneseed-loop@COMMIT # where pip finds geneseed-loop
  TASKS: tasks.yaml
# Runs that hand out tasks take turns, so no task begins twice. A verdict waits only for its own task.
concurrency: loop-run-${{ inputs.task }}
defaults:
  run:
    shell: bash # with pipefail
jobs:
  plan:
    runs-on: ubuntu-latest
    permissions:
      contents: read
    outputs:
      names: ${{ steps.ready.outputs.names || steps.one.outputs.names }}
    steps:
      - name: Require the key
        run: ': "${LOOP_ARTIFACT_KEY:?Set this repository secret, to the output of: openssl rand -hex 32}"'
        env:
          LOOP_ARTIFACT_KEY: ${{ secrets.LOOP_ARTIFACT_KEY }}
      - name: Name the task to go on with
        id: one
        if: ${{ inputs.task || inputs.run || inputs.verdict != 'none' }}
        run: |
          : "${NAME:?To go on, give the name of the task}" "${RUN:?To go on, give the id of its last run}"
          jq -nr '"names=\([env.NAME])"' >> "$GITHUB_OUTPUT"
        env:
          NAME: ${{ inputs.task }}
          RUN: ${{ inputs.run }}
      - if: ${{ !inputs.task }}
        uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - name: List the tasks that are ready
        id: ready
        if: ${{ !inputs.task }}
        # A matrix takes 256 jobs. The rest are left to the next run.
        run: |
          pipx install "$LOOP_SOURCE"
          git fetch origin 'refs/loop-tasks/*:refs/loop-tasks/*'
          loop tasks "$TASKS"
          loop tasks "$TASKS" --json | jq -r '"names=\(.ready[:256])"' >> "$GITHUB_OUTPUT"

  work:
    needs: plan
    if: ${{ needs.plan.outputs.names != '[]' }} # an empty matrix is an error
    runs-on: ubuntu-latest
    permissions:
      contents: write
      actions: write
    timeout-minutes: 150
    strategy:
      fail-fast: false
      matrix:
        name: ${{ fromJSON(needs.plan.outputs.names) }}
    env:
      NAME: ${{ matrix.name }}
      WORKTREE: project-loop-${{ matrix.name }}
    steps:
      - name: Install
        run: |
          pipx install "$LOOP_SOURCE"
          npm install --global @anthropic-ai/claude-code
      - name: Have git log in wherever a step has the token
        run: gh auth setup-git
        env:
          GH_TOKEN: ${{ github.token }}

      # The worktree is made beside the checkout, so both are in the workspace.
      - if: ${{ !inputs.task }}
        uses: actions/checkout@v4
        with:
          path: project
          fetch-depth: 0
          lfs: true
          submodules: recursive
          persist-credentials: false
      - name: Fetch the finished tasks
        if: ${{ !inputs.task }}
        working-directory: project
        run: |
          git config user.name "$GITHUB_ACTOR"
          git config user.email "$GITHUB_ACTOR@users.noreply.github.com"
          git fetch origin 'refs/loop-tasks/*:refs/loop-tasks/*'
          git for-each-ref --format='%(objectname)' refs/loop-tasks/done | xargs -r git lfs fetch origin
        env:
          GH_TOKEN: ${{ github.token }}

      - if: ${{ inputs.task }}
        uses: actions/download-artifact@v4
        with:
          name: ${{ matrix.name }}
          path: ${{ runner.temp }}
          run-id: ${{ inputs.run }}
          github-token: ${{ github.token }}
      - name: Unpack
        if: ${{ inputs.task }}
        run: openssl enc -d -aes-256-cbc -pbkdf2 -pass env:LOOP_ARTIFACT_KEY -in "$RUNNER_TEMP/loop.enc" | tar -xzf -
        env:
          LOOP_ARTIFACT_KEY: ${{ secrets.LOOP_ARTIFACT_KEY }}
      - name: Resume
        if: ${{ inputs.verdict == 'resume' }}
        run: loop resume -C "$WORKTREE"
      - name: Give the verdict
        if: ${{ inputs.verdict != 'none' && inputs.verdict != 'resume' }}
        working-directory: ${{ env.WORKTREE }}
        run: |
          git config user.name "$GITHUB_ACTOR"
          git config user.email "$GITHUB_ACTOR@users.noreply.github.com"
          loop decide --verdict "$VERDICT" --note "$NOTE"
        env:
          VERDICT: ${{ inputs.verdict }}
          NOTE: ${{ inputs.note }}

      # Only a task that is done passes this step. It ends in time for the job to keep the work.
      - name: Work
        run: timeout --kill-after 1m 2h loop run -C project --tasks "$TASKS" --only "$NAME" --no-sandbox --ahead 0
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
      - name: Report
        id: report
        if: ${{ always() && hashFiles('project-loop-*/.git') }}
        working-directory: ${{ env.WORKTREE }}
        run: |
          exec >> "$GITHUB_STEP_SUMMARY"
          printf 'Task %s, run %s.\n\n' "$NAME" "$GITHUB_RUN_ID"
          loop status | sed 's/^/    /'
          echo
          loop log --format markdown

      # Nothing is pushed before the audit of `ship` has passed.
      # No hook may run with the token, as the agent could have written it. So LFS is told to send its files.
      - name: Ship
        run: loop ship -C "$WORKTREE" --branch "review/$NAME"
      - name: Push
        id: push
        working-directory: project
        run: |
          git lfs push origin "loop/$NAME"
          git -c core.hooksPath=/dev/null push --atomic origin \
            "loop/$NAME" "review/$NAME" "loop/$NAME:refs/loop-tasks/done/$NAME"
        env:
          GH_TOKEN: ${{ github.token }}
      # Each task is done once, so this comes to an end.
      - name: Start the tasks that come after it
        run: gh workflow run "$GITHUB_WORKFLOW" --repo "$GITHUB_REPOSITORY" --ref "$GITHUB_REF_NAME"
        env:
          GH_TOKEN: ${{ github.token }}

      # Unfinished work travels as an artifact. That is encrypted, as a log or a diff that waits may hold a secret.
      - name: Pack
        id: pack
        if: ${{ always() && steps.report.outcome != 'skipped' && steps.push.outcome != 'success' }}
        run: tar -czf - . | openssl enc -aes-256-cbc -pbkdf2 -pass env:LOOP_ARTIFACT_KEY -out "$RUNNER_TEMP/loop.enc"
        env:
          LOOP_ARTIFACT_KEY: ${{ secrets.LOOP_ARTIFACT_KEY }}
      - id: upload
        if: ${{ always() && steps.pack.outcome == 'success' }}
        uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.name }}
          path: ${{ runner.temp }}/loop.enc
      - name: Keep other runs from beginning it again
        if: ${{ always() && steps.upload.outcome == 'success' && !inputs.task }}
        working-directory: project
        run: git -c core.hooksPath=/dev/null push origin "HEAD:refs/loop-tasks/begun/$NAME"
        env:
          GH_TOKEN: ${{ github.token }}

name: loop run
on:
  workflow_dispatch:
    inputs:
      tasks:
        description: "A JSON list of tasks, each with a name. A new one also has a template and a requirement."
        default: '[{"name": "totals", "template": "bugfix", "requirement": "Totals are off by a cent"}]'
      after:
        description: "To go on: the id of the run in which these tasks came to wait"
      verdict:
        description: "To go on: the verdict"
        type: choice
        options: [ok, "no", amend]
      note:
        description: "To go on: a note for the agent"
permissions:
  contents: write
  actions: read
jobs:
  work:
    runs-on: ubuntu-latest
    timeout-minutes: 150
    strategy:
      fail-fast: false
      matrix:
        task: ${{ fromJSON(inputs.tasks) }}
    env:
      NAME: ${{ matrix.task.name }}
    steps:
      - run: |
          pipx install "$SOURCE"
          npm install --global @anthropic-ai/claude-code
          git config --global user.name "$GITHUB_ACTOR"
          git config --global user.email "$GITHUB_ACTOR@users.noreply.github.com"
        env:
          SOURCE: ${{ vars.LOOP_SOURCE }}

      - if: ${{ !inputs.after }}
        uses: actions/checkout@v4
        with:
          persist-credentials: false # the agent gets no token, and the artifact holds none
      - if: ${{ !inputs.after }}
        name: Start
        run: loop init --title "$NAME" --graph "$TEMPLATE" --requirement "$REQUIREMENT"
        env:
          TEMPLATE: ${{ matrix.task.template }}
          REQUIREMENT: ${{ matrix.task.requirement }}

      # Work that waits is not committed yet, so it travels as an artifact.
      - if: ${{ inputs.after }}
        uses: actions/download-artifact@v4
        with:
          name: ${{ matrix.task.name }}
          path: ${{ runner.temp }}
          run-id: ${{ inputs.after }}
          github-token: ${{ github.token }}
      - if: ${{ inputs.after }}
        name: Give the verdict
        run: |
          tar -xf "$RUNNER_TEMP/loop.tar"
          loop decide --verdict "$VERDICT" --note "$NOTE"
        env:
          VERDICT: ${{ inputs.verdict }}
          NOTE: ${{ inputs.note }}

      - name: Work
        run: |
          status=0
          loop run --no-sandbox --ahead 0 --max-minutes 120 || status=$?
          { loop log --format markdown; echo; loop status | sed 's/^/    /'; } >> "$GITHUB_STEP_SUMMARY"
          tar -cf "$RUNNER_TEMP/loop.tar" .
          [ "$status" != 1 ]
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.task.name }}
          path: ${{ runner.temp }}/loop.tar
      - name: Push the branch
        run: |
          gh auth setup-git
          git push --no-verify origin HEAD
        env:
          GH_TOKEN: ${{ github.token }}

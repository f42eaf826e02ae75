name: loop check
on: pull_request
permissions:
  contents: read
env:
  # Where pip finds geneseed-loop. It is written here, as a pull request from a fork gets no repository variables.
  LOOP_SOURCE: git+https://HOST/OWNER/geneseed-loop@COMMIT
jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - name: Install
        run: pipx install "$LOOP_SOURCE"
      - name: Check
        run: loop check --format github
      # A review branch is proven against its loop's branch. If that is missing, the audit says so.
      - name: Fetch the fork's loops
        if: ${{ github.event.pull_request.head.repo.full_name != github.repository }}
        continue-on-error: true
        run: git fetch --no-tags -- "$FORK" '+refs/heads/loop/*:refs/remotes/fork/loop/*'
        env:
          FORK: ${{ github.event.pull_request.head.repo.clone_url }}
      - name: Audit
        run: loop audit "origin/$GITHUB_BASE_REF..$TIP" --format github
        env:
          TIP: ${{ github.event.pull_request.head.sha }}

name: loop check
on: pull_request
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - run: pipx install "$SOURCE"
        env:
          SOURCE: ${{ vars.LOOP_SOURCE }}
      - run: loop check --format github
      - run: loop audit "origin/$GITHUB_BASE_REF..$TIP" --format github
        env:
          TIP: ${{ github.event.pull_request.head.sha }}

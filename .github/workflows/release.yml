# Publishes a tag vX.Y.Z as a GitHub release. tools/README.md has the steps that come before the tag.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: tools/generate/go.mod
          cache: false
      - uses: actions/setup-node@v5
        with:
          node-version: 22
          package-manager-cache: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Check that the tag holds the version that it names
        # Go users get the SDK from the tagged commit, so stamping the built files alone would not reach them.
        run: |
          if [ "v$(jq -r .version schema.json)" != "$GITHUB_REF_NAME" ]; then
            echo "::error::schema.json does not have the version of $GITHUB_REF_NAME: set it, run make generate, commit, and tag again."
            exit 1
          fi
          if ! jq -e .pluginDownloadURL schema.json; then
            echo "::error::schema.json has no pluginDownloadURL: set it to github://api.github.com/$GITHUB_REPOSITORY, run make generate, commit, and tag again."
            exit 1
          fi
          make generate
          if [ -n "$(git status --porcelain)" ]; then
            echo "::error::The SDKs are stale: run make generate, commit, and tag again."
            exit 1
          fi
      - run: make test
      - run: make dist VERSION="${GITHUB_REF_NAME#v}"
        env:
          GOFLAGS: -trimpath
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist
          if-no-files-found: error

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    env:
      GH_TOKEN: ${{ github.token }}
      GH_REPO: ${{ github.repository }}
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: dist
          path: dist
      - name: Create the release
        run: gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --generate-notes --prerelease="$PRERELEASE"
        env:
          PRERELEASE: ${{ contains(github.ref_name, '-') }}
      - name: Tag the Go SDK's module
        run: gh api "repos/$GITHUB_REPOSITORY/git/refs" -f ref="refs/tags/sdk/go/$GITHUB_REF_NAME" -f sha="$GITHUB_SHA"

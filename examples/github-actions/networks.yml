name: networks

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

# A newer run waits for this one, and does not cancel it.
concurrency: networks-${{ github.ref }}

defaults:
  run:
    shell: bash

env:
  NODENETWORK_REPORT: ${{ github.workspace }}/report
  KUBECONFIG: ${{ github.workspace }}/kubeconfig
  PULUMI_ACCESS_TOKEN: ${{ secrets.PULUMI_ACCESS_TOKEN }}

jobs:
  plan:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write
    strategy:
      fail-fast: false
      matrix:
        stack: [test, main]
    env:
      STACK: ${{ matrix.stack }}
      COMMAND: preview
    steps: &steps
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
      - uses: pulumi/actions@v6
      - name: Install the plugins
        env:
          REPOSITORY: ${{ vars.NODENETWORK_REPOSITORY }}
          COMMIT: ${{ vars.NODENETWORK_COMMIT }}
        run: |
          cd "$RUNNER_TEMP"
          git clone "$REPOSITORY" pulumi-nodenetwork
          git -C pulumi-nodenetwork checkout "$COMMIT"
          make -C pulumi-nodenetwork build
          plugin=pulumi-nodenetwork/bin/pulumi-resource-nodenetwork
          pulumi plugin install resource nodenetwork "$("$plugin" --version)" --file "$plugin"
          pulumi plugin install resource kubernetes 4.34.2
      - name: Write the kubeconfig
        env:
          CONTENT: ${{ secrets[format('KUBECONFIG_{0}', env.STACK)] }}
        run: printenv CONTENT >"$KUBECONFIG"
      - name: Run Pulumi
        run: PULUMI_SKIP_CONFIRMATIONS=true pulumi "$COMMAND" --stack "$STACK" --non-interactive
      - name: Read the reports
        id: reports
        if: ${{ !cancelled() }}
        run: |
          shopt -s nullglob
          jq --slurp . "$NODENETWORK_REPORT"/*.json </dev/null >reports.json
          jq --raw-output '.[] | "### \(env.STACK): \(.namespace)/\(.network) is \(.outcome)\n",
            (("starts", "restarts", "removals", "resizes", "replacedClaims", "heldNodes", "heldServices", "downNodes") as $list
              | select(.[$list] != []) | "- \($list): \(.[$list] | join(", "))"),
            (.errors[], .warnings[] | "\n```text\n\(.)\n```"), ""' reports.json | tee plan.md >>"$GITHUB_STEP_SUMMARY"
          # When one network is refused, Pulumi interrupts the others. So a failure counts first only if it has stopped a node.
          outcome=$(jq --raw-output 'map(if .outcome == "failed" and .restarts + .removals == [] then "interrupted" else .outcome end) as $all
            | first(("failed", "reverted", "refused", "interrupted", "held", "planned", "settled") | select(IN($all[]))) // "failed"
            | sub("interrupted"; "failed")' reports.json)
          echo "outcome=$outcome" >>"$GITHUB_OUTPUT"
          case $outcome in
            refused) echo "::error title=Refused::The edit was refused on $STACK. Correct it as the summary says." ;;
            failed | reverted) echo "::error title=Failed::The run on $STACK has failed, and a node may be down." ;;
            held) echo "::warning title=Held::$STACK has work left or a node down. See the summary." ;;
          esac
      - name: Comment the plan
        if: ${{ !cancelled() && github.event_name == 'pull_request' }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: gh pr comment "$NUMBER" --body-file plan.md

  test:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    timeout-minutes: 50
    outputs:
      outcome: ${{ steps.reports.outputs.outcome }}
    env:
      STACK: test
      COMMAND: up
    steps: *steps

  main:
    needs: test
    if: needs.test.outputs.outcome == 'settled'
    runs-on: ubuntu-latest
    timeout-minutes: 50
    env:
      STACK: main
      COMMAND: up
    steps: *steps

name: seatrial
description: Runs a suite of acceptance tests for a Kubernetes operator, and uploads the report page

inputs:
  args:
    description: The arguments of `seatrial test`, one on each line. No shell reads them.
    default: --local
  working-directory:
    description: The folder to run in
    default: .
  name:
    description: The name of the page's artifact. Each name has its own caches.
    default: seatrial-${{ github.job }}-${{ strategy.job-index }}

outputs:
  record:
    description: The folder of the run's record
    value: ${{ steps.prepare.outputs.folder }}/record
  page-url:
    description: Where to download the report page
    value: ${{ steps.upload.outputs.artifact-url }}

# Inputs reach a script only through its environment, so that they stay text.
runs:
  using: composite
  steps:
    - name: Install seatrial
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        if [ ! -x dist/seatrial.js ]; then
          npm ci --include=dev --ignore-scripts --no-audit --no-fund --loglevel=error
          node scripts/bundle.js
        fi
        mkdir -p "$RUNNER_TEMP/seatrial-bin"
        ln -sf "$PWD/dist/seatrial.js" "$RUNNER_TEMP/seatrial-bin/seatrial"
        echo "$RUNNER_TEMP/seatrial-bin" >> "$GITHUB_PATH"

    - name: Choose the folders and cache keys
      id: prepare
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        SEATRIAL_ARGS: ${{ inputs.args }}
        NAME: ${{ inputs.name }}
      run: |
        if grep -Eq '^\s*--record(=|\s*$)' <<< "$SEATRIAL_ARGS"; then
          echo "::error::args may not hold --record; the action's output 'record' names the folder"
          exit 2
        fi
        {
          echo "folder=$(mktemp -d "$RUNNER_TEMP/seatrial-XXXXXX")"
          echo "binaries=${XDG_CACHE_HOME:-$HOME/.cache}/seatrial"
          echo "key=seatrial-$RUNNER_OS-$RUNNER_ARCH-$(printf '%s\n' "$GITHUB_WORKFLOW" "$NAME" | cksum | tr " " -)"
          # Shards that had different histories would split the cases differently, and leave some out.
          grep -Eq '^\s*--(shard|shard-index|shard-count|history|no-history)(=|\s*$)' <<< "$SEATRIAL_ARGS" || echo "history=$PWD/.seatrial/history.db"
        } >> "$GITHUB_OUTPUT"

    - name: Restore the Kubernetes binaries
      id: binaries
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.prepare.outputs.binaries }}
        key: ${{ steps.prepare.outputs.key }}-binaries
        restore-keys: ${{ steps.prepare.outputs.key }}-binaries-

    - name: Restore the history
      if: steps.prepare.outputs.history
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.prepare.outputs.history }}
        key: ${{ steps.prepare.outputs.key }}-history-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: ${{ steps.prepare.outputs.key }}-history-

    - name: Run the suite
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        SEATRIAL_ARGS: ${{ inputs.args }}
        SEATRIAL_FOLDER: ${{ steps.prepare.outputs.folder }}
      run: |
        args=(--record "$SEATRIAL_FOLDER/record")
        while read -r line; do
          if [ -n "$line" ]; then args+=("$line"); fi
        done <<< "${SEATRIAL_ARGS//$'\r'/}"
        exec seatrial test "${args[@]}"

    - name: Write the page
      id: after
      if: always() && steps.prepare.outcome == 'success'
      shell: bash
      env:
        BINARIES: ${{ steps.prepare.outputs.binaries }}
        SEATRIAL_FOLDER: ${{ steps.prepare.outputs.folder }}
        KEY: ${{ steps.prepare.outputs.key }}
      run: |
        if [ -d "$BINARIES" ]; then
          echo "binaries-key=$KEY-binaries-$(find "$BINARIES" -maxdepth 2 | sort | cksum | tr " " -)" >> "$GITHUB_OUTPUT"
        fi
        # It exits with the run's verdict, and prints the failures again.
        GITHUB_ACTIONS=false seatrial report "$SEATRIAL_FOLDER/record" --report html --report-name report --artifacts-dir "$SEATRIAL_FOLDER" \
          > /dev/null 2>&1 || true

    - name: Upload the page
      id: upload
      if: always() && steps.after.outcome == 'success'
      uses: actions/upload-artifact@v6
      with:
        name: ${{ inputs.name }}
        path: ${{ steps.prepare.outputs.folder }}/report.html

    - name: Save the Kubernetes binaries
      if: ${{ !cancelled() && steps.after.outputs.binaries-key && steps.after.outputs.binaries-key != steps.binaries.outputs.cache-matched-key }}
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.prepare.outputs.binaries }}
        key: ${{ steps.after.outputs.binaries-key }}

    - name: Save the history
      if: ${{ !cancelled() && steps.prepare.outputs.history }}
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.prepare.outputs.history }}
        key: ${{ steps.prepare.outputs.key }}-history-${{ github.run_id }}-${{ github.run_attempt }}

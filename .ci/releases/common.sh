# What `.ci/calibrate` and `sweep` share. They set `toolscope`, and pass their own arguments to `isolate`.
root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
installs=${CODEX_INSTALLS:-${XDG_CACHE_HOME:-$HOME/.cache}/toolscope-ci}
export CODEX_INSTALLS=$installs

# codex_of RELEASE: the path of its own executable.
codex_of() {
    find "$installs/$1" -type f -path '*/vendor/*' -name codex -print -quit 2>/dev/null
}

# isolate RELEASES ARGUMENT...: installs the releases, and runs the script again in a network that has only loopback,
# with a home of its own.
isolate() {
    if [[ -z ${IS_ISOLATED:-} ]]; then
        command -v jq >/dev/null && command -v ip >/dev/null || { apt-get update -qq && apt-get install -qq -y jq iproute2; }
        for release in $1; do
            [[ -n $(codex_of "$release") ]] || npm install --silent --prefix "$installs/$release" "@openai/codex@$release"
        done
        IS_ISOLATED=1 exec unshare --net --map-root-user "$0" "${@:2}"
    fi
    ip link set lo up
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    mkdir "$scratch"/{bin,home,tmp}
    # The cases start their servers with this name.
    printf '#!/bin/sh\nexec "%s" serve "$1" ${2:+--page-size "$2"}\n' "$toolscope" >"$scratch/bin/replay_server.py"
    chmod +x "$scratch/bin/replay_server.py"
    export PATH=$scratch/bin:$PATH TMPDIR=$scratch/tmp HOME=$scratch/home XDG_CONFIG_HOME=$scratch/home/.config
    export XDG_CACHE_HOME=${PROFILE_CACHE:-$scratch/home/.cache}
    unset CODEX_HOME
}

# disguise RELEASE VERSION: the path of a script that runs the release, but reports that version.
disguise() {
    local wrapper=$scratch/bin/codex-$1
    printf '#!/bin/sh\n[ "$1" = --version ] && exec echo codex-cli %s\nexec "%s" "$@"\n' "$2" "$(codex_of "$1")" >"$wrapper"
    chmod +x "$wrapper"
    echo "$wrapper"
}

# verify_cases CODEX FOLDER...: verifies each case, and fails if one differs. A case whose config is refused is only named.
verify_cases() {
    local codex=$1 agreed=0 failed=0 refused=0 report status
    for case in "${@:2}"; do
        status=0
        report=$(cd "$case" && CODEX_HOME=$case "$toolscope" verify --codex --json --codex-bin "$codex" 2>"$scratch/stderr") ||
            status=$?
        if ((status == 0)); then
            agreed=$((agreed + 1))
        elif ((status == 2)) && grep -q 'Codex refuses this config' "$scratch/stderr"; then
            refused=$((refused + 1))
            echo "  refused ${case##*/}: $(grep -m1 'Codex refuses' "$scratch/stderr")"
        else
            failed=$((failed + 1))
            echo "  FAILED ${case##*/}"
            jq -c '.differences[:4][]' <<<"$report" | cut -c 1-900
            tail -n 3 "$scratch/stderr"
        fi
    done
    echo "$("$codex" --version 2>/dev/null): $agreed agree, $failed fail, $refused refused"
    ((failed == 0 && agreed > 0))
}

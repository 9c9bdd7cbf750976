#!/usr/bin/env bash
# The commands that made this study's records. From the repository's root: `run.sh register`, commit, then the others.
set -euo pipefail
export TRIALBOOK_AUTHOR=Claude TRIALBOOK_AUTHOR_KIND=model

# Registers an experiment from a protocol of this folder, as a test of the study's theory.
preregister() {
    local theory draft
    theory=$(basename records/theories/TH-*-deeper-fair-search-* .json)
    draft=$(mktemp)
    sed "1a \"theories\": [\"$theory\"]," "studies/depth/$2" >"$draft"
    trialbook new experiment "$1" --protocol "$draft" --approach fair-expectimax --tag drop7 "${@:3}"
}

case $1 in
register)
    upstream="keshavsaharia/drop7-bench"
    trialbook new lease 0xa52ea000+64 --space drop7 --outside "$upstream: the screen of its second evolution run"
    trialbook new lease 0xa5277000+256 --space drop7 --outside "$upstream: its probe and development games"
    trialbook new lease 0xa5200000+50000 --space drop7 --role training --outside "$upstream: training of its linear policies"
    trialbook new theory "Each further ply of fair expectimax raises the mean score in Drop7, at least as far as depth 4." \
        --title "Deeper fair search scores more" --approach fair-expectimax --tag drop7 \
        --mechanism "The fair leaf is only a guess at a board's worth. Each ply replaces a part of that guess with simulated play, and sees a rise or a chain one move sooner." \
        --falsified-if "A deeper search scores less than the one a ply shallower, with the upper bound of the paired difference below zero."
    preregister "Does depth 4 beat depth 3?" replication.json --tag replication
    preregister "A ladder of policies on fresh seeds" ladder.json
    trialbook freeze does-depth-4
    trialbook freeze a-ladder-of-policies
    ;;
replication)
    trialbook run does-depth-4 -- playout drop7 play fair-d4s7 fair-d3s7
    trialbook conclude does-depth-4 \
        --limitation "It is a replication on seeds that were already read: it shows that this engine agrees with the published one, and is no new evidence that depth 4 is better." \
        --limitation "64 games resolve only large differences."
    ;;
ladder)
    trialbook run a-ladder-of-policies -- playout drop7 play fair-d3s7 fair-d3s5 fair-d2s7 fair-d1s7 random centre
    trialbook conclude a-ladder-of-policies --limitation "It stops at depth 3, and tries only the fair leaf."
    ;;
esac

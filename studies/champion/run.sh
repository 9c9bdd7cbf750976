#!/usr/bin/env bash
# The commands that made this study's records. From the repository's root, for each experiment in turn:
# `run.sh register-NAME`, commit, then `run.sh NAME`.
set -euo pipefail
export TRIALBOOK_AUTHOR=Claude TRIALBOOK_AUTHOR_KIND=model

# Freezes protocol $2 of this folder under title $1, as a test of the theory whose id holds $3.
preregister() {
    local theory draft
    theory=$(basename records/theories/TH-*"$3"* .json)
    draft=$(mktemp)
    sed "1a \"theories\": [\"$theory\"]," "studies/champion/$2" >"$draft"
    trialbook freeze "$(trialbook new experiment "$1" --protocol "$draft" --approach champion --tag drop7 "${@:4}" |
        grep -o 'EX-[a-z0-9-]*' | head -1)"
}

theory() {
    trialbook new theory "$@" --approach champion --tag drop7
}

case $1 in
register-network)
    theory "A small network that judges each cell in its context, learned from its own games, is worth more than two extra plies of the fair search" \
        --title "A learned judgement is worth two plies" \
        --mechanism "Whether a disc is useful depends on its number, its column's height, its run and what its neighbours are about to do, and hardly on where it lies. Weights shared by all cells learn that from every cell of every board, where tables must meet each pattern in each place." \
        --falsified-if "At one ply it scores no more than fair-d3s7 on the same seeds."
    preregister "One ply of the network against three of the fair leaf" network.json a-learned-judgement
    ;;
network)
    trialbook run one-ply-of-the-network --stage train -- playout drop7 train-champion --steps 6000 --out {out}/train
    trialbook run one-ply-of-the-network --stage play -- playout drop7 play \
        one-ply:champion-d1s7={out}/train/champion.d7c fair-d3s7 --threads 1 --out {out}/play
    ;;
esac

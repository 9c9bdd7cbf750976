#!/usr/bin/env bash
# The commands that made this study's records. From the repository's root: `run.sh register`, commit, then the others.
set -euo pipefail
export TRIALBOOK_AUTHOR=Claude TRIALBOOK_AUTHOR_KIND=model
filing=(--approach snake-neat --tag snake)
experiment=neat-against-the-published

case $1 in
register)
    trialbook new lease 0-9999999 --space snake --role development --outside "Tuning of the sensors and settings, tests and benchmarks"
    trialbook new lease 1000000000+300 --space snake --role development --outside "Tuning of the settings"
    trialbook new lease 2000000000+300 --space snake --role development --outside "Tuning of the settings"
    trialbook new theory "${filing[@]}" --title "NEAT learns to fill the snake board" \
        "With sensors for the ways to the fruit and to the tail, NEAT evolves within minutes a snake player that scores above the published networks on a 10x10 board." \
        --mechanism "A snake that can always reach its tail cannot die, and one that prefers the long way there leaves few holes. A handful of weights can express both, so there is little for evolution to find." \
        --falsified-if "Over five training seeds, the median of the kept networks' mean scores on fresh games is no higher than the published figure."
    draft=$(mktemp)
    sed "1a \"theories\": [\"$(basename records/theories/TH-*-neat-learns-* .json)\"]," studies/snake/protocol.json >"$draft"
    trialbook new experiment "NEAT against the published snake scores" --protocol "$draft" "${filing[@]}"
    trialbook freeze $experiment
    ;;
run)
    trialbook run $experiment --stage train -- python studies/snake/stages.py
    trialbook run $experiment --stage test -- python studies/snake/stages.py
    ;;
conclude)
    trialbook conclude $experiment \
        --action "The defaults stay at 3 games for each genome." \
        --limitation "The published figures come from a game whose sensors, fitness and stall limit are unknown. Scoring above them does not show that this NEAT is the better learner." \
        --limitation "The sensors search the board for ways to the fruit and the tail, and the founders treat the three turns alike. Much of the skill is in those choices: some founders score highly with no breeding." \
        --limitation "Five training seeds, one board size, and feed-forward networks only." \
        --limitation "The cores were shared with other work, so the run's elapsed time says nothing about speed. Its CPU times are recorded instead."
    ;;
pictures) # from the run's retained files; a test checks that they stay so
    trialbook snapshot snake-scores snake-learning
    kept=$(dirname records/artifacts/*e5ef606b/shown)
    playout snake draw "$kept/neat-12/1/best.json" --out docs/approaches/snake-neat/network.svg
    playout snake replay "$kept/shown" --out docs/approaches/snake-neat/replay.html
    ;;
esac

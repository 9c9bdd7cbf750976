#!/usr/bin/env bash
# The commands that made this study's records. From the repository's root: `run.sh register`, commit, then for each of
# authors, transfer, cem and two-by-two, `run.sh NAME` and `run.sh conclude-NAME`.
study=studies/linear filing=(--approach linear-policies --tag drop7)
source studies/linear/common.sh

out=${TRIALBOOK_OUT:-}
learn() { playout drop7 q-learn --out "$out/$1" "${@:2}"; }
player() { echo "$1:linear=$out/$1/weights.txt"; }
both_stages() { for stage in train play; do trialbook run "$1" --stage $stage -- bash "$study/run.sh" "$stage-$2"; done; }

case $1 in
register)
    trialbook new lease 0xa5277100+9744 --space drop7 --outside "Read here while writing and timing the linear players"
    trialbook new theory "${filing[@]}" --title "The authors' report reproduces" \
        "In Klein and Friedmann's simplified Drop7, Q-learning over their six features lasts about 49 moves against 31.7 at random, and needs neither long training nor regularisation." \
        --falsified-if "Either mean is more than half a move from the published one."
    trialbook new theory "${filing[@]}" --title "Six features carry over to Hardcore" \
        "Q-learning over the same six features gives a Hardcore player that scores more than random play." \
        --mechanism "The features count what a drop pops at once and the covers that it hits, which matter under either rules."
    trialbook new theory "${filing[@]}" --title "Direct search beats Q-learning" \
        "The cross-entropy method finds better weights for the six features than Q-learning does." \
        --mechanism "Q-learning spends its six weights on predicting how long a game will last, which these features cannot tell. A direct search spends them on ordering the columns."
    trialbook new theory "${filing[@]}" --title "Late features explain the authors' weights" \
        "The authors' weights play Hardcore better because their update reads the features after the move, and not because their game opens on an empty board." \
        --mechanism "With late features the update credits a column for what the next disc could do there. That is no longer Q-learning, and it may settle in quite another direction." \
        --falsified-if "The empty opening adds a move or more, or late features add less than two."
    preregister "Reproduce the authors' report" authors.json report-reproduces --tag replication
    preregister "Carry six features to Hardcore rules" transfer.json six-features-carry --tag replication
    preregister "Search the six weights directly" cem.json direct-search-beats --tag replication
    preregister "Empty opening or late features?" two-by-two.json late-features-explain
    ;;

authors) both_stages reproduce-the-authors authors ;;
train-authors)
    learn trained --rules authors
    learn trained-300 --rules authors --games 300
    learn unregularised --rules authors --regularisation 0
    learn timely-features --rules authors --timely-features
    learn fresh-runs --rules authors --fresh-runs
    ;;
play-authors)
    playout drop7 play-authors "$(player trained)" random "$(player trained-300)" "$(player unregularised)" \
        "$(player timely-features)" --out "$out/stale" --threads 1
    playout drop7 play-authors "$(player fresh-runs)" random-fresh-runs:random --fresh-runs --out "$out/fresh" --threads 1
    python "$study/widen.py" "$out"
    ;;
conclude-authors)
    trialbook conclude reproduce-the-authors \
        --limitation "The variant was written from a description of the authors' code and has its own dice, so it can match their figures only statistically." \
        --limitation "Each trained arm is one training run. The bounds are over test games alone."
    ;;

transfer) both_stages carry-six-features transfer ;;
train-transfer)
    learn learned
    learn constant-step --schedule constant
    learn points-reward --reward points
    learn our-transplant --rules authors
    # A divergence is an error, which each run's analysis.json records.
    learn per-game --schedule per-game || true
    learn slow --schedule slow || true
    ;;
play-transfer)
    playout drop7 play "$(player learned)" random "$(player constant-step)" "$(player points-reward)" \
        "transplanted:linear=$study/transplanted.txt" "$(player our-transplant)" fair-d1s7 --out "$out/play" --threads 1
    ;;
conclude-transfer)
    trialbook conclude carry-six-features \
        --attest slow-schedules-diverge pass "Both per-game/analysis.json and slow/analysis.json say diverged, and neither folder has weights." \
        --limitation "It is a replication on seeds that were already read." \
        --limitation "Each learned arm is one training run. The bounds are over test games alone."
    ;;

cem) both_stages search-the-six-weights cem ;;
train-cem)
    playout drop7 cem --out "$out/cem" --threads 1
    learn learned
    ;;
play-cem)
    playout drop7 play "$(player cem)" "$(player learned)" "transplanted:linear=$study/transplanted.txt" fair-d1s7 \
        --out "$out/play" --threads 1
    ;;
conclude-cem)
    trialbook conclude search-the-six-weights --limitation "It is a replication on seeds that were already read." \
        --limitation "It is one search, so it does not show that these are the best six weights."
    ;;

two-by-two) trialbook run empty-opening-or-late -- python "$study/two_by_two.py" ;;
conclude-two-by-two)
    trialbook conclude empty-opening-or-late \
        --limitation "It uses only the authors' step size and regularisation, and 50,000 training games." \
        --limitation "It shows which factor matters, and not why."
    ;;
*) echo "unknown step: $1" >&2 && exit 2 ;;
esac

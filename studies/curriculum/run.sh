#!/usr/bin/env bash
# The commands that made this study's records. From the repository's root, in order, with a commit after each `register`.
study=studies/curriculum filing=(--approach curriculum --tag drop7)
source studies/linear/common.sh

conclude() {
    trialbook conclude "$@" \
        --limitation "It tests one learner with six weights, one rule for choosing cases and one budget of 48 games. It says nothing of larger learners or longer training." \
        --limitation "A probe is a single game, so the weakest case is often only the unluckiest." \
        --limitation "The cases differ only in their starting boards." \
        --limitation "Encounters are held equal. Simulated moves are only recorded." \
        --limitation "It repeats a published design on another game, so its numbers cannot be compared with the original's."
}

case $1 in
register)
    trialbook new theory "${filing[@]}" --title "Train on the weakest cases" \
        "At the same total budget, probes included, a learner that trains on its weakest cases does better on reserved cases than one that trains on all cases alike." \
        --mechanism "A learner has most to gain where it does worst." \
        --falsified-if "The adaptive arm does worse than uniform training, with the whole interval below zero."
    preregister "Weakest cases first, at an equal budget" screen.json train-on-the-weakest
    ;;
screen) trialbook run weakest-cases-first -- playout drop7 curriculum ;;
conclude-screen) conclude weakest-cases-first --action "Keep uniform training. The screen is cheap, so repeat it with more seeds." ;;
register-larger)
    preregister "The curriculum screen with 256 seeds" larger.json train-on-the-weakest --follows weakest-cases-first
    ;;
larger) trialbook run the-curriculum-screen-with -- playout drop7 curriculum --replicates 256 --tests 3 ;;
conclude-larger) conclude the-curriculum-screen-with ;;
*) echo "unknown step: $1" >&2 && exit 2 ;;
esac

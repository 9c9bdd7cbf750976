#!/usr/bin/env bash
# The commands that made this study's records. From the repository's root, for each experiment in turn:
# `run.sh register-NAME`, commit, `run.sh NAME`, then `run.sh conclude-NAME`. The names are first-run, continuation and
# published-size.
set -euo pipefail
export TRIALBOOK_AUTHOR=Claude TRIALBOOK_AUTHOR_KIND=model
filing=(--approach nnue-evolution --tag drop7)
small="It is far smaller than the original, and than our own five-hour plan: a depth-4 teacher, and fitness at depth 1. A larger run may do better."

# The id of the record in folder $1 whose id holds $2.
id() { basename records/"$1"/*"$2"* .json; }

# Freezes protocol $2 of this folder under title $1, once the sed script $3 has put the ids of earlier records in it.
preregister() {
    local draft
    draft=$(mktemp)
    sed "$3" "studies/nnue-evolution/$2" >"$draft"
    trialbook freeze "$(trialbook new experiment "$1" --protocol "$draft" "${filing[@]}" "${@:4}" |
        grep -o 'EX-[a-z0-9-]*' | head -1)"
}

with_population() { echo "/\"data\": {/a \"datasets\": [\"$(id datasets evolved-population)\"],"; }

case $1 in
register-first-run)
    trialbook new theory "${filing[@]}" --title "An evolved leaf beats the fair leaf" \
        "A neural leaf distilled from a deeper search and then evolved on whole games scores more than the fair leaf in the same search" \
        --mechanism "A deeper search knows more than its own leaf, and a net can copy that knowledge. Evolution then rewards what the copy cannot: the score of whole games." \
        --falsified-if "On fresh paired games at depth 3, it scores no more than fair-d3s7."
    preregister "Distil and evolve a neural leaf" first-run.json \
        "1a \"theories\": [\"$(id theories an-evolved-leaf-beats)\"],"
    ;;
first-run)
    playout drop7 pipeline --experiment "$(id experiments distil-and-evolve)"
    ;;
cut-teacher-short)
    # The recorded first run was interrupted in `teach`, finished that stage like this, and then went on as above.
    trialbook run --resume "$2" -- playout drop7 teach --out {out}/teach --depth 4 --budget 25m
    trialbook note "$2" "The teacher played fewer games than the 96 planned. The machine was shared and gave it under a third of a core, so the stage was interrupted and resumed with a time budget of 25 minutes in all. That was decided before any net was fitted, and nothing else in the plan changed."
    ;;
register-continuation)
    run=$(basename "$(grep -l "$(id experiments distil-and-evolve)" records/runs/*.json)" .json)
    trialbook new dataset "runs/$run/out/evolve" "${filing[@]}" --role training --run "$run" \
        --parent "$(id datasets teacher-corpus)" --title "Evolved population of the first run" \
        --description "The last of its 60 generations as a checkpoint, with its frozen candidate and its warm start."
    trialbook new theory "${filing[@]}" --title "Longer evolution closes the gap" --builds-on "$(id theories an-evolved-leaf-beats)" \
        "Continued with annealed mutation until it levels off, the evolved leaf scores more than the fair leaf in the same search" \
        --mechanism "Each generation adds a little, and 60 may be too few. Smaller mutations late in the run spoil less of what has been gained." \
        --falsified-if "On fresh paired games at depth 3, the continuation's winner scores no more than fair-d3s7."
    preregister "Continue the evolution with annealing" continuation.json \
        "1a \"theories\": [\"$(id theories longer-evolution)\"],"$'\n'"$(with_population)" \
        --follows "$(id experiments distil-and-evolve)"
    ;;
continuation)
    playout drop7 pipeline --experiment "$(id experiments continue-the-evolution)"
    ;;
register-published-size)
    preregister "The cost of a published-size generation" published-size.json "$(with_population)"
    ;;
published-size)
    trialbook run the-cost-of-a-published-size -- sh -c \
        'playout drop7 evolve "$TRIALBOOK_DATASET" --out "$TRIALBOOK_OUT/playout" --generations 1 --finalists 1 --final-games 1'
    ;;
note-cluster)
    # Both recorded screens were interrupted, and finished by the same command with `--scheduler ADDRESS`.
    trialbook note "$2" "The screen was interrupted, and finished on dask workers on the same machine to get more of its shared cores. It kept the games that it had saved. The workers' CPU time is missing from that stage's figure here, and is counted in screen/analysis.json."
    ;;
conclude-first-run)
    trialbook conclude distil-and-evolve --limitation "$small" \
        --limitation "The teacher played 44 games of the 96 planned, because it was given a time budget midway." \
        --action "The population was continued, in an experiment that was frozen before this screen ended."
    ;;
conclude-continuation)
    trialbook conclude continue-the-evolution --limitation "$small" \
        --limitation "The time budget ended evolution after 89 generations, before the plateau rule's first check at 100." \
        --action "Keep the fair leaf, and stop evolving this population."
    ;;
conclude-published-size)
    trialbook conclude the-cost-of-a-published-size \
        --limitation "Upstream's figure is from other hardware, and perhaps from nets that play longer games." \
        --limitation "It is one measurement, on cores that other work shared."
    ;;
esac

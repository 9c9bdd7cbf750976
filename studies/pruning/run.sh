#!/usr/bin/env bash
# The commands that made this study's records. From the repository's root, in the order below, with a commit after each
# `register`. It needs the result of `studies/linear/run.sh cem`.
study=studies/pruning filing=(--approach priors-and-pruning --tag drop7)
source studies/linear/common.sh

out=${TRIALBOOK_OUT:-}
panel=runs/sibling-panel/panel.csv # known by its hash, and not kept in git

case $1 in
register-panel) preregister "Rebuild the sibling panel" panel.json "" --tag replication ;;
panel)
    trialbook run rebuild-the-sibling -- playout drop7 panel --threads 1
    mkdir -p "$(dirname $panel)" && cp runs/RUN-*/out/panel.csv $panel
    ;;
conclude-panel) trialbook conclude rebuild-the-sibling --limitation "It shows that this engine agrees with the published one, and nothing about Drop7." ;;
remake-panel) playout drop7 panel --out "$(dirname $panel)" ;; # in a checkout that lacks it; the bytes are the same

register)
    trialbook new theory "${filing[@]}" --title "A ridge fit ranks columns better than one ply" \
        "A linear fit to the depth-4 values of sibling columns ranks them better than the one-ply fair value does." \
        --mechanism "Its features include every term of the one-ply value, and its weights are fitted to the deeper search."
    trialbook new theory "${filing[@]}" --title "One ply is enough to prune by" \
        "The fair search can skip the columns that the one-ply value likes least, and lose little." \
        --mechanism "Below the root only a node's best value matters, and the best column is usually among one ply's first three."
    trialbook new theory "${filing[@]}" --title "A pruned fifth ply beats a full fourth" \
        "A depth-5 search pruned to two columns comes closer to the full depth-5 search than the depth-4 search does."
    trialbook new theory "${filing[@]}" --title "A refitted leaf plays better" \
        "The fair leaf's terms, refitted to the values of the depth-4 search, play better than its original weights." \
        --mechanism "A leaf that predicts the search's values should act like a deeper search."
    preregister "Pruning in 1,024 whole games" in-play.json one-ply-is-enough
    preregister "The refitted leaf in play" refit-leaf.json a-refitted-leaf --tag replication
    ;;
register-on-panel)
    trialbook new dataset $panel "${filing[@]}" --role development --title "Sibling panel of fair-d4s7" --run "${2:?the run of the panel}" \
        --description "48 games of fair-d4s7 on published seeds. A row for each legal column of each root, on the canonical board, with its exact values at depths 1 to 4 and 32 features. pandas.read_csv opens it, and playout drop7 panel makes it again."
    preregister "Ridge against one ply as a ranker" ranking.json a-ridge-fit-ranks --tag replication
    preregister "Pruning on the panel" on-panel.json one-ply-is-enough --tag replication
    preregister "The fifth ply on the panel" fifth-ply.json a-pruned-fifth-ply --tag replication
    ;;

# On record this ran twice: again, with --again, after a fix to the folds, and was concluded with --exclude RUN REASON.
ranking) trialbook run ridge-against-one-ply "${@:2}" -- bash "$study/run.sh" fit-and-rank ;;
fit-and-rank)
    playout drop7 ridge "$TRIALBOOK_DATASET" --linear "$(retained cem/weights.txt)" --out "$out/ridge"
    playout drop7 rank "$TRIALBOOK_DATASET" "ridge:ridge=$out/ridge/prior.txt" one-ply \
        "floored-ridge:ridge=$out/ridge/floored-prior.txt" "cem:linear=$(retained cem/weights.txt)" centre fair-d2s7 \
        fair-d3s7 --out "$out/rank"
    ;;
conclude-ranking)
    trialbook conclude ridge-against-one-ply "${@:2}" --limitation "It is a replication on games whose published figures were known." \
        --limitation "It tries least squares only, and no loss that is made for ranking."
    ;;

on-panel)
    trialbook run pruning-on-the-panel -- playout drop7 rank $panel one-ply-33:fair-d4s7p33 one-ply-22:fair-d4s7p22 \
        one-ply-44:fair-d4s7p44 "cem-33:pruned-d4s7p33=$(retained cem/weights.txt)" \
        "ridge-33:pruned-d4s7p33=$(retained ridge/prior.txt)" --out {out}/rank --threads 1
    ;;
conclude-on-panel)
    trialbook conclude pruning-on-the-panel --limitation "It is a replication on games whose published figures were known." \
        --limitation "The roots come from the full search's games. It does not show what pruning costs over a whole game." \
        --limitation "Work is counted as if there were no cache, so it is not time."
    ;;

fifth-ply)
    trialbook run the-fifth-ply-on -- playout drop7 rank $panel pruned-d5:fair-d5s7p222 fair-d4s7 --against fair-d5s7 \
        --every 16 --roots 128 --out {out}/rank
    trialbook conclude the-fifth-ply-on --limitation "It is a replication on 128 roots whose published figures were known."
    ;;
refit-leaf)
    trialbook run the-refitted-leaf-in -- playout drop7 play "refit:fair-d4s7=$(retained ridge/leaf.txt)" fair-d4s7
    trialbook conclude the-refitted-leaf-in --limitation "It is a replication on seeds that were already read."
    ;;
register-fifth-ply-in-play)
    trialbook new dataset records/artifacts/RUN-*-ab08e514/games.jsonl "${filing[@]}" --role development --run ab08e514 \
        --title "Depth 4 on 256 published seeds" --description "The rows of the refitted leaf's test, so that fair-d4s7 need not play them again."
    preregister "The fifth ply in play" fifth-ply-in-play.json a-pruned-fifth-ply --tag replication
    ;;
# On record the first run was lost with its machine, and this ran with --again.
fifth-ply-in-play)
    # shellcheck disable=SC2016
    trialbook run the-fifth-ply-in "${@:2}" -- sh -ec '
        playout drop7 play fair-d5s7p222
        grep fair-d4s7 "$TRIALBOOK_DATASET" | head -128 >"$TRIALBOOK_OUT/earlier-games.jsonl"'
    ;;
conclude-fifth-ply-in-play)
    trialbook conclude the-fifth-ply-in "${@:2}" --limitation "It is a replication on 128 seeds that were already read, which resolve only large differences."
    ;;

# Eight times, with a commit after each. One takes about 10 CPU-minutes with AVX-512.
in-play) trialbook run pruning-in-1 -- playout drop7 play fair-d4s7p33 fair-d4s7 ;;
conclude-in-play) trialbook conclude pruning-in-1 --limitation "It tries one prior and one leaf." ;;
*) echo "unknown step: $1" >&2 && exit 2 ;;
esac

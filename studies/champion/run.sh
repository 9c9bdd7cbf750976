#!/usr/bin/env bash
# The commands that made this study's records. From the repository's root, for each experiment in turn:
# `run.sh register-NAME`, commit, then `run.sh NAME`. Before `second-final`, `champion` meant the first champion:
# to repeat such a step, check out the commit that its run names.
set -euo pipefail
export TRIALBOOK_AUTHOR=Claude TRIALBOOK_AUTHOR_KIND=model

# Freezes protocol $2 of this folder under title $1, as a test of the theory whose id holds $3.
preregister() {
    local theory draft
    theory=$(basename records/theories/TH-*"$3"* .json)
    draft=$(mktemp)
    sed -e "1a \"theories\": [\"$theory\"]," -e "s/DATASET/${dataset:-}/" "studies/champion/$2" >"$draft"
    trialbook freeze "$(trialbook new experiment "$1" --protocol "$draft" --approach champion --tag drop7 "${@:4}" |
        grep -o 'EX-[a-z0-9-]*' | head -1)"
}

theory() {
    trialbook new theory "$@" --approach champion --tag drop7
}

# In experiment $1, trains arm $2 as the champion is trained and arm $3 with option $4, then plays both at one ply.
ablate() {
    trialbook run "$1" --stage train -- sh -ec "
        playout drop7 train-champion --steps 100 --out {out}/$2
        playout drop7 train-champion --steps 100 --out {out}/$3 $4"
    trialbook run "$1" --stage play -- playout drop7 play --threads 1 --out {out}/play \
        "$2:champion-d1s7={out}/$2/champion.d7c" "$3:champion-d1s7={out}/$3/champion.d7c"
    trialbook conclude "$1" --limitation "Each arm was trained once, and for half a minute. A long run may rank them otherwise."
}

# Checkpoints are not kept in git. `playout drop7 train-champion --steps N --out runs/champion-N` makes one again.
register_checkpoint() {
    dataset=$(trialbook new dataset "runs/champion-$1/checkpoint.npz" --role training --run "$2" \
        --title "The champion's checkpoint at step $1" --approach champion --tag drop7 \
        --description "Where a training run stopped. playout drop7 train-champion --steps $1 makes it again." |
        grep -o 'DS-[a-z0-9-]*' | head -1)
}

# In experiment $1, trains arm $2 on from step $3, to make arm $4 at step $5, then plays both at one ply.
carry_on() {
    trialbook run "$1" --stage train -- sh -ec "
        mkdir -p {out}/train && cp runs/champion-$3/checkpoint.npz runs/champion-$3/*.jsonl {out}/train
        playout drop7 train-champion --steps $5 --out {out}/train"
    trialbook run "$1" --stage play -- playout drop7 play --threads 1 --out {out}/play \
        "$4:champion-d1s7={out}/train/champion.d7c" "$2:champion-d1s7=runs/champion-$3/champion.d7c"
    trialbook conclude "$1" --limitation "It is one training run, carried on."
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
    trialbook conclude one-ply-of-the-network --limitation "The network was trained once, and stopped early by the clock."
    ;;
register-ideas)
    theory "The champion's network learns to play better when each cell hears from its neighbours, its column and its row" \
        --title "Cells need to hear from each other" \
        --mechanism "A disc opens a cover only if it pops beside one, and a chain is one disc's pop changing another's column or run. No cell can see either by itself." \
        --falsified-if "With every message held at zero, the same training gives as high a score."
    theory "TD targets that average over a move's reveals teach more per game than those that use the discs really revealed" \
        --title "Averaged targets teach faster" \
        --mechanism "A lucky reveal says nothing about the board before it. Choosing a column has already averaged over reveals, so that noise can be removed for free." \
        --falsified-if "Plain TD(λ) scores as much after the same games."
    theory "A search scores more when its scenarios vary a move's reveals independently than when it only takes more strata" \
        --title "Reveals need crossed scenarios" \
        --mechanism "In the fair search all draws of a scenario are one sequence, shifted. Even with 49 strata, two reveals meet in at most 14 of their 49 pairs of discs, and whether a chain goes on depends on the pair." \
        --falsified-if "49 crossed scenarios score no more than 49 strata."
    preregister "The network with and without messages" messages.json cells-need-to-hear
    preregister "Averaged targets against plain ones" luck.json averaged-targets-teach
    preregister "Crossed scenarios against more strata" scenarios.json reveals-need-crossed
    ;;
messages)
    ablate with-and-without messages no-messages --no-messages
    ;;
luck)
    ablate averaged-targets-against averaged plain --keep-luck
    ;;
scenarios)
    trialbook run crossed-scenarios-against -- playout drop7 play --threads 1 \
        crossed-49:champion-d1x49 strata-49:champion-d1s49 strata-7:champion-d1s7
    trialbook conclude crossed-scenarios-against --limitation "It plays one ply, where games are cheap. The champion searches deeper."
    ;;
register-final)
    theory "A few megabytes of learned weights, in a selective search of a few milliseconds, average more than 520,000 points in Drop7" \
        --title "A small player can pass 520,000" \
        --mechanism "The network judges boards better than 4 GB of tables do at one ply, and the search spends its time where a decision is in doubt: on the luck of reveals, and on close calls." \
        --falsified-if "Its mean on 1,024 fresh seeds is 520,000 or less."
    preregister "The champion's final screen" final.json a-small-player-can
    ;;
final)
    for _ in 1 2; do
        trialbook run final-screen -- playout drop7 play champion champion-d1s7 --threads 1 &
    done
    wait
    trialbook conclude final-screen \
        --limitation "The network was trained once, and the search's margins were set by an unrecorded probe, not by games." \
        --limitation "The published means beside it come from other seeds, and have their own error."
    ;;
register-paired)
    theory "The champion scores more than fair-d4s7 on the same seeds, in under a fifth of its time" \
        --title "The champion beats four fair plies" \
        --mechanism "A better judgement of boards is worth more than depth, and costs far less: each fair ply multiplies the time by some thirty." \
        --falsified-if "Its mean is no higher on the same seeds." --falsified-if "It needs more than a fifth of the CPU time for a decision."
    dataset=$(trialbook new dataset records/artifacts/RUN-*-9ef9da3a/games.jsonl --role development --run 9ef9da3a \
        --title "Fair games on the published seeds" --approach champion --tag drop7 \
        --description "The rows of the depth-4 replication, so that fair-d4s7 need not play them again." | grep -o 'DS-[a-z0-9-]*' | head -1)
    preregister "The champion against fair-d4s7" paired.json the-champion-beats-four
    ;;
paired)
    # shellcheck disable=SC2016
    trialbook run against-fair-d4s7 -- sh -ec '
        playout drop7 play champion champion-quick --threads 1
        grep fair-d4s7 "$TRIALBOOK_DATASET" >"$TRIALBOOK_OUT/earlier-games.jsonl"'
    trialbook conclude against-fair-d4s7 \
        --limitation "64 games resolve only large differences." \
        --limitation "fair-d4s7's rows and time come from an earlier run on the same machine."
    ;;
register-longer)
    theory "The champion's network is limited by its experience, not yet by its size" \
        --title "Four times the games teach more" \
        --mechanism "Most of its 33,000 rows describe rare cells, which a short run meets too seldom to learn." \
        --falsified-if "After four times the steps it scores no more at one ply."
    register_checkpoint 1697 55e54fb0
    preregister "The network after four times the training" longer.json four-times-the-games
    ;;
longer) carry_on after-four-times first 1697 longer 7000 ;;
register-longest)
    register_checkpoint 7000 993376af
    preregister "The network after seven times the training" longest.json four-times-the-games --follows b99cf517
    ;;
longest) carry_on after-seven-times longer 7000 longest 11500 ;;
register-plans)
    theory "A third ply for more columns, over more scenarios, chooses better than the first champion's" \
        --title "The third ply was too narrow" \
        --mechanism "What a third ply changes is estimated from 7 scenarios, whose luck is as large as the gaps that it must settle. And it never sees a column that two plies put third." \
        --falsified-if "Against a far larger search, the wider plan loses no fewer points a move."
    preregister "Plans for the third ply" plans.json the-third-ply-was
    ;;
plans)
    trialbook run plans-for-the-third -- python studies/champion/regret.py studies/champion/plans.json
    trialbook conclude plans-for-the-third \
        --limitation "It judges choices by a larger search of the same network, and plays no game with them." \
        --limitation "It used the first network. Times were taken with the other core busy."
    ;;
register-shortlists)
    theory "With 7 scenarios for its third ply, the champion still chooses better when its shortlists are longer" \
        --title "The shortlists were too short" \
        --mechanism "One ply misjudges a column that starts a long chain, and a column that is cut there is never seen again." \
        --falsified-if "By a search of four plies, the longer shortlists lose no fewer points a move."
    preregister "Longer shortlists, judged by four plies" shortlists.json the-shortlists-were --follows 6430176e
    ;;
shortlists)
    trialbook run longer-shortlists -- python studies/champion/regret.py studies/champion/shortlists.json
    trialbook conclude longer-shortlists \
        --limitation "It judges choices by a larger search of the same network, and plays no game with them." \
        --limitation "It used the first network. Times were taken with the other core busy."
    ;;
register-second-final)
    theory "With seven times the training and longer shortlists, the champion averages more than 520,000 points" \
        --title "The second champion passes 520,000" --builds-on 5de5de33 --builds-on 7b2fd285 --builds-on d712d607 \
        --mechanism "Its network judges better, and its search no longer drops the columns whose worth shows only after a second move." \
        --falsified-if "Its mean on 1,024 fresh seeds is 520,000 or less."
    preregister "The second champion's final screen" second-final.json the-second-champion-passes --follows 5de5de33
    ;;
second-final)
    trialbook run second-champion-s-final -- playout drop7 play champion champion-quick
    trialbook conclude second-champion-s-final \
        --limitation "The network comes from one training run. This is the second player to be screened against this target." \
        --limitation "The published means beside it come from other seeds, and have their own error."
    ;;
register-second-paired)
    dataset=$(basename records/datasets/*depth-4-on-256* .json)
    preregister "The second champion against fair-d4s7" second-paired.json the-champion-beats-four --follows 1568e92f
    ;;
second-paired)
    # shellcheck disable=SC2016
    trialbook run second-champion-against -- sh -ec '
        playout drop7 play champion
        grep fair-d4s7 "$TRIALBOOK_DATASET" >"$TRIALBOOK_OUT/earlier-games.jsonl"'
    trialbook conclude second-champion-against --limitation "fair-d4s7's rows and time come from an earlier run on the same machine."
    ;;
esac

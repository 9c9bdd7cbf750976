# What the scripts of the linear, pruning and curriculum studies share. They set $study and $filing.
set -euo pipefail
export TRIALBOOK_AUTHOR=Claude TRIALBOOK_AUTHOR_KIND=model

# The id of the record in folder $1 whose id holds $2.
id() { basename records/"$1"/*"$2"* .json; }

# The path of the latest retained file that ends in $1.
retained() { ls records/artifacts/*/"$1" | tail -1; }

# Freezes the study's protocol $2 under title $1, as a test of the theory whose id holds $3, if any.
preregister() {
    local draft
    draft=$(mktemp)
    sed "${3:+1a \"theories\": [\"$(id theories "$3")\"],}" "$study/$2" >"$draft"
    if grep -q '"PANEL"' "$draft"; then sed -i "s/\"PANEL\"/\"$(id datasets sibling-panel)\"/" "$draft"; fi
    if grep -q '"DATASET"' "$draft"; then sed -i "s/\"DATASET\"/\"$(id datasets depth-4-on-256)\"/" "$draft"; fi
    trialbook freeze "$(trialbook new experiment "$1" --protocol "$draft" "${filing[@]}" "${@:4}" |
        grep -o 'EX-[a-z0-9-]*' | head -1)"
}

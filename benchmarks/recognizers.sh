#!/usr/bin/env bash
# Trains the shipped recognizers. Usage: benchmarks/recognizers.sh DATA [substances] [clinical]
# docs/benchmarks.md describes the DATA folder. The work goes to runs/, and a stopped run goes on.
set -euo pipefail
data=$1
shift
corpus=$data/pharmaconer
inputs=runs/recognizer-inputs

# NAME [OPTION...]: train the recipe of that name, and put its recognizer in place.
ship() {
  rebotica train "$1" "${@:2}" --gazetteer "$inputs/$1-lists" --out "runs/$1" --work "runs/$1-work"
  rm -rf "resources/model/$1-recognizer" "runs/before-dev/$1-recognizer"
  cp -r "runs/$1/recognizer" "resources/model/$1-recognizer"
  cp -r "runs/$1-work"/student-*/without-dev "runs/before-dev/$1-recognizer"
}

substances() {
  # The recipe 'small' has no fit on dev, so its labels tell the student nothing of dev.
  rebotica train small --train "$corpus/train" --dev "$corpus/dev" --unlabelled "$corpus/background" \
    --terminology "$data/terminology/ValueSet-snomed-intl-gps.json" \
    --terminology "$data/terminology/drugcentral-identifiers.tsv" \
    --set linker.method=exact --out runs/substances-teacher
  rebotica annotate "$corpus/background" runs/labelled-background --model runs/substances-teacher
  python -m rebotica.training.recognizers.reviewed_labels "$corpus/train" "$inputs/substances-lists" \
    runs/labelled-background runs/reviewed-background
  ship substances --train "$corpus/train" --dev "$corpus/dev" --unlabelled "$data/cardio-train" \
    --auxiliary runs/reviewed-background --auxiliary "$inputs/substances-notes"
  python -m rebotica.training.linking.substances.part "$data" runs/before-dev/substances-linker
}

clinical() {
  ship clinical --train "$data/clinical/train" --dev "$data/clinical/dev" \
    --unlabelled "$corpus/background" --unlabelled "$inputs/clinical-unlabelled" \
    --auxiliary "$data/cardio-train" --auxiliary "$inputs/clinical-notes"
  python -m rebotica.training.linking.clinical.parts "$data" runs/before-dev
}

python -m rebotica.training.recognizers.inputs "$data" "$inputs"
[ -d runs/before-dev ] || cp -r resources/model runs/before-dev
[ $# -gt 0 ] || set -- substances clinical
for name in "$@"; do
  case $name in
    substances | clinical) "$name" ;;
    *) echo "No recognizer is named $name: give substances or clinical." >&2 && exit 2 ;;
  esac
done

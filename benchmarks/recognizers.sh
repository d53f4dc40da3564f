#!/usr/bin/env bash
# Trains the two shipped recognizers. Usage: benchmarks/recognizers.sh DATA
# docs/benchmarks.md describes the DATA folder. The work goes to runs/, and a stopped run goes on.
set -euo pipefail
data=$1
corpus=$data/pharmaconer
inputs=runs/recognizer-inputs

# NAME [OPTION...]: train the recipe of that name, and put its recognizer in place.
ship() {
  rebotica train "$1" "${@:2}" --gazetteer "$inputs/$1-lists" --out "runs/$1" --work "runs/$1-work"
  rm -rf "resources/model/$1-recognizer" "runs/before-dev/$1-recognizer"
  cp -r "runs/$1/recognizer" "resources/model/$1-recognizer"
  cp -r "runs/$1-work"/student-*/without-dev "runs/before-dev/$1-recognizer"
}

python -m rebotica.training.recognizer_inputs "$data" "$inputs"
mkdir -p runs/before-dev

rebotica train default --train "$corpus/train" --dev "$corpus/dev" --unlabelled "$corpus/background" \
  --terminology "$data/terminology/ValueSet-snomed-intl-gps.json" \
  --terminology "$data/terminology/drugcentral-identifiers.tsv" --out runs/substances-teacher
rebotica annotate "$corpus/background" runs/labelled-background --model runs/substances-teacher

ship substances --train "$corpus/train" --dev "$corpus/dev" --unlabelled "$data/cardio-train" \
  --auxiliary runs/labelled-background --auxiliary "$inputs/substances-notes"

ship clinical --train "$data/clinical/train" --dev "$data/clinical/dev" \
  --unlabelled "$corpus/background" --unlabelled "$inputs/clinical-unlabelled" \
  --auxiliary "$data/cardio-train" --auxiliary "$inputs/clinical-notes"

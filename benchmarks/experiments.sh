#!/usr/bin/env bash
# The training runs behind the figures in docs/. Usage: benchmarks/experiments.sh DATA EXPERIMENT...
# docs/rebuilding.md describes the DATA folder. Models and runs go to runs/, and a stopped experiment goes on.
set -euo pipefail
data=$1
corpus=$data/pharmaconer
english=$data/english
open_lists=(
  --terminology "$data/terminology/ValueSet-snomed-intl-gps.json"
  --terminology "$data/terminology/drugcentral-identifiers.tsv"
)
three_lists=("${open_lists[@]}" --terminology "$data/terminology/f_ingredient2_3100425.xml")

# NAME RECIPE [OPTION...]: train on PharmaCoNER's train split, and score on dev.
spanish() {
  rebotica train "${@:2}" --train "$corpus/train" --out "runs/$1"
  rebotica annotate "$corpus/dev" "runs/$1-dev" --model "runs/$1" --workers 1
  rebotica evaluate ner "$corpus/dev" "runs/$1-dev"
}

# NAME TEST [OPTION...]: train the multichannel network, and score on a test split.
multichannel() {
  rebotica train multichannel "${@:3}" --out "runs/$1"
  rebotica annotate "$2" "runs/$1-test" --model "runs/$1" --workers 1
  rebotica evaluate ner "$2" "runs/$1-test"
}

# NAME [OPTION...]
on_ncbi() {
  rebotica convert "$english/NCBI-disease/test.tsv" runs/ncbi-gold
  multichannel "$1" runs/ncbi-gold --train "$english/NCBI-disease/train.tsv" --dev "$english/NCBI-disease/devel.tsv" "${@:2}"
}

# NAME [OPTION...]: train a linker, and give codes to dev's gold mentions.
linker() {
  rebotica train gazetteer --train "$corpus/train" --out "runs/linker-$1" "${open_lists[@]}" "${@:2}"
  rebotica link "$corpus/dev" "runs/linker-$1-dev" --recode --model "runs/linker-$1" "${three_lists[@]}" --workers 1
  rebotica evaluate indexing "$corpus/dev-codes" "runs/linker-$1-dev" --train "$corpus/train"
}

pos_tagger() {
  [ -d runs/pos-tagger ] || rebotica train pos-tagger --out runs/pos-tagger \
    --train "$data/ud-spanish-gsd/es_gsd-ud-dev.conllu" --dev "$data/ud-spanish-gsd/es_gsd-ud-test.conllu"
}

racai() {
  pos_tagger
  spanish gazetteer gazetteer "${open_lists[@]}"
  spanish rpcn rpcn "${open_lists[@]}" --unlabelled "$corpus/background"
  for rule in prio1 prio2 smaller larger; do
    rebotica ensemble runs/gazetteer-dev runs/rpcn-dev "runs/$rule-dev" --rule $rule
  done
  rebotica evaluate ner "$corpus/dev" runs/{rpcn,prio1,prio2,smaller,larger}-dev
}

ncbi() {
  on_ncbi ncbi --auxiliary "$english/BC5CDR-disease/train.tsv"
  on_ncbi ncbi-with-dev --auxiliary "$english/BC5CDR-disease/train.tsv" --set recognizer.schedule.final_epochs=3
}

merges() {
  for merge in unit-attention addition connection channel-attention; do
    on_ncbi "ncbi-$merge" --set recognizer.merge=$merge
  done
}

jnlpba() {
  multichannel jnlpba "$english/JNLPBA/test" --train "$english/JNLPBA/train" --auxiliary "$english/BC2GM/train.tsv" \
    --set recognizer.schedule.epochs=3 --set 'recognizer.schedule.auxiliary_weights=[0.5]'
}

ablations() {
  pos_tagger
  spanish xiong-short xiong-short
  for feature in characters pos shape; do
    spanish "no-$feature" xiong-short --set recognizer.features.$feature=0
  done
  rebotica evaluate ner "$corpus/dev" runs/{xiong-short,no-characters,no-pos,no-shape}-dev
}

linkers() {
  local short=(--set linker.folds=3 --set linker.epochs=10 --set linker.learning_rate=3e-3)
  local ours=(--set linker.glossary=true --set 'linker.uncoded_labels=["UNCLEAR"]')
  linker exact --set linker.method=exact
  linker levenshtein --set linker.method=levenshtein --set linker.synonyms=false "${short[@]}"
  linker sts1 --set linker.method=bpool --set linker.synonyms=false "${short[@]}"
  linker sts2 --set linker.method=bpool "${short[@]}"
  linker features --set linker.method=features "${ours[@]}" "${short[@]}"
  linker mix --set linker.method=mix "${ours[@]}" "${short[@]}"
}

for experiment in "${@:2}"; do "$experiment"; done

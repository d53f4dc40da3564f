"""Linkers trained on a few made-up names. 'exact' runs release 1's linker, and 'features' the guarded one."""

import shutil
from dataclasses import dataclass, replace
from pathlib import Path

import pytest

from rebotica import Document, bundled
from rebotica.abbreviations.definitions import find_abbreviations
from rebotica.abbreviations.stage import shipped_abbreviations
from rebotica.linking.storage import load_linker
from rebotica.linking.terms.matcher import Matcher
from rebotica.parts import read_part
from rebotica.recipes.linker import LinkerSettings
from rebotica.runtime import OnnxScorer
from rebotica.terminology.terms import Term, Terminology
from rebotica.text.sentences import segment
from rebotica.training.linking.substances.linker import LinkerTraining
from samples import mention_in, sctid, write

A, B, C = map(sctid, (1, 2, 3))
both_linkers = pytest.mark.parametrize("method", ["exact", "features"])
STEMS = [first + second for first in ("zorba", "quilo", "marte", "pludi", "fenga") for second in ("mux", "drel", "tiv")]
DRUGS = {f"{stem}oprazina": sctid(number) for number, stem in enumerate(STEMS, 10)}


def case(text, written=None, code=None, label="DRUG"):
    return segment(Document("", text, mentions=(mention_in(text, written or text, label, code),)))


def listed(*rows, source="list", **marks):
    return Terminology(source, [Term(code, text) for code, text in rows], **marks)


def release_with(active):
    rows = "".join(f"{code}\t{int(code in active)}\tOther {code} (substance)\tOther {code}\n" for code in (A, B, C))
    return write("gps.tsv", f"ConceptID\tActive\tFSN\tUSPreferredTerm\n{rows}")


def trained(documents=(), lists=(), *, calibrate=False, given=(), medicines=None, **settings):
    training = LinkerTraining(LinkerSettings(**settings), lists, 1, Path("work"))
    if calibrate:
        training.calibrate(documents)
    training.save(documents, Path("part"))
    return load_linker(read_part(Path("part")), given, (), medicines)[0]


def code_of(linker, text, *written, label="DRUG"):
    mentions = tuple(mention_in(text, name, label) for name in written or [text])
    return linker(shipped_abbreviations().read(Document("", text, mentions=mentions))).mentions[0].code


@both_linkers
def test_the_glossary_leads_from_a_brand_to_its_substance(method):
    lists = [listed((B, "acenocumarol"))]
    assert code_of(trained(lists=lists, method=method, glossary=True), "Sintrom") == B
    assert code_of(trained(lists=lists, method=method), "Sintrom") is None


@both_linkers
def test_a_brand_takes_the_code_of_the_name_in_brackets(method):
    linker = trained(lists=[listed((A, "zorbamine"))], method=method)
    assert code_of(linker, "Toma Quilex (zorbamina).", "Quilex", "zorbamina") == A
    assert code_of(linker, "Toma Quilex y zorbamina.", "Quilex", "zorbamina") is None


@both_linkers
def test_a_definition_outweighs_what_training_saw(method):
    linker = trained([case("ZP", code=A)], [listed((B, "zorbic peptide"))], method=method)
    assert code_of(linker, "El ZP sube.", "ZP") == A
    assert code_of(linker, "El ZP sube. Es el péptido zórbico (ZP).", "ZP") == B


@both_linkers
def test_an_uncoded_label_gets_no_code(method):
    linker = trained([case("zorbina", code=A)], method=method, uncoded_labels=("VAGUE",))
    assert [code_of(linker, "zorbina", label=label) for label in ("DRUG", "VAGUE")] == [A, None]


@both_linkers
def test_the_label_chooses_between_a_spellings_codes(method):
    linker = trained([*[case("zorbina", code=A)] * 9, case("zorbina", code=B, label="GENE")], method=method)
    assert [code_of(linker, "zorbina", label=label) for label in ("DRUG", "GENE", "OTHER")] == [A, B, A]


@both_linkers
@pytest.mark.parametrize(("product", "substance"), [(A, B), (B, A)])
def test_a_substance_wins_over_a_product_of_its_name(method, product, substance):
    linker = trained(lists=[listed((A, "zorbine"), (B, "zorbine"), products={product})], method=method)
    assert code_of(linker, "zorbina") == substance


@pytest.mark.parametrize(("salt", "substance"), [(A, B), (B, A)])
def test_a_second_list_tells_which_of_a_names_ids_is_meant(salt, substance):
    second = listed((substance, "Zorbine"), (salt, "Zorbine sulfate"), source="second")
    linker = trained([case("quilina", code=C)], [listed((A, "zorbine"), (B, "zorbine")), second], method="features")
    assert code_of(linker, "zorbina") == substance


@both_linkers
def test_an_inactive_code_is_given_only_if_it_was_learnt(method):
    release = release_with(active={C})
    linker = trained([case("zorbina", code=A)], [listed((B, "quiline"))], method=method, given=[release])
    linker.ranker = replace(linker.ranker, weights={"bias": 2.0})
    learnt = linker.lookup("zorbina")[0]
    assert (learnt.code, learnt.inactive) == (A, True)
    assert code_of(linker, "quilina") != B


@both_linkers
@pytest.mark.parametrize(("retired", "current"), [(A, B), (B, A)])
def test_an_active_concept_wins_over_an_inactive_one_of_its_name(method, retired, current):
    release = release_with(active={current, C})
    lists = [listed((A, "zorbine"), (B, "zorbine")), listed((retired, "zorbine"), source="second")]
    assert code_of(trained(lists=lists, method=method, given=[release]), "zorbina") == current


def test_ids_of_the_uk_extension_are_not_stored():
    linker = trained(lists=[listed(("3276611000001104", "zorbine"), (B, "quiline"))], method="features")
    assert [code_of(linker, name) for name in ("zorbina", "quilina")] == [None, B]


def test_an_edit_of_the_packages_translations_changes_only_new_models(monkeypatch):
    shutil.copytree(bundled.GLOSSARY.parent, "resources", ignore=shutil.ignore_patterns("model", "*.txt", "*.ann"))
    monkeypatch.setattr(bundled, "GLOSSARY", Path("resources/glossary.tsv"))
    given = [write("terms.tsv", f"{A}\tquilor salt\n")]
    assert code_of(trained(given=given), "zorbo salt") is None
    shutil.move("part", "earlier")
    write("resources/translations.tsv", "spanish\tenglish\nquilor\tzorbo\n")
    assert code_of(trained(given=given), "zorbo salt") == A  # so the cached index was not used
    assert code_of(load_linker(read_part(Path("earlier")), given, (), None)[0], "zorbo salt") is None


def test_a_corpus_gives_its_own_codes_to_an_abbreviations_meanings():
    documents = [case("FA paroxística.", "FA", A), case("FA 200 U/L.", "FA", B)]
    linker = trained(documents, method="features", glossary=True)
    found = [code_of(linker, text, "FA") for text in ("FA a 150 lpm", "GGT 30, FA 90", "FA de 3 cm, fontanela")]
    assert found == [A, B, None]
    assert code_of(linker, "fibrilación auricular") == A


def test_an_abbreviation_that_the_corpus_uses_in_an_unlisted_way_is_left_to_it():
    linker = trained([case("Se ve FA en la foto.", "FA", A)] * 3, method="features", glossary=True)
    assert code_of(linker, "Con FA.", "FA") == A


@dataclass
class Register:
    name: str = "zorbina"
    kind: str = "brand"
    code: str | None = C
    match: str = "exact"
    label: str = "NORMALIZABLES"
    ambiguous: bool = False

    def lookup(self, text):
        return {"Quilex": self, "marteoprazina": Register("marteoprazina", "generic", None)}.get(text)

    def is_unlike(self, label):
        return False


def test_a_registered_brand_has_its_generics_code_or_else_the_registers():
    assert code_of(trained([case("zorbina", code=A)], method="features", medicines=Register()), "Quilex") == A
    assert code_of(trained(method="features", medicines=Register()), "Quilex") == C
    assert code_of(trained(method="features", medicines=Register(code=None)), "Quilex") is None


def test_a_combinations_composite_code_is_offered_but_not_given():
    linker = trained(method="features", medicines=Register(code=f"{A}+{B}"))
    assert code_of(linker, "Quilex") is None and linker.lookup("Quilex")[0].code == f"{A}+{B}"


def test_a_slip_for_a_brand_needs_a_dose():
    linker = trained(method="features", medicines=Register(match="typo"))
    assert [code_of(linker, text, "Quilex") for text in ("Quilex 5 mg", "Quilex 5 mg/dl", "Quilex")] == [C, None, None]


def test_a_list_settles_a_name_to_which_the_corpus_gave_two_codes():
    documents = [case("zorbinas", code=A), case("zorbinas", code=B)]
    found = [code_of(trained(documents, [listed((code, "x"))], method="features"), "zorbinas") for code in (A, B)]
    assert found == [A, B]


def misspelt_corpus(coded_share):
    """Each drug once with its code, and misspelt in eight ways, of which only some were coded."""
    documents = [case(name, code=code) for name, code in DRUGS.items()]
    for name, code in DRUGS.items():
        slips = [name[:place] + "x" + name[place + 1 :] for place in range(4, 12)]
        documents += [case(slip, code=code if place < 8 * coded_share else None) for place, slip in enumerate(slips)]
    return documents


@pytest.mark.slow
@pytest.mark.parametrize("method", ["levenshtein", "features"])
def test_a_missing_code_is_unknown_but_null_teaches_to_decline(method):
    lists = [listed(*((code, name) for name, code in DRUGS.items()))]
    partly_coded = misspelt_corpus(0.125)
    linker = trained(partly_coded, lists, calibrate=True, method=method, folds=3)
    assert code_of(linker, "zorbamuxoprzina") == DRUGS["zorbamuxoprazina"]
    declined = [case(d.text, code=d.mentions[0].code or "<null>") for d in partly_coded]
    linker = trained(declined, lists, calibrate=True, method=method, folds=3)
    assert code_of(linker, "zorbamuxoprzina") is None


@pytest.mark.slow
def test_a_known_drug_is_no_typo_of_another():
    lists = [listed((A, "marteopradina"), *((code, name) for name, code in DRUGS.items()))]
    settings = {"calibrate": True, "method": "features", "folds": 3}
    assert code_of(trained(misspelt_corpus(1), lists, **settings), "marteoprazina") == A
    assert code_of(trained(misspelt_corpus(1), lists, medicines=Register(), **settings), "marteoprazina") is None


@pytest.mark.slow
def test_cross_validation_sets_the_threshold_that_earns_most():
    from rebotica.training.linking.substances.trials import TermTrial, TermTrials

    def threshold(real_are_right):
        rows = [[{"similarity": step / 10}] for step in range(10)]
        made_up = [
            TermTrial(row, [place % 10 > turn], False) for place, row in enumerate(rows) for turn in range(10)
        ] * 20
        real = [TermTrial(row, [real_are_right], True) for row in rows]
        return TermTrials(made_up + real).calibration()["threshold"]

    assert threshold(True) <= 0.1 and threshold(False) >= 0.85


@pytest.mark.slow
def test_bpool_scores_a_slip_above_another_name_and_its_score_decides():
    lists = [listed(*((code, name) for name, code in DRUGS.items()))]
    network = {"epochs": 12, "learning_rate": 0.01, "hidden": 16, "characters": 16}
    linker = trained(misspelt_corpus(0.25), lists, calibrate=True, method="bpool", folds=2, **network)
    names = list(DRUGS)
    matcher = Matcher(OnnxScorer(Path("part/matcher.onnx")))
    slips = matcher([(name.replace("opra", "opr"), name) for name in names])
    others = matcher(list(zip(names, names[4:] + names[:4], strict=True)))
    assert (slips > others).mean() >= 0.9
    pairs = [(names[0], name) for name in names]
    assert linker.ranker.matcher(pairs) == pytest.approx(matcher(pairs))
    assert code_of(linker, "quilodrelopraina") == DRUGS["quilodreloprazina"]
    linker.ranker = replace(linker.ranker, matcher=lambda pairs: -matcher(pairs))
    assert code_of(linker, "quilodreloprzina") != DRUGS["quilodreloprazina"]


def test_ab3p_finds_a_definition_that_initials_do_not_spell():
    pytest.importorskip("pyab3p")
    (found,) = find_abbreviations(segment(Document("", "Se pauta metotrexato (MTX) semanal."))).abbreviations
    assert found[:2] == ("MTX", "metotrexato")

import shutil
from dataclasses import replace

import pytest

import rebotica
from details_cases import model_for, read, rows_of
from rebotica import bundled
from rebotica.document import LOINC, Concept
from rebotica.errors import ReboticaError
from rebotica.parts import read_part
from rebotica.training.job import BuildJob
from rebotica.training.quantities.parts import build_measurements, has_its_check_digit

NOTE = "TA 152/88, FC 104 lpm. Creatinina 1,2, plaquetas 88.000."


def test_the_layer_is_among_all_and_a_pressure_gives_two_rows():
    rows = rebotica.load(layers="all", facts=True)(NOTE).to_rows()
    assert [(row["text"], row["display"], row["amount"]) for row in rows if row["type"] == "MEDICION"] == [
        ("TA", "presión arterial sistólica", 152),
        ("TA", "presión arterial diastólica", 88),
        ("FC", "frecuencia cardíaca", 104),
        ("plaquetas", "plaquetas", 88000),
    ]


def test_without_facts_a_measurement_has_the_code_that_its_unit_and_specimen_tell():
    pipeline = rebotica.load(layers="measurements")
    found = pipeline("Neutrófilos 80%, linfocitos 1.200, pH 7,4. Líquido pleural: pH 7,1.").mentions
    assert [mention.code for mention in found] == ["770-8", "731-0", "11558-4", None]
    assert [(concept.code, concept.system) for concept in pipeline.lookup("FEVI")] == [("10230-1", LOINC)]


def test_a_corrected_code_is_mapped_again():
    document = read("results", "{Creatinina} 4,1")
    corrected = replace(document.mentions[0], concept=Concept("88480006", source="corrections"))
    (potassium,) = model_for().loinc(replace(document, mentions=(corrected,))).mentions
    assert (document.mentions[0].loinc, potassium.loinc, potassium.amount_unit) == ("2160-0", "2823-3", "mmol/L")
    drug = replace(potassium, role="medication", value=None)
    assert model_for().loinc(replace(document, mentions=(drug,))).mentions[0].loinc is None


def test_a_users_loinc_table_fills_loinc_beside_snomed(tmp_path):
    rows = ["code,term", "2339-0,Glucosa", "5792-7,Glucosa en orina", "2160-0,Creatinina", "3141-9,Peso"]
    (tmp_path / "loinc.csv").write_text("\n".join(rows), encoding="utf-8")
    pipeline = rebotica.load(layers="substances,measurements", facts=True, terminology=tmp_path / "loinc.csv")
    found = pipeline("Glucosa 95, creatinina 88 µmol/L. Glucosa en orina 500 mg/dl. Peso 70 kg.").mentions
    assert [(mention.code, mention.loinc) for mention in found] == [
        ("67079006", "2339-0"),
        ("15373003", "14682-9"),
        ("67079006", "5792-7"),
        ("29463-7", "3141-9"),
    ]


def test_other_layers_change_no_measurement():
    together = read("measurements", NOTE, model_for("substances,measurements"))
    assert [row for row in rows_of(together) if row.label == "MEDICION"] == rows_of(read("measurements", NOTE))


def test_the_shipped_part_is_what_its_builder_gives(tmp_path):
    build_measurements(BuildJob(tmp_path, tmp_path, tmp_path, tmp_path, with_dev=True))
    shipped = read_part(bundled.DEFAULT_MODEL / "measurements").record
    assert read_part(tmp_path).record == shipped and "Regenstrief" in shipped.credits[0]


def test_a_mistyped_code_stops_the_build(tmp_path, monkeypatch):
    folder = shutil.copytree(bundled.DEFAULT_MODEL / "measurements", tmp_path / "measurements")
    scales = folder / "scales.tsv"
    scales.write_text(scales.read_text(encoding="utf-8").replace("8867-4", "8876-4"), encoding="utf-8")
    monkeypatch.setattr(bundled, "DEFAULT_MODEL", tmp_path)
    assert has_its_check_digit("8867-4")
    with pytest.raises(ReboticaError, match="8876-4 is no LOINC code"):
        build_measurements(BuildJob(tmp_path, tmp_path, folder, tmp_path, with_dev=True))

"""A patient's record, from the text of their notes."""

from dataclasses import replace
from datetime import date, datetime, timedelta

import pandas
import pytest

import rebotica
from rebotica.patients.reconciling import Reconciler
from rebotica.patients.record import TABLES, DatedNote

HOME = "Tratamiento habitual: enalapril 10 mg 1-0-1, omeprazol 20 mg 1-0-0, furosemida 40 mg 1-0-0."
ALL_CURRENT = {"enalapril": "current", "omeprazol": "current", "furosemida": "current"}


@pytest.fixture(scope="module")
def with_facts():
    return rebotica.load(layers="all", facts=True)


@pytest.fixture
def record(with_facts):
    def of(*texts, days_apart=20, as_of=None):
        days = [date(2025, 1, 1) + timedelta(days_apart * number) for number in range(len(texts))]
        notes = [{"patient": "7", "date": day, "text": text} for day, text in zip(days, texts, strict=True)]
        return rebotica.patient_records(notes[::-1] if days_apart else notes, pipeline=with_facts, as_of=as_of)["7"]

    return of


def states(found):
    return {row["name"]: row["state"] for row in found.medications}


def drug(found, name):
    (row,) = [row for row in found.medications if row["name"] == name]
    return row


def changes(found):
    return [(row["name"], row["change"]) for row in found.changes]


@pytest.mark.parametrize(
    ("later", "changed"),
    [
        ("Revisión. Se encuentra bien.", {}),
        ("Edemas controlados con Seguril.", {}),
        ("Se inicia amlodipino 5 mg al día.", {"amlodipino": "current"}),
        ("Se suspende Seguril.", {"furosemida": "stopped"}),
        ("Se suspende temporalmente enalapril hasta nueva analítica.", {"enalapril": "held"}),
        ("Se suspenden los diuréticos.", {"furosemida": "stopped"}),
        ("Tos seca por enalapril. Se lo retiro.", {"enalapril": "stopped"}),
        ("Tos seca por enalapril. Se retira la sonda.", {}),
        ("Hipotensión con enalapril. Se suspende hasta nueva orden.", {"enalapril": "held"}),
        ("Cambio a losartán 50 mg al día.", {"enalapril": "stopped", "losartán": "current"}),
        ("No toma ninguna medicación.", dict.fromkeys(ALL_CURRENT, "stopped")),
        ("Su madre toma Sintrom. Se valorará iniciar bisoprolol. No toma ibuprofeno.", {}),
        ("Urgencias.\nSe administra metamizol 2 g iv y Seguril 20 mg iv.", {"metamizol": "stopped"}),
        ("Tratamiento actual: enalapril 10 mg 1-0-1 y Seguril 40 mg 1-0-0.", {"omeprazol": "stopped"}),
        ("Toma únicamente enalapril y furosemida.", {"omeprazol": "stopped"}),
        ("Tratamiento al alta:\n- Enalapril 10 mg 1-0-1\n\n- Su diurético de siempre", {"omeprazol": "stopped"}),
        ("Tratamiento al alta:\n- Amlodipino 5 mg 1-0-0\nResto igual.", {"amlodipino": "current"}),
        ("Alta de Cirugía.\nTratamiento: paracetamol 1 g cada 8 horas 5 días.", {"paracetamol": "current"}),
        ("Continuar con toda su medicación y amlodipino 5 mg 1-0-0.", {"amlodipino": "current"}),
        ("Tratamiento al alta: el mismo que tomaba salvo furosemida.", {"furosemida": "stopped"}),
        ("Tratamiento al alta: se añade amlodipino 5 mg 1-0-0.", {"amlodipino": "current"}),
        ("Toma solo medio comprimido de furosemida.", {}),
        ("Tratamiento actual: colchicina 0,5 mg al día.", {"colchicina": "current"}),
        ("Plan: amlodipino 5 mg 1-0-0.", {"amlodipino": "current"}),
        ("No toma más que esto: enalapril 10 mg 1-0-1 y Seguril 40 mg 1-0-0.", {"omeprazol": "stopped"}),
        ("Pauta nueva (sustituye la previa):\nEnalapril 10 mg 1-0-1\nSeguril 40 mg 1-0-0", {"omeprazol": "stopped"}),
        ("Alta.\nTratamiento (anula el anterior):\nEnalapril 10 mg 1-0-1\nSeguril 40 mg", {"omeprazol": "stopped"}),
        ("Enalapril 10 mg 1-0-1 y Seguril 40 mg 1-0-0, sin más medicación.", {"omeprazol": "stopped"}),
        ("No sabe si sigue tomando el omeprazol.", {"omeprazol": "unclear"}),
        ("Tos por enalapril.\nTA 130/80.\nAuscultación normal.\nPlan: lo retiro.", {"enalapril": "stopped"}),
        ("En vez del enalapril solo tomará losartán 50 mg.", {"enalapril": "stopped", "losartán": "current"}),
        ("Marque lo que toma:\n☐ Sintrom 4 mg\n☒ Seguril 40 mg", {"acenocumarol": "unclear"}),
        ("Le quito el protector.", {"omeprazol": "stopped"}),
        ("Si mejora le quito el protector.", {}),
        ("Se retira toda la medicación salvo el omeprazol.", {"enalapril": "stopped", "furosemida": "stopped"}),
        ("Mantengo omeprazol. Suspendo el resto.", {"enalapril": "stopped", "furosemida": "stopped"}),
        ("Se retira el resto de grapas. Si sangra, suspender toda la medicación.", {}),
        ("Suspendo el antihipertensivo.", {"enalapril": "stopped"}),
        ("No se añaden diuréticos. Evitar otros antihipertensivos.", {}),
        ("Ayer no tomó el enalapril. Suspender furosemida dos días antes de la cirugía.", {}),
        ("Dejó el enalapril por su cuenta. Acepta volver a tomarlo.", {}),
        ("Iniciará alopurinol 100 mg al día.", {"alopurinol": "current"}),
        ("Según la analítica, iniciará alopurinol 100 mg al día.", {}),
        ("Trae el informe de alta.\nPlan: enalapril 10 mg 1-0-1 y furosemida 40 mg 1-0-0.", {}),
        ("Tratamiento actual: enalapril 10 mg 1-0-1 y furosemida 40 mg 1-0-0, entre otros.", {}),
        ("Enalapril 10 mg 1-0-1\nFurosemida 40 mg 1-0-0\nEsta es toda su medicación.", {"omeprazol": "stopped"}),
        ("Recibe Urbason 60 mg iv y Polaramine.", {"metilprednisolona": "stopped", "dexclorfeniramina": "stopped"}),
        ("Se administra Prolia 60 mg, a repetir en seis meses.", {"denosumab": "current"}),
        ("Se administra Urbason 40 mg, a repetir en 20 minutos.", {"metilprednisolona": "stopped"}),
    ],
)
def test_what_a_later_note_does_to_the_list(record, later, changed):
    assert states(record(HOME, later)) == ALL_CURRENT | changed


def test_a_drug_that_a_discharge_list_leaves_out_is_reported_with_that_list(record):
    found = record(
        HOME, "Tratamiento al alta:\n- Renitec 10 mg cada 12 horas\n- Furosemida 40 mg 1-1-0\n- Eliquis 5 mg 1-0-1"
    )
    assert changes(found) == [("furosemida", "re-dosed"), ("apixabán", "started"), ("omeprazol", "left_out")]
    assert (found.changes[0]["before"], found.changes[0]["after"]) == ("40 mg 1-0-0", "40 mg 1-1-0")
    left_out = drug(found, "omeprazol")
    assert (left_out["why"], left_out["date"]) == ("left out of a complete list", "2025-01-21")
    assert left_out["sentence"].startswith("Tratamiento al alta")


def test_a_plain_list_that_repeats_most_drugs_leaves_the_others_unclear(record):
    listed = "Tratamiento:\nEnalapril 10 mg 1-0-1\nOmeprazol 20 mg 1-0-0\nFurosemida 40 mg 1-0-0"
    found = record(HOME, "Inicio bisoprolol 5 mg al día.", listed)
    assert states(found) == ALL_CURRENT | {"bisoprolol": "unclear"}
    assert changes(found) == [("bisoprolol", "started"), ("bisoprolol", "left_out")]


def test_a_dose_that_is_raised_for_some_days_goes_back(record):
    row = drug(record(HOME, "Subo furosemida a 80 mg al día durante 5 días.", "Revisión."), "furosemida")
    assert (row["state"], row["daily_amount"]) == ("current", 40)


def test_a_stop_is_not_undone_by_a_passing_mention_and_a_silence_is(record):
    assert states(record(HOME, "Se suspende enalapril.", "Angioedema por enalapril."))["enalapril"] == "stopped"
    listed = "Tratamiento actual: enalapril 10 mg 1-0-1, furosemida 40 mg 1-0-0."
    assert states(record(HOME, listed, "Sigue con omeprazol.")) == ALL_CURRENT


@pytest.mark.parametrize(
    ("later", "status", "state"),
    [
        ("Renuevo el omeprazol.", "past", "current"),
        ("Sigue con Adiro, que le retiro, y con omeprazol.", "past", "current"),
        ("Sigue con omeprazol, que le retiro.", "past", "stopped"),
        ("Sigue con omeprazol. Decidimos suprimirlo.", "past", "stopped"),
        ("Renuncia a seguir con omeprazol.", "past", "stopped"),
        ("Duplicamos el omeprazol.", "past", "current"),
        ("Bajó el omeprazol y luego lo dejó.", "past", "stopped"),
        ("El omeprazol le funciona.", "past", "current"),
        ("El omeprazol le funciona, pero se lo retiro.", "past", "stopped"),
        ("Dejó el omeprazol.", "present", "stopped"),
        ("Ha abandonado el omeprazol.", "present", "stopped"),
        ("Dejo el omeprazol.", "present", "current"),
        ("Su médico le dejó el omeprazol.", "present", "current"),
        ("Nunca dejó el omeprazol.", "present", "current"),
    ],
)
def test_plain_words_outweigh_a_wrong_status(with_facts, later, status, state):
    first, second = with_facts(HOME, "1"), with_facts(later, "2")
    second = replace(second, mentions=tuple(replace(each, status=status, qualifier=None) for each in second.mentions))
    second = with_facts._model.patients.lists(second)
    notes = [DatedNote.of(first, "2025-01-01"), DatedNote.of(second, "2025-02-01")]
    assert states(Reconciler(with_facts._model)("7", notes))["omeprazol"] == state


def test_a_verb_reaches_each_drug_that_repeats_its_preposition(record):
    found = record(HOME, "Se suspenden enalapril y omeprazol.", "Sin cambios en el enalapril ni en el omeprazol.")
    assert states(found) == ALL_CURRENT


@pytest.mark.parametrize(
    ("order", "name"),
    [("Mientras tanto, lorazepam 1 mg por la noche.", "lorazepam"), ("Primperan 10 mg 1-1-1.", "metoclopramida")],
)
def test_a_drug_for_a_short_while_is_doubted_months_later(record, order, name):
    assert states(record(order, "Revisión.", days_apart=200)) == {name: "unclear"}


@pytest.mark.parametrize(
    "order",
    [
        "Sigue con enalapril como hasta ahora.",
        "Usa Protopic dos noches por semana.",
        "Por estreñimiento de cinco días empieza con Duphalac diario.",
    ],
)
def test_days_that_are_no_length_of_treatment_end_nothing(record, order):
    assert list(states(record(order, "Revisión.")).values()) == ["current"]


def test_a_drug_that_someone_else_took_away_is_stopped(record):
    assert states(record(HOME, "La furosemida se la quitó su nefrólogo."))["furosemida"] == "stopped"


def test_everyday_words_mean_the_drug_that_the_patient_takes(record):
    assert states(record("Humalog 4-6-4 UI.", "Sigue con la insulina rápida.")) == {"insulina lispro": "current"}


def test_a_held_drug_is_resumed_at_its_old_dose(record):
    found = record(HOME, "Se suspende temporalmente enalapril.", "Se reanuda enalapril.")
    assert changes(found) == [("enalapril", "held"), ("enalapril", "resumed")]
    assert (drug(found, "enalapril")["state"], drug(found, "enalapril")["daily_amount"]) == ("current", 20)


def test_a_wards_orders_hold_only_for_the_stay(record):
    ward = f"Nota de ingreso.\n{HOME}\nSe inicia ceftriaxona 2 g iv cada 24 h y furosemida 20 mg iv cada 8 h."
    during = record(ward)
    assert (states(during)["ceftriaxona"], drug(during, "furosemida")["daily_amount"]) == ("current", 60)
    after = record(ward, "Informe de alta.\nSeguirá con su tratamiento habitual.", days_apart=5)
    assert states(after) == ALL_CURRENT | {"ceftriaxona": "stopped"}
    assert (drug(after, "furosemida")["daily_amount"], after.changes) == (40, [])


@pytest.mark.parametrize(("item", "dose"), [("Furosemida 40 mg 1-0-0", "40 mg"), ("Furosemida", None)])
def test_a_wards_route_and_dose_do_not_go_home(record, item, dose):
    found = record(
        "Ingreso.\nSe inicia Seguril 20 mg iv cada 8 horas.", f"Tratamiento al alta:\n- {item}", days_apart=5
    )
    assert [(row["state"], row["dose"], row["route"]) for row in found.medications] == [("current", dose, None)]


def test_an_allergy_its_reaction_a_sign_and_a_services_name_are_no_problems(record):
    text = "Unidad de Enfermedad Inflamatoria Intestinal\nAlergia a penicilina (angioedema). HTA. Presenta ptosis."
    assert [row["cie10"] for row in record(text).problems] == ["I10"]


@pytest.mark.parametrize(
    ("later", "days_apart", "latest"), [("al ingreso", 5, 1.0), ("al ingreso", 200, 2.1), ("basal", 200, 1.0)]
)
def test_a_value_on_admission_is_later_only_than_those_before_the_stay(record, later, days_apart, latest):
    found = record("Creatinina 1,0 mg/dl.", f"Creatinina {later} 2,1 mg/dl.", days_apart=days_apart)
    assert [row["amount"] for row in found.results if row["is_latest"]] == [latest]


def test_what_follows_an_admissions_diagnosis_is_the_wards(record):
    ward = "Nota de ingreso.\nToma enalapril 10 mg al día.\nJC: delirium. Quetiapina 25 mg por la noche."
    found = record(ward, "Informe de alta.\nSeguirá con su tratamiento habitual.", days_apart=5)
    assert states(found) == {"enalapril": "current", "quetiapina": "stopped"}


def test_a_discharge_reports_list_of_usual_drugs_is_older_than_the_wards_decision(record):
    ward = f"Nota de ingreso.\n{HOME}\nSe suspende enalapril."
    discharge = f"Informe de alta.\n{HOME}\nTratamiento al alta: amlodipino 5 mg 1-0-0. Resto igual."
    assert states(record(ward, discharge, days_apart=5))["enalapril"] == "stopped"


@pytest.mark.parametrize(("as_of", "state"), [(None, "current"), ("2025-01-06", "current"), ("10/01/2025", "stopped")])
def test_a_course_runs_out(record, as_of, state):
    row = drug(record("Amoxicilina 500 mg cada 8 horas durante 7 días.", as_of=as_of), "amoxicilina")
    assert (row["state"], row["until"]) == (state, "2025-01-08")


def test_an_antibiotic_with_no_duration_becomes_unclear_and_a_chronic_drug_does_not(record):
    found = record("Inicio amoxicilina 500 mg cada 8 horas y enalapril 5 mg al día.", "Revisión.", days_apart=90)
    assert states(found) == {"enalapril": "current", "amoxicilina": "unclear"}


@pytest.mark.parametrize(("as_of", "daily"), [("2025-01-03", 30), ("2025-01-09", 15), ("2025-06-01", 5)])
def test_a_taper_gives_the_step_of_the_day(record, as_of, daily):
    taper = "Prednisona 30 mg al día durante 5 días, luego 15 mg al día durante 5 días y después 5 mg al día."
    assert drug(record(taper, as_of=as_of), "prednisona")["daily_amount"] == daily


@pytest.mark.parametrize(
    ("later", "name", "daily"),
    [
        ("Sigue con enalapril.", "enalapril", 20),
        ("Subo omeprazol a 40 mg.", "omeprazol", 40),
        ("Subo furosemida a 1-1-0.", "furosemida", 80),
        ("Omeprazol, 1 cápsula cada 12 horas.", "omeprazol", 40),
        ("Subo enalapril a 40 mg.", "enalapril", None),
        ("Bajo la furosemida.", "furosemida", None),
        ("Tensión baja por las mañanas con enalapril.", "enalapril", 20),
        ("Doblo el enalapril, omeprazol igual.", "enalapril", 40),
        ("Doblo el enalapril, omeprazol igual.", "omeprazol", 20),
        ("Sigue con enalapril; si no mejora, subirlo al doble.", "enalapril", 20),
        ("Furosemida a mitad de dosis por calambres.", "furosemida", 20),
        ("Mareo con el enalapril. Lo bajo a la mitad.", "enalapril", 10),
        ("Suspendo la toma de la noche de enalapril.", "enalapril", 10),
        ("Dejo el enalapril solo por la mañana.", "enalapril", 10),
        ("Añado un segundo comprimido de omeprazol.", "omeprazol", 40),
        ("Bajo la furosemida a medio comprimido.", "furosemida", 20),
        ("Toma sus dos comprimidos de enalapril.", "enalapril", 20),
        ("Subo el enalapril de la noche a 20 mg.", "enalapril", 30),
        ("Enalapril 10 mg extra si la tensión pasa de 160.", "enalapril", 20),
        ("Plan:\n- Enalapril 10 mg por la mañana\n- Enalapril 5 mg por la noche", "enalapril", 15),
        ("Añado 20 mg de omeprazol por la noche.", "omeprazol", 40),
        ("Aumento la furosemida en 20 mg.", "furosemida", 60),
        ("Bajamos 20 mg la furosemida.", "furosemida", 20),
        ("Aumento el enalapril en 5 mg.", "enalapril", None),
        ("Subo enalapril a 20 mg.", "enalapril", 40),
        ("Enalapril a medio comprimido en cada toma.", "enalapril", 10),
        ("Quito el enalapril de la mañana.", "enalapril", 10),
        ("Toma enalapril 10 mg cada 12 horas. TA 95/60. Lo bajo a la mitad.", "enalapril", 10),
        ("Sigue con enalapril, pero partido.", "enalapril", None),
        ("Le retoco la dosis de omeprazol.", "omeprazol", None),
        ("Omeprazol a la dosis de siempre.", "omeprazol", 20),
        ("De los cuatro comprimidos diarios de enalapril se queda con tres.", "enalapril", None),
        ("El enalapril de la noche pasa a 20 mg.", "enalapril", 30),
        ("Furosemida: medio comprimido por la mañana y uno entero por la noche.", "furosemida", 60),
        ("Autorizo una tercera toma de enalapril de 5 mg en la comida.", "enalapril", None),
        ("Furosemida baja 20 mg respecto a lo anterior.", "furosemida", None),
        ("Indico partir la furosemida, siempre por la mañana.", "furosemida", None),
        ("Añado Forxiga 10 mg.", "dapagliflozina", 10),
        ("Añado metformina 850 mg.", "metformina", None),
    ],
)
def test_a_new_dose_takes_what_it_leaves_unsaid_from_the_old_one(record, later, name, daily):
    assert drug(record(HOME, later), name)["daily_amount"] == daily


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["Tratamiento:\nEnalapril 10 mg 1-0-1\nAmoxicilina 500 mg 1-1-1 7 días"], [("amoxicilina", "started")]),
        ([HOME, "Se suspende enalapril.\nPlan: enalapril 5 mg 1-0-0."], [("enalapril", "re-dosed")]),
        (
            [HOME, "Urgencias.\nAlta con amoxicilina 500 mg 1-1-1 7 días. No tomar enalapril ni furosemida."],
            [("amoxicilina", "started"), ("enalapril", "stopped"), ("furosemida", "stopped")],
        ),
    ],
)
def test_changes_hold_only_what_changed(record, texts, expected):
    assert changes(record(*texts)) == expected


def test_a_bygone_reaction_to_a_class_withdraws_no_allergy(with_facts):
    first, second = with_facts("Alergia a cotrimoxazol.", "1"), with_facts("Alergia a antibióticos.", "2")
    second = replace(second, mentions=tuple(replace(each, status="past") for each in second.mentions))
    notes = [DatedNote.of(first, "2025-01-01"), DatedNote.of(second, "2025-02-01")]
    assert Reconciler(with_facts._model)("7", notes).allergies[0]["state"] == "active"


def test_an_allergy_takes_its_reaction_from_the_drug_that_caused_it(record):
    (row,) = record("Presenta urticaria por Augmentine. Se registra alergia a amoxicilina.").allergies
    assert (row["allergen"], row["reaction"]) == ("amoxicilina", "urticaria")


def test_a_shorter_wording_in_a_later_note_is_the_same_disease(record):
    found = record("Diagnóstico: anemia ferropénica.", "Anemia ya resuelta.")
    assert [(row["cie10"], row["state"]) for row in found.problems] == [("D50.9", "resolved")]


def test_a_dose_goes_back_to_the_one_before(record):
    found = record(HOME, "Subo omeprazol a 40 mg al día.", "Vuelve a la dosis anterior de omeprazol.")
    assert [row["after"] for row in found.changes] == ["40 mg al día", "20 mg 1-0-0"]


@pytest.mark.parametrize(
    ("order", "name", "state", "change"),
    [
        ("Naproxeno 500 mg 7 días. Inicio Almax mientras tome el AINE.", "almagato", "stopped", "stopped"),
        ("Enalapril: suspender 7 días.", "enalapril", "current", "resumed"),
        ("Suspendo enalapril durante 7 días, luego lo reanuda.", "enalapril", "current", "resumed"),
    ],
)
def test_time_ends_a_pause_and_a_drug_that_goes_with_another(record, order, name, state, change):
    assert states(record(HOME, order, as_of="2025-01-25"))[name] != state
    found = record(HOME, order, as_of="2025-03-01")
    assert states(found)[name] == state
    assert [(row["change"], row["date"]) for row in found.changes if row["name"] == name][-1] == (change, "2025-01-28")


@pytest.mark.parametrize(
    ("order", "state"),
    [
        ("Enalapril 10 mg cada 12 horas por 30 días.", "current"),
        ("Enalapril 10 mg cada 12 horas 30 días y suspender.", "stopped"),
        ("Enalapril 5 mg al día durante 30 días.", "stopped"),
    ],
)
def test_a_lifelong_drugs_duration_is_a_supply_unless_it_is_weaned(record, order, state):
    assert states(record(HOME, order, as_of="2025-06-01"))["enalapril"] == state


def test_a_combination_is_joined_with_its_ingredients(record):
    found = record("Toma atorvastatina 40 mg al día.", "Inicio Atozet 10/40 mg al día.", "Tolera bien la ezetimiba.")
    assert [row["state"] for row in found.medications] == ["current", "stopped"]
    assert set(found.medications[0]["ingredients"].split("+")) == {"ezetimiba", "atorvastatina"}
    assert [*states(record("Toma Janumet 50/1000 1-0-1.", "Se suspende metformina.")).values()] == ["unclear"]


def test_notes_of_one_day_go_by_their_time_or_else_their_order(record, with_facts):
    texts = ("Inicio enalapril 5 mg al día.", "Se suspende enalapril.")
    assert states(record(*texts, days_apart=0)) == {"enalapril": "stopped"}
    notes = [
        {"patient": 7, "date": datetime(2025, 1, 1, hour), "text": text}
        for hour, text in zip((18, 9), texts, strict=True)
    ]
    assert states(rebotica.patient_records(notes, pipeline=with_facts)["7"]) == {"enalapril": "current"}


@pytest.mark.parametrize(
    ("texts", "state"),
    [
        (["Alergia a penicilina.", "Sin alergias conocidas."], "active"),
        (["Posible alergia a penicilina."], "suspected"),
        (["Alergia a penicilina.", "Se descarta alergia a penicilina."], "refuted"),
        (["Alergia a amoxicilina.", "No es alérgico a betalactámicos."], "refuted"),
        (["Alergia a penicilina.", "Estudiada su alergia a penicilina. Se borra la alerta."], "refuted"),
        (["Alergia a amoxicilina.", "Alergia a amoxicilina. No es alérgico a otros betalactámicos."], "active"),
        (["Alérgico a penicilina desde niño. Se descarta alergia a betalactámicos."], "refuted"),
        (["Urticaria tras amoxicilina. Se anota como alergia."], "active"),
    ],
)
def test_an_allergys_state(record, texts, state):
    assert record(*texts).allergies[0]["state"] == state


def test_an_allergy_has_its_reaction_and_a_relatives_is_left_out(record):
    (row,) = record("Alergia a Nolotil (anafilaxia). Madre alérgica a penicilina.", "Alérgico a metamizol.").allergies
    assert (row["allergen"], row["reaction"], row["first_date"]) == ("metamizol", "anafilaxia", "2025-01-01")


def test_alerts_name_an_allergens_class_and_two_drugs_of_one_class(record):
    found = record(f"Alergia a penicilina.\n{HOME}", "Inicio Augmentine 875 mg cada 8 h y losartán 50 mg al día.")
    alerts = {row["name"].split("+")[0]: row["alert"] for row in found.medications if row["alert"]}
    assert list(alerts) == ["enalapril", "amoxicilina", "losartán"]
    assert "allergy to penicilina" in alerts["amoxicilina"] and "as losartán" in alerts["enalapril"]
    assert "amoxicilina" in found.allergies[0]["alert"]


def test_a_disease_has_one_row_and_a_suspicion_its_outcome(record):
    found = record(
        "HTA. Sospecha de neumonía. Posible insuficiencia cardiaca. Padre con diabetes. Acudir si sepsis. Niega asma.",
        "Hipertensión arterial. Se descarta neumonía. Diagnóstico: insuficiencia cardiaca descompensada.",
    )
    assert [(row["cie10"][:3], row["state"], row["first_date"]) for row in found.problems] == [
        ("I10", "active", "2025-01-01"),
        ("I50", "active", "2025-01-01"),
        ("J18", "ruled_out", "2025-01-01"),
    ]


@pytest.mark.parametrize(("last", "state"), [("Su madre tiene asma.", "active"), ("Se descarta asma.", "resolved")])
def test_a_disease_that_several_notes_affirm_was_there(record, last, state):
    assert [row["state"] for row in record("Paciente con asma.", "Sigue con asma.", last).problems] == [state]


def test_a_more_specific_wording_is_the_same_disease_and_a_complication_is_another(record):
    texts = (
        "Tiene diabetes tipo 2.",
        "Tiene retinopatía diabética.",
        "Tiene FA.",
        "Tiene fibrilación auricular paroxística.",
    )
    assert [row["cie10"][:5] for row in record(*texts).problems] == ["E11.9", "E11.3", "I48.0"]


def test_an_old_result_does_not_pass_for_the_latest(record):
    found = record("Creatinina 1,4 mg/dl. Potasio 4,1 mEq/L.", "Creatinina 0,9 mg/dl en 2019.")
    assert [(row["amount"], row["result_date"], row["is_latest"]) for row in found.results] == [
        (0.9, "2019", False),
        (1.4, "2025-01-01", True),
        (4.1, "2025-01-01", True),
    ]
    found = record("Creatinina 1,2 mg/dl al alta, con creatinina de 1,8 mg/dl al ingreso.")
    assert [row["amount"] for row in found.results if row["is_latest"]] == [1.2]


def test_each_row_has_its_tables_columns(record):
    found = record(f"HTA. Alergia a sulfamidas. Creatinina 1,1 mg/dl.\n{HOME}", "Se suspende omeprazol.")
    assert {name: {tuple(row) for row in rows} for name, rows in found.tables().items()} == {
        name: {columns} for name, columns in TABLES.items()
    }


def test_python_takes_a_frame_and_names_what_a_note_lacks(with_facts, pipeline):
    frame = pandas.DataFrame({"patient": ["b", "a"], "date": ["04/03/2025", "2025-01-01"], "text": [HOME, "Bien."]})
    records = rebotica.patient_records(frame, pipeline=with_facts)
    assert [(name, each.date, len(each.medications)) for name, each in records.items()] == [
        ("a", "2025-01-01", 0),
        ("b", "2025-03-04", 3),
    ]
    with pytest.raises(rebotica.ReboticaError, match="Note 1 has no 'date'"):
        rebotica.patient_records(frame.assign(date=["2025-01-01", None]), pipeline=with_facts)
    with pytest.raises(rebotica.ReboticaError, match="facts=True"):
        rebotica.patient_records(frame, pipeline=pipeline)

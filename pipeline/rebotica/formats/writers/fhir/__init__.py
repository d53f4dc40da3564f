"""FHIR R4 resources, a file of NDJSON for each type: for each mention, or for each row of a patient's record."""

from rebotica.formats.writers.fhir.files import FILES, PATIENT_SYSTEM, identifier_system_of
from rebotica.formats.writers.fhir.mentions import write_fhir
from rebotica.formats.writers.fhir.records import write_fhir_records

__all__ = ["FILES", "PATIENT_SYSTEM", "identifier_system_of", "write_fhir", "write_fhir_records"]

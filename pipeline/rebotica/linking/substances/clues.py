"""What a note itself says of its names: the senses of its short forms, and the synonyms that it gives in brackets."""

from functools import cached_property

from rebotica.abbreviations.inventory import DEFINED
from rebotica.abbreviations.senses import short_form_at
from rebotica.document import AbbreviationSense, Document, Mention
from rebotica.linking.terms.brackets import bracketed_pairs, is_other_name
from rebotica.terminology.keys import spelling
from rebotica.text.quantities import quantities_of


class NoteClues:
    """A synonym that the note gives anywhere holds throughout it."""

    def __init__(self, document: Document) -> None:
        self._document, self.text = document, document.text

    def senses(self, mention: Mention) -> tuple[AbbreviationSense, ...]:
        form = short_form_at(self._document, mention.start, mention.end)
        return form.senses if form else ()

    def long_form(self, mention: Mention) -> str:
        """The note's own definition, where it is none of the inventory's senses."""
        return next((sense.long_form for sense in self.senses(mention) if sense.kind == DEFINED), "")

    def has_dose(self, mention: Mention) -> bool:
        return quantities_of(self._document).dose_follows(mention.end)

    def other_name(self, text: str) -> Mention | None:
        return self._other_names.get(spelling(text))

    @cached_property
    def _other_names(self) -> dict[str, Mention]:
        found: dict[str, Mention] = {}
        for first, second in bracketed_pairs(self._document):
            for unknown, beside in ((first, second), (second, first)):
                is_defined = spelling(self.long_form(beside)) == spelling(unknown.text)
                if is_defined or is_other_name(self.text, unknown, beside):
                    found.setdefault(spelling(unknown.text), beside)
        return found

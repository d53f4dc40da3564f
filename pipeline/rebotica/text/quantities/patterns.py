"""The shapes of quantities in folded text.

`<name>` stands for a fragment below, or for any word of the model's list of that name. A space stands for any white
space or none, so that no result depends on where lines are wrapped.
"""

from typing import NamedTuple

FRAGMENTS = {
    "end": r"(?![\d]|[.,']\d)",
    "letters_end": r"(?![a-z])",
    # 15 000 is one number, but a row of a table such as 98 105 110 is three.
    "spaced": r"(?:\d{1,3}(?:\s++000){1,2}|\d{1,3}\x20\d00(?:\x20000)?|[1-9]\d?\x20\d{3})(?!\d|[.,'-]\d|\x20\d{3})",
    # 2, 5 mg is a slip for 2,5 mg, where its unit follows.
    "slipped": r"(?:0[.,]\s+\d{1,3}|(?:\d|12|17|22|37|62),\s+(?:125|25|75|5))(?= <quantity_unit>(?!\s+<of>))"
    r"|\d\d?,\s+\d\d?(?= <quantity_unit> / <volume_unit>(?!\s+<of>))",
    "digits": r"<spaced>|<slipped>|\d{1,9}+(?:[.,']\d{1,6}+){0,3}|(?<![^\s(:=<>])[.,]\d{1,3}(?!\d)",
    "part": r"[½¼¾]|(?:1/[234]|3/4)<end>(?! <period>)",
    # Without a strength before it, `1 1/2` may be a strength and a half tablet.
    "fraction": r"(?:\d (?:<and>|\+) |\d(?=[½¼¾])|(?<=g\s)\d\s+)?<part>|\d <and> <half>",
    "spelled": r"(?=[a-z])(?:<hundred>\s+)?(?:<ten> <and> (?=[a-z]))?<number>",
    "count": r"\d{1,3}(?:[.,]5)?(?!\d)|<spelled>",
    "counts": r"(?P<count><count>)(?: (?:-|<or>|(?<=[468])/(?=\d)) (?P<most><count>))?",
    "span": r"<counts> (?P<period><period>)(?P<half> <and> <half>)?",
    "bound": r"[<>] =?|[≤≥]|<comparator>",
    "power": r"(?:[x*] )?10 [\^e*] \d\d?|[x*] 10(?:12|[369])(?!\d)|10[369](?=/)",
    "below": r" [/·] (?:\d{1,3}(?:[.,']\d\d?)? (?=ml|m\s?\^?2))?<lower_unit>|\s+(?:<per_body> )?(?:kg|kilo|m2)<letters_end>"
    r"|[.·](?:kg|min|h|ml) -1",
    "unit": r"(?:<upper_unit>(?!(?<=[\s\d]s)[./][a-z])|<power>|[unp]m<letters_end>"
    r"|(?= / (?:mm|[umd]?l<letters_end>|mc|campo)))(?:<below>){0,3}",
    "intake": r"(?:<fraction>|\d{1,4}(?:[.,']\d{1,3})?(?!\d))(?:\s?(?:<quantity_unit>|<form_unit>))?",
    "day": r"(?P<day>[12]\d|3[01]|0?[1-9])",
    "month_number": r"(?P<month>1[0-2]|0?[1-9])",
    "full_year": r"(?:19|20)\d\d(?!\d|\s?<quantity_unit>)",
    "bounded": r"(?:(?P<since><since>)|(?P<until><until>))? ",
    "clock": r"\d\d?:\d\d(?:\s?<hour>)?",
    "numbered_day": r"<numbered> \+?\d\d?(?:(?: - |, | <and> | <to> )\d\d?){0,4}<end>(?!\s?-\d| <period>| <dose_unit>)",
    "a_moment": r"(?:<at_moment> )?(?:<article> )?<moment>",
    "more_moments": r" (?:[,/+-]|<and>) (?:<and> )?<a_moment>",
    "weekday_list": r"<weekday>(?: (?:[,/-]|<and>) (?:<article> )?<weekday>){0,6}",
}


class Shape(NamedTuple):
    """`reader` names the method of `QuantityReader` that gives a match its value.

    `openers` are the lists whose entries may start the pattern, `digit`, or signs. Elsewhere it is not tried.
    """

    reader: str
    openers: str
    pattern: str


_COUNT = "digit number"
_BOUNDED = "since until"
_DATED = f"digit on_date {_BOUNDED}"
# The first shape that fits is taken.
SHAPES = (
    Shape("plain_amount", "auc", r"<auc> (?:=|<of>)? \d(?:[.,]\d)?"),
    # Dates. 10-10-10 is a schedule and 12/11 may be two results, unless a word such as `el` stands before them.
    Shape("date", _DATED, r"<bounded>(?:<on_date> )?(?P<year>\d{4})([-/])(?P<month>\d\d)[-/](?P<day>\d\d)(?!\d)"),
    Shape("date", _DATED, r"<bounded>(?:<on_date> )?<day>([/.])<month_number>[/.](?P<year>\d{4}|\d\d)(?!\d|\s?mg)"),
    Shape("date", _DATED, r"<bounded>(?:<on_date> )?<day>-(?=\d\d?-\d{4}|0[1-9]|1[12]-[12]\d)<month_number>-(?P<year>\d{4}|\d\d)(?!\d| <quantity_unit>)"),
    Shape("date", f"on_date {_BOUNDED}", r"<bounded><on_date> <day>[/-]<month_number>(?:-(?P<year>\d\d))?<end>(?![-/]| <upper_unit>| <period>)"),
    Shape("date", f"digit {_BOUNDED}", r"<bounded><day>/(?=0[1-9])<month_number><end>(?! <period>)"),
    Shape("date", f"digit in_month {_BOUNDED}", r"<bounded>(?:<in_month> )?<month_number>/(?P<year><full_year>)"),
    Shape("date", _DATED, r"<bounded>(?:<on_date> )?<day> (?:<of>|[-/])? (?P<name><month>|<short_month>)(?:(?: <of> |[-/]|\s+(?=\d{4}))(?P<year><full_year>|(?<=[-/])\d\d(?!\d)))?"),
    Shape("date", f"month short_month in_month {_BOUNDED}", r"<bounded>(?:<in_month> )?(?P<name><month>|<short_month>(?=[-/.\s]+(?:20\d\d)|[-/]\d\d))(?:(?: <of> |[-/]|\.?\s+(?=\d{4}))(?P<year><full_year>|(?<=[-/])\d\d(?!\d)))?"),
    Shape("date", "digit", r"(?P<year><full_year>) [-/] 20\d\d(?!\d|\s?[mu])"),
    Shape("date", f"in_year {_BOUNDED}", r"(?=[a-z])<bounded>(?:<in_year>|<article>)? (?P<year><full_year>)"),
    # Schedules.
    Shape("times", _COUNT, r"<counts> <times> (?:(?:<per>|/) (?P<period><period>)|(?P<word><per_period>))"),
    Shape("divided", "in divided", r"(?:<divided> )?<in> <counts> <intakes>(?: (?:<per> <day_word>|<daily>))?"),
    Shape("intakes", "digit ½ ¼ ¾", r"<intake>(?:(?:- <intake>){2,4}|(?:\s+- <intake>){2,4}(?!-))(?!\d)"),
    Shape("intakes", "digit", r"[012]/[012]/[012](?:/[012])?(?![\d/])"),
    Shape("interval", "every /", r"(?:<every> [/.-]?|/) <span>"),
    Shape("interval", "every", r"<every>(?:(?<=[a-z]{2})| /) (?:(?P<period><period>)|(?P<count>4|6|8|12|24|48|72)<end>)"),
    Shape("schedule_words", "schedule", r"(?!<numbered_day>)<schedule>"),
    Shape("weekday_range", "from", r"<from> <weekday> <to> <weekday>"),
    Shape("weekdays", "except", r"(?P<except><except>) (?:<article> )?<weekday_list>"),
    Shape("weekdays", "on_weekdays weekday", r"(?:<on_weekdays> )?<weekday_list>"),
    Shape("as_needed", "if", r"<if> (?:<has> ){0,2}<complaint>"),
    # Times that count from the note's date or from some event.
    Shape("time_words", f"time_word {_BOUNDED} of", r"<bounded>(?:<of> )??(?P<words><time_word>)"),
    Shape("weekday", f"on_date {_BOUNDED}", r"<bounded><on_date> (?P<weekday><weekday>)(?: <last>)?"),
    Shape("ago", "ago since", r"<bounded><ago> (?:<about> )?(?:<span>|(?:<some> )?<long_period>)"),
    Shape("ago", _COUNT, r"<counts> (?P<period><long_period>) <before>"),
    Shape("vague_time", "at_clock digit", r"(?:<at_clock> )?<clock>|<at_clock> \d\d?(?:\.\d\d)? <hour>"),
    Shape("age", "at_age", r"<at_age> \d\d? (?:<year_word>|(?![\s\d]*+(?:[.,]\d|<period>|<upper_unit>))(?<=\d))"),
    Shape("other", f"in during {_COUNT}", r"(?:<during>|<in>)? <counts> <minute>"),
    Shape("other", "these_hours", r"<these_hours> <counts> <hour>|<of> \d\d <year_word>"),
    Shape("vague_time", f"later_by {_COUNT}", r"<later_by> (?:<about> )?<span>|(?:<count>) <period> <after>"),
    Shape("other", _COUNT, r"<span> (?:<of_life>|<before>)"),
    # The days of a cycle, an ordinal, and the molarity of bicarbonate.
    Shape("other", "numbered", "<numbered_day>"),
    Shape("other", "digit", r"\d\d?\.?(?:o|a|er)(?=\s+<counted>)|1(?:/6)?\s?m(?![a-z\d])"),
    Shape("moments", "at_moment lone_moment moment", r"(?:<at_moment> (?:<article> )?<moment>|<lone_moment>|<moment>(?=<more_moments>))(?:<more_moments>){0,4}"),
    Shape("per_period", "per /", r"(?:/ |<per> )(?P<period><long_period>)"),
    Shape("duration", f"during {_COUNT}", r"(?:<during> (?:<about> )?)?(?!<one_dose>)(?P<length><span>|(?:<count>) <sessions>)(?!\s?/\s?\d|\s+[mgu][a-z]{0,3}/)"),
    Shape("duration", "during long_period", r"(?:<during> )?(?P<length>(?P<period><long_period>)(?P<half> <and> <half>))"),
    Shape("for_ever", "for_ever", r"<for_ever>"),
    Shape("half_more", "form_unit", r"(?P<unit><form_unit>) <and> <half>"),
    Shape(
        "amount",
        "digit number comparator ½ ¼ ¾ < > ≤ ≥ . ,",
        r"(?P<figures>(?:(?P<bound><bound>) )?(?P<numbers>(?:<fraction>|<digits>|<spelled>(?= (?:<or> <spelled> )?(?:<of> )?(?:<multiple>|<dose_unit>)))"
        r"(?:(?:\s?[-/+]\s?|\s+<or>\s+)(?:<digits>|<spelled>(?= <dose_unit>))(?!\d| <period>|\s?-\s?[\d½]|/\d\d/|/[234]-)){0,3})"
        r"(?: (?P<multiple><multiple>)(?: <of>(?= <quantity_unit>))?)?)"
        r"(?:(?: [*↑↓|]|\s+[hl](?=\s+[a-z]+/)){0,3} (?:<of> (?=<form_unit>))?(?P<unit><unit>)"
        r"(?P<second>(?:\s?/\s?(?:<digits>)\s?<quantity_unit>){1,3})?(?P<half> <and> <half>(?! <period>))?)?",
    ),
)  # fmt: skip

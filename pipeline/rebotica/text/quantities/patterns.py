"""The shapes of quantities in folded text.

`<name>` stands for a fragment below, or for any word of the model's list of that name. A space stands for any white
space or none, so that no result depends on where lines are wrapped.
"""

from typing import NamedTuple

_NUMBERS = {
    "end": r"(?!\d|[.,']\d)",
    "letters_end": r"(?![a-z])",
    # 15 000 is one number, but a row of a table such as 98 105 110 is three.
    "spaced": r"(?:\d{1,3}(?:\s++000){1,2}|\d{1,3}\x20\d00(?:\x20000)?|[1-9]\d?\x20\d{3})(?!\d|[.,'-]\d|\x20\d{3})",
    # 2, 5 mg is a slip for 2,5 mg, where a unit follows and the figures are those of a usual strength or result.
    "slipped": (
        r"(?:0[.,]\s+\d{1,3}|(?:\d|12|17|22|37|62),\s+(?:125|25|75|5))(?= <common_unit>(?!\s+<of>))"
        r"|\d\d?,\s+\d\d?(?= [a-z]{1,4} / [dm]?l<letters_end>(?!\s+<of>))"
    ),
    "common_unit": r"(?:m?g|mcg|ug|ml|meq|mmol|ui)<letters_end>",
    "digits": r"(?<![a-z])(?:<spaced>|<slipped>)|\d{1,9}+(?:[.,']\d{1,6}+){0,3}|(?<![^\s(:=<>])[.,]\d{1,3}(?!\d)",
    "part": r"[½¼¾]|(?:1/[234]|3/4)<end>(?! <period>)",
    # Without a strength before it, `1 1/2` may be a strength and half a tablet.
    "fraction": r"(?:\d (?:<and>|\+) |\d(?=[½¼¾])|(?<=g\s)\d\s+)?<part>|\d <and> <half>",
    "spelled": r"(?=[a-z])(?:<hundred>\s+)?(?:<ten> <and> (?=[a-z]))?<number>",
    "count": r"\d{1,3}(?:[.,]5)?(?!\d)|<spelled>",
    "counts": r"(?P<count><count>)(?: (?:-|<or>|(?<=[468])/(?=\d)) (?P<most>\d{1,3}(?!\d)|<number>))?",
    "span": r"<counts> (?P<period><period>)(?P<half> <and> <half>)?",
}
_AMOUNTS = {
    "bound": r"(?:(?P<bound>[<>] =?|[≤≥]|<comparator>) )?",
    # The further figures of 24/26 or 1-2, which must not start a schedule or a date. `u` is `or` only before 8.
    "joint": r"\s?[-/+]\s?|\s+(?!<or_before_eight>\s+[^8o])<or>\s+",
    "more_digits": r"(?:<joint><digits>(?!\d| <period>|\s?-\s?[\d½]|/\d\d/|/[234]-)){0,3}",
    "multiple_of": r"(?: (?P<multiple><multiple>)(?: <of>(?= u))?)?",
    "power": r"(?:[x*] )?10 [\^e*] \d\d?|[x*] 10(?:12|[369])(?!\d)|10[369](?=/)",
    "below": (
        r" [/·] (?:\d{1,3}(?:[.,']\d\d?)? (?=ml|m\s?\^?2))?<lower_unit>"
        r"|\s+(?:<per_body> )?(?:<body_weight>|m2<letters_end>)| <per_body> <field>|[.·](?:kg|min|h|ml) -1"
    ),
    # The s of s.c. is no second. An ordinal's º serves for degrees, and folds to an o.
    "above": r"<upper_unit>(?!(?<=[\s\d]s)[./][a-z])|<power>|(?:[unp]m|(?<=\d)o)<letters_end>",
    # In `Cr 2,1 U 98` the U is the next test.
    "no_next_test": r"(?!(?:(?<=[.,]\d\s)|(?<=[.,]\d\d\s))u\s+\d\d++(?![/-]))",
    "no_above": r"(?= / (?:mm|[umd]?l<letters_end>|mc|<field>)|<per_body> <field>)",
    # A laboratory may flag a result between its figure and its unit.
    "flags": r"(?: [*↑↓|]|\s+[hl](?=\s+[a-z]+/)){0,3}",
    "with_unit": (
        r"<flags> (?:<of> (?=<form_unit>))?(?P<unit><no_next_test>(?:<above>|<no_above>)<below>{0,3})"
        r"(?P<second>(?:\s?/\s?\d[\d.,']{0,8}\s?<common_unit>){1,3})?(?P<half> <and> <half>(?! <period>))?"
    ),
    "intake": r"(?:<fraction>|\d{1,4}(?:[.,']\d{1,3})?(?!\d))(?:\s?(?:<common_unit>|<intake_unit>))?",
}
_TIMES = {
    "day": r"(?P<day>[12]\d|3[01]|0?[1-9])",
    "month_number": r"(?P<month>1[0-2]|0?[1-9])",
    "full_year": r"(?:19|20)\d\d(?!\d|\s?<common_unit>|\s?u<letters_end>)",
    "any_year": r"(?P<year>\d{4}|\d\d)(?!\d|\s?<common_unit>)",
    "year_of_month": r"(?:(?: <of> |[-/]|\.?\s+(?=\d{4}))(?P<year><full_year>|(?<=[-/])\d\d(?!\d)))?",
    "bounded": r"(?:(?P<since><since>)|(?P<until><until>):?)? ",
    "dated": r"<bounded>(?:<on_date> )?",
    "an_hour": r"(?:2[0-4]|[01]?\d)(?:[:.][03]0)?(?!\d)(?:\s?<hour>)?",
    "a_moment": r"(?:<article> )?<moment>",
    "more_moments": r" (?:[,/+-]|<and>) (?:<and> )?(?:<at_moment> )?<a_moment>",
    "next_portion": r" (?:[,+]|<and>) [\d½][\d.,/]{0,4} (?:[a-z]{1,11}\s+)?(?:<at_moment> )?<a_moment>",
    "weekday_list": r"<weekday>(?: (?:[,/-]|<and>) (?:<article> )?<weekday>){0,6}",
    "more_days": r"(?:(?: - |, | <and> | <to> )\d\d?){0,4}",
    "numbered_day": r"<numbered> \+?\d\d?<more_days><end>(?!\s?-\d| <period>| <common_unit>| <intake_unit>)",
}
FRAGMENTS = _NUMBERS | _AMOUNTS | _TIMES
# How a time in figures starts, or the words before them.
TIME_FIGURES = (
    r"\d(?:[09]\d\d(?!\d)|\d?(?:[/.-]\d\d?[/.-]\d\d|/[01]\d(?!\d)|:\d\d))"
    r"|(?:<at_age>|<at_clock>) (?:\d|<number>)|<on_date> \d|<long_period> (?:<before>|<after>)"
    r"|<year_end>"
)


class Shape(NamedTuple):
    """`reader` names the method of `QuantityReader` that gives a match its value.

    `openers` are the lists whose entries may start the pattern, or signs. `digit` is any figure, and `digit/` one that
    a slash follows. Elsewhere the pattern is not tried. Nor is it tried, or even compiled, where a short pattern
    that it `needs` fails.
    """

    reader: str
    openers: str
    pattern: str
    needs: str = ""


_COUNT = "digit number"
_BOUNDED = "since until"
_PAST_FIGURES = r"(?!\d)|[\d.,\s/-]*+"
_BARE_ROW = r"[012]\s++[012]\s++[012]"
_HOUR_OF_DAY = r"<at_clock> \w+\s++(?:<and> <half> )?<of>"
_DATED = f"on_date {_BOUNDED}"
# 10-10-10 is a schedule and 12/11 may be two results, unless a word such as `el` stands before them.
_DATES = (
    Shape("date", f"digit- digit/ {_DATED}", r"<dated>(?P<year>\d{4})[-/](?P<month>\d\d)[-/](?P<day>\d\d)(?!\d)"),
    Shape("date", f"digit/ digit. {_DATED}", r"<dated><day>[/.]<month_number>[/.]<any_year>"),
    Shape("date", f"digit- {_DATED}", r"<dated><day>-(?=\d\d?-\d{4}|0[1-9]|1[12]-[12]\d)<month_number>-<any_year>"),
    Shape(
        "date",
        _DATED,
        r"<bounded><on_date> <day>[/-]<month_number>(?:-(?P<year>\d\d))?<end>(?![-/]| <common_unit>| <period>| %)",
    ),
    Shape("date", f"digit/ {_BOUNDED}", r"<bounded><day>/(?=0[1-9])<month_number><end>(?! <period>)"),
    Shape("date", f"digit/ in_month {_BOUNDED}", r"<bounded>(?:<in_month> )?<month_number>/(?P<year><full_year>)"),
    Shape(
        "date",
        f"digit {_DATED}",
        r"<dated><day> (?:<of>|[-/])? (?P<name><month>|<short_month>)<year_of_month>",
        _PAST_FIGURES + "(?:<of>|<month>|<short_month>)",
    ),
    Shape(
        "date",
        f"month short_month in_month {_BOUNDED}",
        r"<bounded>(?:<in_month> )?(?P<name><month>|<short_month>(?=[-/.\s]+20\d\d|[-/]\d\d))<year_of_month>",
    ),
    Shape(
        "date",
        "until",
        r"(?P<until><until>):? <on_date> <day><end>(?![-/:]| (?:<common_unit>|<period>|%|<of>|<to>|<ordinal_ending>))",
    ),
    Shape("year_end", "until", r"(?P<until><until>) <year_end>"),
    Shape("date", "digit- digit/", r"(?P<year><full_year>) [-/] 20\d\d(?!\d|\s?[mu])"),
    Shape("date", f"in_year {_BOUNDED}", r"(?=[a-z])<bounded>(?:<in_year>|<article>)? (?P<year><full_year>)"),
)
_SCHEDULES = (
    Shape(
        "times",
        _COUNT,
        r"<counts> <times> (?:(?:<per>|/) (?P<period><period>)|(?P<word><per_period>))",
        _PAST_FIGURES + "(?:<or>|<times>)",
    ),
    Shape(
        "divided", "in divided", r"(?:<divided> )?<in> (?!<one>)<counts> <intakes>(?: (?:<per> <day_word>|<daily>))?"
    ),
    Shape("intakes", "digit ½ ¼ ¾", r"<intake>(?:(?:-|(?:\s+-)) <intake>){2,4}(?!\d)", r"[^-]{1,24}-[^-]{1,24}-"),
    Shape("intakes", "digit/", r"[012]/[012]/[012](?:/[012])?(?![\d/])"),
    Shape(
        "intakes", "digit", r"[012](?:\s++[012]){2,3}<end>(?![-/]| <common_unit>| <intake_unit>| <period>)", _BARE_ROW
    ),
    Shape("interval", "every /", r"(?:<every> [/.-]?|/) <span>"),
    Shape(
        "interval",
        "every",
        r"<every>(?:(?<=[a-z]{2})| /) (?:(?P<period><period>)|(?P<count>4|6|8|12|24|48|72)<end>)",
    ),
    Shape("schedule_words", "schedule", r"(?!<numbered_day>)<schedule>"),
    Shape("weekday_range", "from", r"<from> <weekday> <to> <weekday>"),
    Shape("weekdays", "except", r"(?P<except><except>) (?:<article> )?<weekday_list>"),
    Shape("weekdays", "on_weekdays weekday", r"(?:<on_weekdays> )?<weekday_list>"),
    Shape("as_needed", "if", r"<if> (?:<has> ){0,2}<complaint>"),
    Shape(
        "clocks",
        "at_clock",
        r"<at_clock> <an_hour>(?: (?:[,-]|<and>) (?:<at_clock> )?<an_hour>){1,3}(?<=[a-z]|(?<=:\d)\d)",
    ),
    Shape(
        "moments",
        "at_moment lone_moment moment",
        r"(?:<at_moment> <a_moment>|<lone_moment>|<moment>(?=<more_moments>|<next_portion>))<more_moments>{0,4}",
    ),
)
_RELATIVE_TIMES = (
    Shape("time_words", f"time_word of {_BOUNDED}", r"<bounded>(?:<of> )??(?P<words><time_word>)"),
    Shape("weekday", _DATED, r"<bounded><on_date> (?P<weekday><weekday>)(?: <last>)?"),
    Shape("ago", "ago since", r"<bounded><ago> (?:<about> )?(?:<span>|(?:<some> )?<long_period>)"),
    Shape("clock", "at_clock digit:", r"(?:<at_clock> )?\d\d?:\d\d(?:\s?<hour>)?|<at_clock> \d\d?(?:\.\d\d)? <hour>"),
    # The hour of `a las diez de la noche` counts no tablets.
    Shape("other", "at_clock", r"<at_clock> (?:\d\d?|<number>)(?: <and> <half>)?(?= <of> <a_moment>)", _HOUR_OF_DAY),
    Shape("age", "at_age", r"<at_age> \d\d?<end>(?: <year_word>|(?! (?:<period>|<common_unit>|%)))"),
    # Minutes are how long an infusion takes, and `de 67 años` is an age.
    Shape("other", "in during", r"(?:<during>|<in>) <counts> <minute>"),
    Shape("other", "these_hours", r"<these_hours> <counts> <hour>|<of> \d\d <year_word>"),
    Shape("within", "within", r"<within> (?:<about> )?<span>"),
    Shape("after_event", "later_by", r"<later_by> (?:<about> )?<span>"),
    # The days of a cycle, an ordinal, and the molarity of bicarbonate.
    Shape("other", "numbered", r"<numbered_day>"),
    Shape("other", "digit", r"\d\d?\.?<ordinal_ending>(?=\s+<counted>)|1(?:/6)?\s?m(?![a-z\d])"),
)
_LENGTHS = (
    Shape("per_period", "per /", r"(?:/ |<per> )(?!(?:<year_word>|<month_word>) <of>)(?P<period><long_period>)"),
    Shape(
        "length",
        f"during {_COUNT}",
        r"(?:<during> (?:<about> )?)?(?!<one_dose>|\d <lone_moment>)(?P<length><span>|<count> <sessions>)"
        r"(?: (?:(?P<before><before>)|(?P<after><after>)|(?P<age><of_life>))|(?!\s?/\s?\d|\s+[mgu][a-z]{0,3}/))",
        _PAST_FIGURES + "(?:<or>|<period>|<sessions>)",
    ),
    Shape(
        "duration", "during long_period", r"(?:<during> )?(?P<length>(?P<period><long_period>)(?P<half> <and> <half>))"
    ),
    Shape("one_period", "during only", r"(?P<length>(?:<during>|<only>) <article> <first> (?P<period><long_period>))"),
    Shape("one_period", "another", r"(?P<length><another> (?!<day_word>)(?P<period><long_period>))"),
    Shape("for_ever", "for_ever", r"<for_ever>"),
)
_AMOUNT_SHAPES = (
    Shape("plain_amount", "auc", r"<auc> (?:=|<of>)? \d(?:[.,]\d)?"),
    Shape("half_more", "form_unit", r"(?P<unit><form_unit>) <and> <half>"),
    Shape(
        "amount",
        "digit comparator ½ ¼ ¾ < > ≤ ≥ . ,",
        r"(?P<figures><bound>(?P<numbers>(?:<fraction>|<digits>)<more_digits>)<multiple_of>)<with_unit>?",
    ),
    Shape(
        "spelled_count",
        "number",
        r"(?:(?P<whole><number>) <and> <half>|(?P<share><share>))(?! (?:<of> )?(?:<period>|<dose_unit>|<counted>))",
    ),
    # Any other number in words is an amount only with its unit.
    Shape(
        "spelled_amount",
        "number",
        r"(?P<figures>(?P<numbers><spelled>(?: <or> <number>)?)<multiple_of>) (?:<of> )?"
        r"(?P<unit><dose_unit><below>{0,3})(?P<half> <and> <half>(?! <period>))?",
    ),
)
# The first shape that fits is taken.
SHAPES = (*_DATES, *_SCHEDULES, *_RELATIVE_TIMES, *_LENGTHS, *_AMOUNT_SHAPES)

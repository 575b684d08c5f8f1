"""What differs between learning platforms: their exports, their imports, and their file names.

docs/grading.md names the source of each rule.
"""

import contextlib
import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class Platform:
    """One learning platform.

    Parameters
    ----------
    signs : tuple of str
        Patterns of the columns that together show an export to be this platform's.
    ids : tuple of str
        The first of these columns that the export has holds the students' ids.
    kept : tuple of str
        The columns that go back in the gradebook. No column of grades is among them.
    upload : str
        Matches the name that it gives to an upload: who sent it, and perhaps when. A group
        `ending` ends in the sender's id, after an underscore.
    new_column, old_column : str
        The heading that makes a new column of marks, and a pattern for one that is there already.
    last_column : str
        One that must follow the marks.
    points_row : str
        Labels the row that holds the most marks possible.
    """

    name: str
    signs: tuple[str, ...] = ()
    ids: tuple[str, ...] = ()
    kept: tuple[str, ...] = ()
    upload: str = ""
    time_format: str = ""
    new_column: str = "{title}"
    old_column: str = "{title}"
    last_column: str = ""
    points_row: str = ""
    quote_all: bool = False

    def heading(self, title: str, columns: Collection[str]) -> str:
        """The heading of the marks: that of the export's column for this title, if it has one."""
        pattern = self.old_column.format(title=re.escape(title))
        existing = (column for column in columns if re.fullmatch(pattern, column))
        return next(existing, self.new_column.format(title=title))


NO_PLATFORM = Platform("")
PLATFORMS = (
    Platform(
        "Canvas",
        signs=("Student|LastName", "ID", "Section"),
        ids=("ID",),
        kept=(
            *("Student", "LastName", "FirstName", "ID", "SIS User ID", "SIS Login ID"),
            *("Integration ID", "Root Account", "Section"),
        ),
        upload=r"(?P<name>[^_\s]+)_(?P<late>(?i:late)_)?(?P<id>\d{3,})_"
        r"(?:\d+_|(?!(?:.*_)?attempt_\d{4}-))",  # not Blackboard's name for a numeric username
        old_column=r"{title} \(\d+\)",
        points_row="Points Possible",
    ),
    Platform(
        "Moodle",
        signs=("Email address", r"Last downloaded from this course|.* \(Real\)"),
        ids=("Email address",),
        kept=("First name", "Last name", "Surname", "Username", "ID number", "Email address"),
        upload=r"(?P<name>.+?)_\d+_assignsubmission_",
    ),
    Platform(
        "Brightspace",
        signs=("End-of-Line Indicator",),
        ids=("OrgDefinedId", "Username"),
        kept=("OrgDefinedId", "Username"),
        upload=r"\d+-\d+ - (?P<name>.+?) ?- "
        r"(?:(?P<when>\w+ \d+, \d{4} \d\d?)\W?(?P<minute>\d\d [AP]M))?",  # 112 PM is 1:12
        time_format="%b %d, %Y %I:%M %p",
        new_column="{title} Points Grade",
        old_column="{title} Points Grade",
        last_column="End-of-Line Indicator",
    ),
    Platform(
        "Blackboard",
        signs=("Username", r"Last Access|.*\|\d+"),
        ids=("Username",),
        kept=("Last Name", "First Name", "Username", "Student ID"),
        upload=r".*?_(?P<ending>.+?)_attempt_(?P<when>\d{4}(?:-\d\d){5})",
        time_format="%Y-%m-%d-%H-%M-%S",
        old_column=r"{title} \[.*\] ?\|\d+",
        quote_all=True,
    ),
)


def platform_of(columns: Collection[str]) -> Platform:
    """The platform whose export has these columns."""
    for platform in PLATFORMS:
        if all(any(re.fullmatch(sign, name) for name in columns) for sign in platform.signs):
            return platform
    return NO_PLATFORM


@dataclass(frozen=True)
class Upload:
    """What a platform put in a file's name. `senders` are its name and id for the student."""

    senders: tuple[str, ...]
    sent: str
    is_late: bool


def uploads_in(name: str) -> list[Upload]:
    """The readings of a file's or a folder's name as one that a platform gave, likeliest first.

    >>> [one.senders for one in uploads_in("Essay_jo_lee_attempt_2027-03-01-16-05-00_a.ipynb")]
    [('jo_lee',), ('lee',)]
    """
    uploads = []
    for platform in PLATFORMS:
        if found := re.match(platform.upload, name):
            facts, sent = found.groupdict(""), ""
            with contextlib.suppress(ValueError):  # no time, or a month in another language
                when = ":".join(facts[key] for key in ("when", "minute") if key in facts)
                sent = str(datetime.strptime(when or "?", platform.time_format))
            senders = [tuple(facts[key] for key in ("name", "id") if key in facts)]
            if words := facts.get("ending") and facts["ending"].split("_"):
                senders = [("_".join(words[at:]),) for at in range(len(words))]
            uploads += [Upload(one, sent, bool(facts.get("late"))) for one in senders]
    return uploads

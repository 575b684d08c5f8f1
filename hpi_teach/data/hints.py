"""What a column's name hints at, for the cases that its values leave open."""

import re
from itertools import takewhile

from hpi_teach.data.names import PRICE_WORDS, has_word, words_of

LATITUDE = "lat|latitude|latitud|breitengrad"
LONGITUDE = "lon|long|lng|longitude|longitud|langengrad"
_CODE = (
    r"\w*(code|zip|class|type|typ)|zip\d|plz|postal|postleitzahl|cp|cd|id|fips|geoid|tract|ward"
    "|district|zone|zoning|region|borough|county|town|city|municipality|commune|suburb|sector"
    "|neighbou?rhood|nbhd|nghb|subdivision|submarket|block|category|style"
)
_COUNTING = "dist|distance|to|per|from|in|on|n|count|median|mean|avg"
_SIZE = (
    r"\w*(area|areal|size|sqft|flache|oppervlakte)|sf|sqm|sq|square|m2|ft2|qm|acres?|acreage|lot"
    "|surface|superficie|gla|.*面[积積].*"
)


def names_a_code(name: object, words: str = _CODE) -> bool:
    """Whether a name is like ``district_no`` or ``class at sale``, and unlike ``km_to_city``."""
    head = takewhile(lambda word: word not in ("at", "of"), words_of(name))
    found = [word for word in head if word not in ("no", "nr", "num", "number")]
    return bool(found and re.fullmatch(words, found[-1])) and not has_word(name, _COUNTING)


def names_a_size(name: object) -> bool:
    """Whether a name is like ``floor_area`` or ``sqft``, and unlike ``€/m²``."""
    return has_word(name, _SIZE) and not names_a_rate(name)


def names_a_rate(name: object) -> bool:
    """Whether a name is like ``€/m²`` or ``price per sqft``."""
    is_per = re.search(r"[$€£¥]\s*/", str(name)) or has_word(name, f"per|pro|{PRICE_WORDS}")
    in_one_word = has_word(name, r"(?!upper)\w*(per|pp)(sq\w*|sf|m2)|ps[fm]")
    return in_one_word or (bool(is_per) and has_word(name, _SIZE))


def names_a_value(name: object) -> bool:
    """Whether a name is like ``land_value`` or ``assessed``."""
    return has_word(name, "value|valuation|assessed|assessment|appraised|appraisal")


def names_a_time(name: object) -> bool:
    """Whether a name is like ``age`` or ``year_built``."""
    return has_word(name, "age|year|yr|years|built|baujahr")


def names_an_age(name: object) -> bool:
    """Whether a name is like ``age`` or ``remaining_lease``, which change as a home grows older."""
    return has_word(name, "age|alter|edad|leeftijd|remaining")


def names_a_coordinate(name: object) -> bool:
    """Whether a name is that of a latitude or a longitude."""
    return has_word(name, f"{LATITUDE}|{LONGITUDE}")

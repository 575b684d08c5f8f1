"""A market whose truth is known: real homes and real price noise on an invented path (lesson 6)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from hpi_teach.data import datasets, limits
from hpi_teach.data.encoder import Encoder
from hpi_teach.data.errors import InputError, require_known, require_whole
from hpi_teach.data.features import Features
from hpi_teach.data.names import find_column
from hpi_teach.data.sales import FREQUENCIES, Sales
from hpi_teach.indices.markets import find_markets
from hpi_teach.indices.time_dummies import time_dummies
from hpi_teach.judging.truth import Truth, true_index
from hpi_teach.stats.path_prior import periods_per_year

PERSISTENCE = 0.6  # the share of a month's random growth that carries on into the next


class SimulatedMarket(NamedTuple):
    """The sales that a method gets to see, and the index that it should find."""

    sales: Sales
    truth: Truth


def simulate_market(
    size: int = 43_313,
    trend: float = 0.04,
    cycle: float = 0.10,
    season: float = 0.015,
    shock: float = 0.0,
    mix_drift: float = 0.3,
    local_trends: float = 0.0,
    seed: int = 0,
    *,
    years: int = 7,
    freq: str = "month",
    roughness: float = 0.003,
    wander: float = 0.0,
    late_turn: float = 0.0,
    differences: float = 0.0,
    local_event: float = 0.0,
    shock_at: float = 0.6,
    noise: float = 1.0,
    homes: Sales | None = None,
    features: Features | Sequence[str] | None = None,
    by: str = "area",
) -> SimulatedMarket:
    """Take the real market out of real sales, give them new dates, and apply a known path.

    Parameters
    ----------
    size : int
        The number of sales. Past the number of real ones, homes are copied with others' noise.
    trend : float
        Growth in log price per year.
    cycle, season : float
        How far log price swings each way in one boom and bust of five years, and within a year.
    shock, shock_at : float
        A sudden change (-0.12 is a drop of 12%), and how far through the years it comes.
    mix_drift : float
        From -1 to 1: the correlation between the rank of a home's quality and its new date.
    local_trends : float
        The standard deviation, between the markets in `by`, of growth per year.
    seed : int
        The same seed gives the same market.
    years, freq
        How long the market runs from January 2010, and the length of a period.
    roughness : float
        The standard deviation of a random part of each month's growth, which persists for a few
        months. Real indices have about this much. With 0 the path is a smooth curve.
    wander : float
        The standard deviation, over a year, of a random walk added to the path.
    late_turn : float
        A further change in each of the last three periods (-0.025 is a fall of 2.5% in each).
    differences : float
        At 1, cheap homes swing more than dear ones, and one district gains 30% on the rest.
    local_event : float
        A sudden change, at `shock_at`, in the largest of the markets in `by` alone.
    noise : float
        Multiplies the part of each price that a hedonic model cannot explain.
    homes, features
        Real sales and their features, to use in place of Seattle's.

    Returns
    -------
    SimulatedMarket
        ``sales`` and ``truth``. ``truth.of(homes)`` is the true index of some rows of the sales.
        With local trends or a local event, ``truth.local`` has each market's.

    Examples
    --------
    >>> sales, truth = simulate_market(2000, trend=0, cycle=0, season=0, shock=-0.12, roughness=0)
    >>> len(sales), round(float(truth.values.iloc[-1]))
    (2000, 88)
    """
    require_whole(size, "size", at_least=10)
    require_whole(years, "years", at_least=1)
    require_whole(seed, "seed", at_least=0)
    require_known(freq, FREQUENCIES, "frequency")
    limits.require_at_most(size, limits.MAX_ROWS, "sales", "Choose a smaller size.")
    if not (min(shock, late_turn, local_event) > -1 and -1 <= mix_drift <= 1 and 0 < shock_at < 1):
        raise InputError(
            "shock, late_turn and local_event must be above -1, mix_drift from -1 to 1, "
            "and shock_at from 0 to 1."
        )
    stock = _seattle() if homes is None else _without_market(homes, features)
    # Separate streams, so that moving one setting leaves the rest of the market as it was.
    pick, walk, tilt, rough, place = np.random.default_rng(seed).spawn(5)
    table, log_prices, quality = _draw_homes(stock, size, noise, pick)
    dates = _draw_dates(quality, mix_drift, years, pick)

    real = stock.sales
    table[real.date], table[real.price] = dates, 1.0
    blank = Sales(table, real.date, real.price, real.property_id, freq=freq, screen=False)
    time = np.arange(len(blank.periods)) / periods_per_year(blank.periods)
    path = trend * time + cycle * np.sin(2 * np.pi * time / 5) + season * np.sin(2 * np.pi * time)
    path += np.log1p(shock) * (time >= shock_at * years)
    path += wander * np.sqrt(time[1]) * np.cumsum(walk.normal(size=len(time)))
    path += roughness * _rough_path(time, rough)
    path += np.log1p(late_turn) * (np.arange(len(time)) + 4 - len(time)).clip(0)

    # Each home leaves that path by its exposure to a movement, times the movement.
    terms = [(np.ones(size), path)]
    if differences:
        cheapness = (quality.mean() - quality) / (quality.std() or 1)
        district = _district(table, stock.features, by, place)
        take_off = special.expit(14 * (time / years - 0.65))
        terms.append((differences * cheapness, 0.05 * np.sin(2 * np.pi * time / 5)))
        terms.append((differences * (district - district.mean()), np.log(1.3) * take_off))
    local = {}
    if local_trends or local_event:
        names, market = find_markets(blank, by)
        local = {name: market == code for code, name in enumerate(names)}
        slopes = tilt.normal(0, local_trends, len(names))[market]
        terms.append((slopes - slopes.mean(), time))
        largest = market == np.bincount(market).argmax()
        terms.append((largest, np.log1p(local_event) * (time >= shock_at * years)))
    exposures, movements = (np.column_stack(parts) for parts in zip(*terms, strict=True))

    log_prices += np.sum(exposures * movements[blank.period_codes], axis=1)
    table[real.price] = np.exp(log_prices).round()
    sales = Sales(table, real.date, real.price, real.property_id, freq=freq, screen=False)
    return SimulatedMarket(sales, true_index(blank, exposures, movements, by, local))


def _rough_path(time: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The sum of monthly growth that is an AR(1) process with a standard deviation of 1."""
    months = int(12 * time[-1]) + 2
    shocks = np.sqrt(1 - PERSISTENCE**2) * random.normal(size=months)
    growth = np.convolve(shocks, PERSISTENCE ** np.arange(months))[:months]
    return np.interp(12 * time, np.arange(months), growth.cumsum())


def _district(
    table: pd.DataFrame, features: Features, by: str, random: np.random.Generator
) -> np.ndarray:
    """A sixth of the homes: those nearest to one of them or, with no location, some markets."""
    if features.location:
        place = table[list(features.location)].to_numpy(float)
        place = place * [1, np.cos(np.radians(np.nanmedian(place[:, 0])))]
        distance = np.hypot(*(place - random.choice(place[np.isfinite(place).all(axis=1)])).T)
    else:
        markets = pd.factorize(table[find_column(table, by)], use_na_sentinel=False)[0]
        distance = random.permutation(markets.max() + 1)[markets]
    return distance <= np.nanquantile(distance, 1 / 6)


@dataclass(frozen=True)
class _Stock:
    """Real sales. Each log price, less the market, is what the home explains plus noise."""

    sales: Sales
    features: Features
    quality: np.ndarray
    noise: np.ndarray


@cache
def _seattle() -> _Stock:
    return _without_market(datasets.seattle_sales(screen=False), datasets.SEATTLE_FEATURES)


def _without_market(sales: Sales, features: Features | Sequence[str] | None) -> _Stock:
    encoder = Encoder.learn(sales, features)
    model = time_dummies(sales, encoder, encoder.encode(sales.table))
    fit = model.fit(sales.log_prices)
    market = np.interp(sales.period_codes, model.periods, fit.coefficients[: len(model.periods)])
    quality = sales.log_prices - fit.residuals - market + market.mean()
    return _Stock(sales, encoder.features, quality, fit.residuals)


def _draw_homes(
    stock: _Stock, size: int, noise: float, random: np.random.Generator
) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    real = stock.sales
    rows, copy = np.resize(random.permutation(len(real)), size), np.arange(size) // len(real)
    noise_rows = np.where(copy == 0, rows, random.integers(len(real), size=size))
    table = real.table.iloc[rows].reset_index(drop=True)
    for name in [*real.property_id, real.sale_id] if copy.any() else []:
        if name is not None:
            table[name] = table[name].astype("str") + "/" + pd.Series(copy).astype("str")
    return table, stock.quality[rows] + noise * stock.noise[noise_rows], stock.quality[rows]


def _draw_dates(
    quality: np.ndarray, mix_drift: float, years: int, random: np.random.Generator
) -> np.ndarray:
    """Dates spread evenly over the years, with better homes later if the mix drifts upward."""
    count = len(quality)
    ranks = np.empty(count)
    ranks[np.argsort(quality)] = np.arange(count)
    lateness = mix_drift * special.ndtri((ranks + 0.5) / count)
    lateness += np.sqrt(1 - mix_drift**2) * random.normal(size=count)
    days = pd.date_range("2010-01-01", f"{2009 + years}-12-31").to_numpy()
    return days[np.minimum(special.ndtr(lateness) * len(days), len(days) - 1).astype(int)]

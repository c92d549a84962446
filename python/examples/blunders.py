"""Plots the blunder rate against the remaining clock time.

    python blunders.py lichess.parquet -o blunders.png

Requires an Aix or PGN file with clocks and evaluations, and `pip install aixq polars matplotlib`.
"""

import argparse
from pathlib import Path

import polars as pl
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

import aixq

BLUNDER_PREDICATE = "loss >= 2"
BUCKET_SECONDS = 10


def compute_blunder_rates(games: aixq.Games) -> pl.DataFrame:
    """Returns the move count and the blunder rate for each speed and bucket of remaining time."""
    # Exclude decided positions, where an evaluation loss of two pawns is not significant.
    query = "has(loss) and abs(eval) <= 5 and clock < 180"
    clock_bucket = f"bucket(clock, {BUCKET_SECONDS})"
    keys = ["speed", clock_bucket]
    rates = games.stats(query, each=True, by=keys, rate=BLUNDER_PREDICATE, sort=keys, min_count=200)
    return pl.DataFrame(rates).select("speed", left=clock_bucket, moves="count", rate=f"rate({BLUNDER_PREDICATE})")


def plot_rates(rates: pl.DataFrame) -> Figure:
    """Plots a line per speed, with a band of two standard errors."""
    figure = Figure(figsize=(8, 4.5), layout="constrained")
    axes = figure.subplots()
    for (speed,), group in rates.group_by("speed", maintain_order=True):
        seconds = group["left"] + BUCKET_SECONDS / 2
        rate = group["rate"]
        margin = 2 * (rate * (1 - rate) / group["moves"]).sqrt()
        (line,) = axes.plot(seconds, rate, marker="o", markersize=4, label=f"{speed}, {group['moves'].sum():,} moves")
        axes.fill_between(seconds, rate - margin, rate + margin, color=line.get_color(), alpha=0.15, linewidth=0)
    axes.set(title="Blunders against time left", xlabel="Seconds on the mover's clock", xlim=0, ylim=0)
    axes.set_ylabel("Moves that lose two pawns or more")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description="Plot the blunder rate against the remaining clock time.")
    parser.add_argument("games", type=Path, help="an Aix or PGN file with clocks and evaluations")
    parser.add_argument("-o", "--output", type=Path, default="blunders.png", help="the output image")
    parser.add_argument("--index", type=Path, help="the index directory [default: the input file name plus .aixq]")
    args = parser.parse_args()

    rates = compute_blunder_rates(aixq.index(args.games, args.index or f"{args.games.name}.aixq"))
    if rates.is_empty():
        parser.exit(1, "too few moves have both a clock and an evaluation\n")
    print(rates.write_csv(), end="")
    plot_rates(rates).savefig(args.output, dpi=130)


if __name__ == "__main__":
    main()

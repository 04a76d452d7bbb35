"""Writes the results of race.py's saved runs into docs/performance.md, and draws its chart."""

import argparse
import json
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean
from typing import Any

Run = dict[str, Any]
Table = list[list[str]]

TITLES = {
    "operators": "The five operators",
    "fused": "absmax and a fused chain",
    "casts": "Casts",
    "random": "Random cases",
    "neighbours": "The neighbouring operators",
    "chains": "Random fused chains",
}
# The keys that each group's results are broken down by. Peers are far slower on some dtypes than on
# others, which the means should not hide.
BREAKDOWNS = {
    "operators": ("form", "op", "dtype"),
    "fused": ("form", "dtype"),
    "casts": ("form",),
    "random": ("form",),
    "neighbours": ("op", "form", "dtype"),
    "chains": ("form", "dtype"),
}
SUITES = {
    "The five, absmax and their chain": ("operators", "fused"),
    TITLES["neighbours"]: ("neighbours",),
    TITLES["chains"]: ("chains",),
}
COMPILERS = ("torch.compile", "jax", "numexpr")
SMALL = "512B"
BEGIN, END = "<!-- results: written by bench/report.py -->", "<!-- end of results -->"


@dataclass(frozen=True)
class Result:
    """One case: our time against that of the fastest peer."""

    row: dict[str, Any]
    ours: float
    peer: str
    theirs: float

    @property
    def ratio(self) -> float:
        return self.theirs / self.ours


def compare(
    rows: Iterable[dict[str, Any]],
    key: str = "seconds",
    ours: str = "ndops",
    only: Sequence[str] = (),
) -> list[Result]:
    """Worst first. `only` names the peers to compare with, if not all."""
    results = []
    for row in rows:
        times = row[key]
        peers = [
            name for name in times if not name.startswith("ndops") and (not only or name in only)
        ]
        if ours in times and peers:
            peer = min(peers, key=times.get)
            results.append(Result(row, times[ours], peer, times[peer]))
    return sorted(results, key=lambda result: result.ratio)


def mean(results: list[Result]) -> float:
    return geometric_mean(result.ratio for result in results)


def _ratio(results: list[Result]) -> str:
    return f"{mean(results):.2f}x" if results else ""


def duration(seconds: float) -> str:
    scale, unit = (1e9, "ns") if seconds < 1e-6 else (1e6, "µs") if seconds < 1e-3 else (1e3, "ms")
    return f"{seconds * scale:.{0 if seconds * scale >= 100 else 1}f} {unit}"


def _values(rows: list[dict[str, Any]], key: str) -> list[str]:
    if key == "size":
        rows = sorted(rows, key=lambda row: row["nbytes"])
    return list(dict.fromkeys(row[key] for row in rows))


def _where(results: list[Result], key: str, value: str) -> list[Result]:
    return [result for result in results if result.row[key] == value]


def _of(rows: list[dict[str, Any]], *groups: str) -> list[dict[str, Any]]:
    return [row for row in rows if row["group"] in groups]


def _large(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [row for row in rows if row["size"] != SMALL]


def _small(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [row for row in rows if row["size"] == SMALL]


def summary(rows: list[dict[str, Any]]) -> Table:
    lines = {}
    for title, groups in SUITES.items():
        own = _of(rows, *groups)
        lines[f"{title}, from 256 KiB"] = compare(_large(own))
        if groups == ("chains",):
            lines[f"{title}, against compilers alone"] = compare(_large(own), only=COMPILERS)
        lines[f"{title}, at 512 B against NumPy"] = compare(_small(own), only=["numpy"])
    for group in "operators", "neighbours":
        title, own = TITLES[group], _of(rows, group)
        lines[f"{title} with `out=`"] = compare(own, "seconds_with_out")
        for sizes, part in ("from 256 KiB", _large(own)), ("at 512 B", _small(own)):
            lines[f"{title} on PyTorch tensors {sizes}, against eager PyTorch"] = compare(
                part, ours="ndops+torch", only=["torch"]
            )
    lines["Casts, against ml_dtypes and PyTorch"] = compare(_of(rows, "casts"))
    lines["Random cases, against NumPy and PyTorch"] = compare(_of(rows, "random"))
    return [["", "Cases", "Geometric mean", "Median", "Worst", "Best", "Under 0.95x"]] + [
        [
            name,
            str(len(r)),
            _ratio(r),
            _ratio(r[(len(r) - 1) // 2 : len(r) // 2 + 1]),
            _ratio(r[:1]),
            _ratio(r[-1:]),
            str(sum(x.ratio < 0.95 for x in r)),
        ]
        for name, r in lines.items()
        if r
    ]


def by_size(rows: list[dict[str, Any]], key: str) -> Table:
    """Geometric means for each value of `key` at each size, and at all sizes above 512 B."""
    large = compare(_large(rows))
    columns = {f"{SMALL}, NumPy": compare(_small(rows), only=["numpy"])} if _small(rows) else {}
    columns |= {size: _where(large, "size", size) for size in _values(_large(rows), "size")}
    columns[f"above {SMALL}" if _small(rows) else "all"] = large
    return [
        ["Operator" if key == "op" else key.capitalize(), *columns],
        *(
            [value, *(_ratio(_where(column, key, value)) for column in columns.values())]
            for value in _values(rows, key)
        ),
        ["all", *map(_ratio, columns.values())],
    ]


def _entrants(rows: list[dict[str, Any]]) -> str:
    counts = Counter(
        name for row in rows for name in row["seconds"] if not name.startswith("ndops")
    )
    peers = ", ".join(f"{name} {count}" for name, count in counts.items())
    return f"Cases that each peer could run, of {len(rows)}: {peers}."


def listing(results: list[Result]) -> Table:
    return [["Ratio", "ndops", "GB/s in", "Fastest peer", "Its time", "Case"]] + [
        [
            _ratio([r]),
            duration(r.ours),
            f"{r.row['nbytes'] / r.ours / 1e9:.1f}",
            r.peer,
            duration(r.theirs),
            r.row["case"],
        ]
        for r in results
    ]


def _aligned(table: Table) -> str:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in table)


def markdown(table: Table) -> str:
    lines = [table[0], ["---"] * len(table[0]), *table[1:]]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _wrong(rows: list[dict[str, Any]]) -> list[str]:
    return [
        f"Wrong answer from {', '.join(row['wrong'])}: {row['case']}"
        for row in rows
        if row["wrong"]
    ]


def as_text(run: Run, worst: int) -> str:
    rows, parts = run["cases"], []
    for group, title in TITLES.items():
        if own := _of(rows, group):
            tables = [listing(compare(own)[:worst]), *(by_size(own, k) for k in BREAKDOWNS[group])]
            parts += [f"== {title}", _entrants(own), *map(_aligned, tables)]
    return "\n\n".join([*parts, _aligned(summary(rows)), *_wrong(rows)])


def as_markdown(runs: list[Run]) -> str:
    rows = [row for run in runs for row in run["cases"]]
    versions = {name: version for run in runs for name, version in run["versions"].items()}
    peers = ", ".join(f"{name} {versions[name]}" for name in versions if name.isalpha())
    seeds = " and ".join(dict.fromkeys(str(run["seed"]) for run in runs))
    parts = [
        f"Measured on {runs[0]['hardware']}, with {peers}; seed {seeds}.",
        markdown(summary(rows)),
    ]
    parts.append("![Speed-up over the fastest peer, by form and size](performance.svg)")
    for group, title in TITLES.items():
        if own := _of(rows, group):
            results = compare(own)
            ends = results[:5] + results[5:][-2:]
            parts += [f"### {title}", _entrants(own)]
            parts += [markdown(by_size(own, key)) for key in BREAKDOWNS[group]]
            parts += ["The worst cases, then the best:", markdown(listing(ends))]
    return "\n\n".join([*parts, *_wrong(rows)])


def chart(rows: list[dict[str, Any]]) -> str:
    """A dot for each form and size, on a logarithmic axis."""
    results, forms, sizes = compare(rows), _values(rows, "form"), _values(rows, "size")
    left, width, top, step = 140, 540, 52, 17
    bottom = top + step * len(forms)
    colours = ["#e69f00", "#56b4e9", "#009e73", "#cc79a7"]
    means = {
        (line, colour): mean(own)
        for line, form in enumerate(forms)
        for size, colour in zip(sizes, colours, strict=False)
        if (own := _where(_where(results, "form", form), "size", size))
    }
    low = min(-1, math.floor(math.log2(min(means.values()))))
    high = max(1, math.ceil(math.log2(max(means.values()))))

    def x(ratio: float) -> int:
        return round(left + width * (math.log2(ratio) - low) / (high - low))

    def text(x: int, y: int, anchor: str, content: str) -> str:
        return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{content}</text>'

    def dot(x: int, y: int, colour: str) -> str:
        return f'<circle cx="{x}" cy="{y}" r="4.5" fill="{colour}"/>'

    parts = [text(10, 20, "start", f"Speed-up over the fastest peer: {mean(results):.1f}x in all")]
    for index, (size, colour) in enumerate(zip(sizes, colours, strict=False)):
        parts += [dot(400 + 75 * index, 16, colour), text(409 + 75 * index, 20, "start", size)]
    for ratio in (2.0**power for power in range(low, high + 1)):
        stroke = "#333" if ratio == 1 else "#ddd"
        parts.append(f'<path d="M{x(ratio)} {top - 14}V{bottom - 6}" stroke="{stroke}"/>')
        parts.append(text(x(ratio), bottom + 8, "middle", f"{ratio:g}x"))
    parts += [text(left - 12, top + step * line, "end", form) for line, form in enumerate(forms)]
    parts += [
        dot(x(ratio), top + step * line - 4, colour) for (line, colour), ratio in means.items()
    ]
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{left + width + 25}" '
            f'height="{bottom + 20}" font-family="sans-serif" font-size="12">',
            '<rect width="100%" height="100%" fill="#fff"/>',
            *parts,
            "</svg>\n",
        ]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", type=Path, nargs="+", metavar="RUN.json")
    parser.add_argument(
        "--page", type=Path, default=Path(__file__).parents[1] / "docs/performance.md"
    )
    arguments = parser.parse_args()
    runs = [json.loads(path.read_text()) for path in arguments.runs]
    before, rest = arguments.page.read_text().split(BEGIN)
    _, after = rest.split(END)
    arguments.page.write_text(f"{before}{BEGIN}\n\n{as_markdown(runs)}\n\n{END}{after}")
    if charted := _of([row for run in runs for row in run["cases"]], "operators", "fused"):
        arguments.page.with_suffix(".svg").write_text(chart(charted))


if __name__ == "__main__":
    main()

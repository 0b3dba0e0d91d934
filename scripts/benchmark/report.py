"""Results as text: lines for the terminal, and tables for the manual."""

import re
from pathlib import Path

from benchmark import chart
from benchmark.results import MEMORY_LIMIT_MB, Figure, Results, Row

BEGIN = "<!-- scripts/bench --report writes from here -->"
END = "<!-- to here -->"


def amount(value: float, unit: str) -> str:
    return f"{value:,.0f} {unit}" if value >= 99.5 else f"{value:.3g} {unit}"


def figure_text(figure: Figure | None, unit: str) -> str:
    if figure is None:
        return ""
    if figure.problem:
        return "failed"
    if figure.value is None:
        return "timed out"
    return ("over " if figure.timed_out else "") + amount(figure.value, unit)


def ratio_text(row: Row) -> str:
    ratio = row.ratio()
    return "" if ratio is None else f"{ratio:.2f}x"


def target_text(row: Row) -> str:
    target = row.target
    if not target or target.bound is None:
        return ""
    if target.kind == "under":
        return f"under {amount(target.bound, row.unit)}"
    limit = "at least" if target.kind == "ahead" else "at most"
    return f"{limit} {target.bound:g}x {' and '.join(target.rivals)}".strip()


def memory_text(row: Row) -> str:
    return f"{row.own.peak_mb:.0f} MB" if row.own.peak_mb else ""


def verdict_text(row: Row) -> str:
    remarks = [] if row.met() is None else ["met" if row.met() else "MISSED"]
    if (row.own.peak_mb or 0) >= MEMORY_LIMIT_MB:
        remarks.append(f"over {MEMORY_LIMIT_MB} MB")
    if winners := row.winners():
        remarks.append(", ".join(winners) + (" wins" if len(winners) == 1 else " win"))
    return "; ".join(remarks)


def line(row: Row) -> str:
    figures = "".join(f"{name} {figure_text(figure, row.unit):<12}"
                      for name, figure in row.figures.items())
    target = target_text(row) and f"({target_text(row)})"
    judged = " ".join(filter(None, [ratio_text(row), target, verdict_text(row)]))
    problems = "".join(f"\n    {name}: {figure.problem}"
                       for name, figure in row.figures.items() if figure.problem)
    return f"  {row.job:<41} {figures}{memory_text(row):>7}  {judged}".rstrip() + problems


def tally(results: Results) -> str:
    verdicts = [row.met() for row in results.rows]
    wins = sum(bool(row.winners()) for row in results.rows)
    return (f"Targets met: {verdicts.count(True)}. Missed: {verdicts.count(False)}. "
            f"Jobs that a peer wins: {wins}.")


def summary(results: Results) -> str:
    missed = [f"{row.heading}:{line(row)}"
              for row in results.rows if row.met() is False]
    return "\n".join([tally(results), *missed])


def markdown_table(columns: dict[str, list[str]]) -> str:
    """Leaves out the columns that are empty."""
    filled = [[name, "---", *cells] for name, cells in columns.items() if any(cells)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in zip(*filled))


def rows_table(rows: list[Row]) -> str:
    columns = {"Job": [row.job for row in rows]}
    for name in dict.fromkeys(name for row in rows for name in row.figures):
        columns[name] = [figure_text(row.figures.get(name), row.unit) for row in rows]
    for name, text in [("Peak memory", memory_text), ("Ratio", ratio_text),
                       ("Target", target_text), ("Result", verdict_text)]:
        columns[name] = [text(row).replace("MISSED", "**missed**") for row in rows]
    return markdown_table(columns)


def leads_table(leads: dict[str, dict[str, float]]) -> str:
    def cell(lead: float | None) -> str:
        return "" if lead is None else f"{lead:.1f}x" if lead >= 1 else f"*{lead:.2f}x*"

    jobs = list(dict.fromkeys(job for ratios in leads.values() for job in ratios))
    return markdown_table({"Job": jobs} | {shape: [cell(ratios.get(job)) for job in jobs]
                                           for shape, ratios in leads.items()})


def markdown(results: Results, picture: str) -> str:
    setting = {"Setting": list(results.setting), "Value": list(results.setting.values())}
    sections = [leads_table(results.leads()),
                f"![The ratio to the best peer, by job and shape]({picture})",
                "## Every figure", tally(results), markdown_table(setting)]
    for title, rows in results.tables().items():
        sections += [f"### {title}", rows_table(rows)]
    return "\n\n".join(sections)


def write_page(results: Results, page: Path) -> None:
    """Replaces the figures between the page's two marks, and the chart beside it."""
    picture = page.with_suffix(".svg")
    figures = f"{BEGIN}\n\n{markdown(results, picture.name)}\n\n{END}"
    text, found = re.subn(f"{BEGIN}.*{END}", lambda _: figures, page.read_text(), flags=re.DOTALL)
    if not found:
        raise SystemExit(f"{page} lacks the marks {BEGIN} and {END}")
    picture.write_text(chart.draw(results.leads()))
    page.write_text(text)

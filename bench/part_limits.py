"""How soon an endless input past each limit is refused, with the process's data capped at 512 MiB."""

import shlex
import shutil
import tempfile
import zipfile
from functools import partial
from pathlib import Path

from harness import Bench, Run, alternate, run, table

INPUTS = {
    "a CSV row with no end": r"printf 'a\n1\n'; tr '\0' x </dev/zero",
    "a quote that is never closed": r"""printf 'a,b\n1,"'; yes 2,3""",
    "a JSON string with no end": r"""printf '{"a":"'; tr '\0' x </dev/zero""",
    "a header of a million columns": "seq -s, 1000000; yes 1",
    "a new JSON key on each line": """seq 1 inf | sed 's/.*/{"k&":1}/'""",
    "arrays nested without end": r"""printf '{"a":'; tr '\0' '[' </dev/zero""",
}


def write_workbook(path: Path) -> None:
    """Writes a workbook whose one cell has 400 MB."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book:
        book.writestr("xl/workbook.xml", '<workbook><sheets><sheet name="One" id="a"/></sheets></workbook>')
        relation = '<Relationship Id="a" Target="one.xml"/>'
        book.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{relation}</Relationships>")
        with book.open("xl/one.xml", "w") as sheet:
            sheet.write(b'<worksheet><sheetData><row><c t="str"><v>')
            for _ in range(400):
                sheet.write(b"x" * 1_000_000)
            sheet.write(b"</v></c></row></sheetData></worksheet>")


def measure(bench: Bench) -> str | None:
    if not shutil.which("prlimit"):
        return None

    def job(source: str, out: Path) -> Run:
        script = f'({source}) | prlimit --data={512 << 20} "$0" load - --lake "$1" --table t 2>&1 | grep limit'
        return run(["sh", "-c", script, bench.lakeql, out], out)[0]

    with tempfile.TemporaryDirectory() as folder:
        book = Path(folder, "long.xlsx")
        write_workbook(book)
        inputs = INPUTS | {"a workbook's cell of 400 MB": f"cat {shlex.quote(str(book))}"}
        results = alternate({name: partial(job, source) for name, source in inputs.items()})
    rows = [[name, f"{result.seconds:.2f}", f"{result.peak_mib:.0f}"] for name, result in results.items()]
    return table(["Input", "Seconds", "Peak MiB"], rows)

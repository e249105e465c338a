"""Write one of the files that part_memory.py loads: python heavy.py PATH. Its name says which."""

import sys
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq


def numbers(count: int) -> pa.Array:
    return pc.cumulative_sum(pa.repeat(1, count))


def wide(columns: int, path: Path) -> None:
    texts = pc.cast(pc.random(60_000 + columns, initializer=1), pa.string())
    pq.write_table(pa.table({f"c{i}": texts.slice(i, 60_000) for i in range(columns)}), path)


def batch(path: Path) -> None:
    ids = numbers(40_000_000)
    table = pa.table({"id": ids, "amount": pc.cast(ids, pa.float64()), "text": pc.cast(ids, pa.string())})
    with pa.ipc.new_file(path, table.schema, options=pa.ipc.IpcWriteOptions(compression="zstd")) as writer:
        writer.write_table(table)


def long_list(path: Path) -> None:
    values = pa.repeat(1, 100_000_000)
    pq.write_table(pa.table({"list": pa.ListArray.from_arrays([0, len(values)], values)}), path)


def page(megabytes: int, path: Path) -> None:
    table = pa.table({"text": pa.repeat("x" * 100_000, 10 * megabytes)})
    pq.write_table(table, path, use_dictionary=False, data_page_size=1 << 30, write_batch_size=1 << 20)


def cell(path: Path) -> None:
    main = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
    office = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"

    def relation(kind: str, target: str) -> str:
        return (
            '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">'
            f'<Relationship Id="r1" Type="{office}/{kind}" Target="{target}"/></Relationships>'
        )

    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book:
        book.writestr("_rels/.rels", relation("officeDocument", "xl/workbook.xml"))
        book.writestr("xl/_rels/workbook.xml.rels", relation("worksheet", "sheet.xml"))
        sheets = '<sheets><sheet name="a" sheetId="1" r:id="r1"/></sheets>'
        book.writestr("xl/workbook.xml", f'<workbook xmlns="{main}" xmlns:r="{office}">{sheets}</workbook>')
        with book.open("xl/sheet.xml", "w") as sheet:
            start, end = b'<row><c t="inlineStr"><is><t>', b"</t></is></c></row>"
            sheet.write(f'<worksheet xmlns="{main}"><sheetData>'.encode() + start + b"text" + end + start)
            for _ in range(400):
                sheet.write(b"x" * 1_000_000)
            sheet.write(end + b"</sheetData></worksheet>")


WRITERS: dict[str, Callable[[Path], None]] = {
    "wide-250.parquet": partial(wide, 250),
    "wide-1000.parquet": partial(wide, 1000),
    "batch.arrow": batch,
    "page-200.parquet": partial(page, 200),
    "page-500.parquet": partial(page, 500),
    "list.parquet": long_list,
    "cell.xlsx": cell,
}

if __name__ == "__main__":
    wanted = Path(sys.argv[1])
    unfinished = wanted.with_suffix(".part")
    WRITERS[wanted.name](unfinished)
    unfinished.rename(wanted)

"""Write the benchmark's inputs: python make_data.py DIR [ROWS]

One table of ad events, 12 columns, its 30 days shuffled, as events.csv, events.jsonl and
events.parquet; changes.csv holds 1% of the rows changed plus 1% new ones; small.csv 1,000 rows.
events.csv.gz has the first third of the rows, and logs/ the first sixth as gzipped JSON Lines files of 100.

tickets.csv has another shape: support tickets, a tenth as many rows of 124 columns, most cells empty,
with free text that holds quotes, commas and line breaks.
"""

import gzip
import random
import sys
from itertools import batched, islice
from pathlib import Path

import duckdb

WORDS = 20_000
EVENTS = """
SELECT i AS event_id,
       DATE '2025-01-01' + (hash(i, 1) % 30)::INT AS event_date,
       TIMESTAMP '2025-01-01' + to_days((hash(i, 1) % 30)::INT)
           + to_milliseconds((hash(i, 2) % 86400000)::BIGINT) AS occurred_at,
       'camp_' || hash(i, 3) % 5000 AS campaign_id,
       (hash(i, 4) % 2000000)::BIGINT AS user_id,
       ['DE', 'FR', 'US', 'GB', 'JP', 'BR', 'IN', 'CZ'][1 + (hash(i, 5) % 8)::INT] AS country,
       ['mobile', 'desktop', 'tablet'][1 + (hash(i, 6) % 3)::INT] AS device,
       (hash(i, 7) % 10000)::BIGINT + {bump} AS impressions,
       CASE WHEN hash(i, 8) % 10 > 0 THEN (hash(i, 9) % 300)::BIGINT END AS clicks,
       (hash(i, 10) % 1000000) / 100.0 AS spend,
       hash(i, 11) % 7 = 0 AS converted,
       CASE WHEN hash(i, 12) % 20 = 0 THEN 'Sale, "final" ' ELSE 'https://shop.example/p/' END
           || substr(md5(i::VARCHAR), 1, 16) AS landing
FROM {ids} AS t(i)
"""

# Each optional column is one of these, and is filled in 2% to 30% of the rows.
OPTIONAL = [
    "({h} % 500)::BIGINT",
    "({h} % 100000) / 100.0",
    "['open', 'waiting for customer', 'escalated', 'solved', 'won''t fix'][1 + ({h} % 5)::INT]",
    "DATE '2020-01-01' + ({h} % 2000)::INT",
    "{h} % 3 = 0",
    "'ref-' || substr(md5({h}::VARCHAR), 1, 10)",
]


def vocabulary(size: int) -> list[str]:
    """Made-up words with the letter frequencies of English, the short ones first."""
    chance = random.Random(1)
    letters = "eeeeeeeeeeeetttttttttaaaaaaaaoooooooiiiiiiinnnnnnnsssssshhhhhhrrrrrrddddllllcccuuummwwffggyyppbvké"
    words = ["".join(chance.choices(letters, k=chance.randint(1, 4) + n.bit_length() // 2)) for n in range(size)]
    words[3::400] = [f'"{word}"' for word in words[3::400]]
    words[5::50] = [f"{word}," for word in words[5::50]]
    words[18::100] = [f"{word}.\n" for word in words[18::100]]
    return words


def tickets(rows: int) -> str:
    def text(salt: int, most_words: int) -> str:
        # The n-th word comes about 1/n as often as the first, as in natural language.
        word = f"$words[pow({WORDS}, (hash(i * 1000 + n, {salt}) % 1000000) / 1e6)::INT]"
        return f"array_to_string([{word} FOR n IN range(3 + (hash(i, {salt}) % {most_words})::INT)], ' ')"

    optional = [
        f"CASE WHEN hash(i * 1000 + {n}) % 100 < {2 + n * n % 29} "
        f"THEN {OPTIONAL[n % len(OPTIONAL)].format(h=f'hash(i * 1000 + {n}, 1)')} END AS field_{n}"
        for n in range(120)
    ]
    return f"""
        SELECT i AS ticket_id, TIMESTAMP '2025-01-01' + to_seconds(i * 60 + (hash(i) % 60)::BIGINT) AS opened_at,
               {text(1, 8)} AS subject, {text(2, 100)} AS body, {", ".join(optional)}
        FROM range({rows}) AS t(i)"""


def main(folder: Path, rows: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    db = duckdb.connect(config={"autoinstall_known_extensions": False})
    events = EVENTS.format(ids=f"range({rows})", bump=0)
    changed_ids = f"(FROM range(0, {rows}, 100) UNION ALL FROM range({rows}, {rows + rows // 100}))"
    outputs = {
        "events.csv": events,
        "events.jsonl": events,
        "events.parquet": events,
        "changes.csv": EVENTS.format(ids=changed_ids, bump=1),
        "events.csv.gz": EVENTS.format(ids=f"range({rows // 3})", bump=0),
        "small.csv": EVENTS.format(ids="range(1000)", bump=0),
    }
    for name, query in outputs.items():
        db.sql(f"COPY ({query}) TO '{folder / name}'")
    (folder / "logs").mkdir(exist_ok=True)
    with (folder / "events.jsonl").open("rb") as lines:
        for number, part in enumerate(batched(islice(lines, rows // 6), 100, strict=False)):
            (folder / "logs" / f"{number:05}.jsonl.gz").write_bytes(gzip.compress(b"".join(part), 6))
    db.execute(f"COPY ({tickets(rows // 10)}) TO '{folder / 'tickets.csv'}'", {"words": vocabulary(WORDS)})


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 3_000_000)

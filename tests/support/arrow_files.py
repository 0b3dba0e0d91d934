"""The table of parquet_files.py, as each writer saves it in Arrow's format.

Run as a script, with pyarrow and polars, it remakes the seeds of the Arrow fuzz target. The tests
read those too, so each framing, codec and layout is covered where the writers are missing.
"""

from parquet_files import SEED_ROWS, SEEDS as PARQUET_SEEDS, columns

SEEDS = PARQUET_SEEDS.parent / "arrow"


def by_pyarrow(framing, note=lambda notes, end: notes[end - 1], batches=2, **options):
    """`note` makes a batch's notes from those of all batches."""
    def write(table, path):
        import pyarrow
        parts = table.to_batches(-(-len(table) // batches))
        notes = [part["note"] for part in parts]
        parts = [part.set_column(5, "note", note(notes, i + 1)) for i, part in enumerate(parts)]
        start = getattr(pyarrow.ipc, f"new_{framing}")
        with pyarrow.OSFile(str(path), "wb") as sink, start(
                sink, parts[0].schema, options=pyarrow.ipc.IpcWriteOptions(**options)) as writer:
            for part in parts:
                writer.write_batch(part)
    return write


def growing_dictionary(notes, end):
    import pyarrow
    so_far = pyarrow.concat_arrays(notes[:end]).dictionary_encode()
    return so_far[len(so_far) - len(notes[end - 1]):]


def by_polars(method, **options):
    def write(table, path):
        import polars
        frame = polars.from_arrow(table)
        if options.get("compression"):
            frame = frame.cast({"note": polars.Categorical})
        getattr(frame, method)(path, **options)
    return write


WRITERS = {
    "pandas": lambda table, path: table.to_pandas(integer_object_nulls=True)
    .set_index("time").to_feather(path),
    "file": by_pyarrow("file"),
    "stream": by_pyarrow("stream"),
    "zstd": by_pyarrow("stream", compression="zstd", batches=1),
    "deltas": by_pyarrow("stream", growing_dictionary, emit_dictionary_deltas=True),
    "file_deltas": by_pyarrow("file", growing_dictionary, batches=3, emit_dictionary_deltas=True),
    "replacements": by_pyarrow(
        "stream", lambda notes, end: notes[end - 1].dictionary_encode(null_encoding="encode")),
    "views": by_pyarrow("file", lambda notes, end: notes[end - 1].cast("string_view")),
    "no_markers": by_pyarrow("stream", use_legacy_format=True),
    "polars": by_polars("write_ipc"),
    "polars_lz4": by_polars("write_ipc", compression="lz4"),
    "polars_stream": by_polars("write_ipc_stream", compression="zstd"),
}


def save(writer, rows, path):
    import pyarrow
    WRITERS[writer](pyarrow.table(columns(rows)), path)


if __name__ == "__main__":
    for name in WRITERS:
        save(name, SEED_ROWS, SEEDS / name)
